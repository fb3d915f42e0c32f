/* Seeded random numbers for the property tests. */
#pragma once

#include <math.h>
#include <stdlib.h>

typedef struct {
    unsigned short state[3];
} Chance;

static inline Chance chance_seeded(int seed)
{
    return (Chance){{0x330e, (unsigned short)(seed * 40503), (unsigned short)(seed * 7919)}};
}

/* Above 0, up to 1. */
static inline double uniform(Chance *chance)
{
    return 1 - erand48(chance->state);
}

static inline double normal(Chance *chance)
{
    double radius = sqrt(-2 * log(uniform(chance)));
    return radius * cos(2 * M_PI * uniform(chance));
}

static inline double poisson(Chance *chance, double mean)
{
    int arrivals = 0;
    double time = -log(uniform(chance));
    for (; time < mean; arrivals++)
        time -= log(uniform(chance));
    return arrivals;
}
