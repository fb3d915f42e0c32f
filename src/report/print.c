#include "report/print.h"

#include "base/text.h"
#include "base/utf8.h"
#include "report/page.h"

/* A value cut shorter than this says less than the marker that follows it. */
enum { MIN_VALUE_BYTES = 24 };

/* The lead is the list that pages: the first table, else the findings. Every other list is a side list. */
typedef struct {
    size_t lead_items;
    size_t side_items;
    size_t lead_value_bytes;
    size_t side_value_bytes;
} Limits;

typedef struct {
    Buffer *out;
    const Report *report;
    const PrintOptions *options;
    Limits limits;
} Fitting;

Cell page_cell(const TALLOC_CTX *ctx, Cell cell, size_t limit)
{
    if (cell.length <= limit && !cell.full_length)
        return cell;
    size_t full_length = cell.full_length ? cell.full_length : utf8_count(cell.text, cell.length);
    int shown = (int)utf8_prefix(cell.text, cell.length, limit);
    return cell_text(text_format(ctx, "%.*s…[cut: %zu characters in all]", shown, cell.text, full_length));
}

static Range lead_range(Page *page, const Fitting *fitting, const char *noun, size_t available,
                        const ReportTable *table)
{
    size_t offset = fitting->options->offset;
    bool is_page = table && table->is_page;
    bool has_more = table && table->has_more;
    Range range = {.first = is_page ? 0 : MIN(offset, available)};
    range.count = MIN(available - range.first, fitting->limits.lead_items);

    if (has_more || range.first + range.count < available) {
        page->next_offset = offset + range.count;
        const char *total = has_more || is_page ? "" : text_format(page, " of %zu", available);
        const char *cause = range.first + range.count < available ? " (max_response_bytes)" : "";
        if (range.count >= fitting->options->row_limit)
            cause = " (row_limit)";
        *LIST_ADD(page, &page->notes) =
            text_format(page, "%s %zu-%zu%s shown%s; for more, call again with offset %zu.", noun, offset + 1,
                        page->next_offset, total, cause, page->next_offset);
    } else if (offset > 0 && range.count == 0) {
        *LIST_ADD(page, &page->notes) = text_format(page, "Offset %zu is past the end.", offset);
    }
    return range;
}

static Range side_range(Page *page, const Fitting *fitting, const char *name, size_t available, bool has_more)
{
    Range range = {.count = MIN(available, fitting->limits.side_items)};
    if (has_more)
        *LIST_ADD(page, &page->notes) = text_format(page, "%s: only the first %zu shown.", name, range.count);
    else if (range.count < available)
        *LIST_ADD(page, &page->notes) =
            text_format(page, "%s: the first %zu of %zu shown.", name, range.count, available);
    return range;
}

static void add_diagram(Page *page, const char *diagram, size_t limit)
{
    size_t length = strlen(diagram);
    if (length > limit || page->report->diagram_is_cut) {
        for (length = MIN(length, limit); length > 0 && diagram[length - 1] != '\n';)
            length--;
        *LIST_ADD(page, &page->notes) = "The diagram is cut at max_response_bytes; ask for a smaller part.";
    }
    page->diagram = text_copy_bytes(page, diagram, length);
}

static Page *build_page(const Fitting *fitting)
{
    const Report *report = fitting->report;
    const Limits *limits = &fitting->limits;
    Page *page = NEW(fitting->out->ctx, Page);
    page->report = report;
    page->terminal = fitting->options->terminal;
    page->value_limit = limits->side_value_bytes;
    page->give_up_at = fitting->options->max_bytes;

    Format format = fitting->options->format;
    page->is_view = format == FORMAT_HTML || format == FORMAT_VIEW;
    bool is_text = format == FORMAT_TEXT || format == FORMAT_TERMINAL;
    if (report->diagram && is_text)
        add_diagram(page, report->diagram, limits->lead_value_bytes);
    FOR_EACH (entry, &report->tables) {
        const ReportTable *table = is_text && (*entry)->brief ? (*entry)->brief : *entry;
        if ((table->view_only && !page->is_view) || page->diagram)
            continue;
        PageTable shown = {.table = table, .value_limit = limits->side_value_bytes};
        if (table->view_only) {
            shown.rows.count = table->row_count; /* half a picture would mislead */
        } else if (page->tables.count == 0) {
            shown.rows = lead_range(page, fitting, "Rows", table->row_count, table);
            shown.value_limit = limits->lead_value_bytes;
        } else {
            shown.rows = side_range(page, fitting, table->name, table->row_count, table->has_more);
        }
        *LIST_ADD(page, &page->tables) = shown;
    }
    if (page->tables.count == 0 && !page->diagram)
        page->findings = lead_range(page, fitting, "Findings", report->findings.count, NULL);
    else
        page->findings = side_range(page, fitting, "Findings", report->findings.count, false);

    FOR_EACH (note, &report->notes)
        *LIST_ADD(page, &page->notes) = *note;
    return page;
}

/* Prints the page that the present limits give, and returns its size. */
static size_t print_page(const Fitting *fitting)
{
    static PagePrinter *const printers[] = {
        [FORMAT_TEXT] = print_text,     [FORMAT_JSON] = print_json, [FORMAT_TERMINAL] = print_terminal,
        [FORMAT_HTML] = print_html,     [FORMAT_VIEW] = print_json, [FORMAT_SARIF] = print_sarif,
        [FORMAT_GITHUB] = print_github, [FORMAT_CSV] = print_notes, [FORMAT_CSV_RAW] = print_notes};
    Page *page = build_page(fitting);
    fitting->out->length = 0;
    printers[fitting->options->format](fitting->out, page);
    talloc_free(page);
    return fitting->out->length;
}

static bool fits(Fitting *fitting)
{
    return print_page(fitting) <= fitting->options->max_bytes;
}

/* Side lists get half of the budget, and more only if the lead does not need it. */
static bool leaves_room_for_lead(Fitting *fitting)
{
    Fitting without_lead = *fitting;
    without_lead.limits.lead_items = 0;
    without_lead.limits.lead_value_bytes = 0;
    return print_page(&without_lead) <= fitting->options->max_bytes / 2 || fits(fitting);
}

/* Lowers *limit to the largest value that passes the test, or to `least`. */
static void lower(Fitting *fitting, size_t *limit, size_t least, bool (*passes)(Fitting *))
{
    size_t most = *limit;
    if (most <= least || passes(fitting))
        return;
    while (least < most) {
        *limit = most - (most - least) / 2;
        if (passes(fitting))
            least = *limit;
        else
            most = *limit - 1;
    }
    *limit = least;
}

Error *report_print(Buffer *out, const Report *report, const PrintOptions *options)
{
    size_t budget = options->max_bytes;
    Fitting fitting = {out, report, options, {options->row_limit, options->row_limit, budget, budget}};
    if (fits(&fitting))
        return NULL;

    /* Whole rows are left for the next page before any value in them is cut. */
    Limits *limits = &fitting.limits;
    limits->side_value_bytes = budget / 3;
    lower(&fitting, &limits->side_items, 1, leaves_room_for_lead);
    lower(&fitting, &limits->side_value_bytes, MIN_VALUE_BYTES, leaves_room_for_lead);
    lower(&fitting, &limits->lead_items, 1, fits);
    lower(&fitting, &limits->lead_value_bytes, MIN_VALUE_BYTES, fits);
    if (fits(&fitting))
        return NULL;
    Error *error = error_new(out->ctx, ERROR_FAILED, "Not even one row fits max_response_bytes (%zu).", budget);
    return error_hint(error, "Ask for fewer columns, or raise max_response_bytes.");
}

Format format_named(const char *name)
{
    static const char *const names[] = {
        [FORMAT_JSON] = "json",     [FORMAT_HTML] = "html", [FORMAT_SARIF] = "sarif",
        [FORMAT_GITHUB] = "github", [FORMAT_CSV] = "csv",   [FORMAT_CSV_RAW] = "csv-raw"};
    for (Format format = 0; format < COUNT_OF(names); format++)
        if (text_equal(name, names[format]))
            return format;
    return FORMAT_TEXT;
}
