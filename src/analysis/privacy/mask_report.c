#include "analysis/privacy/mask_report.h"

#include <string.h>

#include "analysis/privacy/mask.h"
#include "base/text.h"

typedef struct {
    bool holds_keys;
    bool holds_values;
    bool holds_defaults;
    bool holds_sql;
} MaskedColumn;

static bool is_name_of_sql(const char *name)
{
    static const char *const names[] = {"sql", "ddl", "drop", "fix", NULL};
    return text_is_one_of(name, names);
}

/* A page of a caller's rows is data, whatever its columns are called. */
static bool holds_sql(const ReportTable *table, size_t column)
{
    return !text_equal(table->name, "rows") && is_name_of_sql(table->columns.items[column]);
}

static void mask_sql_cell(const TALLOC_CTX *ctx, const MaskPolicy *policy, const TextList *known, Cell *cell)
{
    cell->text = mask_sql(ctx, policy, cell->text, known);
    cell->length = (uint32_t)strlen(cell->text);
}

static Secrecy secrecy_of_row(const MaskPolicy *policy, const MaskedColumn *uses, const Cell *row, size_t count,
                              size_t value_column)
{
    Secrecy secrecy = SECRECY_NONE;
    for (size_t i = 0; i < count; i++) {
        if (!uses[i].holds_keys || i == value_column || row[i].kind != CELL_TEXT)
            continue;
        Secrecy of_key = key_secrecy(policy, row[i].text, row[i].length);
        secrecy = MAX(secrecy, of_key);
    }
    return secrecy;
}

static void mask_column(ReportTable *table, const MaskPolicy *policy, const TextList *known, const MaskedColumn *uses,
                        size_t column)
{
    size_t count = table->columns.count;
    const MaskedColumn use = uses[column];
    const char *name = table->columns.items[column];
    Cell *cells = table->cells.items;
    for (size_t at = column, end = table->cells.count; at < end; at += count) {
        Cell *cell = &cells[at];
        if (cell->kind != CELL_TEXT && cell->kind != CELL_JSON)
            continue;
        /* A default that calls a function, such as gen_random_uuid(), gives nothing away. */
        bool is_value = use.holds_values || (use.holds_defaults && strchr("'0123456789", cell->text[0]));
        if (is_value && secrecy_hides(secrecy_of_row(policy, uses, cell - column, count, column), cell->text))
            *cell = cell_text(REDACTED);
        else if (use.holds_sql)
            mask_sql_cell(table, policy, known, cell);
        else
            mask_cell(table, policy, name, cell);
    }
}

void mask_table(ReportTable *table, const MaskPolicy *policy, const TextList *callers_texts)
{
    if (!policy_hides_anything(policy) || table->cells.count == 0)
        return;
    size_t count = table->columns.count;
    MaskedColumn *uses = NEW_ARRAY(table, MaskedColumn, count);
    bool has_keys = false;
    for (size_t i = 0; i < count; i++) {
        uses[i].holds_keys = name_is_of_keys(table->columns.items[i]);
        has_keys |= uses[i].holds_keys;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = table->columns.items[i];
        uses[i].holds_values = has_keys && name_is_of_values(name);
        uses[i].holds_defaults = has_keys && text_equal(name, "column_default");
        uses[i].holds_sql = callers_texts && holds_sql(table, i);
        mask_column(table, policy, callers_texts, uses, i);
    }
    talloc_free(uses);
}

/* A message may open with "api_tokens: ", which introduces no token. */
static const char *masked_message(Report *report, const MaskPolicy *policy, const Finding *finding)
{
    size_t opening = 0;
    if (finding->object && text_starts_with(finding->message, finding->object))
        opening = strlen(finding->object);
    const char *rest = mask_text(report, policy, finding->message + opening);
    if (rest == finding->message + opening)
        return finding->message;
    return text_format(report, "%.*s%s", (int)opening, finding->message, rest);
}

static void mask_finding(Report *report, const MaskPolicy *policy, const TextList *known, Finding *finding)
{
    finding->message = masked_message(report, policy, finding);
    finding->sql = mask_sql(report, policy, finding->sql, known);
    finding->caution = mask_text(report, policy, finding->caution);
    if (mask_sql(report, policy, finding->fix, known) == finding->fix)
        return;
    finding->fix = NULL;
    finding->caution = NULL;
    finding->message = text_format(report, "%s The fix is withheld, because it would quote a value that is redacted.",
                                   finding->message);
}

static bool sql_has_mask(const char *sql)
{
    return sql && strstr(sql, REDACTED);
}

static bool offers_masked_sql(const Report *report)
{
    bool offers = false;
    FOR_EACH (finding, &report->findings)
        offers |= sql_has_mask(finding->sql);
    FOR_EACH (entry, &report->tables) {
        const ReportTable *table = *entry;
        for (size_t column = 0; column < table->columns.count; column++)
            for (size_t row = 0; holds_sql(table, column) && row < table->row_count; row++)
                offers |= sql_has_mask(table_row(table, row)[column].text);
    }
    return offers;
}

void mask_report(Report *report, const MaskPolicy *policy, const TextList *callers_texts)
{
    if (!policy_hides_anything(policy))
        return;
    FOR_EACH (note, &report->notes)
        *note = mask_text(report, policy, *note);
    FOR_EACH (finding, &report->findings)
        mask_finding(report, policy, callers_texts, finding);
    FOR_EACH (fact, &report->facts) {
        if (is_name_of_sql(fact->name))
            mask_sql_cell(report, policy, callers_texts, &fact->value);
        else
            mask_cell(report, policy, fact->name, &fact->value);
    }
    FOR_EACH (table, &report->tables) {
        mask_table(*table, policy, callers_texts);
        if ((*table)->brief)
            mask_table((ReportTable *)(*table)->brief, policy, callers_texts);
    }
    report->diagram = mask_text(report, policy, report->diagram);
    if (offers_masked_sql(report))
        report_note(report, "Where SQL shows " REDACTED ", put the real value back before you run it.");
}

void mask_error(Error *error, const MaskPolicy *policy)
{
    error->message = mask_text(error, policy, error->message);
    error->hint = mask_text(error, policy, error->hint);
    error->detail = mask_text(error, policy, error->detail);
}
