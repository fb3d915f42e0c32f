#include "store/reading.h"

#define SUBJECT_COLUMNS                                                                                                \
    "key, unicode(kind), coalesce(name, ''), coalesce(bare_name, ''), scope, owner, text, detail, traits,"             \
    " fingerprint, first_ms, last_ms IS NOT NULL"
#define PLAN_COLUMNS "queryid, time_ms, checked_ms, mean_ms, shape"

enum {
    /* What a change is compared with, however long ago the last snapshots were. */
    EARLIER_STRETCHES = 4,
    MAX_TIMELINE_BYTES = 48 << 20,
};

static HistorySubject subject_at(const TALLOC_CTX *ctx, Query query)
{
    HistorySubject subject = {.key = query_integer(query, 0),
                              .kind = (SubjectKind)query_integer(query, 1),
                              .name = query_text(ctx, query, 2),
                              .bare_name = query_text(ctx, query, 3),
                              .scope = query_text(ctx, query, 4),
                              .owner = query_integer(query, 5),
                              .text = query_text(ctx, query, 6),
                              .detail = query_text(ctx, query, 7),
                              .traits = (unsigned)query_integer(query, 8),
                              .fingerprint = query_integer(query, 9),
                              .first_ms = query_integer(query, 10)};
    subject.is_dropped = subject_noun(subject.kind) && query_integer(query, 11);
    return subject;
}

static KeptPlan plan_at(const TALLOC_CTX *ctx, Query query)
{
    return (KeptPlan){query_integer(query, 0), query_integer(query, 1), query_integer(query, 2), query_real(query, 3),
                      query_text(ctx, query, 4)};
}

/* Replaces the last `count` stretches by one. */
static void merge_last(const TALLOC_CTX *ctx, StretchList *stretches, size_t count)
{
    if (count < 2)
        return;
    Stretch *first = &stretches->items[stretches->count - count];
    Stretch merged = stretches_merged(ctx, first, count);
    for (size_t i = 0; i < count; i++)
        talloc_free((void *)first[i].figures.bytes);
    *first = merged;
    stretches->count -= count - 1;
}

static StretchList read_track(const TALLOC_CTX *ctx, SqliteFile *file, BoundValues range)
{
#define IN_RANGE " FROM stretches WHERE source = ? AND track = ? AND end_ms > ? AND start_ms < ?"
    size_t per_group = (size_t)sqlite_run(file, "SELECT sum(length(figures))" IN_RANGE, range) / MAX_TIMELINE_BYTES + 1;
    Query query = query_start(file, "SELECT start_ms, end_ms, flags, figures" IN_RANGE " ORDER BY end_ms", range);
    StretchList stretches = {0};
    size_t grouped = 0;
    while (query_next(query)) {
        Stretch stretch = {query_integer(query, 0), query_integer(query, 1), (unsigned)query_integer(query, 2),
                           query_figures(ctx, query, 3)};
        if (grouped == per_group || (grouped > 0 && !stretches_join(&stretches.items[stretches.count - 1], &stretch))) {
            merge_last(ctx, &stretches, grouped);
            grouped = 0;
        }
        *LIST_ADD(ctx, &stretches) = stretch;
        grouped++;
    }
    return stretches;
}

static int64_t with_earlier_stretches(SqliteFile *file, int64_t source, int64_t from_ms)
{
    return sqlite_run(file,
                      "SELECT end_ms FROM stretches WHERE source = ? AND track = ? AND end_ms <= ?"
                      " ORDER BY end_ms DESC LIMIT 1 OFFSET ?",
                      VALUES(INTEGER(source), INTEGER(TRACK_COUNTERS), INTEGER(from_ms), INTEGER(EARLIER_STRETCHES)));
}

Error *history_read_counters(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, int64_t from_ms, int64_t until_ms,
                             StretchList *stretches)
{
    sqlite_script(file, "BEGIN");
    from_ms = with_earlier_stretches(file, source, from_ms);
    *stretches =
        read_track(ctx, file, VALUES(INTEGER(source), INTEGER(TRACK_COUNTERS), INTEGER(from_ms), INTEGER(until_ms)));
    return sqlite_end(file);
}

Error *history_read_timeline(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, int64_t from_ms, int64_t until_ms,
                             Timeline *timeline)
{
    *timeline = (Timeline){0};
    sqlite_script(file, "BEGIN");
    from_ms = with_earlier_stretches(file, source, from_ms);
    timeline->stretches =
        read_track(ctx, file, VALUES(INTEGER(source), INTEGER(TRACK_COUNTERS), INTEGER(from_ms), INTEGER(until_ms)));
    timeline->waits =
        read_track(ctx, file, VALUES(INTEGER(source), INTEGER(TRACK_WAITS), INTEGER(from_ms), INTEGER(until_ms)));

    BoundValues since = VALUES(INTEGER(source), INTEGER(from_ms));
    /* Keys are hashes, so reading in their order would jump about the file. */
    Query query = query_start(file,
                              "SELECT " SUBJECT_COLUMNS " FROM subjects"
                              " WHERE rowid IN (SELECT rowid FROM subjects WHERE source = ?)"
                              " AND (last_ms IS NULL OR last_ms > ? - 3600000)",
                              since);
    while (query_next(query))
        *LIST_ADD(ctx, &timeline->subjects) = subject_at(ctx, query);
    subjects_sort(&timeline->subjects);
    query = query_start(file,
                        "SELECT time_ms, kind, object, detail, subject, earlier FROM events"
                        " WHERE source = ? AND time_ms > ? ORDER BY time_ms, rowid",
                        since);
    while (query_next(query))
        *LIST_ADD(ctx, &timeline->events) =
            (HistoryEvent){query_integer(query, 0),   query_text(ctx, query, 1), query_text(ctx, query, 2),
                           query_text(ctx, query, 3), query_integer(query, 4),   query_text(ctx, query, 5)};
    query = query_start(
        file, "SELECT " PLAN_COLUMNS " FROM plans WHERE source = ? AND checked_ms > ? ORDER BY queryid, time_ms",
        since);
    while (query_next(query))
        *LIST_ADD(ctx, &timeline->plans) = plan_at(ctx, query);
    return sqlite_end(file);
}

Error *history_read_subjects(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, const KeyList *keys,
                             HistorySubjects *subjects)
{
    *subjects = (HistorySubjects){0};
    sqlite_script(file, "BEGIN");
    Query query = query_new(file, "SELECT " SUBJECT_COLUMNS " FROM subjects WHERE source = ? AND key = ?");
    FOR_EACH (key, keys) {
        query_bind(query, VALUES(INTEGER(source), INTEGER(*key)));
        if (query_next(query))
            *LIST_ADD(ctx, subjects) = subject_at(ctx, query);
    }
    subjects_sort(subjects);
    return sqlite_end(file);
}

Error *history_read_unknown(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, const KeyList *keys,
                            KeyList *unknown)
{
    sqlite_script(file, "BEGIN");
    Query query = query_new(file, "SELECT 1 FROM subjects WHERE source = ? AND key = ?");
    FOR_EACH (key, keys) {
        query_bind(query, VALUES(INTEGER(source), INTEGER(*key)));
        if (!query_next(query))
            *LIST_ADD(ctx, unknown) = *key;
    }
    return sqlite_end(file);
}

Error *history_read_latest_plans(const TALLOC_CTX *ctx, SqliteFile *file, int64_t source, const KeyList *queryids,
                                 KeptPlans *plans)
{
    *plans = (KeptPlans){0};
    sqlite_script(file, "BEGIN");
    Query query = query_new(file, "SELECT " PLAN_COLUMNS
                                  " FROM plans WHERE source = ? AND queryid = ? ORDER BY time_ms DESC LIMIT 1");
    FOR_EACH (queryid, queryids) {
        query_bind(query, VALUES(INTEGER(source), INTEGER(*queryid)));
        if (query_next(query))
            *LIST_ADD(ctx, plans) = plan_at(ctx, query);
    }
    return sqlite_end(file);
}
