/* Follows secret columns through a plan to the columns of its result. Where the way is unclear, it says secret. */
#pragma once

#include <jansson.h>

#include "analysis/privacy/sources.h"
#include "sql/lexer.h"

typedef struct {
    const json_t *plan; /* the top node of EXPLAIN (VERBOSE, FORMAT JSON), with every column qualified */
    const Tokens *statement;
    const NamedSourceList *sources;
    const TextList *globs; /* as for secret_column() */
} LineageInput;

/* Sets the flag of each result column that a secret feeds; never clears one. */
void lineage_mark(const LineageInput *input, bool *is_secret_column, size_t column_count);
