/* The repairs of normalized text that change its grammar. Each returns the new text, and may add to `guesses`. */
#pragma once

#include "sql/lexer.h"

/* GROUP BY and ORDER BY keep the constants that the select list lost, and the server wants the two to match. */
const char *repair_grouping(const TALLOC_CTX *ctx, const Tokens *tokens, TextList *guesses);
/* `interval $1` and `extract($1 from x)` take only a constant there. */
const char *repair_constant_syntax(const TALLOC_CTX *ctx, const Tokens *tokens, TextList *guesses);
