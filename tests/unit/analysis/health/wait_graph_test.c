#include "analysis/health/sessions.h"
#include "unit.h"

enum { GRAPHS = 500, SESSIONS = 12 };

static int random_below(uint32_t *seed, int limit)
{
    *seed = *seed * 1664525 + 1013904223;
    return (int)(*seed >> 16) % limit;
}

static bool is_blocked_by(const Session *session, const Session *blocker)
{
    FOR_EACH (pid, &session->blockers)
        if (*pid == blocker->pid)
            return true;
    return false;
}

/* With cycles, repeated blockers, and blockers that have no row. */
static void every_wait_leads_along_real_edges_to_its_root(void **state)
{
    uint32_t seed = 1;
    for (int graph = 0; graph < GRAPHS; graph++) {
        SessionList sessions = {0};
        for (int pid = SESSIONS; pid > 0; pid--) {
            Session *session = LIST_ADD(*state, &sessions);
            *session = (Session){.pid = pid, .transaction_s = random_below(&seed, 9)};
            for (int edges = random_below(&seed, 3) + graph % 2; edges > 0; edges--)
                *LIST_ADD(*state, &session->blockers) = random_below(&seed, SESSIONS + 2);
        }
        sessions_link(*state, &sessions);
        FOR_EACH (session, &sessions) {
            assert_true(!session_is_blocked(session) || is_blocked_by(session, session->next));
            const Session *at = session;
            for (int step = 0; step < SESSIONS && at != session->root; step++)
                at = at->next;
            assert_ptr_equal(at, session->root);
            assert_ptr_equal(at->root, at);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_wait_leads_along_real_edges_to_its_root)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
