/* The names in a read that may be functions or relations, found without a catalog. */
#pragma once

#include "sql/lexer.h"

typedef struct {
    TextList calls;      /* names before a parenthesis */
    TextList attributes; /* names after a dot: `t.f` is a column, or else a call of f(t) */
    bool has_relations;
} References;

References sql_references(const TALLOC_CTX *ctx, const Tokens *tokens);

/* For each token, whether it follows AS or a dot, where even a reserved word is only a name. */
const bool *sql_labels(const TALLOC_CTX *ctx, const Tokens *tokens);
