/* The checks of sessions and their waits. */

#include <math.h>

#include "analysis/health/waits.h"
#include "catalog/workload/workload.h"
#include "services/health/areas.h"
#include "services/health/diagnosis.h"
#include "services/health/sources.h"
#include "services/history/rates.h"

static void blocking(Diagnosis *diagnosis)
{
    check_blocking(diagnosis_facts(diagnosis, &source_sessions), NOTABLE_WAIT_S, diagnosis->report);
}

static void transactions(Diagnosis *diagnosis)
{
    const SessionFacts *facts = diagnosis_facts(diagnosis, &source_sessions);
    check_transactions(facts, diagnosis->report);
    const char *hidden = sessions_hidden_note(diagnosis->call, &facts->sessions);
    checklist_skip(&diagnosis->checks, "IDLE_IN_TRANSACTION", hidden);
    checklist_skip(&diagnosis->checks, "LONG_TRANSACTION", hidden);
}

static void connections(Diagnosis *diagnosis)
{
    check_connections(diagnosis_facts(diagnosis, &source_sessions), diagnosis->report);
}

static void waits(Diagnosis *diagnosis)
{
    const Watch *watch = diagnosis_facts(diagnosis, &source_watch);
    const SessionFacts *facts = diagnosis_facts(diagnosis, &source_sessions);
    check_contention(watch, &facts->sessions, diagnosis->report);
    check_wait_hotspots(watch, diagnosis->report);
    const char *gap = watch_gap(diagnosis->report, watch);
    checklist_skip(&diagnosis->checks, "LOCK_CONTENTION", gap);
    checklist_skip(&diagnosis->checks, "WAIT_HOTSPOT", gap);
    checklist_skip(&diagnosis->checks, "SUBTRANSACTION_OVERFLOW",
                   sessions_hidden_note(diagnosis->call, &facts->sessions));
    checklist_skip(&diagnosis->checks, "SUBTRANSACTION_OVERFLOW",
                   check_subtransactions(watch, facts, diagnosis->report));
}

static void churn(Diagnosis *diagnosis)
{
    const Watch *watch = diagnosis_facts(diagnosis, &source_watch);
    checklist_skip(&diagnosis->checks, "CONNECTION_CHURN", check_churn(watch, diagnosis->report));
}

static const char *counting_gap(const Watch *watch)
{
    return watch->after.is_counting ? NULL : "track_counts is off. Turn it on.";
}

static void deadlocks(Diagnosis *diagnosis)
{
    const Watch *watch = diagnosis_facts(diagnosis, &source_watch);
    check_deadlocks(history_recent_deadlocks(diagnosis, watch), diagnosis->report);
    checklist_skip(&diagnosis->checks, "DEADLOCKS", counting_gap(watch));
}

static Error *read_own_transactions(Diagnosis *diagnosis, void *count)
{
    Call *call = diagnosis->call;
    const Watch *watch = diagnosis_facts(diagnosis, &source_watch);
    if (!rollbacks_have_piled_up(&watch->after))
        return NULL;
    const WorkloadSource *source = NULL;
    TRY(workload_source_find(call, call->db, &source));
    return workload_count_own_transactions(call, source, count);
}

static const FactSource source_own_transactions = {"Rollbacks", STAGE_AFTER_WATCH, sizeof(double),
                                                   .needs = {&source_watch}, .read = read_own_transactions};

static void rollbacks(Diagnosis *diagnosis)
{
    const Watch *watch = diagnosis_facts(diagnosis, &source_watch);
    const double *own = diagnosis_facts(diagnosis, &source_own_transactions);
    check_rollbacks(history_without_recorder(diagnosis, watch), own ? *own : NAN, diagnosis->report);
    checklist_skip(&diagnosis->checks, "HIGH_ROLLBACK_RATE", counting_gap(watch));
}

static const Check checks[] = {
    {"BLOCKED_SESSIONS",
     "lock,block,wait",
     {&source_sessions},
     .rule = blocking,
     .means = "Sessions have waited a second for a lock. There is one finding for each session at the head of a queue.",
     .severity = "Medium. High, and first of all, from 5 s.",
     .remedy = "Let the holder finish, or run the `fix`, which ends what does least harm."},
    {"IDLE_IN_TRANSACTION",
     "lock,transaction,idle",
     {&source_sessions},
     .rule = transactions,
     .means = "A session has done nothing for 5 s inside a transaction.",
     .severity = "Medium from a minute. High from an hour, if it has written.",
     .remedy = "End it, and set `idle_in_transaction_session_timeout`."},
    {"LONG_TRANSACTION",
     "lock,transaction",
     {&source_sessions},
     .rule = transactions,
     .means = "A transaction has been open for 10 s, and waits for no lock.",
     .severity = "Medium from 5 minutes.",
     .remedy = "Check that it is meant to take so long."},
    {"OLD_PREPARED_TRANSACTION",
     "lock,transaction",
     {&source_sessions},
     .rule = transactions,
     .means = "A transaction was prepared 5 s ago or more, and nobody has ended it.",
     .severity = "Medium from a minute, high from an hour.",
     .remedy = "Commit it or roll it back, as its transaction manager decided."},
    {"CONNECTIONS_NEAR_LIMIT",
     "connection,pool",
     {&source_sessions},
     .rule = connections,
     .means = "80% of the connections that the server, the database or a role allows are in use.",
     .severity = "Medium. High from 90%.",
     .remedy = "Shrink the applications' pools, or add a pooler."},
    {"CONNECTION_CHURN",
     "connection,pool",
     {&source_watch},
     .rule = churn,
     .means = "Clients connect five times a second, for ten transactions or fewer each. Needs PostgreSQL 14.",
     .severity = "Medium from 20 a second.",
     .remedy = "Keep connections open in a pool, or add a pooler."},
    {"LOCK_CONTENTION",
     "lock,block,wait,contention",
     {&source_watch},
     .rule = waits,
     .means = "Short waits for locks on one table took a fifth of the load while diagnose watched. Either sessions "
              "take turns at a row, or they keep timing out behind one holder, which is named.",
     .severity = "Medium. High if four sessions and 80% of the load wait, or one holder has been in the way for 5 s.",
     .remedy = "Take the lock later in the transaction, or spread the writes over more rows."},
    {"WAIT_HOTSPOT",
     "wait,lwlock,commit,disk",
     {&source_watch},
     .rule = waits,
     .means = "One kind of wait took 30% of the load while diagnose watched: for commits, reads, temporary files, slow "
              "clients or an internal lock.",
     .severity = "Medium. High if eight sessions and 80% of the load wait. Waits for commits are normal: low, or "
                 "medium from four sessions.",
     .remedy = "The message says what that wait means."},
    {"SUBTRANSACTION_OVERFLOW",
     "transaction,subtransaction,savepoint",
     {&source_watch},
     .rule = waits,
     .means = "An open transaction has written in more than 64 subtransactions, which slows every reader. PostgreSQL "
              "16 and later name it. Older versions show only the look-ups or waits that it causes.",
     .severity = "Medium. High if 30% of the load waits because of it.",
     .remedy = "Use fewer savepoints and `EXCEPTION` blocks in one transaction."},
    {"DEADLOCKS",
     "lock,deadlock,error",
     {&source_watch},
     {&source_history},
     .rule = deadlocks,
     .means = "The server has broken deadlocks, one a week or more since its counters began.",
     .severity = "High if one happened while diagnose watched. Medium from one an hour.",
     .remedy = "Lock rows in the same order in every transaction."},
    {"HIGH_ROLLBACK_RATE",
     "transaction,rollback,error",
     {&source_watch},
     {&source_history, &source_own_transactions},
     .rule = rollbacks,
     .means = "A fifth of the transactions end in a rollback, not counting pgsounder's own. Those of its earlier runs "
              "are known only from `pg_stat_statements`.",
     .severity = "Medium if that was so while diagnose watched.",
     .remedy = "Look for errors in the server's log."},
    {0},
};

const CheckArea area_sessions = {"Sessions", "session", "Other roles' sessions are seen only with `pg_monitor`.",
                                 checks};
