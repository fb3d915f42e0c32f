/* How a scan's conditions use the columns of its table. */
#pragma once

#include "analysis/plan/plan.h"

typedef struct {
    const char *name;
    const char *cast;     /* the type that it is cast to, or NULL */
    const char *function; /* that it is an argument of, or NULL */
    bool is_compared;     /* with its cast, if any, it is one whole side of a comparison */
} ColumnUse;

typedef LIST(ColumnUse) ColumnUseList;

/* From the condition under `key`, such as "Filter". */
ColumnUseList node_column_uses(const TALLOC_CTX *ctx, const PlanNode *node, const char *key);
