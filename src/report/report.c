#include "report/report.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

Report *report_new(const TALLOC_CTX *ctx)
{
    return NEW(ctx, Report);
}

void report_note(Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = memory_checked(talloc_vasprintf(report, format, arguments));
    va_end(arguments);
    if (!text_list_has(&report->notes, note))
        *LIST_ADD(report, &report->notes) = note;
}

Finding *report_finding(Report *report, Severity severity, const char *code, const char *object, const char *format,
                        ...)
{
    Finding *finding = LIST_ADD(report, &report->findings);
    finding->severity = severity;
    finding->code = code;
    finding->object = text_copy(report, object);
    va_list arguments;
    va_start(arguments, format);
    finding->message = memory_checked(talloc_vasprintf(report, format, arguments));
    va_end(arguments);
    return finding;
}

static void add_subject(Report *report, TextList *subjects, const char *name)
{
    if (name && !text_list_has(subjects, name))
        *LIST_ADD(report, subjects) = text_copy(report, name);
}

void finding_about_relation(Report *report, Finding *finding, const char *qualified)
{
    add_subject(report, &finding->about.relations, qualified);
}

void finding_about_index(Report *report, Finding *finding, const char *qualified)
{
    add_subject(report, &finding->about.indexes, qualified);
}

void finding_about_statement(Report *report, Finding *finding, const char *queryid)
{
    add_subject(report, &finding->about.statements, queryid);
}

static int by_importance(const void *left, const void *right)
{
    const Finding *a = left;
    const Finding *b = right;
    if (a->severity != b->severity)
        return a->severity < b->severity ? -1 : 1;
    if (isgreater(a->weight, b->weight) || isless(a->weight, b->weight))
        return a->weight > b->weight ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

void report_sort_findings(Report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        report->findings.items[i].sequence = i;
    LIST_SORT(&report->findings, by_importance);
}

void report_fact(Report *report, const char *name, Cell value)
{
    if (value.kind == CELL_NULL)
        return;
    value.text = text_copy_bytes(report, value.text, value.length);
    *LIST_ADD(report, &report->facts) = (Fact){text_copy(report, name), value};
}

ReportTable *report_table(Report *report, const char *name, const char *columns)
{
    ReportTable *table = NEW(report, ReportTable);
    table->name = text_copy(table, name);
    table->columns = text_split(table, columns, ',');
    *LIST_ADD(report, &report->tables) = table;
    return table;
}

void table_add_cells(ReportTable *table, const Cell *cells, size_t count)
{
    assert(count == table->columns.count);
    if (table->cells.count + count > table->cells.capacity) {
        table->cells.capacity = MAX(table->cells.capacity * 2, count * 8);
        table->cells.items =
            memory_checked(talloc_realloc_size(table, table->cells.items, table->cells.capacity * sizeof(Cell)));
    }
    for (const Cell *cell = cells; cell < cells + count; cell++)
        table->cells.items[table->cells.count++] =
            (Cell){text_store_add(table, &table->texts, cell->text, cell->length), cell->length, cell->full_length,
                   cell->kind};
    table->row_count++;
}

Cell *table_row(const ReportTable *table, size_t row)
{
    return table->cells.items ? table->cells.items + row * table->columns.count : NULL;
}

Cell cell_null(void)
{
    return (Cell){.text = "", .kind = CELL_NULL};
}

static Cell cell_of(CellKind kind, const char *text)
{
    return text ? (Cell){.text = text, .length = (uint32_t)strlen(text), .kind = kind} : cell_null();
}

Cell cell_text(const char *text)
{
    return cell_of(CELL_TEXT, text);
}

Cell cell_json(const char *json)
{
    return cell_of(CELL_JSON, json);
}

Cell cell_bool(bool value)
{
    return cell_of(CELL_BOOL, value ? "true" : "false");
}

Cell cell_digits(const char *digits)
{
    return cell_of(digits && isdigit((unsigned char)digits[digits[0] == '-']) ? CELL_NUMBER : CELL_TEXT, digits);
}

Cell cell_integer(const TALLOC_CTX *ctx, int64_t value)
{
    return cell_of(CELL_NUMBER, text_integer(ctx, value));
}

Cell cell_real(const TALLOC_CTX *ctx, double value, int decimals)
{
    if (isnan(value))
        return cell_null();
    if (isinf(value))
        return cell_text(value > 0 ? "Infinity" : "-Infinity");
    char *digits = text_format(ctx, "%.*f", decimals, value);
    if (decimals > 0) {
        char *end = digits + strlen(digits);
        while (end[-1] == '0')
            end--;
        end[end[-1] == '.' ? -1 : 0] = '\0';
    }
    return cell_of(CELL_NUMBER, text_equal(digits, "-0") ? "0" : digits);
}

Cell cell_clipped(const char *text, size_t max_bytes)
{
    Cell cell = cell_text(text);
    if (cell.length > max_bytes) {
        cell.full_length = (uint32_t)utf8_count(text, cell.length);
        cell.length = (uint32_t)utf8_prefix(text, cell.length, max_bytes);
    }
    return cell;
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = {"high", "medium", "low", "info"};
    return names[severity];
}
