#include "catalog/profile/periods.h"

#include <ctype.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"
#include "catalog/profile/source.h"
#include "sql/names.h"
#include "sql/sqlstate.h"
#include "statements.h"

#define DIGITS "0123456789"

/* The TimeZone setting reads +02:00 and UTC+2 as POSIX does, as west of Greenwich; people mean east. */
static const char *zone_setting(const TALLOC_CTX *ctx, const char *typed)
{
    const char *sign = typed + (strncasecmp(typed, "UTC", 3) == 0 || strncasecmp(typed, "GMT", 3) == 0 ? 3 : 0);
    if ((*sign != '+' && *sign != '-') || sign[1 + strspn(sign + 1, DIGITS ":")])
        return typed;
    const char *offset =
        strlen(sign + 1) == 4 && !strchr(sign, ':') ? text_format(ctx, "%.2s:%s", sign + 1, sign + 3) : sign + 1;
    return text_format(ctx, "<%c%s>%c%s", *sign, offset, *sign == '+' ? '-' : '+', offset);
}

/* "30 days" or "30 days ago"; not "3 March 2024". */
static bool is_span(const char *typed)
{
    size_t digits = strspn(typed, DIGITS);
    return digits > 0 && typed[digits] && !strpbrk(typed + digits, DIGITS) &&
           isalpha((unsigned char)typed[strlen(typed) - 1]);
}

/* The start of "this quarter" or "last month"; NULL for other text. */
static const char *calendar_start(const TALLOC_CTX *ctx, const char *typed)
{
    static const char *const units[] = {"hour", "day", "week", "month", "quarter", "year", NULL};
    TextList words = text_split(ctx, typed, ' ');
    if (words.count != 2 || !text_is_one_of(words.items[1], units))
        return NULL;
    const char *unit = words.items[1];
    const char *start = text_format(ctx, "date_trunc('%s', now())", unit);
    if (text_equal(words.items[0], "last"))
        return text_format(ctx, "date_trunc('%s', %s - interval '1 second')", unit, start);
    return text_equal(words.items[0], "this") ? start : NULL;
}

/* The first day of 2024-Q3 or Q3 2024; other text stays. */
static const char *quarter_start(const TALLOC_CTX *ctx, const char *typed)
{
    const char *mark = strchr(typed, 'q');
    if (!mark || mark[1] < '1' || mark[1] > '4')
        return typed;
    const char *year = mark == typed ? mark + 2 + strspn(mark + 2, " -") : typed;
    const char *rest = mark == typed ? year + strspn(year, DIGITS) : mark + 2;
    if (strspn(year, DIGITS) != strlen("2024") || *rest)
        return typed;
    return text_format(ctx, "%.4s-%02d-01", year, 3 * (mark[1] - '1') + 1);
}

static const char *instant(const TALLOC_CTX *ctx, const char *typed)
{
    if (!typed)
        return "NULL::timestamptz";
    typed = quarter_start(ctx, text_lower(ctx, text_trim(ctx, typed)));
    const char *start = calendar_start(ctx, typed);
    if (start)
        return start;
    if (text_starts_with(typed, "last ") && is_span(typed + strlen("last ")))
        typed += strlen("last ");
    size_t length = strlen(typed);
    if (is_span(typed)) {
        const char *span = text_copy_bytes(ctx, typed, length - (text_ends_with(typed, " ago") ? strlen(" ago") : 0));
        return text_format(ctx, "(now() - %s::interval)", sql_literal(ctx, span));
    }
    bool starts_with_year = strspn(typed, DIGITS) == strlen("2024");
    if (starts_with_year && length == strlen("2024"))
        typed = text_format(ctx, "%s-01-01", typed);
    else if (starts_with_year && length <= strlen("2024-03"))
        typed = text_format(ctx, "%s-01", typed);
    return text_format(ctx, "%s::timestamptz", sql_literal(ctx, typed));
}

/* Replaces each {name} in the text; pairs are name, value, name, value... */
static const char *filled(const TALLOC_CTX *ctx, const char *text, TextList pairs)
{
    Buffer out = buffer_new(ctx);
    for (const char *mark; (mark = strchr(text, '{')); text = strchr(mark, '}') + 1) {
        buffer_add_bytes(&out, text, (size_t)(mark - text));
        const char *name = text_copy_bytes(ctx, mark + 1, strcspn(mark + 1, "}"));
        for (size_t i = 0; i < pairs.count; i += 2)
            if (text_equal(name, pairs.items[i]))
                buffer_add(&out, pairs.items[i + 1]);
    }
    buffer_add(&out, text);
    return buffer_text(&out);
}

static const char *periods_sql(const TALLOC_CTX *ctx, const PeriodRequest *request, const Trend *trend)
{
    bool is_zoned = request->time_kind == VALUE_TIMESTAMPTZ;
    const char *column_clock = is_zoned ? "timestamptz" : "timestamp";
    const char *since = instant(ctx, request->since);
    const char *until = instant(ctx, request->until);
    Buffer filter = buffer_new(ctx);
    buffer_add(&filter, "true");
    if (request->since)
        buffer_format(&filter, " AND %s >= %s::%s", trend->date_column, since, column_clock);
    if (request->until)
        buffer_format(&filter, " AND %s < %s::%s", trend->date_column, until, column_clock);
    return filled(ctx, statement_trend_periods.text,
                  PARAMS("table", trend->table, "date", trend->date_column, "value",
                         request->operand ? request->operand : "NULL::int", "filter", buffer_text(&filter), "since",
                         since, "until", until, "unit", request->unit, "step",
                         trend->unit == UNIT_QUARTER ? "3 months" : text_format(ctx, "1 %s", request->unit), "clock",
                         trend->unit == UNIT_HOUR ? column_clock : "timestamp", "label",
                         trend->unit == UNIT_HOUR ? column_clock : "date", "column_clock", column_clock, "limit",
                         text_integer(ctx, MAX_PERIODS + 1)));
}

static Error *with_advice(Error *error)
{
    if (error_has_sqlstate(error, SQLSTATE_INVALID_PARAMETER_VALUE))
        return error_hint(error, "timezone takes a name such as Europe/Berlin, or an offset such as +05:30.");
    if (error_has_sqlstate(error, SQLSTATE_INVALID_DATETIME_FORMAT) ||
        error_has_sqlstate(error, SQLSTATE_DATETIME_FIELD_OVERFLOW))
        return error_hint(error, "since and until take a date such as 2024-03-01, a time, a span such as 30 days, or "
                                 "this or last week, month, quarter or year.");
    if (error && error->kind == ERROR_TIMEOUT)
        return error_hint(error, "Narrow it with since and until, or raise query_timeout.");
    return error;
}

static Period read_period(Row row)
{
    return (Period){row_text(row, "label"),    row_text(row, "opens"),   row_text(row, "closes"),
                    row_integer(row, "n"),     row_text(row, "total"),   row_real(row, "mean"),
                    row_real(row, "first_at"), row_real(row, "last_at"), row_bool(row, "is_partial")};
}

Error *catalog_periods(const TALLOC_CTX *ctx, const Db *db, const PeriodRequest *request, Trend *trend,
                       PeriodFacts *facts)
{
    Batch *batch = batch_new(ctx, db);
    if (request->time_zone)
        batch_set(batch, "TimeZone", zone_setting(batch, text_trim(batch, request->time_zone)));
    Step *step;
    TRY(batch_add_composed(batch, periods_sql(batch, request, trend), &step));
    TRY(with_advice(batch_run(batch)));

    Row first = rows_at(step->rows, 0);
    if (row_bool(first, "is_backwards"))
        return error_new(ctx, ERROR_USAGE, "since must come before until, which is not included.");
    if (step->rows.count > MAX_PERIODS)
        return error_hint(error_rejected(ctx, "too_many_periods", "Refused: %s makes more than %s periods.",
                                         row_text(first, "span"), text_count(ctx, MAX_PERIODS)),
                          "Set since and until, or choose a longer period.");
    *facts =
        (PeriodFacts){request->time_zone ? request->time_zone : row_text(first, "zone"), row_integer(first, "undated")};
    FOR_EACH_ROW (row, step->rows)
        if (row_text(row, "label"))
            *LIST_ADD(ctx, &trend->periods) = read_period(row);
    return NULL;
}
