#include "unit.h"

#include "analysis/profile/checks.h"
#include "analysis/profile/vocabulary.h"
#include "chance.h"

static const Examined examined = {"s.t", "s.t", "s.t t", "*"};

static Profile *new_profile(void *ctx, const char *name, ValueKind kind)
{
    ProfileColumn *column = NEW(ctx, ProfileColumn);
    *column = (ProfileColumn){name, name, name, name, .kind = kind, .ordering = ORDER_HERE, .is_built_in = true};
    return profile_new(column, column, true);
}

static void add_bits(Profile *profile, uint64_t bits)
{
    char bytes[sizeof bits];
    for (size_t i = 0; i < sizeof bits; i++)
        bytes[i] = (char)(bits >> (56 - 8 * i));
    profiles_add_row(&profile, &(Value){bytes, sizeof bytes}, 1);
}

static void add_real(Profile *profile, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    add_bits(profile, bits);
}

/* The condition of the first check with this code, or NULL. */
static const char *suspicion(Profile *profile, const char *code)
{
    Checks *checks = checks_new(profile, &examined);
    profile_finish(profile);
    checks_suspect_column(checks, profile);
    FOR_EACH (check, &checks->list)
        if (strcmp(check->code, code) == 0)
            return check->condition;
    return NULL;
}

static void estimates_stay_within_two_percent(void **state)
{
    static const int sizes[] = {TALLY_EXACT_VALUES, TALLY_EXACT_VALUES + 1, 170000, 600000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Profile *profile = new_profile(*state, "n", VALUE_INTEGER);
        for (int n = 1; n <= sizes[i]; n++) {
            add_bits(profile, (uint64_t)n);
            if (n % 100 == 0)
                add_bits(profile, 7);
        }
        profile_finish(profile);
        assert_int_equal(tally_is_exact(profile->tally), i == 0);
        assert_true(fabs((double)profile_distinct(profile) / sizes[i] - 1) <= (i ? 0.02 : 0));
        assert_true(fabs(profile_median(profile) / (0.495 * sizes[i]) - 1) <= 0.02);
        const TallyEntry *top[1];
        assert_int_equal(tally_top(profile->tally, top, 1), 1);
        assert_string_equal(profile_label(*state, profile, top[0]), "7");
        assert_int_equal(top[0]->count, sizes[i] / 100 + 1);
    }
}

static void a_median_keeps_digits_that_a_double_loses(void **state)
{
    Profile *profile = new_profile(*state, "n", VALUE_INTEGER);
    for (uint64_t n = 5; n > 0; n--)
        add_bits(profile, 1000000000000000000 + n * 2 % 5);
    profile_finish(profile);
    assert_string_equal(profile_median_text(*state, profile), "1000000000000000002");
}

enum { SHAPES = 6 };

static double drawn(Chance *chance, int shape)
{
    switch (shape) {
    case 0:
        return 100 * uniform(chance);
    case 1:
        return 100 + 15 * normal(chance);
    case 2:
        return round(-5 * log(uniform(chance)));
    case 3:
        return exp(2 * normal(chance));
    case 4:
        return floor(1 / uniform(chance));
    default:
        return uniform(chance) < 0.9 ? 0 : 1 / uniform(chance);
    }
}

static void long_tails_are_no_outliers(void **state)
{
    enum { TRIALS = 200 };
    for (int shape = 0; shape < SHAPES; shape++) {
        int alarms = 0;
        for (int seed = 0; seed < TRIALS; seed++) {
            Chance chance = chance_seeded(seed);
            Profile *profile = new_profile(*state, "v", VALUE_FLOAT);
            for (int n = 0; n < (seed % 2 ? 1000 : 60); n++)
                add_real(profile, drawn(&chance, shape));
            alarms += suspicion(profile, "OUTLIERS") != NULL;
        }
        assert_in_range(alarms, 0, TRIALS / 100);
    }
}

static void values_beyond_an_empty_stretch_are_outliers(void **state)
{
    for (int seed = 0; seed < 120; seed++) {
        Chance chance = chance_seeded(seed);
        Profile *profile = new_profile(*state, "v", VALUE_FLOAT);
        for (int n = 0; n < (seed % 2 ? 1000 : 20); n++)
            add_real(profile, drawn(&chance, seed % 3));
        add_real(profile, 99999);
        assert_contains(suspicion(profile, "OUTLIERS"), "v > ");
    }
    Profile *profile = new_profile(*state, "v", VALUE_FLOAT);
    for (int n = 0; n < 200; n++)
        add_real(profile, n ? 1000 + n : 1);
    assert_contains(suspicion(profile, "OUTLIERS"), "v < 500");
}

static void names_tell_which_time_comes_first(void **state)
{
    static const struct {
        const char *earlier, *later;
        bool precedes;
    } pairs[] = {
        {"start_date", "end_date", true},      {"validFrom", "validTo", true},     {"created_at", "updated_at", true},
        {"ordered_at", "shipped_at", true},    {"order_start", "order_end", true}, {"check_in", "check_out", true},
        {"rental_date", "return_date", true},  {"end_date", "start_date", false},  {"trial_start", "plan_end", false},
        {"create_date", "last_update", false},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        TimeName earlier = time_name(*state, pairs[i].earlier);
        TimeName later = time_name(*state, pairs[i].later);
        assert_int_equal(time_name_precedes(&earlier, &later), pairs[i].precedes);
    }
}

static void many_spellings_are_capped_and_stay_literals(void **state)
{
    Profile *profile = new_profile(*state, "v", VALUE_TEXT);
    for (int n = 0; n < 300; n++) {
        char text[16];
        int length = snprintf(text, sizeof text, "%s'%d", n % 3 ? "a" : "A", n / 3);
        profiles_add_row(&profile, &(Value){text, (size_t)length}, 1);
    }
    const char *condition = suspicion(profile, "INCONSISTENT_SPELLING");
    assert_contains(condition, "v IN ('A''0', 'A''1', ");
    assert_contains(condition, "'A''49')");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(estimates_stay_within_two_percent), TEST(a_median_keeps_digits_that_a_double_loses),
        TEST(long_tails_are_no_outliers),        TEST(values_beyond_an_empty_stretch_are_outliers),
        TEST(names_tell_which_time_comes_first), TEST(many_spellings_are_capped_and_stay_literals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
