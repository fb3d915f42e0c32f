/* DEADLOCKS, HIGH_ROLLBACK_RATE and SUBTRANSACTION_OVERFLOW. What happened while the database was watched counts for
 * more than what the counters have gathered since they began. */

#include <math.h>

#include "analysis/health/harm.h"
#include "analysis/health/session_fix.h"
#include "analysis/health/waits.h"
#include "base/text.h"

enum {
    HOUR_S = 3600,
    WEEK_S = 7 * 24 * HOUR_S,
    /* Fewer may be one accident. */
    RECURRING_DEADLOCKS = 3,
    ROLLBACK_PCT = 20,
    /* pgsounder's own rollbacks reach the counters late, so they cannot be taken off exactly. */
    LEAST_ROLLBACKS_SEEN = 100,
    LEAST_ROLLBACKS_COUNTED = 500,
    /* Other pgsounder processes, such as a recorder, stay well below one rollback in this time. */
    SECONDS_PER_ROLLBACK = 2,
    LEAST_SUBTRANSACTION_LOOKUPS = 1000,
    SEVERE_SHARE_PCT = 30,
    QUOTED_QUERY_BYTES = 120,
};

const char *watch_gap(const TALLOC_CTX *ctx, const Watch *watch)
{
    if (watch->after.hidden_sessions > 0)
        return sessions_hidden_sentence(ctx, watch->after.hidden_sessions);
    if (watch->samples == 0 && watch->before.is_busy)
        return "The database is busy, but was not watched. Leave seconds unset, or give 2 or more.";
    return NULL;
}

void check_deadlocks(const Watch *watch, Report *report)
{
    const DatabaseCounters *counters = &watch->after;
    double seen = counters->deadlocks - watch->before.deadlocks;
    if (seen < 1 && (counters->deadlocks < 1 || counters->deadlocks * WEEK_S < counters->age_s))
        return;
    const LockSighting *waiter = watch->lock_waits.count > 0 ? watch->lock_waits.items : NULL;
    bool has_stopped = watch->samples > 0 && !waiter;
    bool is_frequent =
        counters->deadlocks * HOUR_S >= counters->age_s && (counters->deadlocks >= RECURRING_DEADLOCKS || waiter);
    Severity severity = is_frequent && !has_stopped ? SEVERITY_MEDIUM : SEVERITY_LOW;
    const char *now = has_stopped ? ", none just now" : "";
    if (seen >= 1) {
        severity = SEVERITY_HIGH;
        now = text_format(report, ", %s of them just now", text_count(report, seen));
    }
    Finding *finding = report_finding(
        report, severity, "DEADLOCKS", waiter && waiter->table ? waiter->table : counters->database,
        "%s deadlock%s in the last %s%s. Each stalls its sessions for deadlock_timeout and fails a transaction. Make "
        "transactions lock rows in one order; the server's log has the statements.%s%s",
        text_count(report, counters->deadlocks), text_plural((size_t)counters->deadlocks),
        text_duration(report, counters->age_s * 1000), now, waiter && waiter->query ? " Seen waiting: " : "",
        waiter && waiter->query ? text_clip(report, waiter->query, QUOTED_QUERY_BYTES) : "");
    /* It is the cause of the short waits that may be reported beside it. */
    finding->weight = severity == SEVERITY_LOW ? 1 : harm_of_waiting(100) + 1;
}

static void report_rollbacks(const char *database, double rollbacks, double commits, const char *when,
                             const char *doubt, Severity severity, Report *report)
{
    double share_pct = 100 * rollbacks / (rollbacks + commits);
    if (share_pct < ROLLBACK_PCT)
        return;
    report_finding(report, severity, "HIGH_ROLLBACK_RATE", database,
                   "%.0f%% of transactions (%s) were rolled back %s. Look for errors in the server's log: a statement "
                   "that fails is not in pg_stat_statements. A pool that ends each read with ROLLBACK does no harm.%s",
                   share_pct, text_count(report, rollbacks), when, doubt)
        ->weight = severity == SEVERITY_LOW ? 1 : harm_of_time(share_pct);
}

bool rollbacks_have_piled_up(const DatabaseCounters *counters)
{
    double counted = counters->rollbacks - counters->own_transactions;
    return counted >= LEAST_ROLLBACKS_COUNTED + counters->age_s / SECONDS_PER_ROLLBACK &&
           100 * counted >= ROLLBACK_PCT * (counted + counters->commits);
}

static void check_past_rollbacks(DatabaseCounters counters, double recorded_own, Report *report)
{
    /* The statements may have been counted for longer than the transactions. The newest reach the latter late. */
    bool is_known = recorded_own <= counters.rollbacks + LEAST_ROLLBACKS_COUNTED;
    if (is_known)
        counters.own_transactions = fmax(counters.own_transactions, recorded_own);
    if (rollbacks_have_piled_up(&counters))
        report_rollbacks(counters.database, counters.rollbacks - counters.own_transactions, counters.commits,
                         text_format(report, "in the last %s", text_duration(report, counters.age_s * 1000)),
                         is_known ? "" : " Nor do earlier runs of pgsounder, which could not be told apart here.",
                         SEVERITY_LOW, report);
}

void check_rollbacks(const Watch *watch, double recorded_own, Report *report)
{
    const DatabaseCounters *before = &watch->before;
    const DatabaseCounters *after = &watch->after;
    double seen = (after->rollbacks - after->own_transactions) - (before->rollbacks - before->own_transactions);
    double commits_seen = after->commits - before->commits;
    bool has_stopped = commits_seen >= LEAST_ROLLBACKS_SEEN * 100 / (double)ROLLBACK_PCT;
    if (seen >= LEAST_ROLLBACKS_SEEN)
        report_rollbacks(after->database, seen, commits_seen, "just now", "", SEVERITY_MEDIUM, report);
    else if (!has_stopped)
        check_past_rollbacks(*after, recorded_own, report);
}

/* Of those that `is_certain` were seen to overflow, or else of all that have written. */
static const Session *oldest_writer(const SessionList *sessions, bool is_certain)
{
    const Session *oldest = NULL;
    FOR_EACH (session, sessions) {
        bool is_suspect = is_certain ? session->has_overflowed : session->has_written;
        if (is_suspect && session->transaction_s >= NOTABLE_WAIT_S &&
            (!oldest || session->transaction_s > oldest->transaction_s))
            oldest = session;
    }
    return oldest;
}

const char *check_subtransactions(const Watch *watch, const SessionFacts *facts, Report *report)
{
    const Session *culprit = oldest_writer(&facts->sessions, facts->shows_overflow);
    WaitLoad waits = watch_load_of(watch, WAIT_EVENTS("LWLock:Subtrans", "LWLock:subtrans"));
    /* Each new subtransaction touches pg_subtrans once. Readers go there only if a snapshot has overflowed. */
    double lookups = watch->after.subtransaction_pages - watch->before.subtransaction_pages -
                     2 * (watch->after.next_xid - watch->before.next_xid);
    bool is_felt = lookups >= LEAST_SUBTRANSACTION_LOOKUPS || waits.share_pct >= SEVERE_SHARE_PCT;
    bool is_shown = facts->shows_overflow && culprit;
    double pages = watch->after.subtransaction_pages - watch->before.subtransaction_pages;
    if (!facts->shows_overflow && !is_felt && pages >= LEAST_SUBTRANSACTION_LOOKUPS)
        return text_format(report,
                           "Subtransactions are in heavy use (%s uses of pg_subtrans just now), but only "
                           "PostgreSQL 16 and later show whether a transaction has more than 64.",
                           text_count(report, pages));
    if (!is_shown && !is_felt)
        return culprit
                   ? "Before PostgreSQL 16 an overflow shows only once it slows others, and no such slowing was seen."
                   : NULL;

    const char *who = "A transaction";
    if (culprit)
        who =
            text_format(report, "%s of %s, open for %s,", is_shown ? "The transaction" : "A transaction, perhaps that",
                        session_name(report, culprit), text_duration(report, culprit->transaction_s * 1000));
    Finding *finding = report_finding(
        report, waits.share_pct >= SEVERE_SHARE_PCT ? SEVERITY_HIGH : SEVERITY_MEDIUM, "SUBTRANSACTION_OVERFLOW",
        culprit ? text_format(report, "pid %d", culprit->pid) : NULL,
        "%s has written in more than 64 subtransactions. Until it ends, every reader on the server must look up recent "
        "rows in pg_subtrans%s. Use fewer savepoints and EXCEPTION blocks in one transaction.%s",
        who,
        lookups >= LEAST_SUBTRANSACTION_LOOKUPS
            ? text_format(report, " (%s times just now)", text_count(report, lookups))
            : "",
        culprit ? session_statement(report, culprit) : "");
    finding->weight = harm_of_waiting(waits.share_pct);
    return NULL;
}
