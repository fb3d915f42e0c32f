/* Reads sessions and their waits. Nothing here locks a user's table. */
#pragma once

#include "analysis/health/load.h"
#include "analysis/health/sessions.h"
#include "db/db.h"

/* How redact_sensitive wants other sessions' statements shown. */
LiteralStyle session_literal_style(const Db *db);
/* The sessions come linked. */
Error *catalog_sessions(const TALLOC_CTX *ctx, const Db *db, SessionFacts *facts);
/* Adds the sessions that are active at this instant. */
Error *catalog_sample_load(const TALLOC_CTX *ctx, const Db *db, Load *load);

typedef struct {
    int pid;
    const char *command;
    const char *table;
    const char *phase;
    double done_pct; /* of this phase */
} Maintenance;

typedef LIST(Maintenance) MaintenanceList;

/* Vacuums, index builds and rewrites under way. */
Error *catalog_maintenance(const TALLOC_CTX *ctx, const Db *db, MaintenanceList *list);
