/* The result of a statement, as text. Strings live as long as the batch that ran it. */
#pragma once

#include "base/memory.h"

typedef struct {
    const struct pg_result *result;
    size_t count;
} Rows;

typedef struct {
    const struct pg_result *result;
    int index;
} Row;

typedef struct {
    const char *name;
    uint32_t type;     /* pg_type.oid; the base type of a domain */
    int modifier;      /* atttypmod */
    uint32_t relation; /* with `attribute`, the origin of a plain column; otherwise 0 */
    int attribute;
} ResultColumn;

typedef LIST(ResultColumn) ResultColumnList;

Row rows_at(Rows rows, size_t index);
#define FOR_EACH_ROW(row, rows) for (Row row = rows_at(rows, 0); (size_t)row.index < (rows).count; row.index++)
/* A copy, which outlives the rows. */
ResultColumnList rows_columns(const TALLOC_CTX *ctx, Rows rows);

/* By position. NULL for SQL's NULL. */
const char *row_value(Row row, size_t column);
size_t row_value_length(Row row, size_t column);

/* By name; a name that the statement does not return is a programming error. NULL reads as NULL, 0, NAN, false or an
 * empty list. */
const char *row_text(Row row, const char *column);
int64_t row_integer(Row row, const char *column);
uint32_t row_oid(Row row, const char *column);
double row_real(Row row, const char *column);
bool row_bool(Row row, const char *column);
/* A one-letter code, such as relkind. */
char row_letter(Row row, const char *column);
TextList row_array(const TALLOC_CTX *ctx, Row row, const char *column);
