/* The arguments `since` and `until`, and the history that answers for that time. */
#pragma once

#include "call/call.h"
#include "services/history/recording.h"

#define SINCE_ARG                                                                                                      \
    {                                                                                                                  \
        "since", ARG_TEXT, "From the history: 2h, 03:00 or a time"                                                     \
    }
#define UNTIL_ARG                                                                                                      \
    {                                                                                                                  \
        "until", ARG_TEXT                                                                                              \
    }

typedef struct {
    TimeRange range;
    HistoryPlace place;
    Timeline timeline;
    const Error *unrecorded; /* why no snapshot could be stored now, or NULL */
} Past;

bool past_is_asked(const Call *call);
/* Without `since`, the 24 hours before `until`. */
Error *past_range(Call *call, TimeRange *range);
/* Loads the range, and `earlier_ms` before it. With `records`, it first stores a snapshot; a file that cannot be
 * written to is then still read. */
Error *past_load(const TALLOC_CTX *ctx, const Db *db, TimeRange range, int64_t earlier_ms, bool records, Past *past);
/* The facts `since` and `until`: the time that these stretches really cover. Notes what they lack. */
void past_describe(Report *report, const StretchList *stretches, Steps steps, TimeRange asked);
/* The error for a range of which nothing is known. */
Error *past_is_unknown(Call *call, const Past *past);
/* The cause and the remedy, in sentences. */
const char *past_failure_text(const TALLOC_CTX *ctx, const Error *error);
