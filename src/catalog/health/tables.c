#include "catalog/health/tables.h"

#include "base/text.h"
#include "catalog/structure/schema.h"
#include "sql/one_line.h"
#include "statements.h"

/* Measuring a table opens a dozen files; past this many, the sizes of the last VACUUM or ANALYZE must do. */
enum { MAX_MEASURED_TABLES = 1000, SEQUENCES_AT_ONCE = 500 };
enum { SKIP_SCAN_VERSION = 180000 };

static Counters read_counters(Row row)
{
    return (Counters){.since = row_text(row, "since"),
                      .age_s = row_real(row, "age_s"),
                      .is_standby = row_bool(row, "is_standby"),
                      .is_counting = row_bool(row, "is_counting"),
                      .has_autovacuum = row_bool(row, "has_autovacuum"),
                      .block_bytes = row_real(row, "block_bytes"),
                      .standbys = (size_t)row_integer(row, "standbys")};
}

static TableStats read_table(const Schema *schema, Row row)
{
    return (TableStats){.relation = schema_relation(schema, row_oid(row, "oid")),
                        .is_of_extension = row_bool(row, "is_of_extension"),
                        .has_autovacuum = row_bool(row, "has_autovacuum"),
                        .is_hidden = row_bool(row, "is_hidden"),
                        .has_statistics = row_bool(row, "has_statistics"),
                        .counted_rows = row_real(row, "counted_rows"),
                        .dead_rows = row_real(row, "dead_rows"),
                        .inserted_rows = row_real(row, "inserted_rows"),
                        .updated_rows = row_real(row, "updated_rows"),
                        .hot_updated_rows = row_real(row, "hot_updated_rows"),
                        .has_full_identity = row_bool(row, "has_full_identity"),
                        .toast_bytes = row_real(row, "toast_bytes"),
                        .toast_chunks = row_real(row, "toast_chunks"),
                        .deleted_rows = row_real(row, "deleted_rows"),
                        .changed_rows = row_real(row, "changed_rows"),
                        .seq_scans = row_real(row, "seq_scans"),
                        .seq_rows = row_real(row, "seq_rows"),
                        .index_scans = row_real(row, "index_scans"),
                        .last_vacuum = row_text(row, "last_vacuum"),
                        .last_analyze = row_text(row, "last_analyze"),
                        .vacuum_age_s = row_real(row, "vacuum_age_s"),
                        .analyze_age_s = row_real(row, "analyze_age_s"),
                        .vacuum_trigger = row_real(row, "vacuum_trigger"),
                        .recorded_rows = row_real(row, "recorded_rows"),
                        .recorded_bytes = row_real(row, "recorded_bytes"),
                        .row_width = row_real(row, "row_width"),
                        .fillfactor = row_real(row, "fillfactor")};
}

static Horizon read_horizon(const TALLOC_CTX *ctx, Row row)
{
    return (Horizon){.kind = (HolderKind)row_integer(row, "kind"),
                     .name = row_text(row, "name"),
                     .session = {.pid = (int)row_integer(row, "pid"),
                                 .has_written = row_bool(row, "has_written"),
                                 .role = row_text(row, "role"),
                                 .application = row_text(row, "application_name"),
                                 .state = row_text(row, "state"),
                                 .query = sql_one_line(ctx, row_text(row, "query"), STRINGS_MASKED),
                                 .began = row_text(row, "since"),
                                 .state_s = row_real(row, "state_s")},
                     .transactions = row_real(row, "transactions"),
                     .held_s = row_real(row, "held_s")};
}

Error *catalog_is_large(const TALLOC_CTX *ctx, const Db *db, bool *is_large)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_catalog_size, NO_PARAMS, &rows));
    *is_large = row_bool(rows_at(rows, 0), "is_large");
    return NULL;
}

Error *catalog_table_facts(const TALLOC_CTX *ctx, const Db *db, const Schema *schema, TableFacts *facts)
{
    Batch *batch = batch_new(ctx, db);
    OidList oids = {0};
    FOR_EACH (relation, &schema->by_oid)
        *LIST_ADD(batch, &oids) = (*relation)->name.oid;
    const Step *tables = batch_add(batch, &statement_table_stats,
                                   PARAMS(catalog_oid_array(batch, &oids), text_integer(batch, LEAST_BLOAT_BYTES)));
    const Step *counters = batch_add(batch, &statement_counters, NO_PARAMS);
    const Step *horizon = batch_add(batch, &statement_xmin_horizon, NO_PARAMS);
    TRY(batch_run(batch));

    *facts = (TableFacts){.counters = read_counters(rows_at(counters->rows, 0))};
    FOR_EACH_ROW (row, tables->rows)
        *LIST_ADD(ctx, &facts->tables) = read_table(schema, row);
    FOR_EACH (table, &facts->tables)
        table_stats_drop_double_count(table);
    FOR_EACH_ROW (row, horizon->rows) {
        if (row_bool(row, "is_of_catalogs")) {
            facts->catalog_horizon = read_horizon(ctx, row);
            facts->dead_catalog_rows = row_real(row, "dead_catalog_rows");
        } else {
            facts->horizon = read_horizon(ctx, row);
        }
    }
    return NULL;
}

Error *catalog_index_definitions(const TALLOC_CTX *ctx, const Db *db, const OidList *tables, Schema *schema)
{
    if (tables->count == 0)
        return NULL;
    Schema defined;
    TRY(catalog_schema(ctx, db, &(SchemaRequest){.parts = SCHEMA_INDEXES | SCHEMA_DEFINITIONS, .oids = *tables},
                       &defined));
    FOR_EACH (entry, &defined.relations) {
        const Relation *table = schema_relation(schema, (*entry)->name.oid);
        FOR_EACH (source, &(*entry)->indexes) {
            Index *index = table ? relation_index(table, source->oid) : NULL;
            if (index) {
                index->definition = source->definition;
                index->predicate = source->predicate;
                index->keys = source->keys;
            }
        }
    }
    return NULL;
}

/* A predicate or an expression can be compared with another only as text. */
static bool needs_definitions(const Relation *table)
{
    FOR_EACH (index, &table->indexes)
        FOR_EACH (key, &index->keys)
            if (!index->parent && (index->is_partial || !key->column))
                return true;
    return false;
}

Error *catalog_tables_with_doubtful_indexes(const TALLOC_CTX *ctx, const Db *db, OidList *tables)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_tables_with_doubtful_indexes,
                 PARAMS(db->database->schema, text_integer(ctx, LEAST_BLOAT_BYTES)), &rows));
    *tables = (OidList){0};
    FOR_EACH_ROW (row, rows)
        *LIST_ADD(ctx, tables) = row_oid(row, "oid");
    return NULL;
}

Error *catalog_index_facts(const TALLOC_CTX *ctx, const Db *db, const OidList *tables, IndexFacts *facts)
{
    Batch *batch = batch_new(ctx, db);
    const Step *counters = batch_add(batch, &statement_counters, NO_PARAMS);
    const Step *fills = batch_add(batch, &statement_index_fills, PARAMS(text_integer(batch, LEAST_BLOAT_BYTES)));
    const Step *building = batch_add(batch, &statement_tables_being_indexed, NO_PARAMS);
    const Step *clustered = batch_add(batch, &statement_clustered_indexes, NO_PARAMS);
    SchemaRequest request = {.parts = SCHEMA_INDEXES | SCHEMA_BRIEF_FOREIGN_KEYS | SCHEMA_SIZES,
                             .oids = *tables,
                             .ignores_privileges = true,
                             .max_measured = MAX_MEASURED_TABLES};
    SchemaSteps *schema = catalog_schema_add(batch, db, &request);
    TRY(batch_run(batch));

    *facts = (IndexFacts){.schema = catalog_schema_read(schema), .counters = read_counters(rows_at(counters->rows, 0))};
    FOR_EACH_ROW (row, fills->rows)
        *LIST_ADD(ctx, &facts->fills) = (IndexFill){row_oid(row, "indrelid"),
                                                    row_oid(row, "indexrelid"),
                                                    row_real(row, "recorded_rows"),
                                                    row_real(row, "recorded_bytes"),
                                                    row_real(row, "key_width"),
                                                    row_real(row, "fillfactor"),
                                                    !row_text(row, "key_width") && !row_bool(row, "is_readable"),
                                                    row_bool(row, "indisexclusion")};
    FOR_EACH_ROW (row, building->rows)
        *LIST_ADD(ctx, &facts->being_indexed) = row_oid(row, "relation");
    FOR_EACH_ROW (row, clustered->rows)
        *LIST_ADD(ctx, &facts->clustered) = row_oid(row, "indexrelid");
    OidList undefined = {0};
    FOR_EACH (table, &facts->schema.by_oid)
        if (needs_definitions(*table))
            *LIST_ADD(ctx, &undefined) = (*table)->name.oid;
    return catalog_index_definitions(ctx, db, &undefined, &facts->schema);
}

Error *catalog_index_scans(const TALLOC_CTX *ctx, const Db *db, IndexScansList *scans, Counters *counters)
{
    Batch *batch = batch_new(ctx, db);
    const Step *scanned = batch_add(batch, &statement_index_scans, NO_PARAMS);
    const Step *counted = batch_add(batch, &statement_counters, NO_PARAMS);
    TRY(batch_run(batch));
    *counters = read_counters(rows_at(counted->rows, 0));
    *scans = (IndexScansList){0};
    FOR_EACH_ROW (row, scanned->rows)
        *LIST_ADD(ctx, scans) =
            (IndexScans){row_text(row, "schemaname"), row_text(row, "indexrelname"), row_real(row, "idx_scan")};
    return NULL;
}

Error *catalog_index_ages(const TALLOC_CTX *ctx, const Db *db, const OidList *indexes, double counters_age_s,
                          IndexAgeList *ages)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_index_ages,
                 PARAMS(catalog_oid_array(ctx, indexes), text_integer(ctx, (int64_t)counters_age_s)), &rows));
    *ages = (IndexAgeList){0};
    FOR_EACH_ROW (row, rows)
        *LIST_ADD(ctx, ages) = (IndexAge){row_oid(row, "oid"), row_real(row, "age_s")};
    return NULL;
}

Error *catalog_drop_keys_needing_no_index(const TALLOC_CTX *ctx, const Db *db, UnindexedKeyList *keys)
{
    int version = 0;
    TRY(db_version(ctx, db, &version));
    if (version < SKIP_SCAN_VERSION || keys->count == 0)
        return NULL;
    OidList oids = {0};
    FOR_EACH (entry, keys)
        *LIST_ADD(ctx, &oids) = entry->key->oid;
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_keys_needing_no_index, PARAMS(catalog_oid_array(ctx, &oids)), &rows));
    TextList served = {0};
    FOR_EACH_ROW (row, rows)
        *LIST_ADD(ctx, &served) = row_text(row, "oid");
    text_list_sort(&served);
    size_t kept = 0;
    FOR_EACH (entry, keys)
        if (!text_sorted_list_has(&served, text_integer(ctx, entry->key->oid)))
            keys->items[kept++] = *entry;
    keys->count = kept;
    return NULL;
}

Error *catalog_unvalidated_constraints(const TALLOC_CTX *ctx, const Db *db, UnvalidatedConstraintList *constraints)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_unvalidated_constraints, PARAMS(db->database->schema), &rows));
    *constraints = (UnvalidatedConstraintList){0};
    FOR_EACH_ROW (row, rows)
        *LIST_ADD(ctx, constraints) = (UnvalidatedConstraint){row_text(row, "table_name"), row_text(row, "name")};
    return NULL;
}

Error *catalog_type_mismatches(const TALLOC_CTX *ctx, const Db *db, TypeMismatchList *mismatches)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_key_type_mismatches, PARAMS(db->database->schema), &rows));
    *mismatches = (TypeMismatchList){0};
    FOR_EACH_ROW (row, rows)
        *LIST_ADD(ctx, mismatches) =
            (TypeMismatch){row_text(row, "table_name"), row_text(row, "column_name"), row_text(row, "target"),
                           row_text(row, "type"),       row_text(row, "target_type"), row_bool(row, "is_narrower")};
    return NULL;
}

static void add_sequence(const TALLOC_CTX *ctx, SequenceFacts *facts, Row row)
{
    if (!row_bool(row, "is_readable") && facts->unreadable++ == 0)
        facts->unreadable_schema = row_text(row, "schema");
    facts->locked += row_bool(row, "is_locked");
    *LIST_ADD(ctx, &facts->sequences) = (Sequence){.name = row_text(row, "name"),
                                                   .last_value = row_real(row, "last_value"),
                                                   .start = row_real(row, "start"),
                                                   .limit = row_real(row, "own_limit"),
                                                   .type_limit = row_real(row, "type_limit"),
                                                   .table = row_text(row, "table_name"),
                                                   .column = row_text(row, "column_name"),
                                                   .column_limit = row_real(row, "column_limit")};
}

Error *catalog_sequences(const TALLOC_CTX *ctx, const Db *db, SequenceFacts *facts)
{
    *facts = (SequenceFacts){0};
    for (const char *after = "0";;) {
        Batch *batch = batch_new(ctx, db);
        batch_set_ms(batch, "lock_timeout", CATALOG_LOCK_TIMEOUT_MS);
        const Step *page = batch_add(batch, &statement_sequences,
                                     PARAMS(db->database->schema, after, text_integer(batch, SEQUENCES_AT_ONCE)));
        TRY(batch_run(batch));
        FOR_EACH_ROW (row, page->rows)
            add_sequence(ctx, facts, row);
        if (page->rows.count < SEQUENCES_AT_ONCE)
            return NULL;
        after = row_text(rows_at(page->rows, page->rows.count - 1), "oid");
    }
}

Error *catalog_policy_facts(const TALLOC_CTX *ctx, const Db *db, PolicyFacts *facts)
{
    Batch *batch = batch_new(ctx, db);
    const Step *policies = batch_add(batch, &statement_row_policies, PARAMS(db->database->schema));
    const Step *definers = batch_add(batch, &statement_unpinned_definers, PARAMS(db->database->schema));
    TRY(batch_run(batch));

    *facts = (PolicyFacts){0};
    FOR_EACH_ROW (row, policies->rows)
        *LIST_ADD(ctx, &facts->policies) = (Policy){.table = row_text(row, "table_name"),
                                                    .name = row_text(row, "name"),
                                                    .is_enforced = row_bool(row, "relrowsecurity"),
                                                    .table_rows = row_real(row, "reltuples"),
                                                    .condition = row_text(row, "condition"),
                                                    .function_oids = row_array(ctx, row, "oids"),
                                                    .function_names = row_array(ctx, row, "names")};
    FOR_EACH_ROW (row, definers->rows)
        *LIST_ADD(ctx, &facts->definers) = (Definer){row_text(row, "signature"), row_text(row, "owner")};
    return NULL;
}
