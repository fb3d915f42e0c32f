/* The Workload area: finds which recorded statements are the load, and why. Executes none. */

#include "catalog/workload/workload.h"

#include "analysis/workload/fold.h"
#include "base/text.h"
#include "catalog/workload/statement_causes.h"
#include "catalog/workload/statement_room.h"
#include "services/health/sources.h"
#include "services/history/rates.h"
#include "services/rewrite/workload_forms.h"
#include "services/window.h"
#include "services/workload/statement_facts.h"
#include "sql/mentions.h"

enum {
    /* Statements are counted as they end, so the first part of the watch tells the load; the rest is for planning. */
    WATCHED_MS = 1000,
    PLANNING_DURING_WATCH_MS = 1000,
    /* suggest_indexes is there for a longer search. */
    ADVICE_MS = 4000,
    ADVICE_UNDER_LOCKS_MS = 1000,
    /* Planning a statement, with and without indexes, adds about this many entries to pg_stat_statements. */
    ENTRIES_PER_PLANNING = 4,
    LEAST_PLANNED_AMID_EVICTIONS = 5,
    MAX_MENTIONING = 6,
    SHARES_SHOWN = 8,
    SHARE_QUERY_BYTES = 5000,
};

typedef struct {
    StatementFacts facts; /* first, since checks take the whole for it */
    const WorkloadSource *source;
    Workload earlier;
    int64_t earlier_ms; /* on clock_ms() */
} WorkloadReading;

static Error *begin_statements(Diagnosis *diagnosis, void *result)
{
    Call *call = diagnosis->call;
    WorkloadReading *reading = result;
    TRY(workload_source_find(call, call->db, &reading->source));
    TRY(workload_read_counters(call, reading->source, &reading->earlier));
    reading->earlier_ms = clock_ms();
    return NULL;
}

static Error *wait_for_load(Call *call, const WorkloadReading *reading)
{
    int64_t length_ms = MIN(WATCHED_MS, deadline_remaining_ms(&call->deadline) / 8);
    if (arg_is_set(call, "seconds")) {
        int64_t asked_ms = window_ms(call);
        length_ms = MAX(MIN(asked_ms, WATCHED_MS), asked_ms - PLANNING_DURING_WATCH_MS);
    }
    int64_t left_ms = reading->earlier_ms + length_ms - clock_ms();
    return left_ms > 0 ? deadline_sleep(call, &call->deadline, left_ms) : NULL;
}

static Error *read_counters(Diagnosis *diagnosis, WorkloadReading *reading)
{
    Call *call = diagnosis->call;
    Workload *whole = &reading->facts.workload;
    PresentLoad *present = &reading->facts.present;
    if (!diagnosis->is_watching) {
        TRY(workload_source_find(call, call->db, &reading->source));
        return workload_read_counters(call, reading->source, whole);
    }
    TRY(wait_for_load(call, reading));
    TRY(workload_read_counters(call, reading->source, whole));
    present->length_ms = (double)(clock_ms() - reading->earlier_ms);
    present->finished = *whole;
    present->finished.statements = (RecordedStatementList){0};
    FOR_EACH (statement, &whole->statements)
        *LIST_ADD(call, &present->finished.statements) = *statement;
    workload_subtract(&present->finished, &reading->earlier);
    return catalog_running_statements(call, call->db, present);
}

/* Drops a suspect that was evicted meanwhile. */
static Error *read_texts(Call *call, const WorkloadSource *source, SuspectList *suspects)
{
    RecordedStatementList statements = {0};
    FOR_EACH (suspect, suspects)
        *LIST_ADD(call, &statements) = suspect->whole;
    TRY(workload_read_texts(call, source, &statements));
    size_t kept = 0;
    FOR_EACH (suspect, suspects) {
        if (kept == statements.count || statements.items[kept].queryid != suspect->whole.queryid)
            continue;
        suspect->whole = statements.items[kept];
        suspect->recorded.query = suspect->whole.query;
        suspect->recorded.tags = suspect->whole.tags;
        suspects->items[kept++] = *suspect;
    }
    suspects->count = kept;
    return NULL;
}

static Error *read_suspects(Diagnosis *diagnosis, WorkloadReading *reading)
{
    Call *call = diagnosis->call;
    StatementFacts *facts = &reading->facts;
    TRY(read_counters(diagnosis, reading));
    history_recent_load(diagnosis, &facts->workload, &facts->present);
    if (facts->workload.textless)
        return error_new(call, ERROR_FAILED, "%s", facts->workload.textless);
    TRY(workload_read_fingerprints(call, reading->source, &facts->workload));
    workload_fold(call, &facts->workload);
    /* What the caller asks about is examined even if it leads by no measure. */
    diagnosis->total_ms = facts->workload.total_ms;
    if (diagnosis->focus_words.count > 0)
        TRY(workload_read_mentions(call, reading->source, &facts->workload, &diagnosis->focus_words, MAX_MENTIONING,
                                   &diagnosis->mentioning));
    facts->suspects = suspects_choose(call, &facts->workload, &facts->present, &diagnosis->mentioning);
    return read_texts(call, reading->source, &facts->suspects);
}

static void describe_load(Report *report, const StatementFacts *facts)
{
    const Workload *whole = &facts->workload;
    const char *age =
        whole->since ? text_format(report, " in the last %s", text_duration(report, whole->age_s * 1000)) : "";
    report_fact(report, "database_time",
                cell_text(text_format(report, "%s%s", text_duration(report, whole->total_ms), age)));
    if (present_load_is_telling(&facts->present))
        report_fact(report, "database_time_now",
                    cell_text(text_format(report, "%s in %s", text_duration(report, facts->present.finished.total_ms),
                                          text_duration(report, facts->present.length_ms))));
    ReportTable *table = report_table(report, "time_share", "query,share_pct,queryid");
    table->view_only = true;
    FOR_EACH (suspect, &facts->suspects)
        if (table->row_count < SHARES_SHOWN && suspect->period == facts->suspects.items->period)
            TABLE_ROW(table, cell_text(text_clip(report, suspect->recorded.query, SHARE_QUERY_BYTES)),
                      cell_real(report, suspect->share_pct, 1),
                      cell_text(text_integer(report, suspect->recorded.queryid)));
}

/* A counter that the server does not keep cannot show that all is well. */
static void skip_unmeasured(Diagnosis *diagnosis, const Workload *workload)
{
    if (!workload->has_jit)
        checklist_skip(&diagnosis->checks, "JIT_OVERHEAD", "Needs pg_stat_statements 1.10 (PostgreSQL 15).");
    if (!workload->since)
        checklist_skip(&diagnosis->checks, "STATEMENTS_EVICTED", "Needs pg_stat_statements 1.9 (PostgreSQL 14).");
}

static TextList locked_tables(const Diagnosis *diagnosis)
{
    TextList names = {0};
    FOR_EACH (relation, &diagnosis->schema.by_oid)
        if ((*relation)->is_locked)
            *LIST_ADD(diagnosis->call, &names) = (*relation)->name.name;
    return names;
}

/* Planning takes a lock on each table, so these would only wait. */
static void mark_plannable(Diagnosis *diagnosis, StatementFacts *facts, const TextList *locked)
{
    FOR_EACH (suspect, &facts->suspects) {
        suspect->can_be_planned = statement_has_plan(&suspect->recorded);
        if (suspect->can_be_planned && sql_mentions(diagnosis->call, suspect->recorded.query, locked)) {
            suspect->can_be_planned = false;
            checklist_skip(&diagnosis->checks, "MISSING_INDEX",
                           "Statements on a locked table were not planned. Try again once the lock is gone.");
        }
    }
}

/* Where the application itself keeps pg_stat_statements full, there is never room, and a few entries change nothing. */
static Error *keep_within_room(Diagnosis *diagnosis, StatementFacts *facts)
{
    StatementRoom room;
    TRY(catalog_statement_room(diagnosis->call, diagnosis->call->db, &room));
    size_t left = room.entries / ENTRIES_PER_PLANNING;
    if (facts->workload.evictions > 0 || !facts->workload.since)
        left = MAX(left, LEAST_PLANNED_AMID_EVICTIONS);
    FOR_EACH (suspect, &facts->suspects) {
        if (suspect->can_be_planned && left > 0) {
            left--;
        } else if (suspect->can_be_planned) {
            suspect->can_be_planned = false;
            if (suspect_is_expensive(suspect))
                diagnosis_saw_part(diagnosis, &source_statements,
                                   "Not every statement was planned: pg_stat_statements would have had to evict some.");
        }
    }
    return NULL;
}

static Error *read_statements(Diagnosis *diagnosis, void *result)
{
    Call *call = diagnosis->call;
    WorkloadReading *reading = result;
    StatementFacts *facts = &reading->facts;
    TRY(read_suspects(diagnosis, reading));
    diagnosis_saw_part(diagnosis, &source_statements, workload_hidden_note(call, &facts->workload));
    if (facts->suspects.count == 0)
        return error_new(call, ERROR_FAILED, "No statement is recorded for this database yet.");
    FOR_EACH (suspect, &facts->suspects)
        *LIST_ADD(call, &diagnosis->examined) = suspect->whole;
    describe_load(diagnosis->report, facts);
    skip_unmeasured(diagnosis, &facts->workload);

    TextList locked = locked_tables(diagnosis);
    mark_plannable(diagnosis, facts, &locked);
    TRY(keep_within_room(diagnosis, facts));
    StatementTableList tables = {0};
    TRY(diagnosis_plan_suspects(diagnosis, facts, &tables));
    diagnosis_ask_advisor(diagnosis, facts, locked.count ? ADVICE_UNDER_LOCKS_MS : ADVICE_MS);
    TRY(diagnosis_find_forms(diagnosis, facts));
    return diagnosis_add_evidence(diagnosis, facts, &tables);
}

const FactSource source_statements = {
    "Workload",
    STAGE_PLANNING,
    sizeof(WorkloadReading),
    .uses = {&source_tables, &source_unindexed_keys, &source_history, &source_index_scans},
    .begin = begin_statements,
    .read = read_statements};
