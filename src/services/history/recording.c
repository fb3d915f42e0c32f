/* The file is not locked while the server is read, so a server that hangs holds up nobody else. Instead a snapshot is
 * stored only if no other was stored since its baseline was read, and is otherwise taken again. */
#include "services/history/recording.h"

#include "base/text.h"
#include "catalog/history/texts.h"
#include "config/url.h"
#include "services/history/plan_keeping.h"
#include "store/reading.h"
#include "store/writing.h"

enum {
    MAX_ATTEMPTS = 20,
    RETRY_SPREAD_MS = 100,
    /* Reading a sequence opens it, so where there are many they are read less often. */
    FEW_SEQUENCES = 100,
    MANY_SEQUENCES_EVERY_MS = 15 * MINUTE_MS,
};

typedef struct {
    const Db *db;
    SqliteFile *file;
    RecordedServer server;
    SourceIdentity identity;
    HistorySource source;
    Snapshot snapshot;
} Recording;

int64_t wall_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

Error *history_path(const TALLOC_CTX *ctx, const Settings *settings, const char **path)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (text_equal(settings->history, "off"))
        return error_hint(error_new(ctx, ERROR_CONFIG, "The history is off."),
                          "Name a file with --history or the setting history.");
    /* The XDG specification has a relative path ignored. */
    if (settings->history)
        *path = settings->history;
    else if (state && *state == '/')
        *path = text_format(ctx, "%s/pgsounder/history.db", state);
    else if (home && *home == '/')
        *path = text_format(ctx, "%s/.local/state/pgsounder/history.db", home);
    else
        return error_hint(error_new(ctx, ERROR_CONFIG, "There is no home folder to keep the history in."),
                          "Name a file with --history or the setting history.");
    return NULL;
}

static const char *address_part(const ServerConfig *server, const char *keyword, const char *variable,
                                const char *usual)
{
    const char *value = server_value(server, keyword);
    if (!value)
        value = getenv(variable);
    return value ? value : usual;
}

static const char *address_of(const TALLOC_CTX *ctx, const DatabaseConfig *database)
{
    const ServerConfig *server = database->servers.items;
    const char *service = address_part(server, "service", "PGSERVICE", "");
    const char *host = address_part(server, "host", "PGHOST", address_part(server, "hostaddr", "PGHOSTADDR", service));
    return text_format(ctx, "%s:%s", host, address_part(server, "port", "PGPORT", "5432"));
}

static Error *find_source(Recording *recording, bool creates, HistoryPlace *place)
{
    const Db *db = recording->db;
    const RecordedServer *server = &recording->server;
    TRY(history_file_open(recording, place->path, creates, db->deadline, &recording->file));
    TRY(catalog_recorded_server(recording, db, &recording->server));
    place->has_statements = server->statement_names.count > 0;
    place->sees_every_role = !*server->viewer;
    recording->identity =
        (SourceIdentity){server->system,     server->database, server->viewer, address_of(recording, db->database),
                         server->started_us, server->version};
    if (recording->file)
        TRY(history_file_source(recording, recording->file, &recording->identity, &recording->source));
    place->source = recording->source.id;
    place->baseline = recording->source.baseline;
    return NULL;
}

/* Texts cost the server the reading of a file, so they are asked for only where an entry is new, or has run again after
 * its text expired from the history. */
static Error *read_texts(Recording *recording)
{
    FigureRows *entries = &recording->snapshot.baseline.rows[FIGURES_ENTRY];
    KeyList wanted = {0};
    KeyList ran = {0};
    FOR_EACH (entry, entries) {
        const FigureRow *known = figures_find(&recording->source.baseline.rows[FIGURES_ENTRY], entry->key);
        if (known && known->of[RAN_CALLS] <= entry->of[RAN_CALLS])
            entry->of[ENTRY_AUTHOR] = known->of[ENTRY_AUTHOR];
        if (!known || entry->of[ENTRY_AUTHOR] == AUTHOR_UNKNOWN)
            *LIST_ADD(recording, &wanted) = entry->of[ENTRY_QUERYID];
        else if (entry->of[ENTRY_AUTHOR] != AUTHOR_PGSOUNDER && entry->of[RAN_CALLS] != known->of[RAN_CALLS])
            *LIST_ADD(recording, &ran) = entry->of[ENTRY_QUERYID];
    }
    TRY(history_read_unknown(recording, recording->file, recording->source.id, &ran, &wanted));
    return catalog_statement_texts(recording, recording->db, &recording->server, &wanted, entries,
                                   &recording->snapshot.subjects);
}

static Error *read_sequences(Recording *recording)
{
    const FigureSet *earlier = &recording->source.baseline;
    FigureSet *now = &recording->snapshot.baseline;
    int64_t *state = now->rows[FIGURES_SERVER].items->of;
    int64_t read_ms = server_figure(earlier, LOCAL_SEQUENCES_READ_MS);
    if (earlier->rows[FIGURES_SEQUENCE].count > FEW_SEQUENCES &&
        llabs(state[LOCAL_CLOCK_MS] - read_ms) < MANY_SEQUENCES_EVERY_MS) {
        state[LOCAL_SEQUENCES_READ_MS] = read_ms;
        now->rows[FIGURES_SEQUENCE] = earlier->rows[FIGURES_SEQUENCE];
        return NULL;
    }
    state[LOCAL_SEQUENCES_READ_MS] = state[LOCAL_CLOCK_MS];
    return catalog_sequences_left(recording, recording->db, &now->rows[FIGURES_SEQUENCE],
                                  &recording->snapshot.subjects);
}

static Error *read_definitions(Recording *recording)
{
    const FigureSet *earlier = &recording->source.baseline;
    FigureSet *now = &recording->snapshot.baseline;
    ReadDefinitions settings = {0};
    TRY(catalog_all_settings(recording, recording->db, &now->rows[FIGURES_OBJECT], &settings));
    KeyList changed = definitions_to_read(recording, now, earlier);
    ReadDefinitions read = {0};
    FOR_EACH (setting, &settings)
        if (!figures_find(&now->rows[FIGURES_OBJECT], setting->object)->of[OBJECT_SUBJECT])
            *LIST_ADD(recording, &read) = *setting;
    TRY(catalog_definitions(recording, recording->db, &changed, &read));

    KeyList keys = definitions_to_recall(recording, now, earlier, &read);
    HistorySubjects recalled;
    TRY(history_read_subjects(recording, recording->file, recording->source.id, &keys, &recalled));
    definitions_compare(recording, &recording->snapshot, earlier, &read, &recalled);
    return NULL;
}

static Error *take_snapshot(Recording *recording, RecorderBeat beat)
{
    FigureSet *now = &recording->snapshot.baseline;
    const FigureSet *earlier = &recording->source.baseline;
    int64_t local_ms = wall_clock_ms();
    int64_t monotonic_ms = clock_ms();
    TRY(catalog_counters_now(recording, recording->db, &recording->server, now));
    int64_t *state = now->rows[FIGURES_SERVER].items->of;
    state[LOCAL_CLOCK_MS] = local_ms;
    state[LOCAL_MONOTONIC_MS] = monotonic_ms;
    state[LOCAL_NEXT_DUE_MS] = beat.every_ms ? local_ms + beat.every_ms : 0;
    state[LOCAL_ROLLBACKS] = beat.transactions;
    TRY(read_texts(recording));
    TRY(catalog_table_sizes(recording, recording->db, &now->rows[FIGURES_TABLE], &earlier->rows[FIGURES_TABLE]));
    TRY(read_sequences(recording));
    TRY(read_definitions(recording));
    snapshot_subtract(recording, &recording->snapshot, earlier);
    return NULL;
}

static Error *record_once(Recording *recording, RecorderBeat beat, HistoryPlace *place, bool *is_stored)
{
    const Settings *settings = recording->db->settings;
    HistoryLimits limits = {(int64_t)settings->history_days * DAY_MS, (int64_t)settings->history_mb * 1000 * 1000};
    TRY(find_source(recording, true, place));
    TRY(take_snapshot(recording, beat));
    TRY(history_store_snapshot(recording->file, &recording->identity, &recording->source, &recording->snapshot, &limits,
                               is_stored));
    if (!*is_stored)
        return NULL;
    place->source = recording->source.id;
    place->baseline = recording->snapshot.baseline;
    return plans_keep(recording, recording->db, recording->file, recording->source.id, &recording->snapshot);
}

static Recording *recording_new(const TALLOC_CTX *ctx, const Db *db)
{
    Recording *recording = NEW(ctx, Recording);
    recording->db = db;
    return recording;
}

Error *history_record(const TALLOC_CTX *ctx, const Db *db, RecorderBeat beat, HistoryPlace *place)
{
    *place = (HistoryPlace){0};
    TRY(history_path(ctx, db->settings, &place->path));
    for (size_t attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        Recording *recording = recording_new(ctx, db);
        bool is_stored = false;
        Error *error = record_once(recording, beat, place, &is_stored);
        talloc_free(recording->file);
        if (error || is_stored)
            return error;
        place->baseline = (FigureSet){0};
        talloc_free(recording);
        TRY(deadline_sleep(ctx, db->deadline, clock_us() % RETRY_SPREAD_MS));
    }
    return error_new(ctx, ERROR_FAILED, "Other processes kept storing their snapshots first.");
}

Error *history_locate(const TALLOC_CTX *ctx, const Db *db, HistoryPlace *place)
{
    *place = (HistoryPlace){0};
    TRY(history_path(ctx, db->settings, &place->path));
    Recording *recording = recording_new(ctx, db);
    Error *error = find_source(recording, false, place);
    talloc_free(recording->file);
    return error;
}

Error *history_record_waits(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, WaitSamples *samples,
                            TimeRange sampled)
{
    SqliteFile *file;
    TRY(history_file_open(ctx, place->path, false, db->deadline, &file));
    if (!file)
        return NULL;
    Stretch stretch = wait_samples_stretch(samples, sampled.since_ms, sampled.until_ms);
    Error *error = history_store_waits(file, place->source, &stretch, &samples->subjects);
    talloc_free(file);
    return error;
}

/* Leaves `*file` NULL if nothing of this database is stored. */
static Error *open_for_reading(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, SqliteFile **file)
{
    *file = NULL;
    return place->source ? history_file_open(ctx, place->path, false, db->deadline, file) : NULL;
}

Error *history_load(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, TimeRange range, Timeline *timeline)
{
    *timeline = (Timeline){0};
    SqliteFile *file;
    TRY(open_for_reading(ctx, db, place, &file));
    if (!file)
        return NULL;
    Error *error = history_read_timeline(ctx, file, place->source, range.since_ms, range.until_ms, timeline);
    talloc_free(file);
    return error;
}

Error *history_load_counters(const TALLOC_CTX *ctx, const Db *db, const HistoryPlace *place, TimeRange range,
                             StretchList *stretches)
{
    *stretches = (StretchList){0};
    SqliteFile *file;
    TRY(open_for_reading(ctx, db, place, &file));
    if (!file)
        return NULL;
    Error *error = history_read_counters(ctx, file, place->source, range.since_ms, range.until_ms, stretches);
    talloc_free(file);
    return error;
}
