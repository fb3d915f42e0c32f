/* Loads that one small machine cannot be made to show on demand. */

#include "analysis/health/waits.h"

#include <math.h>

#include "unit.h"

enum { SAMPLES = 40 };

static Report *hotspots(void **state, LoadEntry *entries, size_t count)
{
    Report *report = report_new(*state);
    check_wait_hotspots(&(Watch){2, SAMPLES, {entries, count}}, report);
    return report;
}

static void the_waits_of_a_commit_count_as_one(void **state)
{
    LoadEntry load[] = {{"CPU", "SELECT", 60}, {"LWLock:WALWrite", "COMMIT", 25}, {"IO:WalSync", "COMMIT", 20}};
    Report *report = hotspots(state, load, COUNT_OF(load));
    assert_int_equal(report->findings.count, 1);
    assert_contains(report->findings.items[0].message, "43% of the present load");
    assert_int_equal(report->findings.items[0].severity, SEVERITY_LOW);
}

static void a_light_load_has_no_hotspot(void **state)
{
    LoadEntry light[] = {{"IO:DataFileRead", "SELECT", 10}};
    LoadEntry mixed[] = {{"CPU", "SELECT", 400}, {"IO:DataFileRead", "SELECT", 80}, {"Timeout:PgSleep", "SELECT", 900}};
    assert_int_equal(hotspots(state, light, COUNT_OF(light))->findings.count, 0);
    assert_int_equal(hotspots(state, mixed, COUNT_OF(mixed))->findings.count, 0);
}

static void an_unlisted_lock_is_named_once(void **state)
{
    LoadEntry load[] = {{"LWLock:NotifyQueue", "NOTIFY a", 300}, {"LWLock:NotifyQueue", "NOTIFY b", 200}};
    Report *report = hotspots(state, load, COUNT_OF(load));
    assert_int_equal(report->findings.count, 1);
    assert_string_equal(report->findings.items[0].object, "LWLock:NotifyQueue");
    assert_int_equal(report->findings.items[0].severity, SEVERITY_HIGH);
}

static void each_kind_of_lock_gets_its_own_advice(void **state)
{
    static const char *const advice[][2] = {{"extend", "file longer"},
                                            {"advisory", "advisory lock"},
                                            {"relation", "locking it whole"},
                                            {"tuple", "same rows"}};
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        LoadEntry load = {"Lock:any", "SELECT", 100};
        LockSighting sighting = {1, "SELECT", advice[i][0]};
        Report *report = report_new(*state);
        check_contention(&(Watch){2, SAMPLES, {&load, 1}, {&sighting, 1}}, &(SessionList){0}, report);
        assert_contains(report->findings.items[0].message, advice[i][1]);
    }
}

static size_t rollback_findings(void **state, DatabaseCounters before, DatabaseCounters after)
{
    Report *report = report_new(*state);
    check_rollbacks(&(Watch){.before = before, .after = after}, NAN, report);
    return report->findings.count;
}

static void our_own_rollbacks_are_no_finding(void **state)
{
    DatabaseCounters failing = {.age_s = 60, .commits = 100, .rollbacks = 5000};
    DatabaseCounters ours = {.age_s = 60, .commits = 100, .rollbacks = 5000, .own_transactions = 4900};
    DatabaseCounters recorded = {.age_s = 86400, .commits = 100, .rollbacks = 5000};
    DatabaseCounters mended = {.age_s = 62, .commits = 3000, .rollbacks = 5000};
    assert_int_equal(rollback_findings(state, failing, failing), 1);
    assert_int_equal(rollback_findings(state, ours, ours), 0);
    assert_int_equal(rollback_findings(state, recorded, recorded), 0);
    assert_int_equal(rollback_findings(state, failing, mended), 0);
}

static void deadlocks_are_as_severe_as_they_are_recent(void **state)
{
    Report *report = report_new(*state);
    DatabaseCounters long_ago = {.age_s = 1e7, .deadlocks = 2};
    check_deadlocks(&(Watch){.before = long_ago, .after = long_ago}, report);
    assert_int_equal(report->findings.count, 0);
    DatabaseCounters one_more = {.age_s = 1e7, .deadlocks = 3};
    check_deadlocks(&(Watch){.samples = SAMPLES, .before = long_ago, .after = one_more}, report);
    assert_int_equal(report->findings.items[0].severity, SEVERITY_HIGH);
}

static void an_overflow_is_certain_only_where_the_server_shows_it(void **state)
{
    Session writer = {.pid = 7, .has_written = true, .transaction_s = 30};
    SessionFacts facts = {{&writer, 1}};
    Watch quiet = {.after.subtransaction_pages = NAN};
    Report *report = report_new(*state);
    assert_contains(check_subtransactions(&quiet, &facts, report), "Before PostgreSQL 16");
    assert_null(check_subtransactions(&(Watch){.after.subtransaction_pages = 50000}, &facts, report));
    assert_contains(report->findings.items[0].message, "perhaps that of pid 7");

    facts.shows_overflow = true;
    assert_null(check_subtransactions(&quiet, &facts, report));
    assert_int_equal(report->findings.count, 1);
    writer.has_overflowed = true;
    assert_null(check_subtransactions(&quiet, &facts, report));
    assert_contains(report->findings.items[1].message, "The transaction of pid 7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_waits_of_a_commit_count_as_one),
        TEST(a_light_load_has_no_hotspot),
        TEST(an_unlisted_lock_is_named_once),
        TEST(each_kind_of_lock_gets_its_own_advice),
        TEST(our_own_rollbacks_are_no_finding),
        TEST(deadlocks_are_as_severe_as_they_are_recent),
        TEST(an_overflow_is_certain_only_where_the_server_shows_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
