/* Takes a snapshot of one database and stores it. Safe from any number of threads and processes at once. */
#pragma once

#include "analysis/history/timeline.h"
#include "analysis/history/wait_samples.h"
#include "db/db.h"

/* Where a database's history is. */
typedef struct {
    const char *path;
    int64_t source;       /* 0 if the file has none of it */
    bool has_statements;  /* pg_stat_statements can be read */
    bool sees_every_role; /* and not only its own statements */
    FigureSet baseline;   /* the server's counters at the latest snapshot */
} HistoryPlace;

/* What a recorder tells of itself; zero for any other snapshot. */
typedef struct {
    int64_t every_ms;
    int64_t transactions; /* that it has run since its last snapshot, each of which the server counts as a rollback */
} RecorderBeat;

/* Since 1970. */
int64_t wall_clock_ms(void);
/* Fails if the history is off, or there is no folder for it. */
Error *history_path(const TALLOC_CTX *ctx, const Settings *settings, const char **path);

/* `place` is filled as far as it got, so that a history which cannot be written to can still be read. */
Error *history_record(const TALLOC_CTX *ctx, const Db *db, RecorderBeat beat, HistoryPlace *place);
/* Finds it without a snapshot. */
Error *history_locate(const TALLOC_CTX *ctx, const Db *db, HistoryPlace *place);
Error *history_record_waits(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, WaitSamples *samples,
                            TimeRange sampled);
/* An empty timeline if there is no history of the database. */
Error *history_load(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, TimeRange range,
                    Timeline *timeline);
/* Its stretches alone. */
Error *history_load_counters(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, TimeRange range,
                             StretchList *stretches);
