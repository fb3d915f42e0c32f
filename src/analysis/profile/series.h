/* What a period of a trend would be expected to hold, going by its neighbours and by the season. */
#pragma once

#include "analysis/profile/trend.h"

/* The counts of a trend's periods, or their sums. */
typedef struct {
    const Trend *trend;
    bool is_sum;
} Series;

typedef struct {
    double usual; /* NAN if the period is no drop or spike */
    bool is_by_season;
} Change;

/* A drop is a fall to this share of the usual or less. */
#define DROP_RATIO 0.6

double series_amount(const Series *series, size_t index);
/* Takes any period but the first. */
Change series_change(const Series *series, size_t index);

/* False if the period is partial, or if the data begins late in it: it then says nothing of the level. */
bool period_is_whole(const Trend *trend, size_t index);
/* The rows that a period should hold, which lies in the empty stretch from `first` to `last`. */
double period_expected_rows(const Trend *trend, size_t index, size_t first, size_t last);
