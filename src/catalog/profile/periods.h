/* Reads a table's rows as counts and sums by period, in one pass. */
#pragma once

#include "analysis/profile/trend.h"
#include "analysis/profile/value.h"
#include "db/db.h"

enum { MAX_PERIODS = 50000 };

typedef struct {
    const char *unit;    /* as date_trunc() names it */
    ValueKind time_kind; /* of the date column */
    const char *operand; /* what to sum; optional, as are the rest */
    const char *since;   /* these three as a person typed them */
    const char *until;
    const char *time_zone;
} PeriodRequest;

typedef struct {
    const char *time_zone; /* that was used */
    int64_t undated_rows;  /* with a NULL or infinite date */
} PeriodFacts;

/* Fills the periods of a trend whose other fields are set. */
Error *catalog_periods(const TALLOC_CTX *ctx, const Db *db, const PeriodRequest *request, Trend *trend,
                       PeriodFacts *facts);
