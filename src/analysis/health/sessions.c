#include "analysis/health/sessions.h"

#include "analysis/health/harm.h"
#include "base/buffer.h"
#include "base/text.h"
#include "sql/names.h"

enum {
    QUOTED_QUERY_BYTES = 160,
    /* An application or a transaction manager sends its next step at once; after an hour nobody will. */
    PAUSED_S = 5,
    STALLED_S = 60,
    ABANDONED_S = 3600,
    /* Longer than any interactive request, and longer than most batch steps. */
    LONG_TRANSACTION_S = 10,
    VERY_LONG_TRANSACTION_S = 300,
    /* A burst or one slow statement uses up the rest. */
    CROWDED_PCT = 80,
    FULL_PCT = 90,
};

static bool session_is_idle_in_transaction(const Session *session)
{
    return session->state && text_starts_with(session->state, "idle in transaction");
}

const char *sessions_hidden_note(const TALLOC_CTX *ctx, const SessionList *sessions)
{
    size_t hidden = 0;
    FOR_EACH (session, sessions)
        hidden += session->is_here && session->is_hidden;
    if (hidden == 0)
        return NULL;
    return text_format(ctx,
                       "The state and statement of other roles' sessions (%zu) are hidden. GRANT pg_monitor to "
                       "this role.",
                       hidden);
}

const char *session_ending_sql(const TALLOC_CTX *ctx, int pid, const char *state)
{
    /* A cancel does nothing to a session that runs no statement. */
    return text_format(ctx, "SELECT pg_%s_backend(%d);", text_equal(state, "active") ? "cancel" : "terminate", pid);
}

const char *prepared_ending_sql(const TALLOC_CTX *ctx, const char *gid)
{
    return text_format(ctx, "ROLLBACK PREPARED %s;", sql_literal(ctx, gid));
}

static const char *session_name(Report *report, const Session *session)
{
    if (session->pid == PREPARED_TRANSACTION_PID)
        return "a prepared transaction";
    if (!session->role)
        return text_format(report, "pid %d", session->pid);
    bool has_application = session->application && *session->application;
    return text_format(report, "pid %d (%s%s%s)", session->pid, session->role, has_application ? ", " : "",
                       has_application ? session->application : "");
}

static const char *quoted_query(Report *report, const Session *session)
{
    if (!session->query)
        return "";
    return text_format(report, " %s: %s", text_equal(session->state, "active") ? "Running" : "Last statement",
                       text_clip(report, session->query, QUOTED_QUERY_BYTES));
}

typedef struct {
    size_t count;
    const Session *longest;
    const Session *gate; /* a waiter for ACCESS EXCLUSIVE, behind which even reads queue */
    size_t behind_gate;
} LockQueue;

static void add_to_queue(LockQueue *queue, const Session *session)
{
    queue->count++;
    if (!queue->longest || isgreater(session->wait_s, queue->longest->wait_s))
        queue->longest = session;
    const Session *next = session->next;
    bool is_gate = next != session->root && text_equal(next->lock_type, "relation") &&
                   text_equal(next->lock_mode, "AccessExclusiveLock");
    if (is_gate && (!queue->gate || queue->gate == next)) {
        queue->gate = next;
        queue->behind_gate++;
    }
}

static const char *blocking_message(Report *report, const Session *root, const LockQueue *queue)
{
    Buffer text = buffer_new(report);
    buffer_format(&text, "%zu %s", queue->count, queue->count == 1 ? "session waits" : "sessions wait");
    if (!isnan(queue->longest->wait_s))
        buffer_format(&text, ", for up to %s,", text_duration(report, queue->longest->wait_s * 1000));
    buffer_format(&text, " behind %s", session_name(report, root));
    if (session_is_blocked(root))
        buffer_add(&text, " in a deadlock, which the server breaks after deadlock_timeout");
    else if (root->state && !isnan(root->state_s))
        buffer_format(&text, ", %s for %s", root->state, text_duration(report, root->state_s * 1000));
    buffer_add_char(&text, '.');
    if (queue->gate)
        buffer_format(&text,
                      " %zu of them only because pid %d is queued for ACCESS EXCLUSIVE; "
                      "pg_cancel_backend(%d) frees those and leaves the root alone.",
                      queue->behind_gate, queue->gate->pid, queue->gate->pid);
    buffer_add(&text, quoted_query(report, root));
    return buffer_text(&text);
}

static void report_queue(const SessionFacts *facts, const Session *root, const LockQueue *queue, Report *report)
{
    double wait_s = queue->longest->wait_s;
    Severity severity = wait_s >= OUTAGE_WAIT_S   ? SEVERITY_HIGH
                        : wait_s < NOTABLE_WAIT_S ? SEVERITY_LOW
                                                  : SEVERITY_MEDIUM;
    Finding *finding = report_finding(report, severity, "BLOCKED_SESSIONS", queue->longest->lock_table, "%s",
                                      blocking_message(report, root, queue));
    finding->count = (int64_t)queue->count;
    finding->weight = harm_of_outage((double)queue->count);
    if (root->pid != PREPARED_TRANSACTION_PID)
        finding->fix = session_ending_sql(report, root->pid, root->state);
    else if (facts->prepared.count == 1)
        finding->fix = prepared_ending_sql(report, facts->prepared.items[0].gid);
    else
        finding->sql = "SELECT * FROM pg_prepared_xacts ORDER BY prepared";
}

void check_blocking(const SessionFacts *facts, double least_wait_s, Report *report)
{
    const SessionList *sessions = &facts->sessions;
    LockQueue *queues = NEW_ARRAY(report, LockQueue, sessions->count);
    FOR_EACH (session, sessions)
        if (session->is_here && session_is_blocked(session))
            add_to_queue(&queues[session->root - sessions->items], session);
    for (size_t i = 0; i < sessions->count; i++)
        if (queues[i].longest && !isless(queues[i].longest->wait_s, least_wait_s))
            report_queue(facts, &sessions->items[i], &queues[i], report);
    talloc_free(queues);
}

static Severity severity_of_pause(double seconds, bool has_written)
{
    if (seconds >= ABANDONED_S && has_written)
        return SEVERITY_HIGH;
    return seconds >= STALLED_S ? SEVERITY_MEDIUM : SEVERITY_LOW;
}

static void check_transaction(const Session *session, Report *report)
{
    const char *object = text_format(report, "pid %d", session->pid);
    Finding *finding;
    if (session_is_idle_in_transaction(session) && session->state_s >= PAUSED_S) {
        finding = report_finding(
            report, severity_of_pause(session->state_s, session->has_written), "IDLE_IN_TRANSACTION", object,
            "%s has been %s for %s, keeping its locks%s. idle_in_transaction_session_timeout ends such sessions.%s",
            session_name(report, session), session->state, text_duration(report, session->state_s * 1000),
            session->has_written ? " and uncommitted changes" : "", quoted_query(report, session));
    } else if (session->transaction_s >= LONG_TRANSACTION_S) {
        finding = report_finding(
            report, session->transaction_s >= VERY_LONG_TRANSACTION_S ? SEVERITY_MEDIUM : SEVERITY_LOW,
            "LONG_TRANSACTION", object, "%s has had a transaction open for %s; it keeps its locks until it ends.%s",
            session_name(report, session), text_duration(report, session->transaction_s * 1000),
            quoted_query(report, session));
    } else {
        return;
    }
    finding->fix = session_ending_sql(report, session->pid, session->state);
    finding->weight = fmin(fmax(session->transaction_s, session->state_s) / ABANDONED_S, 1);
}

void check_transactions(const SessionFacts *facts, Report *report)
{
    /* A blocked session is long through no fault of its own. */
    FOR_EACH (session, &facts->sessions)
        if (session->is_here && session->is_client && !session->is_own && !session_is_blocked(session))
            check_transaction(session, report);

    FOR_EACH (prepared, &facts->prepared) {
        if (prepared->age_s < PAUSED_S)
            continue;
        Finding *finding = report_finding(
            report, severity_of_pause(prepared->age_s, true), "OLD_PREPARED_TRANSACTION", prepared->gid,
            "Prepared by %s %s ago. It holds locks and stops vacuum, even across restarts. Ask its transaction manager "
            "whether to commit it or roll it back.",
            prepared->owner ? prepared->owner : "a dropped role", text_duration(report, prepared->age_s * 1000));
        finding->fix = prepared_ending_sql(report, prepared->gid);
        finding->weight = fmin(prepared->age_s / ABANDONED_S, 1);
    }
}

void check_connections(const SessionFacts *facts, Report *report)
{
    FOR_EACH (limit, &facts->limits) {
        double used_pct = 100 * limit->used / limit->allowed;
        if (used_pct < CROWDED_PCT)
            continue;
        Finding *finding = report_finding(
            report, used_pct >= FULL_PCT ? SEVERITY_HIGH : SEVERITY_MEDIUM, "CONNECTIONS_NEAR_LIMIT", limit->object,
            "%.0f of the %.0f connections that %s allows are in use%s; past it, logins fail. Shrink the "
            "applications' pools or add a pooler.",
            limit->used, limit->allowed, limit->setting,
            limit->idle > 0 ? text_format(report, " (%.0f idle)", limit->idle) : "");
        finding->sql = "SELECT usename, application_name, state, count(*) FROM pg_stat_activity GROUP BY 1, 2, 3 "
                       "ORDER BY 4 DESC";
        finding->weight = harm_of_coming_outage(used_pct / 100);
    }
}
