#include "services/history/past_answers.h"

#include "analysis/history/changes.h"
#include "analysis/history/load_chart.h"
#include "analysis/history/past_load.h"
#include "analysis/workload/fold.h"
#include "base/text.h"

enum { LISTED_CHANGES = 10, LISTED_STATEMENTS = 5, QUERY_BYTES = 200 };

static Error *read_range(Call *call, TimeRange *range)
{
    if (arg_is_set(call, "seconds"))
        return error_new(call, ERROR_USAGE,
                         "seconds watches from now on, and since and until look back: give one or the other.");
    return past_range(call, range);
}

static bool has_length(const StretchList *stretches, Steps steps)
{
    return steps.end > steps.first && stretches->items[steps.end - 1].end_ms > stretches->items[steps.first].start_ms;
}

static Error *load_counters(Call *call, int64_t earlier_ms, bool always_records, Past *past, Steps *steps)
{
    TimeRange range;
    TRY(read_range(call, &range));
    TRY(past_load(call, call->db, range, earlier_ms, always_records || range.until_ms == INT64_MAX, past));
    *steps = stretches_within(&past->timeline.stretches, range);
    if (!has_length(&past->timeline.stretches, *steps))
        return past_is_unknown(call, past);
    if (past->unrecorded)
        report_note(call->report, "No snapshot was stored now. %s", past_failure_text(call, past->unrecorded));
    past_describe(call->report, &past->timeline.stretches, *steps, range);
    return NULL;
}

Error *past_statements(Call *call, Workload *workload)
{
    Past past;
    Steps steps;
    TRY(load_counters(call, 0, false, &past, &steps));
    *workload = past_workload(call, &past.timeline, steps);
    if (!past.place.sees_every_role)
        report_note(call->report, "Only this role's own statements are recorded; pg_monitor would show the others.");
    if (workload->statements.count == 0)
        report_note(call->report, "No statement is known to have finished in that time.");
    return NULL;
}

Error *past_activity(Call *call)
{
    TimeRange range;
    Past past;
    TRY(read_range(call, &range));
    TRY(past_load(call, call->db, range, 0, false, &past));
    Steps steps = stretches_within(&past.timeline.waits, range);
    if (steps.end == steps.first)
        return error_hint(error_new(call, ERROR_FAILED, "The history has no samples of this database for that time."),
                          "Only pgsounder record takes them; top_slow_queries with since needs none.");
    past_describe(call->report, &past.timeline.waits, steps, range);
    past_waits_add(call->report, &past.timeline, steps);
    return NULL;
}

static void add_busiest(Call *call, const Timeline *timeline, Steps steps)
{
    Workload workload = past_workload(call, timeline, steps);
    workload_fold(call, &workload);
    RecordedStatementList top = workload_top(call, &workload, MEASURE_TOTAL_TIME, LISTED_STATEMENTS, false);
    ReportTable *table = report_table(call->report, "busiest", "queryid,query,calls,total_ms,share_pct");
    FOR_EACH (statement, &top)
        TABLE_ROW(table, cell_text(text_integer(call, statement->queryid)), cell_clipped(statement->query, QUERY_BYTES),
                  cell_real(call, statement->calls, 0), cell_real(call, statement->total_ms, 1),
                  cell_real(call, workload_share_pct(&workload, statement), 1));
}

Error *past_diagnosis(Call *call)
{
    Report *report = call->report;
    Past past;
    Steps steps;
    TRY(load_counters(call, DAY_MS, true, &past, &steps));
    const Timeline *timeline = &past.timeline;
    StatementChanges changes =
        changes_find(report, timeline, &(ShiftRequest){past.range, .wants_ended = true}, LISTED_CHANGES);
    changes_add_findings(report, &changes);
    changes_add_tables(report, &changes);
    add_busiest(call, timeline, steps);
    Steps sampled = stretches_within(&timeline->waits, past.range);
    if (sampled.end > sampled.first)
        past_waits_add(report, timeline, sampled);
    else
        report_note(report, "Waits were not sampled then; pgsounder record does that.");
    past_counters_add(report, timeline, steps);
    events_add_table(report, timeline, past.range);
    load_chart_add(report, timeline, past.range);
    if (report->findings.count == 0)
        report_note(report, "Nothing changed by more than noise in that time; busiest shows where it went.");
    report_note(report, "This is from the history. The checks of the present%s apply only without since and until.",
                arg_is_set(call, "focus") ? ", and focus," : "");
    return NULL;
}
