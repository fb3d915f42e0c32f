#include "db/rows.h"

#include <libpq-fe.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "sql/names.h"

Row rows_at(Rows rows, size_t index)
{
    return (Row){rows.result, (int)index};
}

ResultColumnList rows_columns(const TALLOC_CTX *ctx, Rows rows)
{
    const PGresult *result = rows.result;
    ResultColumnList columns = {0};
    for (int i = 0; i < PQnfields(result); i++)
        *LIST_ADD(ctx, &columns) = (ResultColumn){text_copy(ctx, PQfname(result, i)), PQftype(result, i),
                                                  PQfmod(result, i), PQftable(result, i), PQftablecol(result, i)};
    return columns;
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
    /* A reader asks each row for the same names, so where a name stood last time is tried first. */
    static _Thread_local uint8_t last_places[256];
    uint8_t *last_place = &last_places[(uintptr_t)column % COUNT_OF(last_places)];
    int count = PQnfields(row.result);
    for (int tried = 0, place = *last_place; tried < count; tried++, place++) {
        place = place < count ? place : 0;
        if (strcmp(PQfname(row.result, place), column) == 0) {
            *last_place = (uint8_t)place;
            return row_value(row, (size_t)place);
        }
    }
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

char row_letter(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? text[0] : '\0';
}

TextList row_array(const TALLOC_CTX *ctx, Row row, const char *column)
{
    return sql_array_elements(ctx, row_text(row, column));
}
