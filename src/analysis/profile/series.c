#include "analysis/profile/series.h"

#include <math.h>

static const double SPIKE_RATIO = 2;
/* A change must also be this many standard deviations: of the periods it is compared with, and of chance arrivals. */
static const double MIN_DEVIATIONS = 4;
/* The square root of a count of chance arrivals varies by 0.5, whatever its size; the usual count adds a little. */
static const double ROOT_DEVIATION = 0.6;
/* A move recurs if the same period of another cycle moves this far, the same way. */
static const double RECURRING_RATIO = 1.3;
enum { MIN_WINDOW = 2, MAX_WINDOW = 24, NEAR_CYCLES = 2, MIN_PAST_CYCLES = 3, MAX_PAST_CYCLES = 5, MAX_SEASONS = 2 };

static const struct {
    size_t window;
    size_t seasons[MAX_SEASONS]; /* in periods, the longest first; 0 for none */
} rhythms[] = {
    [UNIT_HOUR] = {24, {168, 24}}, [UNIT_DAY] = {7, {7}},     [UNIT_WEEK] = {6, {52}},
    [UNIT_MONTH] = {6, {12}},      [UNIT_QUARTER] = {4, {4}}, [UNIT_YEAR] = {4, {0}},
};

typedef struct {
    double median; /* NAN if too few periods are known */
    double deviation;
    double least; /* both 0 if too few periods are known for a range */
    double most;
} Level;

double series_amount(const Series *series, size_t index)
{
    const Period *period = &series->trend->periods.items[index];
    if (!series->is_sum)
        return (double)period->count;
    return period->sum ? strtod(period->sum, NULL) : 0;
}

bool period_is_whole(const Trend *trend, size_t index)
{
    const Period *period = &trend->periods.items[index];
    bool opens_data = index + 1 < trend->periods.count && (index == 0 || period[-1].count == 0);
    return !period->is_partial && !(opens_data && period->first_at - period[1].first_at > 1 - DROP_RATIO);
}

static int rising(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median_of(double *numbers, size_t count)
{
    list_sort(numbers, count, sizeof *numbers, rising);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

/* Of up to `most` whole periods before this one, `step` apart. Empty ones count only as the season's. */
static Level level_before(const Series *series, size_t index, size_t step, size_t least, size_t most)
{
    double amounts[MAX_WINDOW];
    size_t count = 0;
    for (size_t back = step; step && back <= most * step && back <= index; back += step) {
        double amount = series_amount(series, index - back);
        bool counts = step > 1 || series->trend->periods.items[index - back].count;
        if (counts && period_is_whole(series->trend, index - back) && isfinite(amount))
            amounts[count++] = amount;
    }
    if (count < least)
        return (Level){NAN};
    Level level = {median_of(amounts, count)};
    if (count > MIN_WINDOW)
        level = (Level){level.median, .least = amounts[0], .most = amounts[count - 1]};
    for (size_t i = 0; i < count; i++)
        amounts[i] = fabs(amounts[i] - level.median);
    level.deviation = 1.4826 * median_of(amounts, count); /* the median deviation, scaled to a standard one */
    return level;
}

static Level seasonal_level(const Series *series, size_t index)
{
    return level_before(series, index, rhythms[series->trend->unit].seasons[0], MIN_PAST_CYCLES, MAX_PAST_CYCLES);
}

/* Whether `amount` is far enough from `reference`, downwards or upwards. */
static bool departs(double amount, double reference, bool is_down)
{
    return is_down ? amount <= DROP_RATIO * reference : amount >= SPIKE_RATIO * reference;
}

static bool differ_by_chance(const Series *series, double a, double b)
{
    return !series->is_sum && fabs(sqrt(a) - sqrt(b)) < MIN_DEVIATIONS * ROOT_DEVIATION;
}

static bool stands_out(const Series *series, double amount, Level level)
{
    bool is_down = amount < level.median;
    /* The deviation of a few periods is a rough figure: far outside their range will do too. */
    bool is_unusual =
        fabs(amount - level.median) >= MIN_DEVIATIONS * level.deviation ||
        (level.most > 0 && departs(amount, is_down ? level.least * DROP_RATIO : level.most * SPIKE_RATIO, is_down));
    return level.median > 0 && isfinite(amount) && is_unusual && departs(amount, level.median, is_down) &&
           !differ_by_chance(series, amount, level.median);
}

/* Growth, or a step some periods ago, moves every period away from its season: only the first to move is news. */
static bool is_news(const Series *series, size_t index, double usual)
{
    double amount = series_amount(series, index);
    size_t window = rhythms[series->trend->unit].window;
    for (size_t back = 1; back <= window && back <= index; back++) {
        double earlier_usual = seasonal_level(series, index - back).median;
        /* A much quieter period, such as the night before, is too noisy to tell. */
        if (earlier_usual >= usual / SPIKE_RATIO && series->trend->periods.items[index - back].count)
            return departs(amount / usual, series_amount(series, index - back) / earlier_usual, amount < usual);
    }
    return true;
}

/* Whether most other cycles make the same move, to a like amount: a quiet Sunday does not excuse a dead one. */
static bool recurs(const Series *series, size_t index, size_t season)
{
    double amount = series_amount(series, index);
    bool is_down = amount < series_amount(series, index - 1);
    size_t known = 0;
    size_t alike = 0;
    for (int cycle = -NEAR_CYCLES; season && cycle <= NEAR_CYCLES; cycle++) {
        size_t other = index + (size_t)cycle * season;
        if (!cycle || other == 0 || other >= series->trend->periods.count || !period_is_whole(series->trend, other))
            continue;
        double now = series_amount(series, other);
        double before = series_amount(series, other - 1);
        known++;
        bool moves = is_down ? now * RECURRING_RATIO < before : now > before * RECURRING_RATIO;
        bool goes_further = departs(amount, is_down ? now / RECURRING_RATIO : now * RECURRING_RATIO, is_down);
        alike += moves && (!goes_further || differ_by_chance(series, amount, now));
    }
    return alike > 0 && alike * 2 >= known;
}

Change series_change(const Series *series, size_t index)
{
    double amount = series_amount(series, index);
    Level level = seasonal_level(series, index);
    if (level.median > 0)
        return (Change){stands_out(series, amount, level) && is_news(series, index, level.median) ? level.median : NAN,
                        true};

    PeriodUnit unit = series->trend->unit;
    level = level_before(series, index, 1, MIN_WINDOW, rhythms[unit].window);
    Level before = {series_amount(series, index - 1)};
    bool is_change = stands_out(series, amount, level) && departs(amount, before.median, amount < level.median) &&
                     (before.median <= 0 || stands_out(series, amount, before));
    for (size_t i = 0; i < MAX_SEASONS; i++)
        is_change = is_change && !recurs(series, index, rhythms[unit].seasons[i]);
    return (Change){is_change ? level.median : NAN};
}

/* With the empty periods counted, so that sparse data expects little. */
static double mean_rows_around(const Trend *trend, size_t first, size_t last)
{
    double rows = 0;
    double periods = 0;
    for (size_t step = 1; step <= rhythms[trend->unit].window; step++) {
        size_t others[] = {first - step, last + step};
        for (size_t side = 0; side < COUNT_OF(others); side++) {
            if (others[side] < trend->periods.count && !trend->periods.items[others[side]].is_partial) {
                rows += (double)trend->periods.items[others[side]].count;
                periods++;
            }
        }
    }
    return periods > 0 ? rows / periods : 0;
}

double period_expected_rows(const Trend *trend, size_t index, size_t first, size_t last)
{
    double expected = mean_rows_around(trend, first, last);
    for (size_t i = 0; i < MAX_SEASONS; i++) {
        size_t season = rhythms[trend->unit].seasons[i];
        double counts[2 * NEAR_CYCLES];
        size_t known = 0;
        /* The same place in the nearest cycles outside the stretch. */
        for (size_t cycle = 1; season && cycle <= NEAR_CYCLES; cycle++) {
            size_t others[] = {index - ((index - first) / season + cycle) * season,
                               index + ((last - index) / season + cycle) * season};
            for (size_t side = 0; side < COUNT_OF(others); side++)
                if (others[side] < trend->periods.count && !trend->periods.items[others[side]].is_partial)
                    counts[known++] = (double)trend->periods.items[others[side]].count;
        }
        list_sort(counts, known, sizeof *counts, rising);
        if (known >= NEAR_CYCLES)
            return counts[(known - 1) / 2];
        if (known)
            expected = fmin(expected, counts[0]);
    }
    return expected;
}
