#include "catalog/workload/workload.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/workload/fold.h"
#include "base/text.h"
#include "db/batch.h"
#include "sql/comment_tags.h"
#include "sql/names.h"
#include "sql/one_line.h"
#include "sql/sqlstate.h"
#include "statements.h"

#define OWN_STATEMENT "%" STATEMENT_MARKER "%"
#define OWN_PREPARATION "PREPARE " PREPARED_NAME " AS "
#define PRELOAD_STEP "add pg_stat_statements to shared_preload_libraries and restart the server"

enum { MAX_DATABASES_NAMED = 3 };

struct WorkloadSource {
    const Db *db;
    const Statement *counters;
    const Statement *texts;
    const Statement *mentions;
    const Statement *encodings;
    const Statement *own_transactions;
    const Statement *info;   /* optional */
    const Statement *kcache; /* optional */
    Workload blank;          /* what is known before any counter is read */
};

typedef struct {
    const char *name;
    const char *older_name;
    const char *stand_in;
} VersionedColumn;

static const VersionedColumn counter_columns[] = {
    {"toplevel", NULL, "yes"},
    {"total_exec_time", "total_time", "zero"},
    {"total_plan_time", NULL, "zero"},
    {"max_exec_time", "max_time", "unknown"},
    {"min_exec_time", "min_time", "unknown"},
    {"stddev_exec_time", "stddev_time", "unknown"},
    {"jit_generation_time", NULL, "zero"},
    {"jit_inlining_time", NULL, "zero"},
    {"jit_optimization_time", NULL, "zero"},
    {"jit_emission_time", NULL, "zero"},
    {"wal_bytes", NULL, "unknown"},
    {0},
};
static const VersionedColumn kcache_columns[] = {
    {"top", NULL, "yes"},
    {"exec_user_time", "user_time", "user_time"},
    {"exec_system_time", "system_time", "system_time"},
    {"exec_reads", "reads", "reads"},
    {0},
};

static const Statement *fitted(const TALLOC_CTX *ctx, const Statement *statement, Row extension,
                               const VersionedColumn *columns)
{
    TextList present = row_array(ctx, extension, "columns");
    TextList pairs = {0};
    *LIST_ADD(ctx, &pairs) = "schema";
    *LIST_ADD(ctx, &pairs) = row_text(extension, "schema");
    for (const VersionedColumn *column = columns; column && column->name; column++) {
        const char *older = text_list_has(&present, column->older_name) ? column->older_name : column->stand_in;
        *LIST_ADD(ctx, &pairs) = column->name;
        *LIST_ADD(ctx, &pairs) = text_list_has(&present, column->name) ? column->name : older;
    }
    return statement_with_names(ctx, statement, pairs);
}

static Error *check_usable(const TALLOC_CTX *ctx, Row extension)
{
    const char *schema = row_text(extension, "schema");
    bool is_loaded = row_bool(extension, "is_loaded");
    if (!schema)
        return error_hint(error_new(ctx, ERROR_FAILED, "pg_stat_statements is not installed in this database."),
                          "As a superuser, %srun CREATE EXTENSION pg_stat_statements; Until then, activity samples "
                          "what runs now.",
                          is_loaded ? "" : PRELOAD_STEP ", then ");
    if (!is_loaded)
        return error_hint(error_new(ctx, ERROR_FAILED, "pg_stat_statements is installed but not loaded."),
                          "As a superuser, " PRELOAD_STEP ".");
    if (!row_bool(extension, "is_usable"))
        return error_hint(error_new(ctx, ERROR_FAILED, "This role may not use the schema of pg_stat_statements."),
                          "Run GRANT USAGE ON SCHEMA %s TO %s;", sql_name(ctx, schema),
                          sql_name(ctx, row_text(extension, "role")));
    return NULL;
}

Error *workload_source_find(const TALLOC_CTX *ctx, const Db *db, const WorkloadSource **source)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_workload_source, NO_PARAMS, &rows));
    Row statements = rows_at(rows, 0);
    Row kcache = rows_at(rows, 1);
    TRY(check_usable(ctx, statements));

    WorkloadSource *found = NEW(ctx, WorkloadSource);
    TextList columns = row_array(found, statements, "columns");
    found->db = db;
    found->counters = fitted(found, &statement_workload_counters, statements, counter_columns);
    found->texts = fitted(found, &statement_workload_texts, statements, NULL);
    found->mentions = fitted(found, &statement_workload_mentions, statements, NULL);
    found->encodings = fitted(found, &statement_workload_encodings, statements, NULL);
    found->own_transactions = fitted(found, &statement_workload_own_transactions, statements, NULL);
    if (row_bool(statements, "has_info"))
        found->info = fitted(found, &statement_workload_info, statements, NULL);
    if (row_bool(kcache, "is_usable"))
        found->kcache = fitted(found, &statement_workload_kcache, kcache, kcache_columns);
    found->blank =
        (Workload){.age_s = NAN,
                   .capacity = row_real(statements, "capacity"),
                   .block_bytes = row_real(statements, "block_bytes"),
                   .database = row_text(statements, "database"),
                   .is_tracking = !text_equal(row_text(statements, "track"), "none"),
                   .has_wal = text_list_has(&columns, "wal_bytes"),
                   .has_jit = text_list_has(&columns, "jit_emission_time"),
                   .has_planning = row_bool(statements, "has_planning") && text_list_has(&columns, "total_plan_time")};
    *source = found;
    return NULL;
}

static void add_counters(const TALLOC_CTX *ctx, Workload *workload, Row row)
{
    bool is_nested = row_bool(row, "is_nested");
    double total_ms = row_real(row, "total_ms");
    workload->total_ms += is_nested ? 0 : total_ms;
    if (!row_text(row, "queryid")) {
        workload->hidden_count += is_nested ? 0 : (size_t)row_integer(row, "entries");
        workload->hidden_ms += is_nested ? 0 : total_ms;
        return;
    }
    *LIST_ADD(ctx, &workload->statements) = (RecordedStatement){.queryid = row_integer(row, "queryid"),
                                                                .is_nested = is_nested,
                                                                .role = text_copy(ctx, row_text(row, "role")),
                                                                .calls = row_real(row, "calls"),
                                                                .total_ms = total_ms,
                                                                .planning_ms = row_real(row, "planning_ms"),
                                                                .jit_ms = row_real(row, "jit_ms"),
                                                                .min_ms = row_real(row, "min_ms"),
                                                                .max_ms = row_real(row, "max_ms"),
                                                                .squared_ms = row_real(row, "squared_ms"),
                                                                .rows = row_real(row, "rows"),
                                                                .hit_bytes = row_real(row, "hit_bytes"),
                                                                .read_bytes = row_real(row, "read_bytes"),
                                                                .temp_bytes = row_real(row, "temp_bytes"),
                                                                .wal_bytes = row_real(row, "wal_bytes"),
                                                                .cpu_ms = NAN,
                                                                .disk_bytes = NAN};
}

static void add_kcache(Workload *workload, Rows rows)
{
    workload->has_kcache = true;
    FOR_EACH_ROW (row, rows) {
        RecordedStatement *statement = workload_find(workload, row_integer(row, "queryid"), row_bool(row, "is_nested"));
        if (statement) {
            statement->cpu_ms = row_real(row, "cpu_ms");
            statement->disk_bytes = row_real(row, "disk_bytes");
        }
    }
}

static const Step *add_if_installed(Batch *batch, const Statement *statement)
{
    return statement ? batch_add_optional(batch, statement, NO_PARAMS) : NULL;
}

static Error *read_counters(const TALLOC_CTX *ctx, const WorkloadSource *source, bool with_texts, Workload *workload)
{
    Batch *batch = batch_new(ctx, source->db);
    const Step *counters = batch_add(batch, source->counters,
                                     PARAMS(OWN_STATEMENT, OWN_PREPARATION OWN_STATEMENT, with_texts ? "t" : "f"));
    const Step *info = add_if_installed(batch, source->info);
    const Step *kcache = add_if_installed(batch, source->kcache);
    TRY(batch_run(batch));

    *workload = source->blank;
    FOR_EACH_ROW (row, counters->rows)
        add_counters(ctx, workload, row);
    if (info && info->rows.count) {
        Row row = rows_at(info->rows, 0);
        workload->since = text_copy(ctx, row_text(row, "since"));
        workload->age_s = row_real(row, "age_s");
        workload->evictions = row_integer(row, "dealloc");
    }
    if (kcache && !kcache->error)
        add_kcache(workload, kcache->rows);
    talloc_free(batch);
    return NULL;
}

/* The server converts the text of every entry, of any database, before it returns one. */
static bool is_encoding_failure(const Error *error)
{
    return error_has_sqlstate(error, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE) ||
           error_has_sqlstate(error, SQLSTATE_UNTRANSLATABLE_CHARACTER);
}

Error *workload_read_counters(const TALLOC_CTX *ctx, const WorkloadSource *source, Workload *workload)
{
    Error *error = read_counters(ctx, source, true, workload);
    if (!is_encoding_failure(error))
        return error;
    TRY(read_counters(ctx, source, false, workload));
    Rows rows;
    TRY(db_fetch(ctx, source->db, source->encodings, NO_PARAMS, &rows));
    TextList databases = {0};
    FOR_EACH_ROW (row, rows)
        *LIST_ADD(ctx, &databases) =
            text_format(ctx, "%s (%s, oid %s)", row_text(row, "name"), row_text(row, "encoding"), row_text(row, "oid"));
    workload->textless = text_format(
        ctx,
        "The server can show no statement's text, and pgsounder's own are counted too: one text, of database %s, "
        "cannot be converted to this database's encoding. A superuser can drop that database's entries with "
        "pg_stat_statements_reset(0, its oid, 0).",
        text_join_first(ctx, &databases, " or ", MAX_DATABASES_NAMED));
    return NULL;
}

static const char *without_preparation(const char *recorded)
{
    return recorded && text_starts_with(recorded, OWN_PREPARATION) ? recorded + strlen(OWN_PREPARATION) : recorded;
}

static Step *add_texts(Batch *batch, const WorkloadSource *source, const RecordedStatementList *statements)
{
    TextList ids = {0};
    FOR_EACH (statement, statements)
        *LIST_ADD(batch, &ids) = text_integer(batch, statement->queryid);
    const char *max_length = text_integer(batch, MIN(source->db->settings->max_sql_length, INT32_MAX));
    return batch_add(batch, source->texts, PARAMS(sql_array(batch, &ids), OWN_STATEMENT, max_length));
}

typedef struct {
    const TALLOC_CTX *ctx;
    Workload *workload;
} FingerprintReader;

static bool take_fingerprint(void *context, Row row)
{
    FingerprintReader *reader = context;
    const char *text = without_preparation(row_text(row, "query"));
    for (int is_nested = 0; text && is_nested <= 1; is_nested++) {
        RecordedStatement *statement = workload_find(reader->workload, row_integer(row, "queryid"), is_nested);
        if (statement)
            statement->fingerprint = sql_fingerprint(reader->ctx, text);
    }
    return true;
}

Error *workload_read_fingerprints(const TALLOC_CTX *ctx, const WorkloadSource *source, Workload *workload)
{
    if (workload->statements.count < 2 || workload->textless)
        return NULL;
    Batch *batch = batch_new(ctx, source->db);
    Step *texts = add_texts(batch, source, &workload->statements);
    texts->on_row = take_fingerprint;
    texts->context = &(FingerprintReader){batch, workload};
    Error *error = batch_run(batch);
    if (error && !is_encoding_failure(error))
        return error;
    talloc_free(batch);
    return NULL;
}

Error *workload_read_texts(const TALLOC_CTX *ctx, const WorkloadSource *source, RecordedStatementList *statements)
{
    if (statements->count == 0)
        return NULL;
    Batch *batch = batch_new(ctx, source->db);
    const Step *texts = add_texts(batch, source, statements);
    Error *error = batch_run(batch);
    if (is_encoding_failure(error)) {
        FOR_EACH (statement, statements)
            statement->query = "<a text in another encoding hides this one>";
        return NULL;
    }
    TRY(error);

    FOR_EACH_ROW (row, texts->rows) {
        int64_t queryid = row_integer(row, "queryid");
        const char *recorded = without_preparation(row_text(row, "query"));
        FOR_EACH (statement, statements) {
            if (statement->queryid != queryid)
                continue;
            statement->query = recorded ? sql_one_line(ctx, recorded, LITERALS_KEPT) : "<the server lost this text>";
            if (source->db->settings->redact_sensitive)
                statement_mask_strings(ctx, statement);
            statement->tags = sql_comment_tags(ctx, recorded);
        }
    }
    size_t kept = 0;
    FOR_EACH (statement, statements)
        if (statement->query)
            statements->items[kept++] = *statement;
    statements->count = kept;
    talloc_free(batch);
    return NULL;
}

Error *workload_read_mentions(const TALLOC_CTX *ctx, const WorkloadSource *source, const Workload *workload,
                              const TextList *words, size_t limit, RecordedStatementList *statements)
{
    Rows rows;
    TRY(db_fetch(ctx, source->db, source->mentions, PARAMS(sql_array(ctx, words)), &rows));
    Workload matching = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const RecordedStatement *found = workload_find(workload, row_integer(rows_at(rows, i), "queryid"), false);
        if (found)
            *LIST_ADD(ctx, &matching.statements) = *found;
    }
    RecordedStatementList top = workload_top(ctx, &matching, MEASURE_TOTAL_TIME, limit, false);
    TRY(workload_read_texts(ctx, source, &top));
    /* Other commands keep their values, which a search must not let anyone guess. */
    *statements = (RecordedStatementList){0};
    FOR_EACH (statement, &top)
        if (statement_has_plan(statement))
            *LIST_ADD(ctx, statements) = *statement;
    return NULL;
}

Error *catalog_top_statements(const TALLOC_CTX *ctx, const Db *db, WorkloadMeasure measure, size_t limit,
                              bool with_nested, Workload *workload)
{
    const WorkloadSource *source = NULL;
    TRY(workload_source_find(ctx, db, &source));
    TRY(workload_read_counters(ctx, source, workload));
    TRY(workload_read_fingerprints(ctx, source, workload));
    workload_fold(ctx, workload);
    workload->statements = workload_top(ctx, workload, measure, limit, with_nested);
    return workload_read_texts(ctx, source, &workload->statements);
}

Error *catalog_statement_by_id(const TALLOC_CTX *ctx, const Db *db, const char *queryid, RecordedStatement *statement)
{
    int64_t id;
    if (!workload_parse_queryid(ctx, queryid, &id))
        return error_hint(error_new(ctx, ERROR_USAGE, "queryid must be a whole number of 64 bits."),
                          "Copy it, as a string, from top_slow_queries.");
    const WorkloadSource *source = NULL;
    Workload workload;
    TRY(workload_source_find(ctx, db, &source));
    TRY(workload_read_counters(ctx, source, &workload));
    if (workload.textless)
        return error_new(ctx, ERROR_FAILED, "%s", workload.textless);
    RecordedStatement *found = workload_find(&workload, id, false);
    found = found ? found : workload_find(&workload, id, true);
    RecordedStatementList one = {.items = found, .count = found != NULL};
    TRY(workload_read_texts(ctx, source, &one));
    if (found && one.count) {
        *statement = *found;
        return NULL;
    }
    const char *hidden = workload_hidden_note(ctx, &workload);
    return error_hint(error_new(ctx, ERROR_FAILED, "No statement with queryid %" PRId64 " is recorded here.", id), "%s",
                      hidden ? hidden : "Copy it, as a string, from top_slow_queries: a JSON number loses digits.");
}

Error *workload_count_own_transactions(const TALLOC_CTX *ctx, const WorkloadSource *source, double *count)
{
    Rows rows;
    TRY(db_fetch(ctx, source->db, source->own_transactions, PARAMS(OWN_STATEMENT), &rows));
    *count = row_real(rows_at(rows, 0), "transactions");
    return NULL;
}
