/* What a tool answers: notes, findings, facts and tables. A tool fills a Report; print.h turns it into text. */
#pragma once

#include "base/text_store.h"

typedef enum { SEVERITY_HIGH, SEVERITY_MEDIUM, SEVERITY_LOW, SEVERITY_INFO } Severity;

/* What a finding is about. Focus, merging, ranking and history go by these, never by the message. */
typedef struct {
    TextList relations;  /* qualified and quoted as SQL needs */
    TextList indexes;    /* likewise */
    TextList statements; /* queryids, in decimal */
} Subjects;

/* Its strings are not copied: allocate them on the report. */
typedef struct {
    Severity severity;
    const char *code;
    const char *object; /* schema-qualified and quoted as SQL needs */
    const char *message;
    int64_t count;       /* 0 leaves it out */
    const char *sql;     /* a read that shows the evidence */
    const char *fix;     /* SQL for a person to review; runs as written in psql. Set by analysis/fix/fix.h. */
    const char *caution; /* what running the fix locks, costs or could break */
    const char *file;    /* of a migration: the script, if it has a name */
    size_t line;         /* in that script, from 1; 0 leaves it out */
    Subjects about;      /* never shown */
    double weight;       /* orders findings of one severity, heaviest first; never shown */
    size_t sequence;     /* keeps ties in the order of their addition */
} Finding;

typedef enum { CELL_NULL, CELL_TEXT, CELL_NUMBER, CELL_BOOL, CELL_JSON } CellKind;

typedef struct {
    const char *text; /* NUL-terminated; digits for a number, "true" or "false" for a boolean */
    uint32_t length;
    uint32_t full_length; /* in characters, if `text` is only the start of the value; otherwise 0 */
    CellKind kind;
} Cell;

typedef struct {
    const char *name;
    Cell value;
} Fact;

typedef struct ReportTable {
    const char *name;
    TextList columns;
    TextList types;   /* empty, or one for each column */
    LIST(Cell) cells; /* row after row */
    size_t row_count;
    bool is_page;                    /* the tool has skipped `offset` rows itself */
    bool has_more;                   /* there are rows after the last one here */
    bool view_only;                  /* data for the HTML page, which no other format shows */
    TextStore texts;                 /* of the cells */
    const struct ReportTable *brief; /* if set, the text formats show this shorter table in its place */
} ReportTable;

typedef struct {
    const char *tool;
    const char *database;
    const char *subject; /* what was asked, for the heading of a page */
    TextList notes;
    LIST(Finding) findings;
    LIST(Fact) facts;
    LIST(ReportTable *) tables; /* the first one pages; without a table, the findings do */
    const char *diagram;        /* in the text formats, stands in place of the tables */
    bool diagram_is_cut;        /* it may be within the budget again once it is masked */
} Report;

Report *report_new(const TALLOC_CTX *ctx);
/* A repeated note is kept once. */
void report_note(Report *report, const char *format, ...) PRINTF_LIKE(2, 3);
/* The caller may set the other fields, until the next finding is added. Copies `object`. */
Finding *report_finding(Report *report, Severity severity, const char *code, const char *object, const char *format,
                        ...) PRINTF_LIKE(5, 6);
/* Each of these copies the name, keeps it once, and takes NULL as none. */
void finding_about_relation(Report *report, Finding *finding, const char *qualified);
void finding_about_index(Report *report, Finding *finding, const char *qualified);
void finding_about_statement(Report *report, Finding *finding, const char *queryid);
/* Most important first. */
void report_sort_findings(Report *report);
/* Copies the value. A NULL cell adds nothing. */
void report_fact(Report *report, const char *name, Cell value);
/* `columns` are the names joined by commas: "table,rows,size_bytes". */
ReportTable *report_table(Report *report, const char *name, const char *columns);

/* Copies one cell for each column. */
void table_add_cells(ReportTable *table, const Cell *cells, size_t count);
#define TABLE_ROW(table, ...)                                                                                          \
    table_add_cells(table, (const Cell[]){__VA_ARGS__}, sizeof((const Cell[]){__VA_ARGS__}) / sizeof(Cell))
Cell *table_row(const ReportTable *table, size_t row);

/* Cells borrow their text until a table or a fact copies them. NULL text gives a NULL cell. */
Cell cell_null(void);
Cell cell_text(const char *text);
Cell cell_json(const char *json);
Cell cell_bool(bool value);
/* A number in the server's own digits. NaN and the infinities become text. */
Cell cell_digits(const char *digits);
Cell cell_integer(const TALLOC_CTX *ctx, int64_t value);
/* Rounded, without trailing zeros. NAN, which stands for "unknown" throughout, gives a NULL cell. */
Cell cell_real(const TALLOC_CTX *ctx, double value, int decimals);
/* At most `max_bytes` of the text; when cut, the cell shows its full length. */
Cell cell_clipped(const char *text, size_t max_bytes);

const char *severity_name(Severity severity);
