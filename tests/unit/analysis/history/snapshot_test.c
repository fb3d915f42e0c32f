#include "analysis/history/snapshot.h"

#include <stdlib.h>
#include <time.h>

#include "analysis/history/made_up.h"
#include "analysis/history/moment.h"

enum { INDEX_OID = 20000 };

/* A server with one statement and one index, as read so long after the start. */
static FigureSet reading(const TALLOC_CTX *ctx, int64_t after_ms, int64_t calls, int64_t scans)
{
    FigureSet set = {0};
    *LIST_ADD(ctx, &set.rows[FIGURES_SERVER]) = (FigureRow){0,
                                                            {[SERVER_CLOCK_MS] = START_MS + after_ms,
                                                             [SERVER_STARTED_US] = 1,
                                                             [SERVER_VERSION] = 150004,
                                                             [SERVER_HAS_STATEMENTS] = 1,
                                                             [LOCAL_CLOCK_MS] = START_MS + after_ms,
                                                             [LOCAL_MONOTONIC_MS] = 5000 + after_ms}};
    *LIST_ADD(ctx, &set.rows[FIGURES_DATABASE]) = (FigureRow){0, {[DATABASE_COMMITS] = 10}};
    *LIST_ADD(ctx, &set.rows[FIGURES_INDEX]) = (FigureRow){INDEX_OID, {scans}};
    *LIST_ADD(ctx, &set.rows[FIGURES_ENTRY]) = (FigureRow){
        9, {calls, calls * 1000, [ENTRY_QUERYID] = 1, [ENTRY_MAX_NS] = 777, [ENTRY_AUTHOR] = AUTHOR_APPLICATION}};
    return set;
}

static int64_t *server_of(FigureSet *set)
{
    return set->rows[FIGURES_SERVER].items->of;
}

static Snapshot subtract(void **state, const FigureSet *earlier, FigureSet now)
{
    Snapshot snapshot = {.baseline = now};
    snapshot_subtract(*state, &snapshot, earlier);
    return snapshot;
}

static int64_t calls_in(const Snapshot *snapshot)
{
    FigureRow row = {0};
    stretch_row(&snapshot->stretch, FIGURES_STATEMENT, 1, &row);
    return row.of[RAN_CALLS];
}

static void a_clock_that_steps_leaves_the_length_of_the_stretch(void **state)
{
    static const struct {
        int64_t local, server, monotonic, step;
    } cases[] = {
        {-HOUR_MS, 0, 0, -HOUR_MS},
        {DAY_MS, 0, 0, DAY_MS}, /* this machine's */
        {0, -HOUR_MS, 0, 0},
        {0, HOUR_MS, 0, 0},                /* the server's */
        {-HOUR_MS, -HOUR_MS, 0, -HOUR_MS}, /* both, on one machine */
        {0, 0, -62000, 0},                 /* a reboot */
    };
    FigureSet earlier = reading(*state, 0, 10, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FigureSet now = reading(*state, MINUTE_MS, 25, 0);
        server_of(&now)[LOCAL_CLOCK_MS] += cases[i].local;
        server_of(&now)[SERVER_CLOCK_MS] += cases[i].server;
        server_of(&now)[LOCAL_MONOTONIC_MS] += cases[i].monotonic;
        Snapshot snapshot = subtract(state, &earlier, now);
        assert_int_equal(snapshot.stretch.end_ms - snapshot.stretch.start_ms, MINUTE_MS);
        assert_int_equal(snapshot.clock_step_ms, cases[i].step);
        assert_int_equal(snapshot.events.count, cases[i].step != 0);
        assert_int_equal(calls_in(&snapshot), 15);
    }
}

static void after_an_upgrade_the_figures_have_no_date(void **state)
{
    FigureSet earlier = reading(*state, 0, 10, 0);
    FigureSet now = reading(*state, MINUTE_MS, 25, 0);
    server_of(&now)[SERVER_VERSION] = 180001;
    Snapshot snapshot = subtract(state, &earlier, now);
    assert_false(stretch_has_rates(&snapshot.stretch));
    assert_string_equal(snapshot.events.items->detail, "From PostgreSQL 15.4 to 18.1.");
}

static void add_own_entry(void **state, FigureSet *set, int64_t key)
{
    *LIST_ADD(*state, &set->rows[FIGURES_ENTRY]) =
        (FigureRow){key, {1, [ENTRY_MAX_NS] = 250, [ENTRY_AUTHOR] = AUTHOR_PGSOUNDER}};
}

static void one_longest_run_that_recurs_by_chance_hides_no_reset(void **state)
{
    FigureSet earlier = reading(*state, 0, 45, 0);
    FigureSet now = reading(*state, MINUTE_MS, 100, 0);
    now.rows[FIGURES_ENTRY].items->of[ENTRY_MAX_NS]++;
    server_of(&earlier)[SERVER_STATEMENTS_RESET_US] = 1;
    server_of(&now)[SERVER_STATEMENTS_RESET_US] = 2;
    add_own_entry(state, &earlier, 10);
    add_own_entry(state, &now, 10);
    /* With nothing lost, the reset came between the two reads of the earlier snapshot. */
    Snapshot snapshot = subtract(state, &earlier, now);
    assert_int_equal(calls_in(&snapshot), 55);
    add_own_entry(state, &earlier, 11);
    add_own_entry(state, &earlier, 12);
    snapshot = subtract(state, &earlier, now);
    assert_int_equal(calls_in(&snapshot), 100);
}

static void a_recorder_that_was_away_leaves_a_gap_with_the_right_sum(void **state)
{
    FigureSet earlier = reading(*state, 0, 10, 0);
    assert_int_equal(subtract(state, &earlier, reading(*state, HOUR_MS, 25, 0)).stretch.flags, 0);
    server_of(&earlier)[LOCAL_NEXT_DUE_MS] = START_MS + MINUTE_MS;
    Snapshot snapshot = subtract(state, &earlier, reading(*state, HOUR_MS, 25, 0));
    assert_int_equal(snapshot.stretch.flags, STRETCH_UNWATCHED);
    assert_string_equal(snapshot.events.items->kind, "gap");
    assert_int_equal(calls_in(&snapshot), 15);
}

static int64_t unused_ms(const Snapshot *snapshot)
{
    return snapshot->stretch.end_ms - snapshot->baseline.rows[FIGURES_INDEX].items->of[INDEX_UNUSED_SINCE_MS];
}

static void an_index_is_unused_since_its_last_scan_or_the_last_blind_spot(void **state)
{
    Snapshot first = subtract(state, &(FigureSet){0}, reading(*state, 0, 1, 500));
    Snapshot idle = subtract(state, &first.baseline, reading(*state, 8 * (int64_t)DAY_MS, 1, 500));
    assert_int_equal(unused_ms(&idle), 8 * (int64_t)DAY_MS);
    Snapshot used = subtract(state, &idle.baseline, reading(*state, 9 * (int64_t)DAY_MS, 1, 501));
    assert_int_equal(unused_ms(&used), 0);
    Snapshot reset_soon = subtract(state, &idle.baseline, reading(*state, 8 * (int64_t)DAY_MS + MINUTE_MS, 1, 0));
    assert_int_equal(unused_ms(&reset_soon), 8 * (int64_t)DAY_MS + MINUTE_MS);
    Snapshot reset_unseen = subtract(state, &idle.baseline, reading(*state, 9 * (int64_t)DAY_MS, 1, 0));
    assert_int_equal(unused_ms(&reset_unseen), 0);
}

static void figures_come_back_as_they_were_and_any_bytes_can_be_read(void **state)
{
    uint64_t chance = 3;
    FigureSet set = {0};
    for (size_t i = 0; i < 300; i++) {
        FigureRow *row = LIST_ADD(*state, &set.rows[i % FIGURE_KINDS]);
        row->key = INT64_MIN + (int64_t)i * (INT64_MAX / 300);
        for (size_t figure = 0; figure < MAX_FIGURES; figure++)
            row->of[figure] = draw(&chance) < 0.3 ? 0 : (int64_t)chance >> (int)(64 * draw(&chance));
    }
    PackedFigures packed = figures_pack(*state, &set);
    FigureSet back = figures_unpack(*state, packed);
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++) {
        assert_int_equal(back.rows[kind].count, set.rows[kind].count);
        assert_memory_equal(back.rows[kind].items, set.rows[kind].items, set.rows[kind].count * sizeof(FigureRow));
    }
    for (size_t round = 0; round < 200; round++) {
        TALLOC_CTX *scratch = memory_context(*state);
        size_t length = 1 + (size_t)(draw(&chance) * (double)(packed.length - 1));
        uint8_t *bytes = talloc_memdup(scratch, packed.bytes, length);
        for (size_t i = 0; i < 20; i++)
            bytes[(size_t)(draw(&chance) * (double)length)] = (uint8_t)(chance >> 40);
        FigureSet spoilt = figures_unpack(scratch, (PackedFigures){bytes, length});
        assert_in_range(figures_pack(scratch, &spoilt).length, 0, 2 * packed.length);
        talloc_free(scratch);
    }
}

static void times_are_read_as_people_type_them(void **state)
{
    static const char *const cases[][2] = {
        {"90m", "2026-03-01T10:30:00Z"},
        {" 2 Hours ago ", "2026-03-01T10:00:00Z"},
        {"3:00", "2026-03-01T08:00:00Z"},
        {"22:15", "2026-03-01T03:15:00Z"},
        {"yesterday", "2026-02-28T05:00:00Z"},
        {"Yesterday 03:00", "2026-02-28T08:00:00Z"},
        {"2026-02-01 10:00", "2026-02-01T15:00:00Z"},
        {"2026-02-01t10:00:05z", "2026-02-01T10:00:05Z"},
        {"2026-02-01 10:00:05.25+01", "2026-02-01T09:00:05Z"},
        {"now", "2026-03-01T12:00:00Z"},
        {"99999999999999999999d", "1970-01-01T00:00:00Z"},
    };
    setenv("TZ", "EST5", 1);
    tzset();
    int64_t time_ms;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(moment_read(*state, "since", cases[i][0], START_MS + 12 * HOUR_MS, &time_ms));
        assert_string_equal(moment_text(*state, time_ms), cases[i][1]);
    }
    for (const char *const *bad = (const char *const[]){"", "5", "25:00", "2026-13-01", "yesterday-ish", NULL}; *bad;
         bad++)
        assert_non_null(moment_read(*state, "until", *bad, START_MS, &time_ms));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_clock_that_steps_leaves_the_length_of_the_stretch),
        TEST(after_an_upgrade_the_figures_have_no_date),
        TEST(one_longest_run_that_recurs_by_chance_hides_no_reset),
        TEST(a_recorder_that_was_away_leaves_a_gap_with_the_right_sum),
        TEST(an_index_is_unused_since_its_last_scan_or_the_last_blind_spot),
        TEST(figures_come_back_as_they_were_and_any_bytes_can_be_read),
        TEST(times_are_read_as_people_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
