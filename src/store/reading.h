/* Reads from the history file. */
#pragma once

#include "analysis/history/definitions.h"
#include "analysis/history/timeline.h"
#include "store/sqlite.h"

/* The stretches that end after `from_ms` and begin before `until_ms`, with a few earlier ones, and all that they name.
 * Where they would take too much memory, neighbours are merged. */
Error *history_read_timeline(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, int64_t from_ms, int64_t until_ms,
                             Timeline *timeline);
/* Those stretches alone, without the waits. */
Error *history_read_counters(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, int64_t from_ms, int64_t until_ms,
                             StretchList *stretches);
/* Those of the keys that the file knows. */
Error *history_read_subjects(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, const KeyList *keys,
                             HistorySubjects *subjects);
/* Those of the keys that it does not know. */
Error *history_read_unknown(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, const KeyList *keys,
                            KeyList *unknown);
/* The latest plan of each of the statements that has one. */
Error *history_read_latest_plans(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, const KeyList *queryids,
                                 KeptPlans *plans);
