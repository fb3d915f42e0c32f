#include "analysis/profile/spread.h"

#include <math.h>

/* With half of this at the least, the rank of the median has a standard error of 0.2%. */
enum { SAMPLE_SIZE = 131072, END_SIZE = 512 };

typedef LIST(double) Numbers;

typedef struct {
    Numbers largest;
    double bar; /* what a number must pass to be among them */
} End;

struct Spread {
    Numbers sample; /* one number, chosen by chance, of each `stride` in a row */
    uint64_t stride;
    uint64_t seen;
    uint64_t next_pick;
    uint64_t random;
    bool keeps_ends;
    End high;
    End low; /* negated */
};

Spread *spread_new(const TALLOC_CTX *ctx, bool keeps_ends)
{
    Spread *spread = NEW(ctx, Spread);
    *spread = (Spread){.stride = 1, .keeps_ends = keeps_ends, .high.bar = -INFINITY, .low.bar = -INFINITY};
    return spread;
}

/* A fixed sequence, so that the same rows give the same answer. The multiplier is Knuth's. */
static uint64_t random_below(Spread *spread, uint64_t bound)
{
    spread->random = spread->random * 6364136223846793005U + 1;
    return (spread->random >> 32) % bound;
}

static int falling(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return COMPARE(second, first);
}

static void trim_end(End *end)
{
    LIST_SORT(&end->largest, falling);
    if (end->largest.count > END_SIZE) {
        end->bar = end->largest.items[END_SIZE];
        end->largest.count = END_SIZE;
    }
}

static void offer_to_end(Spread *spread, End *end, double number)
{
    if (number <= end->bar)
        return;
    *LIST_ADD(spread, &end->largest) = number;
    if (end->largest.count == 2 * END_SIZE)
        trim_end(end);
}

void spread_add(Spread *spread, double number)
{
    if (spread->keeps_ends) {
        offer_to_end(spread, &spread->high, number);
        offer_to_end(spread, &spread->low, -number);
    }
    if (spread->seen++ != spread->next_pick)
        return;
    Numbers *sample = &spread->sample;
    *LIST_ADD(spread, sample) = number;
    if (sample->count == SAMPLE_SIZE) {
        sample->count /= 2;
        spread->stride *= 2;
        for (size_t i = 0; i < sample->count; i++)
            sample->items[i] = sample->items[2 * i + random_below(spread, 2)];
    }
    spread->next_pick = sample->count * spread->stride + random_below(spread, spread->stride);
}

Points spread_points(const TALLOC_CTX *ctx, Spread *spread)
{
    Points points = {0};
    double low = -INFINITY;
    double high = INFINITY;
    if (spread->keeps_ends && spread->stride > 1) {
        trim_end(&spread->low);
        trim_end(&spread->high);
        low = -spread->low.bar;
        high = spread->high.bar;
        FOR_EACH (negated, &spread->low.largest)
            if (-*negated < low)
                *LIST_ADD(ctx, &points) = (Point){-*negated, 1};
        FOR_EACH (number, &spread->high.largest)
            if (*number > high)
                *LIST_ADD(ctx, &points) = (Point){*number, 1};
    }
    FOR_EACH (number, &spread->sample)
        if (*number >= low && *number <= high)
            *LIST_ADD(ctx, &points) = (Point){*number, (double)spread->stride};
    points_sort(&points);
    return points;
}

static int rising_points(const void *a, const void *b)
{
    return falling(&((const Point *)b)->number, &((const Point *)a)->number);
}

void points_sort(Points *points)
{
    LIST_SORT(points, rising_points);
}

const Point *points_at_rank(const Points *points, double rank)
{
    size_t at = 0;
    while (at + 1 < points->count && rank > points->items[at].rows)
        rank -= points->items[at++].rows;
    return &points->items[at];
}

double points_rows_between(const Points *points, double low, double high)
{
    double rows = 0;
    FOR_EACH (point, points)
        if (point->number >= low && point->number <= high)
            rows += point->rows;
    return rows;
}
