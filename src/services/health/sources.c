#include "services/health/sources.h"

#include "catalog/health/sessions.h"
#include "catalog/health/tables.h"
#include "services/health/diagnosis.h"
#include "services/health/index_usage.h"
#include "services/health/key_indexes.h"
#include "services/health/watcher.h"

static Error *read_sessions(Diagnosis *diagnosis, void *facts)
{
    return catalog_sessions(diagnosis->call, diagnosis->call->db, facts);
}

const FactSource source_sessions = {"Sessions", STAGE_URGENT, sizeof(SessionFacts), .read = read_sessions};

static Error *read_watch(Diagnosis *diagnosis, void *facts)
{
    Watch *watch = facts;
    TRY(watcher_read(diagnosis->watcher, watch));
    if (watch->samples == 0)
        return NULL;
    report_fact(diagnosis->report, "watched_s", cell_real(diagnosis->report, watch->seconds, 1));
    /* A wait that had only begun is a long one by now, and another has ended. If this fails, the first look stands. */
    SessionFacts latest;
    if (!read_sessions(diagnosis, &latest))
        *(SessionFacts *)diagnosis_facts(diagnosis, &source_sessions) = latest;
    return NULL;
}

const FactSource source_watch = {"Waits", STAGE_AFTER_WATCH, sizeof(Watch), .needs = {&source_sessions},
                                 .read = read_watch};

static Error *read_replicas(Diagnosis *diagnosis, void *facts)
{
    return replicas_read(diagnosis->call, facts);
}

const FactSource source_replicas = {"Replicas", STAGE_CATALOG, sizeof(ReplicaFactsList), .read = read_replicas};

static Error *read_schema(Diagnosis *diagnosis, void *facts)
{
    IndexFacts *indexes = facts;
    TRY(catalog_index_facts(diagnosis->call, diagnosis->call->db, &(OidList){0}, indexes));
    diagnosis->schema = indexes->schema;
    if (indexes->schema.left_out)
        report_note(diagnosis->report, "%s", indexes->schema.left_out);
    return NULL;
}

const FactSource source_schema = {"Indexes and constraints", STAGE_CATALOG, sizeof(IndexFacts), .read = read_schema};

static Error *read_index_scans(Diagnosis *diagnosis, void *unused)
{
    (void)unused;
    index_usage_complete(diagnosis->call, diagnosis_facts(diagnosis, &source_replicas),
                         diagnosis_facts(diagnosis, &source_schema));
    return NULL;
}

/* It reads the history, so it waits for this call's snapshot. */
const FactSource source_index_scans = {"Index scans", STAGE_ASIDE, .needs = {&source_replicas, &source_schema},
                                       .read = read_index_scans};

static Error *read_tables(Diagnosis *diagnosis, void *unused)
{
    (void)unused;
    return catalog_table_facts(diagnosis->call, diagnosis->call->db, &diagnosis->schema, &diagnosis->tables);
}

const FactSource source_tables = {"Tables", STAGE_CATALOG, .needs = {&source_schema}, .read = read_tables};

static Error *read_unindexed_keys(Diagnosis *diagnosis, void *unused)
{
    (void)unused;
    FOR_EACH (table, &diagnosis->schema.relations)
        keys_add_unindexed(diagnosis->call, *table, &diagnosis->unindexed_keys);
    return key_indexes_write(diagnosis->call, &diagnosis->unindexed_keys, !arg_text(diagnosis->call, "focus"));
}

const FactSource source_unindexed_keys = {"Foreign keys", STAGE_CATALOG, .needs = {&source_schema},
                                          .read = read_unindexed_keys};
