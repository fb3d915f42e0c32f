/* The state of the whole server, and the Server rules. NAN is unknown. */
#pragma once

#include "report/report.h"

typedef struct {
    const char *database; /* the one furthest from frozen; quoted, as is the table */
    const char *table;    /* the oldest in it, if it is this database */
    double age;           /* in transactions or multixacts, whichever is older */
    double freeze_max_age;
} Wraparound;

typedef struct {
    const char *name;
    double bytes; /* not replayed yet */
    double seconds;
} StandbyLag;

typedef struct {
    const char *name;
    double retained_bytes;
    bool is_lost;
} IdleSlot;

typedef struct {
    const char *name;
    const char *value;  /* as sessions start with it */
    const char *source; /* pg_settings.source */
} Setting;

typedef struct {
    const char *collation; /* quoted; NULL for the database's default */
    const char *recorded;
    const char *actual;
    TextList indexes;
} CollationDrift;

typedef struct {
    const char *database; /* quoted */
    Wraparound wraparound;
    LIST(StandbyLag) standbys;
    LIST(IdleSlot) idle_slots;
    const char *failing_wal; /* the file that the archiver last failed on, if nothing has succeeded since */
    double archive_failures;
    double hit_bytes;
    double read_bytes;
    double shared_buffers_bytes;
    double timed_checkpoints;
    double requested_checkpoints;
    double max_wal_bytes;
    LIST(Setting) settings;
    LIST(CollationDrift) collations;
} ServerFacts;

/* The settings that RISKY_SETTING looks at. */
TextList risky_setting_names(const TALLOC_CTX *ctx);

/* Every Server code. */
void check_server(const ServerFacts *facts, Report *report);
void check_settings(const ServerFacts *facts, Report *report);
