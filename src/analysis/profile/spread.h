/* Where the values of a column lie on their scale, in bounded memory: an even sample, and both ends in full. */
#pragma once

#include "base/memory.h"

typedef struct {
    double number;
    double rows;        /* how many it stands for */
    const void *source; /* the maker's own */
} Point;

/* In rising order. */
typedef LIST(Point) Points;

typedef struct Spread Spread;

/* The ends cost time on a sorted column, and only the search for outliers needs them. */
Spread *spread_new(const TALLOC_CTX *ctx, bool keeps_ends);
/* Takes finite numbers. */
void spread_add(Spread *spread, double number);
Points spread_points(const TALLOC_CTX *ctx, Spread *spread);

void points_sort(Points *points);
/* The point that holds the row of this rank, counted from 1. There must be a point. */
const Point *points_at_rank(const Points *points, double rank);
/* Both bounds are included. */
double points_rows_between(const Points *points, double low, double high);
