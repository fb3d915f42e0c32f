/* Reads the state of the whole server. */
#pragma once

#include "analysis/health/server.h"
#include "db/db.h"

/* Why a part of the facts is missing; NULL where it is not. Hosted services withhold some of these views. */
typedef struct {
    const Error *standbys;
    const Error *slots;
    const Error *collations;
} ServerGaps;

Error *catalog_server_facts(const TALLOC_CTX *ctx, const Db *db, ServerFacts *facts, ServerGaps *gaps);
