/* A counter can be subtracted only from its own earlier value, and much can come between the two: a reset, an eviction,
 * a crash, another server at the same address. So each figure falls in one of three cases:
 *
 *   it went on                            the difference is exact
 *   it began again within the stretch     all of it arose in the stretch, and what came before the break is lost
 *   it began at an unknown time           it is kept apart as undated, or left out */
#include "analysis/history/snapshot.h"

#include <assert.h>

#include "base/text.h"

enum {
    /* Clocks are read a round trip apart, and drift. */
    CLOCK_TOLERANCE_MS = 5 * SECOND_MS,
    CLOCK_DRIFT_DIVISOR = 1000,
    /* An index that is really in use is unlikely to be used only in a blind spot this short. */
    MAX_UNSEEN_USE_MS = 10 * MINUTE_MS,
    VERSION_MAJOR = 10000,
};

typedef struct {
    const TALLOC_CTX *ctx;
    Snapshot *snapshot;
    const FigureSet *earlier;
    FigureSet *now;
    FigureSet difference;
    bool is_unrelated; /* the counters are another server's or another database's */
    bool has_restarted;
} Subtraction;

int64_t object_key(SubjectKind kind, uint32_t oid)
{
    return (int64_t)kind << 32 | oid;
}

SubjectKind object_kind(int64_t key)
{
    return (SubjectKind)(key >> 32);
}

int64_t server_figure(const FigureSet *set, ServerFigure figure)
{
    const FigureRows *rows = &set->rows[FIGURES_SERVER];
    return rows->count ? rows->items->of[figure] : 0;
}

HistoryEvent *snapshot_event(const TALLOC_CTX *ctx, Snapshot *snapshot, const char *kind, const char *object,
                             const char *detail)
{
    HistoryEvent *event = LIST_ADD(ctx, &snapshot->events);
    *event = (HistoryEvent){server_figure(&snapshot->baseline, LOCAL_CLOCK_MS), kind, object, detail};
    return event;
}

static void add_event(Subtraction *subtraction, const char *kind, const char *object, const char *detail)
{
    snapshot_event(subtraction->ctx, subtraction->snapshot, kind, object, detail);
}

static int64_t moved(const Subtraction *subtraction, ServerFigure figure)
{
    return server_figure(subtraction->now, figure) - server_figure(subtraction->earlier, figure);
}

static bool agree(int64_t a, int64_t b)
{
    return llabs(a - b) <= CLOCK_TOLERANCE_MS + llabs(a) / CLOCK_DRIFT_DIVISOR;
}

/* Three clocks vote. The monotonic one never steps, but it misses a sleep and starts again at a reboot. */
static int64_t elapsed_ms(const Subtraction *subtraction)
{
    int64_t local = moved(subtraction, LOCAL_CLOCK_MS);
    int64_t server = moved(subtraction, SERVER_CLOCK_MS);
    int64_t monotonic = moved(subtraction, LOCAL_MONOTONIC_MS);
    if (local > 0 && (agree(local, monotonic) || (agree(local, server) && local > monotonic)))
        return local;
    if (monotonic > 0 && (agree(server, monotonic) || server < monotonic))
        return monotonic;
    return MAX(server, 1);
}

static void date_stretch(Subtraction *subtraction)
{
    Snapshot *snapshot = subtraction->snapshot;
    int64_t elapsed = elapsed_ms(subtraction);
    int64_t step = moved(subtraction, LOCAL_CLOCK_MS) - elapsed;
    snapshot->stretch.start_ms -= elapsed;
    snapshot->clock_step_ms = step;
    if (llabs(step) > SECOND_MS)
        add_event(subtraction, "clock_step", NULL,
                  text_format(subtraction->ctx, "This machine's clock moved %s by %s; earlier times moved with it.",
                              step > 0 ? "forward" : "back", text_duration(subtraction->ctx, (double)llabs(step))));

    int64_t due_ms = server_figure(subtraction->earlier, LOCAL_NEXT_DUE_MS);
    int64_t expected = due_ms - server_figure(subtraction->earlier, LOCAL_CLOCK_MS);
    int64_t *next_due_ms = &subtraction->now->rows[FIGURES_SERVER].items->of[LOCAL_NEXT_DUE_MS];
    if (due_ms && elapsed > 2 * expected + MINUTE_MS) {
        snapshot->stretch.flags |= STRETCH_UNWATCHED;
        add_event(
            subtraction, "gap", NULL,
            text_format(subtraction->ctx, "No snapshot for %s.", text_duration(subtraction->ctx, (double)elapsed)));
    } else if (!*next_due_ms && elapsed < expected) {
        *next_due_ms = due_ms + step;
    }
}

static void compare_servers(Subtraction *subtraction)
{
    int64_t version = server_figure(subtraction->now, SERVER_VERSION);
    int64_t earlier_version = server_figure(subtraction->earlier, SERVER_VERSION);
    /* A standby learns of its timeline only at a restart point, so a change of it says nothing. */
    bool is_other_role = moved(subtraction, SERVER_IS_STANDBY) ||
                         (moved(subtraction, SERVER_TIMELINE) && server_figure(subtraction->now, SERVER_TIMELINE) &&
                          server_figure(subtraction->earlier, SERVER_TIMELINE));
    bool is_other_major = version / VERSION_MAJOR != earlier_version / VERSION_MAJOR;
    subtraction->has_restarted = moved(subtraction, SERVER_STARTED_US) != 0;
    subtraction->is_unrelated = is_other_major || (is_other_role && subtraction->has_restarted);
    if (version != earlier_version)
        add_event(subtraction, "upgrade", NULL,
                  text_format(subtraction->ctx, "From PostgreSQL %d.%d to %d.%d.",
                              (int)(earlier_version / VERSION_MAJOR), (int)(earlier_version % VERSION_MAJOR),
                              (int)(version / VERSION_MAJOR), (int)(version % VERSION_MAJOR)));
    else if (is_other_role)
        add_event(subtraction, "failover", NULL,
                  subtraction->has_restarted ? "Another server answers, with counters of its own."
                                             : "This standby was promoted.");
    else if (subtraction->has_restarted)
        add_event(subtraction, "restart", NULL, "The server was restarted.");
    if (moved(subtraction, SERVER_DATABASE_OID) && !is_other_major) {
        subtraction->is_unrelated = true;
        add_event(subtraction, "database_recreated", NULL, "Another database has taken this name.");
    }
}

static bool has_fallen(FigureKind kind, const FigureRow *earlier, const FigureRow *now)
{
    for (size_t i = 0; i < figures_counter_count(kind); i++) {
        /* That sum is worked out from a rounded deviation. */
        bool is_exact = kind != FIGURES_ENTRY || i != RAN_SQUARES;
        if (is_exact && now->of[i] < earlier->of[i])
            return true;
    }
    return false;
}

static FigureRow subtracted(FigureKind kind, const FigureRow *earlier, const FigureRow *now)
{
    FigureRow row = *now;
    for (size_t i = 0; earlier && i < figures_counter_count(kind); i++)
        row.of[i] = now->of[i] > earlier->of[i] ? now->of[i] - earlier->of[i] : 0;
    return row;
}

static bool has_begun_again(const FigureRow *earlier, const FigureRow *now)
{
    if (has_fallen(FIGURES_ENTRY, earlier, now))
        return true;
    if (earlier->of[ENTRY_SINCE_US] && now->of[ENTRY_SINCE_US])
        return earlier->of[ENTRY_SINCE_US] != now->of[ENTRY_SINCE_US];
    /* The calls may have overtaken the old count, but the extremes of one entry only ever widen. */
    return now->of[ENTRY_MAX_NS] < earlier->of[ENTRY_MAX_NS] || now->of[ENTRY_MIN_NS] > earlier->of[ENTRY_MIN_NS];
}

/* Two runs hardly ever take the same number of nanoseconds, so an unchanged longest run shows that the entry lived on.
 */
static bool has_surely_gone_on(const FigureRow *earlier, const FigureRow *now)
{
    bool is_same_entry = earlier->of[ENTRY_SINCE_US] != 0 || earlier->of[ENTRY_MAX_NS] == now->of[ENTRY_MAX_NS];
    return is_same_entry && !has_begun_again(earlier, now);
}

typedef struct {
    size_t lost; /* entries that are gone or began again */
    size_t lost_by_application;
    size_t survivors;
} EntryCensus;

static EntryCensus count_entries(const Subtraction *subtraction)
{
    EntryCensus census = {0};
    FOR_EACH (earlier, &subtraction->earlier->rows[FIGURES_ENTRY]) {
        const FigureRow *now = figures_find(&subtraction->now->rows[FIGURES_ENTRY], earlier->key);
        if (!now || has_begun_again(earlier, now)) {
            census.lost++;
            census.lost_by_application += earlier->of[ENTRY_AUTHOR] != AUTHOR_PGSOUNDER;
        } else {
            census.survivors += has_surely_gone_on(earlier, now);
        }
    }
    return census;
}

/* True if no entry can be trusted to have gone on, unless it proves that itself. */
static bool find_statement_breaks(Subtraction *subtraction)
{
    unsigned *flags = &subtraction->snapshot->stretch.flags;
    if (subtraction->is_unrelated || !server_figure(subtraction->earlier, SERVER_HAS_STATEMENTS)) {
        *flags |= STRETCH_UNDATED;
        return true;
    }
    EntryCensus census = count_entries(subtraction);
    int64_t reset_us = server_figure(subtraction->now, SERVER_STATEMENTS_RESET_US);
    bool has_new_date = moved(subtraction, SERVER_STATEMENTS_RESET_US) != 0 &&
                        server_figure(subtraction->earlier, SERVER_STATEMENTS_RESET_US) != 0;
    bool is_evicting = moved(subtraction, SERVER_EVICTIONS) > 0;
    bool is_reset = census.survivors == 0 && (has_new_date || (census.lost > 0 && !is_evicting));
    /* A statement of under a microsecond can meet its old longest run by chance, and pass for a survivor. */
    is_reset |= has_new_date && census.lost > census.survivors;
    if (is_reset && subtraction->has_restarted &&
        reset_us / 1000 < server_figure(subtraction->earlier, SERVER_CLOCK_MS))
        *flags |= STRETCH_UNDATED;
    if (is_reset || census.lost_by_application > 0 || is_evicting)
        *flags |= STRETCH_INCOMPLETE;

    /* Before PostgreSQL 14 an eviction looks like a reset of some entries. Either is told once while it goes on. */
    bool is_losing = !is_reset && (is_evicting || census.lost_by_application > 0);
    subtraction->now->rows[FIGURES_SERVER].items->of[SERVER_WAS_EVICTING] = is_losing;
    if (is_reset)
        add_event(subtraction, "reset", "pg_stat_statements",
                  "The calls between the last snapshot and the reset are lost.");
    else if (is_losing && !server_figure(subtraction->earlier, SERVER_WAS_EVICTING))
        add_event(subtraction, is_evicting ? "eviction" : "reset", "pg_stat_statements",
                  is_evicting ? "Rare statements were evicted; raise pg_stat_statements.max to keep them."
                              : "Some entries were reset or evicted.");
    return is_reset;
}

static bool is_work_of_application(const FigureRow *ran)
{
    if (ran->of[RAN_CALLS] == 0 || ran->of[ENTRY_AUTHOR] == AUTHOR_PGSOUNDER)
        return false;
    /* An entry keeps the text of whoever came first. Planning executes nothing, so this one's work is another's. */
    return ran->of[ENTRY_AUTHOR] != AUTHOR_PLANNED_FIRST || ran->of[RAN_ROWS] + ran->of[RAN_BLOCKS] > 0;
}

static void subtract_statements(Subtraction *subtraction)
{
    if (!server_figure(subtraction->now, SERVER_HAS_STATEMENTS)) {
        subtraction->snapshot->stretch.flags |= STRETCH_NO_STATEMENTS;
        return;
    }
    bool is_all_new = find_statement_breaks(subtraction);
    FOR_EACH (now, &subtraction->now->rows[FIGURES_ENTRY]) {
        const FigureRow *earlier = figures_find(&subtraction->earlier->rows[FIGURES_ENTRY], now->key);
        bool goes_on = earlier && !is_all_new && !has_begun_again(earlier, now);
        FigureRow ran = subtracted(FIGURES_ENTRY, goes_on ? earlier : NULL, now);
        /* An entry whose text was gone by the time it was asked for may be anyone's. */
        if (!is_work_of_application(&ran) || ran.of[ENTRY_AUTHOR] == AUTHOR_UNKNOWN)
            continue;
        FigureKind kind = ran.of[ENTRY_IS_NESTED] ? FIGURES_NESTED : FIGURES_STATEMENT;
        FigureRow *row = LIST_ADD(subtraction->ctx, &subtraction->difference.rows[kind]);
        row->key = ran.of[ENTRY_QUERYID];
        memcpy(row->of, ran.of, RAN_FIGURES * sizeof *ran.of);
    }
}

/* A crash discards these counters and keeps the start time; before PostgreSQL 15 only the fall shows it. */
static bool have_counters_broken(Subtraction *subtraction)
{
    const FigureRow *earlier = figures_find(&subtraction->earlier->rows[FIGURES_DATABASE], 0);
    const FigureRow *now = figures_find(&subtraction->now->rows[FIGURES_DATABASE], 0);
    if (subtraction->is_unrelated || !earlier || !now)
        return true;
    bool was_counting = earlier->of[DATABASE_COMMITS] + earlier->of[DATABASE_ROLLBACKS] > 0;
    if (!has_fallen(FIGURES_DATABASE, earlier, now) && !(was_counting && moved(subtraction, SERVER_COUNTERS_RESET_US)))
        return false;
    add_event(subtraction, "reset", "pg_stat_database",
              "The counters of tables and indexes were reset, or lost in a crash.");
    return true;
}

static int64_t subject_of(const FigureSet *set, FigureKind kind, int64_t key)
{
    if (kind != FIGURES_TABLE && kind != FIGURES_INDEX)
        return key;
    SubjectKind subject_kind = kind == FIGURES_TABLE ? SUBJECT_TABLE : SUBJECT_INDEX;
    const FigureRow *object = figures_find(&set->rows[FIGURES_OBJECT], object_key(subject_kind, (uint32_t)key));
    return object ? object->of[OBJECT_SUBJECT] : 0;
}

static void track_index_use(const Subtraction *subtraction, const FigureRow *earlier, FigureRow *now, bool goes_on)
{
    const Stretch *stretch = &subtraction->snapshot->stretch;
    int64_t known_scans = goes_on ? earlier->of[INDEX_SCANS] : 0;
    bool is_seen_whole = goes_on || (earlier && stretch->end_ms - stretch->start_ms <= MAX_UNSEEN_USE_MS);
    now->of[INDEX_UNUSED_SINCE_MS] = stretch->end_ms;
    if (is_seen_whole && now->of[INDEX_SCANS] == known_scans)
        now->of[INDEX_UNUSED_SINCE_MS] = earlier->of[INDEX_UNUSED_SINCE_MS] + subtraction->snapshot->clock_step_ms;
}

static bool is_near(int64_t a, int64_t b)
{
    return llabs(a - b) <= MAX(a, b) / 5;
}

/* The server's count of live rows begins at zero after a reset, and counts twice what a session adds and then analyzes.
 * `earlier` is NULL unless the counters went on. */
static int64_t estimated_rows(const FigureRow *earlier, const FigureRow *now)
{
    int64_t live = now->of[TABLE_LIVE_ROWS];
    int64_t analyzed = now->of[TABLE_ANALYZED_ROWS];
    int64_t added = now->of[TABLE_INSERTED] - now->of[TABLE_DELETED];
    if (!earlier) {
        if (now->of[TABLE_VACUUMS] + now->of[TABLE_ANALYZES] == 0 && !is_near(added, analyzed))
            return MAX(analyzed + added, live);
        return is_near(added, analyzed) ? added : live;
    }
    added -= earlier->of[TABLE_INSERTED] - earlier->of[TABLE_DELETED];
    int64_t carried = MAX(earlier->of[TABLE_ROWS] + added, 0);
    bool was_counted = analyzed != earlier->of[TABLE_ANALYZED_ROWS] ||
                       now->of[TABLE_BYTES] < earlier->of[TABLE_BYTES] ||
                       now->of[TABLE_ANALYZES] != earlier->of[TABLE_ANALYZES];
    if (was_counted)
        return is_near(carried, analyzed) || is_near(carried, live) ? carried : live;
    /* Rows that were rolled back count as inserted, but not as live. */
    return live > 0 ? MAX(earlier->of[TABLE_ROWS] + live - earlier->of[TABLE_LIVE_ROWS], 0) : carried;
}

/* A row is kept only if something in it moved. */
static void subtract_rows(Subtraction *subtraction, FigureKind kind, bool is_broken)
{
    FOR_EACH (now, &subtraction->now->rows[kind]) {
        const FigureRow *earlier = figures_find(&subtraction->earlier->rows[kind], now->key);
        bool goes_on = earlier && !is_broken && !has_fallen(kind, earlier, now);
        if (kind == FIGURES_TABLE)
            now->of[TABLE_ROWS] = estimated_rows(goes_on ? earlier : NULL, now);
        /* A relation that is new has counted from zero within the stretch. */
        bool is_new = !earlier && !is_broken && kind == FIGURES_TABLE;
        FigureRow row = subtracted(kind, goes_on ? earlier : now, now);
        if (is_new)
            row = *now;
        if (kind == FIGURES_INDEX)
            track_index_use(subtraction, earlier, now, goes_on);
        size_t compared = kind == FIGURES_INDEX ? INDEX_UNUSED_SINCE_MS : MAX_FIGURES;
        row.key = subject_of(subtraction->now, kind, now->key);
        bool has_moved = !goes_on || memcmp(earlier->of, now->of, compared * sizeof *now->of) != 0;
        if (has_moved && (row.key || kind == FIGURES_DATABASE))
            *LIST_ADD(subtraction->ctx, &subtraction->difference.rows[kind]) = row;
    }
}

void snapshot_subtract(const TALLOC_CTX *ctx, Snapshot *snapshot, const FigureSet *earlier)
{
    assert(snapshot->baseline.rows[FIGURES_SERVER].count == 1);
    Subtraction subtraction = {ctx, snapshot, earlier, &snapshot->baseline};
    int64_t now_ms = server_figure(&snapshot->baseline, LOCAL_CLOCK_MS);
    snapshot->stretch = (Stretch){.start_ms = now_ms, .end_ms = now_ms};
    if (earlier->rows[FIGURES_SERVER].count > 0) {
        date_stretch(&subtraction);
        compare_servers(&subtraction);
    }
    subtract_statements(&subtraction);
    bool is_broken = have_counters_broken(&subtraction);
    if (is_broken)
        snapshot->stretch.flags |= STRETCH_NO_COUNTERS;
    else
        snapshot->baseline.rows[FIGURES_SERVER].items->of[LOCAL_ROLLBACKS] += server_figure(earlier, LOCAL_ROLLBACKS);
    subtract_rows(&subtraction, FIGURES_TABLE, is_broken);
    subtract_rows(&subtraction, FIGURES_INDEX, is_broken);
    subtract_rows(&subtraction, FIGURES_DATABASE, is_broken);
    subtract_rows(&subtraction, FIGURES_SEQUENCE, false);
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++)
        figures_settle(kind, &subtraction.difference.rows[kind]);
    snapshot->stretch.figures = figures_pack(ctx, &subtraction.difference);
}
