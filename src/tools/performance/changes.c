/* changes: which statements got slower or faster, since when, and why. */

#include "analysis/history/changes.h"
#include "analysis/history/load_chart.h"
#include "analysis/history/moment.h"
#include "catalog/workload/workload.h"
#include "services/history/past.h"

static Error *read_request(Call *call, ShiftRequest *request)
{
    *request = (ShiftRequest){.wants_ended = past_is_asked(call), .has_queryid = arg_is_set(call, "queryid")};
    if (request->has_queryid && !workload_parse_queryid(call, arg_text(call, "queryid"), &request->queryid))
        return error_hint(error_new(call, ERROR_USAGE, "queryid must be a whole number of 64 bits."),
                          "Copy it, as a string, from top_slow_queries.");
    return past_range(call, &request->range);
}

static void note_limits(Call *call, const Past *past)
{
    Report *report = call->report;
    const WorkloadSource *source;
    if (past->unrecorded)
        report_note(report, "No snapshot was stored now. %s", past_failure_text(call, past->unrecorded));
    Error *missing = past->place.has_statements ? NULL : workload_source_find(call, call->db, &source);
    if (missing)
        report_note(report, "Only events are recorded. %s", past_failure_text(call, missing));
    else if (!past->place.sees_every_role)
        report_note(report, "Only this role's own statements are recorded; pg_monitor would show the others.");
}

static void note_outcome(Call *call, const Past *past, const ShiftRequest *request)
{
    const Timeline *timeline = &past->timeline;
    Steps steps = stretches_within(&timeline->stretches, past->range);
    if (timeline->stretches.count == 1 && !past->unrecorded)
        report_note(call->report,
                    "This is the first snapshot of this database, so there is nothing to compare yet. Ask "
                    "again later; pgsounder record takes one a minute.");
    else if (steps.end == steps.first || timeline->stretches.count < 2)
        report_note(call->report, "%s", past_is_unknown(call, past)->message);
    else if (request->has_queryid && !subjects_find(&timeline->subjects, request->queryid))
        report_note(call->report, "The history has no statement with that queryid in that time.");
    else if (call->report->findings.count == 0 && past->place.has_statements)
        report_note(call->report, "No statement changed by more than noise.");
    if (steps.end > steps.first) {
        past_describe(call->report, &timeline->stretches, steps, past->range);
        report_fact(call->report, "snapshots", cell_integer(call, (int64_t)(steps.end - steps.first)));
    }
}

static Error *run(Call *call, Report *report)
{
    ShiftRequest request;
    Past past;
    TRY(read_request(call, &request));
    Error *error = past_load(call, call->db, request.range, DAY_MS, true, &past);
    if (error && error->kind != ERROR_FAILED && error->kind != ERROR_CONFIG)
        return error;
    if (error) {
        report_note(report, "There is no history to compare with. %s", past_failure_text(call, error));
        return NULL;
    }
    note_limits(call, &past);
    StatementChanges changes = changes_find(report, &past.timeline, &request, arg_count(call, "limit"));
    changes_add_findings(report, &changes);
    changes_add_tables(report, &changes);
    events_add_table(report, &past.timeline, past.range);
    load_chart_add(report, &past.timeline, past.range);
    note_outcome(call, &past, &request);
    return NULL;
}

const Tool tool_changes = {
    .name = "changes",
    .group = TOOLS_PERFORMANCE,
    .description = "It was fine yesterday: which statements got slower or faster, since when and why, from stored "
                   "snapshots.",
    .args = (const Arg[]){{"since", ARG_TEXT, "2h, 03:00 or a time; default 24h"},
                          UNTIL_ARG,
                          {"queryid", ARG_TEXT},
                          {"limit", ARG_INTEGER, .fallback = "10", .minimum = 1, .maximum = 50},
                          {0}},
    .has_picture = true,
    .run = run,
};
