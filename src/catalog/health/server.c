#include "catalog/health/server.h"

#include "db/batch.h"
#include "sql/names.h"
#include "statements.h"

enum { DATABASE_COLLATION_VERSION = 150000, CHECKPOINTER_VIEW_VERSION = 170000 };

static ServerFacts read_state(Row row)
{
    return (ServerFacts){.database = row_text(row, "database"),
                         .wraparound = {row_text(row, "oldest_database"), row_text(row, "oldest_table"),
                                        row_real(row, "age"), row_real(row, "freeze_max_age")},
                         .failing_wal = row_text(row, "failing_wal"),
                         .archive_failures = row_real(row, "failed_count"),
                         .hit_bytes = row_real(row, "hit_bytes"),
                         .read_bytes = row_real(row, "read_bytes"),
                         .shared_buffers_bytes = row_real(row, "shared_buffers_bytes"),
                         .timed_checkpoints = row_real(row, "timed_checkpoints"),
                         .requested_checkpoints = row_real(row, "requested_checkpoints"),
                         .max_wal_bytes = row_real(row, "max_wal_bytes")};
}

static const Error *read_standbys(const TALLOC_CTX *ctx, const Step *step, ServerFacts *facts)
{
    FOR_EACH_ROW (row, step->rows) {
        if (row_bool(row, "is_hidden"))
            return error_new(ctx, ERROR_FAILED, "The standbys' positions are hidden. GRANT pg_monitor to this role.");
        *LIST_ADD(ctx, &facts->standbys) =
            (StandbyLag){row_text(row, "name"), row_real(row, "bytes"), row_real(row, "seconds")};
    }
    return step->error;
}

static const Error *read_slots(const TALLOC_CTX *ctx, const Step *step, ServerFacts *facts)
{
    FOR_EACH_ROW (row, step->rows)
        *LIST_ADD(ctx, &facts->idle_slots) =
            (IdleSlot){row_text(row, "slot_name"), row_real(row, "retained_bytes"), row_bool(row, "is_lost")};
    return step->error;
}

static const Error *read_collations(const TALLOC_CTX *ctx, const Step *step, ServerFacts *facts)
{
    FOR_EACH_ROW (row, step->rows)
        *LIST_ADD(ctx, &facts->collations) = (CollationDrift){row_text(row, "name"), row_text(row, "recorded"),
                                                              row_text(row, "actual"), row_array(ctx, row, "indexes")};
    return step->error;
}

Error *catalog_server_facts(const TALLOC_CTX *ctx, const Db *db, ServerFacts *facts, ServerGaps *gaps)
{
    int version = 0;
    TRY(db_version(ctx, db, &version));
    Batch *batch = batch_new(ctx, db);
    TextList names =
        version >= CHECKPOINTER_VIEW_VERSION
            ? PARAMS("checkpoints", "pg_stat_checkpointer", "timed", "num_timed", "requested", "num_requested")
            : PARAMS("checkpoints", "pg_stat_bgwriter", "timed", "checkpoints_timed", "requested", "checkpoints_req");
    TextList risky = risky_setting_names(batch);
    const Step *state = batch_add(batch, statement_with_names(batch, &statement_server_state, names), NO_PARAMS);
    const Step *settings = batch_add(batch, &statement_named_settings, PARAMS(sql_array(batch, &risky)));
    const Step *standbys = batch_add_optional(batch, &statement_standby_lags, NO_PARAMS);
    const Step *slots = batch_add_optional(batch, &statement_idle_slots, NO_PARAMS);
    const Step *collations = batch_add_optional(batch, &statement_collation_drift, NO_PARAMS);
    const Step *database_collation = version >= DATABASE_COLLATION_VERSION
                                         ? batch_add_optional(batch, &statement_database_collation_drift, NO_PARAMS)
                                         : NULL;
    TRY(batch_run(batch));

    *facts = read_state(rows_at(state->rows, 0));
    FOR_EACH_ROW (row, settings->rows)
        *LIST_ADD(ctx, &facts->settings) =
            (Setting){row_text(row, "name"), row_text(row, "reset_val"), row_text(row, "source")};
    gaps->standbys = read_standbys(ctx, standbys, facts);
    gaps->slots = read_slots(ctx, slots, facts);
    gaps->collations = read_collations(ctx, collations, facts);
    if (database_collation && !gaps->collations)
        gaps->collations = read_collations(ctx, database_collation, facts);
    return NULL;
}
