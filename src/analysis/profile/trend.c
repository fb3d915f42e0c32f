#include "analysis/profile/trend.h"

#include <math.h>

#include "base/text.h"

/* A period is compared with the one before it, and with the median of a window before it. */
static const double DROP_RATIO = 0.6;
static const double SPIKE_RATIO = 2;
/* The change must also be this many standard deviations of the window, and of chance arrivals. */
static const double MIN_DEVIATIONS = 4;
/* A change is seasonal if the same period of other cycles moves this far, the same way. */
static const double SEASONAL_RATIO = 1.3;
/* Chance leaves a stretch empty that should hold this many rows once in 3,000 times. */
static const double MIN_MISSING_ROWS = 8;
/* A sum of fewer rows is ruled by single values. */
enum { MIN_ROWS_IN_SUM = 10 };
enum { MIN_WINDOW = 2, MAX_WINDOW = 24, CYCLES = 2, MAX_SEASONS = 2, MAX_FINDINGS = 10, MIN_UNBROKEN_PERIODS = 6 };

static const struct {
    size_t window;
    size_t seasons[MAX_SEASONS]; /* in periods; 0 for none */
} rhythms[] = {
    [UNIT_HOUR] = {24, {24, 168}}, [UNIT_DAY] = {7, {7}},     [UNIT_WEEK] = {6, {52}},
    [UNIT_MONTH] = {6, {12}},      [UNIT_QUARTER] = {4, {4}}, [UNIT_YEAR] = {4, {0}},
};

typedef struct {
    const Trend *trend;
    bool is_sum;
} Series;

typedef struct {
    double median; /* NAN if too few periods are known */
    double deviation;
} Level;

static double amount(const Series *series, size_t index)
{
    const Period *period = &series->trend->periods.items[index];
    if (!series->is_sum)
        return (double)period->count;
    return period->sum ? strtod(period->sum, NULL) : 0;
}

double trend_change_pct(const Trend *trend, size_t index)
{
    if (index == 0 || trend->periods.items[index].is_partial || trend->periods.items[index - 1].is_partial)
        return NAN;
    Series series = {trend, trend->value_column != NULL};
    double change = 100 * (amount(&series, index) - amount(&series, index - 1)) / fabs(amount(&series, index - 1));
    return isfinite(change) ? change : NAN;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(double *numbers, size_t count)
{
    list_sort(numbers, count, sizeof *numbers, rising);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

/* The data may begin late in its first period, which then says nothing of the level. */
static bool is_whole(const Trend *trend, size_t index)
{
    const Period *period = &trend->periods.items[index];
    bool opens_data = index + 1 < trend->periods.count && (index == 0 || period[-1].count == 0);
    return !period->is_partial && !(opens_data && period->first_at - period[1].first_at > 1 - DROP_RATIO);
}

/* Of the whole periods with rows just before this one (-1) or just after it (1). */
static Level level_beside(const Series *series, size_t index, int direction)
{
    const Trend *trend = series->trend;
    double amounts[MAX_WINDOW];
    size_t count = 0;
    for (size_t step = 0; step < rhythms[trend->unit].window && (index += direction) < trend->periods.count; step++)
        if (trend->periods.items[index].count && is_whole(trend, index) && isfinite(amount(series, index)))
            amounts[count++] = amount(series, index);
    if (count < MIN_WINDOW)
        return (Level){NAN};
    Level level = {median_of(amounts, count)};
    for (size_t i = 0; i < count; i++)
        amounts[i] = fabs(amounts[i] - level.median);
    level.deviation = 1.4826 * median_of(amounts, count); /* the median deviation, scaled to a standard one */
    return level;
}

/* Whether most other cycles show the same move, and at a like size: a quiet Sunday does not excuse a dead one. */
static bool is_seasonal(const Series *series, size_t index, size_t season, double ratio)
{
    size_t known = 0;
    size_t alike = 0;
    for (int cycle = -CYCLES; season && cycle <= CYCLES; cycle++) {
        size_t other = index + (size_t)cycle * season;
        if (!cycle || other >= series->trend->periods.count || !is_whole(series->trend, other))
            continue;
        Level level = level_beside(series, other, -1);
        double other_ratio =
            amount(series, other) / (isnan(level.median) ? level_beside(series, other, 1) : level).median;
        known += !isnan(other_ratio);
        alike += ratio < 1 ? other_ratio < 1 / SEASONAL_RATIO && ratio > other_ratio * DROP_RATIO / 2
                           : other_ratio > SEASONAL_RATIO && ratio < other_ratio * SPIKE_RATIO;
    }
    return alike > 0 && alike * 2 >= known;
}

/* The share of a period that the data covers, where it ends part-way through it. */
static double coverage(const Trend *trend, size_t index)
{
    const Period *period = &trend->periods.items[index];
    bool ends_data = index + 1 == trend->periods.count;
    return ends_data && period[-1].count && period->last_at < period[-1].last_at ? period->last_at / period[-1].last_at
                                                                                 : 1;
}

typedef struct {
    const char *code;
    size_t first;
    size_t last;
    const char *message;
    double weight;
    Severity severity;
} Event;

typedef LIST(Event) Events;

static bool find_change(Report *report, const Series *series, size_t index, Events *events)
{
    const Trend *trend = series->trend;
    const Period *period = &trend->periods.items[index];
    Level level = level_beside(series, index, -1);
    double now = amount(series, index);
    double ratio = now / level.median;
    double before = amount(series, index - 1);
    bool is_drop = ratio <= DROP_RATIO && now <= DROP_RATIO * before;
    bool is_spike = ratio >= SPIKE_RATIO && now >= SPIKE_RATIO * before;
    double noise = fmax(level.deviation, series->is_sum ? 0 : sqrt(level.median + (is_spike ? now : 0) / 4));
    if (!(level.median > 0) || isinf(now) || !(is_drop || is_spike) ||
        fabs(now - level.median) < MIN_DEVIATIONS * noise)
        return false;
    for (size_t i = 0; i < MAX_SEASONS; i++)
        if (is_seasonal(series, index, rhythms[trend->unit].seasons[i], ratio))
            return false;
    if (is_drop && ratio >= DROP_RATIO * coverage(trend, index)) {
        report_note(report, "The rows end part-way through %s, so it is low but no drop.", period->label);
        return true;
    }
    const char *what = series->is_sum
                           ? text_format(report, "%s sums to %s", trend->value_column, period->sum ? period->sum : "0")
                           : text_format(report, "%s rows", text_count(report, now));
    const char *usual = series->is_sum ? cell_real(report, level.median, 2).text : text_count(report, level.median);
    const char *size =
        is_drop ? text_format(report, "%.0f%% below", 100 * (1 - ratio)) : text_format(report, "%.1f times", ratio);
    *LIST_ADD(report, events) =
        (Event){is_drop ? "TREND_DROP" : "TREND_SPIKE",
                index,
                index,
                text_format(report, "%s: %s, %s the usual %s of the periods before.", period->label, what, size, usual),
                is_drop ? 1 / fmax(ratio, 0.01) : ratio,
                SEVERITY_MEDIUM};
    return true;
}

/* The rows that an empty period should hold: no more than the nearest cycles outside the gap hold at that place. */
static double expected_rows(const Trend *trend, size_t index, size_t first, size_t last, double usual)
{
    for (size_t i = 0; i < MAX_SEASONS; i++) {
        size_t season = rhythms[trend->unit].seasons[i];
        double counts[2 * CYCLES];
        size_t known = 0;
        for (size_t cycle = 1; season && cycle <= CYCLES; cycle++) {
            size_t others[] = {index - ((index - first) / season + cycle) * season,
                               index + ((last - index) / season + cycle) * season};
            for (size_t side = 0; side < COUNT_OF(others); side++)
                if (others[side] < trend->periods.count && !trend->periods.items[others[side]].is_partial)
                    counts[known++] = (double)trend->periods.items[others[side]].count;
        }
        if (known) {
            list_sort(counts, known, sizeof *counts, rising);
            usual = fmin(usual, counts[(known - 1) / 2]);
        }
    }
    return usual;
}

/* With the empty periods counted, so that sparse data expects little. */
static double mean_rows_beside(const Trend *trend, size_t first, size_t last)
{
    size_t window = rhythms[trend->unit].window;
    double rows = 0;
    double periods = 0;
    for (size_t i = first > window ? first - window : 0; i < MIN(last + 1 + window, trend->periods.count); i++) {
        if ((i < first || i > last) && !trend->periods.items[i].is_partial) {
            rows += (double)trend->periods.items[i].count;
            periods++;
        }
    }
    return periods > 0 ? rows / periods : 0;
}

static void find_gap(Report *report, const Trend *trend, size_t first, size_t last, size_t empty_periods,
                     Events *events)
{
    const Period *periods = trend->periods.items;
    double usual = mean_rows_beside(trend, first, last);
    double missing = 0;
    for (size_t i = first; i <= last; i++)
        missing += expected_rows(trend, i, first, last, usual);
    size_t length = last - first + 1;
    bool is_only_break =
        empty_periods == length && trend->periods.count - length >= MIN_UNBROKEN_PERIODS && missing > 0;
    if (missing < MIN_MISSING_ROWS && !is_only_break)
        return;
    const char *when =
        length == 1 ? periods[first].label
                    : text_format(report, "%s to %s (%zu periods)", periods[first].label, periods[last].label, length);
    *LIST_ADD(report, events) = (Event){"TREND_GAP",
                                        first,
                                        last,
                                        text_format(report, "%s: no rows, where the periods around suggest about %s.",
                                                    when, text_count(report, ceil(missing))),
                                        missing,
                                        missing < MIN_MISSING_ROWS ? SEVERITY_LOW : SEVERITY_MEDIUM};
}

static bool is_empty(const Period *period)
{
    return !period->count && !period->is_partial;
}

static Events find_events(const Trend *trend, Report *report)
{
    const Period *periods = trend->periods.items;
    size_t start = 0; /* before the first row, the data has not begun */
    while (start < trend->periods.count && !periods[start].count)
        start++;
    size_t empty_periods = 0;
    for (size_t i = start; i < trend->periods.count; i++)
        empty_periods += is_empty(&periods[i]);

    Events events = {0};
    for (size_t i = start + 1; i < trend->periods.count; i++) {
        if (is_empty(&periods[i])) {
            size_t first = i;
            while (i + 1 < trend->periods.count && is_empty(&periods[i + 1]))
                i++;
            find_gap(report, trend, first, i, empty_periods, &events);
        } else if (!periods[i].is_partial && !find_change(report, &(Series){trend}, i, &events) &&
                   trend->value_column && periods[i].count >= MIN_ROWS_IN_SUM) {
            find_change(report, &(Series){trend, .is_sum = true}, i, &events);
        }
    }
    return events;
}

static int heaviest_first(const void *a, const void *b)
{
    const Event *first = a;
    const Event *second = b;
    return first->weight == second->weight ? (first->first > second->first) - (first->first < second->first)
                                           : rising(&second->weight, &first->weight);
}

void trend_check(const Trend *trend, Report *report)
{
    if (trend->periods.count && !trend->periods.items[0].is_partial && !is_whole(trend, 0))
        report_note(report, "The rows begin part-way through %s, which inflates the change after it.",
                    trend->periods.items[0].label);
    Events events = find_events(trend, report);
    LIST_SORT(&events, heaviest_first);
    if (events.count > MAX_FINDINGS)
        report_note(report, "Showing the %d largest of %zu findings; narrow since and until for the others.",
                    MAX_FINDINGS, events.count);
    events.count = MIN(events.count, MAX_FINDINGS);
    const char *object = text_format(report, "%s.%s", trend->table, trend->date_column);
    FOR_EACH (event, &events) {
        const Period *first = &trend->periods.items[event->first];
        Finding *finding = report_finding(report, event->severity, event->code, object, "%s", event->message);
        finding->count = first->count;
        finding->weight = event->weight;
        finding->sql =
            text_format(report, "SELECT %s FROM %s WHERE %s >= '%s' AND %s < '%s'", trend->shown, trend->table,
                        trend->date_column, first->start, trend->date_column, trend->periods.items[event->last].end);
    }
}
