/* States of a server that take too long, or too much disk, to plant. */

#include "analysis/health/server.h"

#include "analysis/health/tables.h"
#include "unit.h"

static Report *checked(void **state, ServerFacts facts)
{
    Report *report = report_new(*state);
    check_server(&facts, report);
    report_sort_findings(report);
    return report;
}

static Report *aged(void **state, double age, double freeze_max_age)
{
    return checked(state, (ServerFacts){.wraparound = {"shop", "shop.orders", age, freeze_max_age}});
}

static void wraparound_is_judged_against_the_freeze_age(void **state)
{
    assert_int_equal(aged(state, 3e8, 2e8)->findings.count, 0);
    assert_int_equal(aged(state, 1.1e9, 1e9)->findings.count, 0);
    assert_int_equal(aged(state, 6e8, 2e8)->findings.items[0].severity, SEVERITY_MEDIUM);
    assert_int_equal(aged(state, 1.7e9, 2e9)->findings.items[0].severity, SEVERITY_HIGH);

    const Finding *finding = aged(state, 1.5e9, 2e8)->findings.items;
    assert_string_equal(finding->code, "WRAPAROUND_RISK");
    assert_contains(finding->message, "1,500,000,000 transactions, 70%");
    assert_string_equal(finding->fix, "VACUUM (FREEZE) shop.orders;");
}

static void an_idle_standby_does_not_lag(void **state)
{
    StandbyLag standbys[] = {{"idle", 0, 900}, {"quick", 8192, 0.1}, {"stuck", 8192, 900}};
    Report *report = checked(state, (ServerFacts){.standbys = {standbys, COUNT_OF(standbys)}});
    assert_int_equal(report->findings.count, 1);
    assert_string_equal(report->findings.items[0].object, "stuck");
    assert_int_equal(report->findings.items[0].severity, SEVERITY_HIGH);
}

static void a_coming_outage_outranks_other_high_findings(void **state)
{
    Report *report = checked(state, (ServerFacts){.database = "shop",
                                                  .collations = {&(CollationDrift){NULL, "2.27", "2.36"}, 1},
                                                  .idle_slots = {&(IdleSlot){"old", 5e9}, 1}});
    assert_string_equal(report->findings.items[0].code, "INACTIVE_SLOT");
    assert_contains(report->findings.items[1].fix, "ALTER DATABASE shop REFRESH COLLATION VERSION;");
}

static void an_old_horizon_names_its_holder(void **state)
{
    static const char *const holders[] = {
        [HELD_BY_PREPARED] = "prepared", [HELD_BY_SLOT] = "slot", [HELD_BY_STANDBY] = "hot_standby_feedback"};
    for (HolderKind kind = HELD_BY_PREPARED; kind <= HELD_BY_STANDBY; kind++) {
        Report *report = report_new(*state);
        TableFacts facts = {.horizon = {kind, "x", .transactions = 2e8},
                            .counters = {.is_counting = true, .has_autovacuum = true}};
        check_tables(&facts, report);
        assert_int_equal(report->findings.items[0].severity, SEVERITY_HIGH);
        assert_contains(report->findings.items[0].message, holders[kind]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wraparound_is_judged_against_the_freeze_age),
        TEST(an_idle_standby_does_not_lag),
        TEST(a_coming_outage_outranks_other_high_findings),
        TEST(an_old_horizon_names_its_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
