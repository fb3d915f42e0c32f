/* Reads a plan as people paste it: text or JSON, bare or as psql, pgAdmin, DBeaver, a driver or a log framed it. */
#pragma once

#include "analysis/plan/plan.h"

/* Reads the first plan in the text. `has_more`, which may be NULL, tells whether another follows it. */
Error *plan_read(const TALLOC_CTX *ctx, const char *text, Plan **plan, bool *has_more);
