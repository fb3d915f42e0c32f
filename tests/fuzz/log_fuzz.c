/* Server logs in all three formats, from the scanner to the grouped runs. */

#include "analysis/plan/log_entries.h"
#include "analysis/plan/runs.h"
#include "fuzz.h"

static void scan(LogScanner *scanner, Runs *runs, const char *log, size_t length, bool is_end, size_t *offset)
{
    /* A block of exactly this size, so that a read past what has arrived is seen. */
    char *arrived = memory_checked(talloc_memdup(runs, log, MAX(length, 1)));
    LogEntry entry;
    for (size_t before = *offset; log_next_entry(scanner, arrived, length, is_end, offset, &entry); before = *offset) {
        REQUIRE(*offset > before && *offset <= length);
        LoggedRun run = {0};
        if (runs_read(runs, entry.message, &run)) {
            run.time = log_time_find(entry.prefix);
            log_time_text(arrived, &run.time);
            runs_add(runs, &run);
        }
    }
    REQUIRE(*offset <= length);
}

static void fuzz(TALLOC_CTX *ctx, const char *text, size_t length)
{
    LogScanner scanner = log_scanner_new(ctx);
    Runs *runs = runs_new(ctx);
    size_t offset = 0;
    scan(&scanner, runs, text, length / 2, false, &offset);
    scan(&scanner, runs, text, length, true, &offset);

    Report *report = report_new(ctx);
    StatementRunsList statements = runs_ranked(ctx, runs);
    FOR_EACH (statement, &statements) {
        Plan *plan = NULL;
        if (statement_slowest(*statement))
            run_plan(ctx, statement_slowest(*statement), &plan);
        statement_text(ctx, *statement);
        statement_check_plan_change(report, *statement, "It");
    }
    require_printable(report);
    LogTime since;
    log_time_since(ctx, text, 1.8e9, &since);
}
