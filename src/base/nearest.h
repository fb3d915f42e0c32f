/* Finds the names that a misspelt one most likely meant. */
#pragma once

#include "base/memory.h"

enum { NEAREST_MAX = 3 };

typedef struct {
    const char *typed;
    const char *labels[NEAREST_MAX]; /* the best matches so far, closest first */
    size_t distances[NEAREST_MAX];
    size_t count;
} Nearest;

/* Considers `name`; if it is close to what was typed, `label` stands for it in the result. Copies nothing. */
void nearest_offer(Nearest *nearest, const char *name, const char *label);
/* "Did you mean a or b?", or NULL if nothing came close. */
const char *nearest_question(const TALLOC_CTX *ctx, const Nearest *nearest);
