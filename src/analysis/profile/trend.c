#include "analysis/profile/trend.h"

#include <math.h>

#include "analysis/profile/series.h"
#include "base/text.h"

/* A stretch is a gap if chance would leave one so empty in fewer than one trend of this length in so many. */
static const double TRENDS_PER_CHANCE_GAP = 500;
/* A sum of fewer rows is ruled by single values. */
enum { MIN_ROWS_IN_SUM = 10 };
/* Strays are few, and more than a season away, so that the start of a young business is none. */
static const double MAX_STRAY_SHARE = 0.01;
enum { MIN_STRAY_DISTANCE = 12 };
enum { MAX_FINDINGS = 10, MIN_UNBROKEN_PERIODS = 4 };

typedef struct {
    const char *code;
    size_t first;
    size_t last;
    const char *message;
    double weight;
    Severity severity;
} Event;

typedef LIST(Event) Events;

double trend_change_pct(const Trend *trend, size_t index)
{
    if (index == 0 || trend->periods.items[index].is_partial || trend->periods.items[index - 1].is_partial)
        return NAN;
    Series series = {trend, trend->value_column != NULL};
    double before = series_amount(&series, index - 1);
    double change = 100 * (series_amount(&series, index) - before) / fabs(before);
    return isfinite(change) ? change : NAN;
}

/* The share of a period that the data covers, where it ends part-way through it. */
static double coverage(const Trend *trend, size_t index)
{
    const Period *period = &trend->periods.items[index];
    bool ends_early = index + 1 == trend->periods.count && period[-1].count && period->last_at < period[-1].last_at;
    return ends_early ? period->last_at / period[-1].last_at : 1;
}

static bool find_change(Report *report, const Series *series, size_t index, Events *events)
{
    const Trend *trend = series->trend;
    const Period *period = &trend->periods.items[index];
    Change change = series_change(series, index);
    if (isnan(change.usual))
        return false;
    double ratio = series_amount(series, index) / change.usual;
    bool is_drop = ratio < 1;
    if (is_drop && ratio > DROP_RATIO * coverage(trend, index)) {
        report_note(report, "The rows end part-way through %s, so it is low but no drop.", period->label);
        return true;
    }
    const char *what = series->is_sum
                           ? text_format(report, "%s sums to %s", trend->value_column, period->sum ? period->sum : "0")
                           : text_format(report, "%s rows", text_count(report, (double)period->count));
    const char *usual = series->is_sum ? cell_real(report, change.usual, 2).text : text_count(report, change.usual);
    const char *size =
        is_drop ? text_format(report, "%.0f%% below", 100 * (1 - ratio)) : text_format(report, "%.1f times", ratio);
    const char *basis = !change.is_by_season      ? "the periods before"
                        : trend->unit <= UNIT_DAY ? "that time of the week"
                                                  : "that time of the year";
    *LIST_ADD(report, events) =
        (Event){is_drop ? "TREND_DROP" : "TREND_SPIKE",
                index,
                index,
                text_format(report, "%s: %s, %s the usual %s of %s.", period->label, what, size, usual, basis),
                fabs((double)period->count / ratio - (double)period->count),
                SEVERITY_MEDIUM};
    return true;
}

static void find_gap(Report *report, const Trend *trend, size_t first, size_t last, size_t empty_periods,
                     Events *events)
{
    Event gap = {"TREND_GAP", .first = last, .last = first};
    for (size_t i = first; i <= last; i++) {
        double expected = period_expected_rows(trend, i, first, last);
        /* A night or a weekend at either end is no part of it. */
        gap.first = expected > 0 ? MIN(gap.first, i) : gap.first;
        gap.last = expected > 0 ? i : gap.last;
        gap.weight += expected;
    }
    size_t count = trend->periods.count;
    bool is_unlikely = gap.weight >= log(TRENDS_PER_CHANCE_GAP * (double)count);
    bool is_only_break = empty_periods == last - first + 1 && count - empty_periods >= MIN_UNBROKEN_PERIODS;
    if (!is_unlikely && !(is_only_break && gap.weight > 0))
        return;
    const char *when = trend->periods.items[gap.first].label;
    if (gap.last > gap.first)
        when = text_format(report, "%s to %s (%zu periods)", when, trend->periods.items[gap.last].label,
                           gap.last - gap.first + 1);
    gap.message = text_format(report, "%s: no rows, where other periods suggest about %s.", when,
                              text_count(report, ceil(gap.weight)));
    gap.severity = is_unlikely ? SEVERITY_MEDIUM : SEVERITY_LOW;
    *LIST_ADD(report, events) = gap;
}

static bool is_empty(const Period *period)
{
    return !period->count && !period->is_partial;
}

/* The periods without the strays at either end: a few rows, parted from the rest by more empty periods than the rest
 * is long. Stand-ins such as 1970-01-01 and mistyped years make them. */
static Trend without_strays(const Trend *trend, Report *report)
{
    const Period *periods = trend->periods.items;
    size_t count = trend->periods.count;
    double rows = 0;
    FOR_EACH (period, &trend->periods)
        rows += (double)period->count;
    if (rows == 0)
        return *trend;
    size_t first = 0;
    size_t last = count - 1;
    for (int64_t skipped = periods[first].count; (double)skipped < MAX_STRAY_SHARE * rows;)
        skipped += periods[++first].count;
    for (int64_t skipped = periods[last].count; (double)skipped < MAX_STRAY_SHARE * rows;)
        skipped += periods[--last].count;
    size_t reach = MAX(last - first + 1, MIN_STRAY_DISTANCE);
    for (size_t i = first; i-- > 0 && first - i <= reach;)
        first = periods[i].count ? i : first;
    for (size_t i = last + 1; i < count && i - last <= reach; i++)
        last = periods[i].count ? i : last;

    int64_t early = 0;
    int64_t late = 0;
    for (size_t i = 0; i < count; i++) {
        early += i < first ? periods[i].count : 0;
        late += i > last ? periods[i].count : 0;
    }
    if (early)
        report_note(report, "Stray rows long before the rest: %s. To skip the empty periods, set since to %s.",
                    text_count(report, (double)early), periods[first].label);
    if (late)
        report_note(report, "Stray rows long after the rest: %s. To skip the empty periods, set until to %s.",
                    text_count(report, (double)late), periods[last + 1].label);
    Trend rest = *trend;
    rest.periods.items += early ? first : 0;
    rest.periods.count = (late ? last + 1 : count) - (early ? first : 0);
    return rest;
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
    return first->weight == second->weight  ? COMPARE(first->first, second->first)
           : first->weight < second->weight ? 1
                                            : -1;
}

void trend_check(const Trend *whole, Report *report)
{
    Trend rest = without_strays(whole, report);
    const Trend *trend = &rest;
    if (trend->periods.count && !trend->periods.items[0].is_partial && !period_is_whole(trend, 0))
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
