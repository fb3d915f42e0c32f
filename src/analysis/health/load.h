/* Counts samples of active sessions by wait event and statement. */
#pragma once

#include "sql/one_line.h"

typedef struct {
    const char *wait_event;
    const char *query; /* the first run seen; the others may differ in their literals */
    size_t samples;
} LoadEntry;

typedef LIST(LoadEntry) LoadEntryList;
typedef struct Load Load;

/* Statements are shown in the given style. */
Load *load_new(const TALLOC_CTX *ctx, LiteralStyle style);
void load_add(Load *load, const char *wait_event, const char *query);
/* The busiest first. */
LoadEntryList load_ranked(const Load *load);
