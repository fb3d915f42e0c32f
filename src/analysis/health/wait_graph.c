/* Follows lock waits to the sessions at their roots. */

#include <math.h>

#include "analysis/health/sessions.h"

static int by_pid(const void *left, const void *right)
{
    const Session *a = left;
    const Session *b = right;
    return COMPARE(a->pid, b->pid);
}

const Session *sessions_find(const SessionList *sessions, int pid)
{
    Session key = {.pid = pid};
    return LIST_SEARCH(sessions, &key, by_pid);
}

bool session_is_blocked(const Session *session)
{
    return session->blockers.count > 0;
}

/* A blocker has no row if it is a prepared transaction, or connected after pg_stat_activity was read. */
static void add_stand_ins(const TALLOC_CTX *ctx, SessionList *sessions)
{
    SessionList missing = {0};
    FOR_EACH (session, sessions)
        FOR_EACH (pid, &session->blockers)
            if (!sessions_find(sessions, *pid))
                *LIST_ADD(ctx, &missing) = (Session){.pid = *pid, .transaction_s = NAN, .state_s = NAN};
    LIST_SORT(&missing, by_pid);
    FOR_EACH (stand_in, &missing) {
        if (stand_in > missing.items && stand_in[-1].pid == stand_in->pid)
            continue;
        stand_in->state = stand_in->pid == PREPARED_TRANSACTION_PID ? "prepared transaction" : NULL;
        *LIST_ADD(ctx, sessions) = *stand_in;
    }
    LIST_SORT(sessions, by_pid);
}

/* Of several roots, the oldest transaction is the least likely to end by itself. */
static const Session *linked_blocker(const SessionList *sessions, const Session *session)
{
    const Session *best = NULL;
    FOR_EACH (pid, &session->blockers) {
        const Session *blocker = sessions_find(sessions, *pid);
        if (blocker->root && (!best || isgreater(blocker->root->transaction_s, best->root->transaction_s)))
            best = blocker;
    }
    return best;
}

/* Links the sessions one step further from the roots. False if there is none. */
static bool link_next_level(SessionList *sessions)
{
    FOR_EACH (session, sessions)
        if (!session->root)
            session->next = linked_blocker(sessions, session);
    bool has_linked = false;
    FOR_EACH (session, sessions) {
        if (!session->root && session->next) {
            session->root = session->next->root;
            has_linked = true;
        }
    }
    return has_linked;
}

/* Every blocker of an unlinked session is unlinked too, so a long enough walk ends inside the cycle. */
static Session *member_of_deadlock(SessionList *sessions, const Session *session)
{
    for (size_t step = 0; step < sessions->count; step++)
        session = sessions_find(sessions, session->blockers.items[0]);
    return &sessions->items[session - sessions->items];
}

void sessions_link(const TALLOC_CTX *ctx, SessionList *sessions)
{
    LIST_SORT(sessions, by_pid);
    add_stand_ins(ctx, sessions);
    FOR_EACH (session, sessions)
        session->root = session_is_blocked(session) ? NULL : session;
    FOR_EACH (session, sessions) {
        while (!session->root && link_next_level(sessions))
            continue;
        if (session->root)
            continue;
        Session *member = member_of_deadlock(sessions, session);
        member->root = member;
        member->next = sessions_find(sessions, member->blockers.items[0]);
        while (link_next_level(sessions))
            continue;
    }
}
