/* The names that a statement gives to columns. A plan shows such a name without saying what it stands for. */
#pragma once

#include "sql/lexer.h"

typedef struct {
    TextList listed;       /* by position: t(a, b) */
    TextList labelled;     /* x AS a, or x a */
    bool values_read_rows; /* a VALUES list holds more than constants, and a plan does not show what */
} Aliases;

Aliases aliases_of(const TALLOC_CTX *ctx, const Tokens *tokens);
