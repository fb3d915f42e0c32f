/* Three steps, each only if the one before leaves a doubt. The catalog says which columns the statement could read, in
 * the statement's own round trip. The result says which of its columns come straight from a table. For the others, the
 * statement or its plan shows what feeds them (analysis/privacy/lineage.h). */

#include "services/privacy/redaction.h"

#include <string.h>

#include "analysis/privacy/parted_values.h"
#include "analysis/privacy/server_messages.h"
#include "analysis/privacy/traceable.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "catalog/privacy/sources.h"
#include "services/privacy/redaction_parts.h"
#include "sql/names.h"
#include "sql/secrets.h"
#include "sql/sqlstate.h"

/* Each materialized view on the way to a secret costs round trips; further down, all of its columns are hidden. */
enum { MAX_MATVIEW_DEPTH = 3 };

/* With fewer columns a plan costs little, and it is the server's own word. */
enum { MIN_WIDE_COLUMNS = 64 };

Redaction *redaction_begin(Batch *batch, const Db *db, const GuardedSql *sql, TextList params)
{
    Redaction *redaction = NEW(batch, Redaction);
    const Tokens *tokens = guarded_tokens(sql);
    const SqlNode *statement = sql_parse_statement(redaction, tokens, 0, tokens->count);
    *redaction = (Redaction){db,
                             sql,
                             MASK_POLICY(db->settings),
                             {statement, params, &redaction->policy},
                             sources_named_by(redaction, statement)};
    const TextList *calls = &guarded_references(sql)->calls;
    if (redaction->relations.count > 0 || calls->count > 0)
        redaction->lookup = sources_request(batch, &redaction->relations, calls);
    return redaction;
}

const NamedSourceList *redaction_sources(Redaction *redaction)
{
    if (redaction->lookup && !redaction->sources.count)
        redaction->sources = sources_read(redaction, redaction->lookup, &redaction->policy);
    return &redaction->sources;
}

/* A view can take a key out of a document where the statement shows none. */
static bool views_may_read_keys(const NamedSourceList *sources)
{
    return (sources_have_kind(sources, SOURCE_VIEW) || sources_have_kind(sources, SOURCE_MATVIEW)) &&
           sources_have_documents(sources);
}

/* Whether an expression of the statement can hold a secret. */
bool redaction_can_reach_secrets(const Redaction *redaction)
{
    const Exposure *exposure = &redaction->exposure;
    const NamedSourceList *sources = &redaction->sources;
    if (exposure_by_names(exposure) != SECRECY_NONE || exposure_asks_for_secret_key(exposure) ||
        views_may_read_keys(sources) || (sources->count > 0 && statement_parts_values(exposure)))
        return true;
    return sources_have_secrets(sources) &&
           (exposure_names_secret_column(exposure, sources) || exposure_reads_unnamed(exposure, sources));
}

static bool names_statement_source(const TextList *names)
{
    FOR_EACH (name, names)
        if (secret_statement_source(*name))
            return true;
    return false;
}

static bool shows_statements(const Redaction *redaction)
{
    bool shows = names_statement_source(&redaction->relations) ||
                 names_statement_source(&guarded_references(redaction->sql)->calls);
    FOR_EACH (source, &redaction->sources)
        shows |= secret_statement_source(source->name);
    return shows && redaction->policy.hides_secrets;
}

/* Whether the statement reads pg_stats, and no filter confines it to columns that are not secret. */
static bool shows_samples(const Redaction *redaction)
{
    bool reads_statistics = false;
    FOR_EACH (name, &redaction->relations)
        reads_statistics |= text_starts_with(*name, "pg_stats");
    if (!reads_statistics)
        return false;
    TextList columns = exposure_confined_values(redaction, &redaction->exposure, NULL, "attname");
    FOR_EACH (column, &columns)
        if (samples_may_be_secret(&redaction->policy, *column))
            return true;
    return columns.count == 0;
}

/* A statement that cannot be planned gives a JSON null, in which lineage finds no way and so hides everything. */
static Error *read_plan(Redaction *redaction, const json_t **top)
{
    Batch *batch = batch_new(redaction, redaction->db);
    /* Parallel and per-partition aggregation add steps to the trail, and change nothing about its ends. */
    batch_set(batch, "max_parallel_workers_per_gather", "0");
    batch_set(batch, "enable_partitionwise_aggregate", "off");
    Step *step =
        batch_add_explain(batch, redaction->sql, redaction->exposure.params, (ExplainOptions){.verbose = true});
    step->is_optional = true;
    TRY(batch_run(batch));
    if (step->error &&
        (step->error->kind == ERROR_TIMEOUT || error_has_sqlstate(step->error, SQLSTATE_LOCK_NOT_AVAILABLE)))
        return step->error;

    json_t *plan = NULL;
    const char *text = step->error ? "" : row_value(rows_at(step->rows, 0), 0);
    *top = json_read(redaction, text, strlen(text), &plan) ? NULL : json_object_get(json_array_get(plan, 0), "Plan");
    if (!*top)
        *top = json_null();
    return NULL;
}

static Error *look_up_relation(const TALLOC_CTX *ctx, const Db *db, const char *qualified, Redaction **redaction);
static Error *mark_sources(Redaction *redaction);
static Error *mark_view(Redaction *redaction, NamedSource *view);

/* Leaves `*scope` NULL if the statement's plan is needed after all. Each view that it names is planned by itself. */
static Error *trace_wide_statement(Redaction *redaction, size_t column_count, const Scope **scope)
{
    FOR_EACH (source, &redaction->sources)
        if (source->kind == SOURCE_VIEW && source->columns.count >= column_count)
            return NULL;
    *scope = traceable_scope(redaction, &redaction->exposure, &redaction->sources, column_count);
    FOR_EACH (view, &redaction->sources) {
        if (!*scope || view->kind != SOURCE_VIEW || !text_list_has(&redaction->relations, view->name))
            continue;
        Redaction *inner;
        TRY(look_up_relation(redaction, redaction->db, sql_qualified(redaction, view->schema, view->name), &inner));
        TRY(mark_sources(inner));
        TRY(mark_view(inner, view));
    }
    return NULL;
}

/* Sets `is_hidden`, `hides_text` or `key_column` where a secret feeds the column. `columns` is NULL for a view's. */
Error *redaction_mark_by_lineage(Redaction *redaction, const ResultColumnList *columns, ColumnMask *masks, size_t count)
{
    const json_t *top = NULL;
    const Scope *scope = NULL;
    bool needs_plan = lineage_needs_plan(&redaction->exposure, &redaction->sources);
    if (needs_plan && columns && count >= MIN_WIDE_COLUMNS)
        TRY(trace_wide_statement(redaction, count, &scope));
    if (needs_plan && !scope)
        TRY(read_plan(redaction, &top));
    LineageInput input = {top,
                          &redaction->exposure,
                          &redaction->sources,
                          SECRECY_OF_VALUE,
                          exposure_asks_for_secret_key(&redaction->exposure),
                          .scope = scope};
    bool *is_fed = NEW_ARRAY(redaction, bool, count);
    bool has_parted_values = lineage_mark(&input, is_fed, count);
    for (size_t i = 0; i < count; i++)
        masks[i].is_hidden |= is_fed[i];
    if (has_parted_values)
        TRY(redaction_mark_parted_values(redaction, input, columns, masks, count));
    if (!sources_have_documents(&redaction->sources))
        return NULL;
    input.least = SECRECY_OF_TEXT;
    lineage_mark(&input, is_fed, count);
    for (size_t i = 0; i < count; i++)
        masks[i].hides_text |= is_fed[i];
    return NULL;
}

/* The statement is the definition of the view, or reads all of it. */
static Error *mark_view(Redaction *redaction, NamedSource *view)
{
    TRY(redaction_mark_all_keyed_values(redaction));
    if (!redaction_can_reach_secrets(redaction))
        return NULL;
    ColumnMask *masks = NEW_ARRAY(redaction, ColumnMask, view->columns.count);
    TRY(redaction_mark_by_lineage(redaction, NULL, masks, view->columns.count));
    for (size_t i = 0; i < view->columns.count; i++) {
        SourceColumn *column = &view->columns.items[i];
        column->is_secret |=
            masks[i].is_hidden || (masks[i].hides_text && secrecy_hides_type(SECRECY_OF_TEXT, column->type));
    }
    return NULL;
}

static Error *look_up(const TALLOC_CTX *ctx, const Db *db, const GuardedSql *sql, Redaction **redaction)
{
    Batch *batch = batch_new(ctx, db);
    *redaction = redaction_begin(batch, db, sql, NO_PARAMS);
    return batch_run(batch);
}

/* A materialized view is scanned like a table, so the trail goes on in its definition. */
static Error *mark_matview(const Redaction *outer, NamedSource *matview)
{
    const char *definition = NULL;
    const GuardedSql *sql = NULL;
    TRY(sources_view_text(outer, outer->db, matview->oid, &definition));
    if (outer->depth == MAX_MATVIEW_DEPTH || guard_check(outer, definition, &sql)) {
        FOR_EACH (column, &matview->columns)
            column->is_secret = true;
        return NULL;
    }
    Redaction *inner;
    TRY(look_up(outer, outer->db, sql, &inner));
    inner->depth = outer->depth + 1;
    TRY(mark_sources(inner));
    return mark_view(inner, matview);
}

static Error *mark_sources(Redaction *redaction)
{
    const NamedSourceList *sources = redaction_sources(redaction);
    TRY(sources_mark_indirect(redaction, redaction->db, &redaction->policy, &redaction->sources));
    if (!sources_have_kind(sources, SOURCE_MATVIEW) ||
        !(sources_have_secrets(sources) || sources_have_documents(sources) || redaction_has_keyed_values(redaction)))
        return NULL;
    FOR_EACH (source, &redaction->sources)
        if (source->kind == SOURCE_MATVIEW)
            TRY(mark_matview(redaction, source));
    return NULL;
}

Error *redaction_of_result(Redaction *redaction, const ResultColumnList *columns, const RowMask **result)
{
    RowMask *mask = NEW(redaction, RowMask);
    *mask = (RowMask){redaction->policy, NEW_ARRAY(mask, ColumnMask, columns->count),
                      .shows_settings = guarded_may_show_passwords(redaction->sql)};
    *result = mask;
    if (!policy_hides_anything(&redaction->policy) || guarded_kind(redaction->sql) == READ_EXPLAIN)
        return NULL;
    TRY(mark_sources(redaction));
    mask->shows_statements = shows_statements(redaction);
    mask->shows_samples = shows_samples(redaction);
    return redaction_mark_columns(redaction, columns, mask->columns);
}

Error *redaction_of_error(Redaction *redaction, Error *error)
{
    if (!error || error->kind != ERROR_SQL || !policy_hides_anything(&redaction->policy))
        return error;
    const NamedSourceList *sources = redaction_sources(redaction);
    /* No more is asked of a server that has just failed, so what could be secret counts as secret. */
    bool may_be_secret = (sources_have_secrets(sources) && sources_have_kind(sources, SOURCE_MATVIEW)) ||
                         redaction_can_reach_secrets(redaction) || redaction_has_keyed_values(redaction) ||
                         shows_statements(redaction) || shows_samples(redaction);
    /* What a stored function reads cannot be seen, and a data exception quotes it. */
    may_be_secret |=
        sources_have_kind(sources, SOURCE_ROUTINE) && error->sqlstate && text_starts_with(error->sqlstate, "22");
    FOR_EACH (source, sources)
        may_be_secret |= source->has_records || (source->is_partition && redaction->policy.columns.count > 0);
    if (!may_be_secret)
        return error;
    TextList callers_texts = {0};
    *LIST_ADD(redaction, &callers_texts) = guarded_text(redaction->sql);
    FOR_EACH (param, &redaction->exposure.params)
        *LIST_ADD(redaction, &callers_texts) = *param;
    server_message_without_values(error, &callers_texts);
    return error;
}

static Error *look_up_relation(const TALLOC_CTX *ctx, const Db *db, const char *qualified, Redaction **redaction)
{
    const GuardedSql *sql = NULL;
    TRY(guard_check(ctx, text_format(ctx, "TABLE %s", qualified), &sql));
    return look_up(ctx, db, sql, redaction);
}

Error *redaction_of_relation_error(const TALLOC_CTX *ctx, const Db *db, const RelationName *relation, Error *error)
{
    if (!error || error->kind != ERROR_SQL || relation->kind != RELATION_VIEW)
        return error;
    Redaction *redaction;
    TRY(look_up_relation(ctx, db, relation->qualified, &redaction));
    return redaction_of_error(redaction, error);
}

Error *redaction_of_relation(const TALLOC_CTX *ctx, const Db *db, const RelationName *relation,
                             TextList *secret_columns)
{
    *secret_columns = (TextList){0};
    if (!policy_hides_anything(&MASK_POLICY(db->settings)))
        return NULL;
    Redaction *redaction;
    TRY(look_up_relation(ctx, db, relation->qualified, &redaction));
    TRY(mark_sources(redaction));
    FOR_EACH (source, &redaction->sources) {
        if (source->oid != relation->oid)
            continue;
        TRY(source->kind == SOURCE_VIEW ? mark_view(redaction, source)
                                        : redaction_mark_keyed_values(redaction, source));
        FOR_EACH (column, &source->columns)
            if (column->is_secret || (shows_statements(redaction) && text_equal(column->name, "query")))
                *LIST_ADD(ctx, secret_columns) = column->name;
    }
    return NULL;
}
