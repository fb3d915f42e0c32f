/* One pass over a source: streams some of its columns into their profiles. */
#pragma once

#include "analysis/profile/summary.h"
#include "catalog/profile/source.h"

typedef struct {
    /* Set these. */
    const Source *source;
    LIST(Profile *) profiles;
    void (*on_progress)(void *context, int64_t new_rows);
    void *context;

    Value *row;
    int64_t rows;
    bool hit_limit; /* the source has more rows than its limit */
} Scan;

/* After an error, the profiles hold the rows that came before it. */
Error *catalog_scan(const TALLOC_CTX *ctx, const Db *db, Scan *scan);
/* Fills one summary for each profile, as far as it gets. Reads the rows again, if any column calls for it. */
Error *catalog_summarize(const TALLOC_CTX *ctx, const Db *db, const Scan *scan, ServerSummary *summaries);
