/* The Trends findings: periods that fall, rise or are empty against their neighbours and against the season. */
#pragma once

#include "report/report.h"

typedef enum { UNIT_HOUR, UNIT_DAY, UNIT_WEEK, UNIT_MONTH, UNIT_QUARTER, UNIT_YEAR } PeriodUnit;

typedef struct {
    const char *label;
    const char *start; /* this and `end` as the column's type reads them, whatever the session's time zone */
    const char *end;
    int64_t count;
    const char *sum; /* the server's digits; NULL without values */
    double mean;
    double first_at; /* where in the period its first and last rows lie, from 0 to 1 */
    double last_at;
    bool is_partial;
} Period;

typedef struct {
    const char *table; /* these three are quoted as SQL needs */
    const char *date_column;
    const char *value_column; /* optional */
    const char *shown;        /* the select list of the evidence */
    PeriodUnit unit;
    LIST(Period) periods; /* in order, with none left out */
} Trend;

/* Against the period before: of the sum if there is one, otherwise of the count. NAN where that would mislead. */
double trend_change_pct(const Trend *trend, size_t index);
void trend_check(const Trend *whole, Report *report);
