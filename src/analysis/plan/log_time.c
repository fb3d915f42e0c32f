#include "analysis/plan/log_time.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "base/text.h"

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400 };

/* In the pattern, 9 stands for any digit. */
static bool matches(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (*pattern == '9' ? !isdigit((unsigned char)*text) : *text != *pattern)
            return false;
    return true;
}

static int two_digits(const char *text)
{
    return 10 * (text[0] - '0') + text[1] - '0';
}

static const char *read_zone(const char *text, LogTime *time)
{
    const char *at = text + (*text == ' ');
    if (matches(at, "UTC") || matches(at, "GMT") || (*text == 'Z' && !isalpha((unsigned char)text[1]))) {
        time->has_offset = true;
        return at + (*at == 'Z' ? 1 : 3);
    }
    if (!matches(at, "+99") && !matches(at, "-99"))
        return text;
    const char *minutes = at + 3 + (at[3] == ':');
    bool has_minutes = matches(minutes, "99");
    time->has_offset = true;
    time->offset_s =
        (*at == '-' ? -1 : 1) * (two_digits(at + 1) * HOUR_S + (has_minutes ? two_digits(minutes) * MINUTE_S : 0));
    return has_minutes ? minutes + 2 : at + 3;
}

/* Returns the text after it. */
static const char *read_time(const char *text, LogTime *time)
{
    struct tm parts = {.tm_year = 100 * two_digits(text) + two_digits(text + 2) - 1900,
                       .tm_mon = two_digits(text + 5) - 1,
                       .tm_mday = two_digits(text + 8)};
    text += strlen("9999-99-99");
    double seconds = 0;
    if (matches(text, " 99:99") || matches(text, "T99:99")) {
        parts.tm_hour = two_digits(text + 1);
        parts.tm_min = two_digits(text + 4);
        text += strlen(" 99:99");
    }
    if (matches(text, ":99")) {
        seconds = two_digits(text + 1);
        text += strlen(":99");
        double place = 1;
        for (text += matches(text, ".9"); isdigit((unsigned char)*text); text++)
            seconds += (*text - '0') * (place /= 10);
    }
    int month = parts.tm_mon;
    *time = (LogTime){.is_known = parts.tm_hour < 24 && parts.tm_min < 60};
    time->clock_s = (double)timegm(&parts) + seconds;
    time->is_known &= parts.tm_mon == month;
    return read_zone(text, time);
}

LogTime log_time_find(const char *prefix)
{
    LogTime time = {0};
    for (const char *at = prefix; *at && !time.is_known; at++) {
        if (matches(at, "9999-99-99 99:99") || matches(at, "9999-99-99T99:99"))
            read_time(at, &time);
        else if (matches(at, "9999999999.999"))
            time = (LogTime){.is_known = true, .has_offset = true, .clock_s = strtod(at, NULL)};
    }
    return time;
}

bool log_time_is_before(const LogTime *a, const LogTime *b)
{
    double gap = (a->clock_s - a->offset_s) - (b->clock_s - b->offset_s);
    return a->is_known && b->is_known && gap != 0 ? gap < 0 : a->sequence < b->sequence;
}

const char *log_time_text(const TALLOC_CTX *ctx, const LogTime *time)
{
    static const double end_of_year_9999 = 253402300800;
    struct tm parts;
    char text[32];
    if (!time->is_known || time->clock_s >= end_of_year_9999 || !gmtime_r(&(time_t){(time_t)time->clock_s}, &parts))
        return NULL;
    return text_copy_bytes(ctx, text, strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts));
}

static double unit_seconds(const TALLOC_CTX *ctx, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1},    {"secs", 1},     {"minutes", MINUTE_S}, {"mins", MINUTE_S},
                 {"hours", HOUR_S}, {"hrs", HOUR_S}, {"days", DAY_S},       {"weeks", 7 * DAY_S}};
    char *unit = text_lower(ctx, text_trim(ctx, text));
    if (text_ends_with(unit, " ago"))
        unit[strlen(unit) - strlen(" ago")] = '\0';
    for (size_t i = 0; *unit && i < COUNT_OF(units); i++)
        if (text_starts_with(units[i].name, unit))
            return units[i].seconds;
    return 0;
}

Error *log_time_since(const TALLOC_CTX *ctx, const char *text, double now_s, LogTime *since)
{
    text = text_trim(ctx, text);
    if (matches(text, "9999-99-99") && !*read_time(text, since) && since->is_known)
        return NULL;
    char *unit;
    double seconds = strtod(text, &unit);
    seconds *= unit_seconds(ctx, unit);
    if (!isdigit((unsigned char)*text) || !(seconds > 0))
        return error_hint(error_new(ctx, ERROR_USAGE, "Cannot read since: %s.", text_clip(ctx, text, 80)),
                          "Give an age such as 30m, 2h or 7d, or a time such as 2026-03-01 10:00.");
    *since = (LogTime){.is_known = true, .has_offset = true, .clock_s = now_s - seconds};
    return NULL;
}

bool log_time_reaches(const LogTime *time, const LogTime *since, int32_t assumed_offset_s)
{
    if (!since->has_offset)
        return time->clock_s >= since->clock_s;
    return time->clock_s - (time->has_offset ? time->offset_s : assumed_offset_s) >= since->clock_s - since->offset_s;
}
