#include "db/rows.h"

#include <libpq-fe.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "sql/names.h"

Row rows_at(Rows rows, size_t index)
{
    return (Row){rows.result, (int)index};
}

size_t rows_column_count(Rows rows)
{
    return (size_t)PQnfields(rows.result);
}

ResultColumn rows_column(Rows rows, size_t column)
{
    const PGresult *result = rows.result;
    int at = (int)column;
    return (ResultColumn){PQfname(result, at), PQftype(result, at), PQfmod(result, at), PQftable(result, at),
                          PQftablecol(result, at)};
}

const char *row_value(Row row, size_t column)
{
    const char *value = PQgetvalue(row.result, row.index, (int)column);
    return value && (*value || !PQgetisnull(row.result, row.index, (int)column)) ? value : NULL;
}

size_t row_value_length(Row row, size_t column)
{
    return (size_t)PQgetlength(row.result, row.index, (int)column);
}

const char *row_text(Row row, const char *column)
{
    for (int i = 0, count = PQnfields(row.result); i < count; i++)
        if (strcmp(PQfname(row.result, i), column) == 0)
            return row_value(row, (size_t)i);
    log_line("internal error: the statement has no column %s", column);
    abort();
}

int64_t row_integer(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? strtoll(text, NULL, 10) : 0;
}

uint32_t row_oid(Row row, const char *column)
{
    return (uint32_t)row_integer(row, column);
}

double row_real(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? strtod(text, NULL) : NAN;
}

bool row_bool(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text && text[0] == 't';
}

TextList row_array(const TALLOC_CTX *ctx, Row row, const char *column)
{
    return sql_array_elements(ctx, row_text(row, column));
}
