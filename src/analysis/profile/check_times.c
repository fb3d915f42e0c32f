/* PLACEHOLDER_VALUES among dates, FUTURE_DATES and DATE_ORDER. */

#include <math.h>

#include "analysis/profile/check_parts.h"
#include "analysis/profile/vocabulary.h"
#include "base/text.h"

/* A column whose name says nothing is taken to look ahead when more than this share of it does. */
static const double RARE_FUTURE_SHARE = 0.05;
/* If most rows have the two times the other way round, the names were misread. */
static const double MAX_DISORDER_SHARE = 0.5;
/* A real date has neighbours: a stand-in has none within a year, or many times its share of the rows. */
enum { NEIGHBOUR_DAYS = 365, MAX_NEIGHBOURS_PER_ROW = 10, MIN_ROWS_AMONG_NEIGHBOURS = 3 };

/* The zero and the last day of common systems. */
static const struct {
    const char *date;
    double day; /* since 1970 */
} stand_ins[] = {
    {"0001-01-01", -719162}, {"1753-01-01", -79257},  {"1899-12-30", -25569},
    {"1900-01-01", -25567},  {"1970-01-01", 0},       {"2099-12-31", 47481},
    {"2999-12-31", 376199},  {"9999-01-01", 2932532}, {"9999-12-31", 2932896},
};

/* A timestamp may be a day off, since it was midnight in some zone. */
static bool holds_stand_in(const Profile *profile, double day)
{
    double at = day * SECONDS_PER_DAY;
    double slack = profile->kind == VALUE_DATE ? 0 : SECONDS_PER_DAY;
    double reach = (double)NEIGHBOUR_DAYS * SECONDS_PER_DAY;
    double rows = points_rows_between(&profile->points, at - slack, at + slack);
    double neighbours = points_rows_between(&profile->points, at - reach, at + reach) - rows;
    return rows > 0 &&
           (neighbours == 0 || (rows >= MIN_ROWS_AMONG_NEIGHBOURS && rows * MAX_NEIGHBOURS_PER_ROW > neighbours));
}

static const char *on_day(Checks *checks, const Profile *profile, size_t index)
{
    const char *name = profile->column->quoted;
    if (profile->kind == VALUE_DATE)
        return text_format(checks, "%s = '%s'", name, stand_ins[index].date);
    double at = stand_ins[index].day * SECONDS_PER_DAY;
    return text_format(checks, "%s BETWEEN '%s' AND '%s'", name,
                       scale_text(checks, profile->kind, at - SECONDS_PER_DAY),
                       scale_text(checks, profile->kind, at + SECONDS_PER_DAY));
}

/* Returns the earliest stand-in of the future, in seconds; infinity if there is none. */
static double suspect_stand_ins(Checks *checks, const Profile *profile, bool looks_ahead)
{
    TextList dates = {0};
    TextList conditions = {0};
    double horizon = INFINITY;
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        /* For an end that is still open, the last day is a convention and no fault. */
        bool is_future = stand_ins[i].day > 0;
        if ((is_future && looks_ahead) || !holds_stand_in(profile, stand_ins[i].day))
            continue;
        *LIST_ADD(checks, &dates) = stand_ins[i].date;
        *LIST_ADD(checks, &conditions) = on_day(checks, profile, i);
        if (is_future)
            horizon = fmin(horizon, (stand_ins[i].day - 1) * SECONDS_PER_DAY);
    }
    if (dates.count)
        checks_add(
            checks, SEVERITY_MEDIUM, "PLACEHOLDER_VALUES", profile->column, text_join(checks, &conditions, " OR "),
            "hold the stand-in date %s, which skews ranges and trends. Use NULL.", text_join(checks, &dates, " or "));
    return horizon;
}

void suspect_times(Checks *checks, const Profile *profile)
{
    const ProfileColumn *column = profile->column;
    bool looks_ahead = name_means(checks, column->name, NAME_LOOKS_AHEAD);
    double horizon = suspect_stand_ins(checks, profile, looks_ahead);
    /* A day's grace covers time zones and clocks. */
    double future = points_rows_between(&profile->points, checks->examined->now + SECONDS_PER_DAY, horizon - 1);
    if (looks_ahead || future == 0)
        return;
    if (future > RARE_FUTURE_SHARE * (double)profile->values && !name_means(checks, column->name, NAME_LOOKS_BACK))
        return;
    double latest = 0;
    FOR_EACH (point, &profile->points)
        latest = point->number < horizon ? point->number : latest;
    const char *condition = text_format(checks, "%s > now() + interval '1 day'", column->quoted);
    if (isfinite(horizon) || profile->not_finite)
        condition = text_format(checks, "%s AND %s < '%s'", condition, column->quoted,
                                isfinite(horizon) ? scale_text(checks, profile->kind, horizon) : "infinity");
    checks_add(checks, SEVERITY_MEDIUM, "FUTURE_DATES", column, condition,
               "lie in the future, up to %s. Look for a typing, unit or clock error.",
               scale_text(checks, VALUE_DATE, latest));
}

static void suspect_disorder(Checks *checks, const ProfileColumn *earlier, const ProfileColumn *later)
{
    /* A date has no hour to compare; and two readings of the clock for one row may differ a little, either way. */
    const char *allowance = "";
    if (earlier->kind != VALUE_DATE)
        allowance = later->kind == VALUE_DATE ? "::date" : " - interval '1 second'";
    const char *condition = text_format(checks, "%s < %s%s", later->quoted, earlier->quoted, allowance);
    checks_add(checks, SEVERITY_MEDIUM, "DATE_ORDER", later, condition,
               "have %s before %s, so the time between them is negative.", later->quoted, earlier->quoted)
        ->max_share = MAX_DISORDER_SHARE;
}

void checks_suspect_time_order(Checks *checks, const ProfileColumns *columns)
{
    TimeName *names = NEW_ARRAY(checks, TimeName, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        if (kind_is_time(columns->items[i].kind) && !columns->items[i].is_secret)
            names[i] = time_name(names, columns->items[i].name);
    for (size_t earlier = 0; earlier < columns->count; earlier++)
        for (size_t later = 0; names[earlier].opens && later < columns->count; later++)
            if (earlier != later && time_name_precedes(&names[earlier], &names[later]))
                suspect_disorder(checks, &columns->items[earlier], &columns->items[later]);
    talloc_free(names);
}
