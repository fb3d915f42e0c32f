#include "services/history/area_history.h"

#include "analysis/health/harm.h"
#include "analysis/history/forecast.h"
#include "base/text.h"

enum { LISTED_CHANGES = 8, FORECAST_DAYS = 7 };

static TimeRange last_day(void)
{
    return (TimeRange){wall_clock_ms() - DAY_MS, INT64_MAX};
}

typedef struct {
    Past past; /* first, since that is what other areas take the facts for */
    Error *error;
} HistoryReading;

static Error *record_and_load(const TALLOC_CTX *ctx, const Db *db, void *facts)
{
    HistoryReading *reading = facts;
    reading->error = past_load(ctx, db, last_day(), DAY_MS, true, &reading->past);
    return NULL;
}

static Error *read_history(Diagnosis *diagnosis, void *facts)
{
    Call *call = diagnosis->call;
    const HistoryReading *reading = facts;
    const Past *past = &reading->past;
    Error *error = reading->error;
    const Error *failure = error ? error : past->unrecorded;
    /* A history that is off, or has no place, is the user's choice and no failure of the call. */
    if (error && error->kind == ERROR_CONFIG)
        return error_new(call, ERROR_FAILED, "%s", past_failure_text(call, error));
    if (failure && failure->kind == ERROR_FAILED)
        report_note(diagnosis->report, "No snapshot was stored. %s", past_failure_text(call, failure));
    TRY(error);
    if (past->timeline.stretches.count > 1)
        return NULL;
    if (past->unrecorded)
        return error_new(call, ERROR_FAILED, "The history has no earlier snapshot, and none could be stored.");
    return error_new(call, ERROR_FAILED, "This is the first snapshot; the next call can compare with it.");
}

const FactSource source_history = {"History", STAGE_ASIDE, sizeof(HistoryReading), .read_aside = record_and_load,
                                   .read = read_history};

/* A regression whose cause is known leads the list, after an outage. Any other is a symptom that a check of the present
 * may explain. */
static void rank(Finding *finding, const StatementChange *change, double share)
{
    bool is_explained = change->cause.support > SUPPORT_NONE && !text_ends_with(change->cause.name, "_waits");
    if (change->shift.kind == SHIFT_SLOWER && is_explained && !change->shift.has_ended) {
        finding->weight = harm_of_coming_outage(0) / 2 + share;
        return;
    }
    finding->weight = harm_of_time(share);
    if (change->shift.kind == SHIFT_NEW || change->shift.has_ended)
        finding->severity = SEVERITY_LOW;
    if (change->shift.kind == SHIFT_SURGED)
        finding->severity = SEVERITY_MEDIUM;
}

static void statements(Diagnosis *diagnosis)
{
    static const char *const codes[] = {"STATEMENT_SLOWER", "STATEMENT_FASTER", "NEW_STATEMENT", "CALLS_SURGED"};
    const Past *past = diagnosis_facts(diagnosis, &source_history);
    Report *report = diagnosis->report;
    for (size_t i = 0; i < COUNT_OF(codes) && !past->place.has_statements; i++)
        checklist_skip(&diagnosis->checks, codes[i], "It needs pg_stat_statements; health shows how to add it.");
    StatementChanges changes = changes_find(report, &past->timeline, &(ShiftRequest){past->range}, LISTED_CHANGES);
    changes.unlisted = 0;
    changes_add_findings(report, &changes);
    for (size_t i = 0; i < changes.listed.count; i++) {
        const StatementChange *change = &changes.listed.items[i];
        rank(&report->findings.items[report->findings.count - 1 - i], change, 1 / (double)(i + 1));
        *LIST_ADD(diagnosis->call, &diagnosis->examined) =
            (RecordedStatement){change->shift.queryid, .query = timeline_text(&past->timeline, change->shift.queryid)};
    }
}

static Error *read_week(Diagnosis *diagnosis, void *facts)
{
    const Past *past = diagnosis_facts(diagnosis, &source_history);
    TimeRange week = {wall_clock_ms() - (int64_t)FORECAST_DAYS * DAY_MS, INT64_MAX};
    /* What is to be forecast exists today, so the day's subjects name it. */
    Timeline *timeline = facts;
    timeline->subjects = past->timeline.subjects;
    return history_load_counters(diagnosis->call, diagnosis->call->db, &past->place, week, &timeline->stretches);
}

static const FactSource source_week = {"Growth", STAGE_ASIDE, sizeof(Timeline), {&source_history}, .read = read_week};

static void forecasts(Diagnosis *diagnosis)
{
    check_forecasts(diagnosis_facts(diagnosis, &source_week), diagnosis->report->database, diagnosis->report);
}

static const Check checks[] = {
    {"STATEMENT_SLOWER",
     "slower,regress,statement,quer",
     {&source_history},
     .rule = statements,
     .means =
         "A statement's calls became slower within the last 24 hours. The finding names the cause, or says `unknown`.",
     .severity = "Medium. High if it loses a tenth of all statements' time. Low if it is over.",
     .remedy = "Run the `fix` where there is one; `changes` has the plans and the events."},
    {"STATEMENT_FASTER",
     "faster",
     {&source_history},
     .rule = statements,
     .means = "A statement became faster, after a slowdown or through a change that concerns it.",
     .severity = "Info.",
     .remedy = "None: it confirms a fix."},
    {"NEW_STATEMENT",
     "statement,quer",
     {&source_history},
     .rule = statements,
     .means = "A statement that was not recorded before takes a tenth of all statements' time.",
     .severity = "Low here, medium in `changes`.",
     .remedy = "Check that it is meant to; `optimize_query` may make it cheaper."},
    {"CALLS_SURGED",
     "surge,statement,quer",
     {&source_history},
     .rule = statements,
     .means = "A statement is called several times as often as it has been, and the added calls take a tenth of all "
              "the time.",
     .severity = "Medium.",
     .remedy = "Look in the application for a loop, a retry or a cache that no longer works."},
    {"LIMIT_FORECAST",
     "forecast,growth,sequence,wraparound",
     {&source_week},
     .rule = forecasts,
     .means = "At a steady pace, a sequence or the transaction ids run out within 90 days, or a table of 100 MB or "
              "more doubles within 30.",
     .severity = "Medium, and high within 14 days. Low for a table.",
     .remedy = "Widen the column, free vacuum, or make room, before the date that it names."},
    {0},
};

const CheckArea area_history = {
    "History", "history,change,yesterday",
    "These compare with earlier snapshots, and are skipped until there is one: see [History](../history.md).", checks};

static bool shares_one(const TextList *a, const TextList *b)
{
    FOR_EACH (item, a)
        if (text_list_has(b, *item))
            return true;
    return false;
}

/* The advisor proposes an index for the same statement, and someone who pastes both fixes would have two. */
static void keep_one_index(Report *report, const Finding *regression)
{
    FOR_EACH (other, &report->findings) {
        if (text_equal(other->code, regression->code) || !other->fix || !strstr(other->fix, "CREATE INDEX") ||
            !shares_one(&other->about.statements, &regression->about.statements))
            continue;
        other->message = text_format(report, "%s First restore %s, as STATEMENT_SLOWER shows.", other->message,
                                     regression->about.indexes.items[0]);
        other->fix = other->caution = NULL;
    }
}

void history_finish_diagnosis(Diagnosis *diagnosis)
{
    Call *call = diagnosis->call;
    if (!diagnosis_has_read(diagnosis, &source_history))
        (void)history_record(call, call->db, (RecorderBeat){0}, &(HistoryPlace){0});
    FOR_EACH (finding, &diagnosis->report->findings)
        if (text_equal(finding->code, "STATEMENT_SLOWER") && finding->fix && finding->about.indexes.count > 0)
            keep_one_index(diagnosis->report, finding);
}
