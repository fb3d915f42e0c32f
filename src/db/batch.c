#include "db/batch.h"

#include <assert.h>

#include "base/buffer.h"
#include "base/text.h"
#include "db/batch_parts.h"
#include "db/pools.h"
#include "sql/names.h"
#include "sql/sqlstate.h"
#include "statements.h"

#define OVERSIZED_ROW "pgsounder: oversized row"

Batch *batch_new(const TALLOC_CTX *ctx, const Db *db)
{
    Batch *batch = NEW(ctx, Batch);
    batch->db = db;
    if (db->is_serial)
        batch_set(batch, "max_parallel_workers_per_gather", "0");
    if (db->is_in_utc)
        batch_set(batch, "TimeZone", "UTC");
    return batch;
}

static Part *add_part(Batch *batch, const char *name, const char *text, TextList params)
{
    Part *part = NEW(batch, Part);
    part->name = name;
    part->text = text;
    part->borrowed = batch->borrowed;
    FOR_EACH (value, &params)
        *LIST_ADD(part, &part->params) = *value;
    *LIST_ADD(batch, &batch->parts) = part;
    return part;
}

Step *batch_add(Batch *batch, const Statement *statement, TextList params)
{
    Part *part = add_part(batch, statement->name, statement->text, params);
    part->statement = statement;
    return &part->step;
}

Step *batch_add_optional(Batch *batch, const Statement *statement, TextList params)
{
    Step *step = batch_add(batch, statement, params);
    step->is_optional = true;
    return step;
}

const Statement *statement_with_names(const TALLOC_CTX *ctx, const Statement *statement, TextList pairs)
{
    Statement *named = NEW(ctx, Statement);
    Buffer text = buffer_new(named);
    const char *rest = statement->text;
    for (const char *mark; (mark = strstr(rest, ":\""));) {
        const char *name = text_copy_bytes(named, mark + 2, strcspn(mark + 2, "\""));
        size_t pair = 0;
        while (pair < pairs.count && !text_equal(pairs.items[pair], name))
            pair += 2;
        assert(pair + 1 < pairs.count);
        buffer_add_bytes(&text, rest, (size_t)(mark - rest));
        buffer_add(&text, sql_name(named, pairs.items[pair + 1]));
        rest = mark + strlen(name) + 3;
    }
    buffer_add(&text, rest);
    *named = (Statement){statement->name, buffer_text(&text)};
    return named;
}

void batch_add_cleanup(Batch *batch, const Statement *statement)
{
    *LIST_ADD(batch, &batch->cleanups) = statement;
}

const Step *batch_set(Batch *batch, const char *name, const char *value)
{
    bool is_timeout = text_equal(name, "statement_timeout") || text_equal(name, "lock_timeout");
    const Statement *statement = is_timeout ? &statement_set_timeout : &statement_set_local;
    *LIST_ADD(batch, &batch->set_names) = name;
    return &add_part(batch, NULL, statement->text, PARAMS(name, value))->step;
}

BorrowedSettings batch_borrow(Batch *batch, BorrowedSettings borrowed)
{
    BorrowedSettings before = batch->borrowed;
    batch->borrowed = borrowed;
    return before;
}

const Step *batch_set_ms(Batch *batch, const char *name, int64_t milliseconds)
{
    /* Zero would turn a timeout off. */
    return batch_set(batch, name, text_integer(batch, MAX(milliseconds, 1)));
}

void batch_on_notice(Batch *batch, NoticeReceiver *receiver, void *context)
{
    batch->on_notice = receiver;
    batch->notice_context = context;
}

static Part *add_wrapped(Batch *batch, const char *name, const char *prefix, const GuardedSql *sql, const char *suffix,
                         TextList params)
{
    assert(!*prefix || guarded_kind(sql) == READ_ROWS);
    Part *part = add_part(batch, name, text_format(batch, "%s%s%s", prefix, guarded_text(sql), suffix), params);
    part->guarded = sql;
    part->prefix_length = strlen(prefix);
    part->is_explain = part->allows_jit = guarded_kind(sql) == READ_EXPLAIN;
    return part;
}

Step *batch_add_guarded(Batch *batch, const GuardedSql *sql, TextList params)
{
    return &add_wrapped(batch, "read", "", sql, "", params)->step;
}

/* EXPLAIN (GENERIC_PLAN) needs PostgreSQL 16 and the simple protocol; a prepared statement works everywhere. */
static Part *add_generic_explain(Batch *batch, const char *explain, const GuardedSql *sql, TextList params)
{
    Part *part = add_wrapped(batch, "explain", "PREPARE " PREPARED_NAME " AS ", sql, "", NO_PARAMS);
    Buffer text = buffer_new(part);
    buffer_format(&text, "%sEXECUTE " PREPARED_NAME, explain);
    size_t count = guarded_parameter_count(sql);
    for (size_t i = 0; i < count; i++) {
        bool has_value = i < params.count && params.items[i];
        buffer_format(&text, "%s%s", i ? ", " : "(", has_value ? sql_literal(part, params.items[i]) : "NULL");
    }
    buffer_add(&text, count ? ")" : "");
    part->preparation = part->text;
    part->text = buffer_text(&text);
    return part;
}

Step *batch_add_explain(Batch *batch, const GuardedSql *sql, TextList params, ExplainOptions options)
{
    const char *explain = text_format(batch, "EXPLAIN (FORMAT %s%s%s%s%s) ", options.as_text ? "TEXT" : "JSON",
                                      options.analyze ? ", ANALYZE, BUFFERS" : "", options.verbose ? ", VERBOSE" : "",
                                      options.summary ? ", SUMMARY" : "", options.without_timing ? ", TIMING OFF" : "");
    Part *part = options.generic ? add_generic_explain(batch, explain, sql, params)
                                 : add_wrapped(batch, "explain", explain, sql, "", params);
    part->is_explain = true;
    part->allows_jit = options.analyze;
    return &part->step;
}

Step *batch_add_page(Batch *batch, const GuardedSql *sql, TextList params, size_t offset, size_t limit)
{
    const char *suffix = text_format(
        batch,
        "\n) q LIMIT %zu%s) r WHERE CASE WHEN pg_catalog.pg_column_size(r.*) OPERATOR(pg_catalog.<) %d "
        "THEN true ELSE pg_catalog.concat('" OVERSIZED_ROW "', pg_catalog.pg_column_size(r.*))::boolean END",
        limit, offset ? text_format(batch, " OFFSET %zu", offset) : "", PAGE_MAX_ROW_BYTES);
    return &add_wrapped(batch, "read", "SELECT * FROM (SELECT * FROM (", sql, suffix, params)->step;
}

bool error_is_oversized_row(const Error *error)
{
    return error_has_sqlstate(error, SQLSTATE_INVALID_TEXT_REPRESENTATION) && strstr(error->message, OVERSIZED_ROW);
}

Step *batch_add_cut_page(Batch *batch, const GuardedSql *sql, TextList params, size_t offset, size_t limit,
                         size_t column_count, size_t max_characters)
{
    Buffer prefix = buffer_new(batch);
    Buffer suffix = buffer_new(batch);
    buffer_format(&suffix, "\n) q LIMIT %zu OFFSET %zu) r", limit, offset);
    for (size_t i = 0; i < column_count; i++) {
        /* concat() prints as the type's own output does, which a cast to text does not; OFFSET 0 has it done once. */
        buffer_format(&prefix,
                      "%s(SELECT pg_catalog.concat(pg_catalog.length(t), ':', pg_catalog.left(t, %zu)) "
                      "FROM (SELECT pg_catalog.concat(c%zu) OFFSET 0) s(t) "
                      "WHERE pg_catalog.num_nonnulls(c%zu)::boolean)",
                      i ? ", " : "SELECT ", max_characters, i, i);
        buffer_format(&suffix, "%sc%zu", i ? ", " : "(", i);
    }
    buffer_add(&prefix, " FROM (SELECT * FROM (");
    buffer_add(&suffix, ")");
    return &add_wrapped(batch, "read", buffer_text(&prefix), sql, buffer_text(&suffix), params)->step;
}

/* Whether the connection is left as it was found. */
static bool restore(Batch *batch, const Transaction *transaction, Connection *connection)
{
    if (PQtransactionStatus(connection->pg) == PQTRANS_INERROR) {
        Error *ignored;
        if (pipeline_run(batch, connection, &transaction_for_repair(batch, connection)->commands, &ignored) !=
            PIPELINE_COMPLETE)
            return false;
    }
    return PQtransactionStatus(connection->pg) == PQTRANS_IDLE && connection->session != SESSION_NEW &&
           !transaction->session.error;
}

static PipelineEnd run_on(Batch *batch, Connection *connection, Error **error)
{
    const Transaction *transaction = transaction_new(batch, connection);
    PipelineEnd end = pipeline_run(batch, connection, &transaction->commands, error);
    if (end == PIPELINE_COMPLETE)
        *error = transaction_verdict(batch, transaction, connection);

    bool is_clean = end == PIPELINE_COMPLETE && restore(batch, transaction, connection);
    if (end == PIPELINE_SILENT)
        pool_close_idle(batch->db->pool);
    if (end == PIPELINE_CUT_SHORT || end == PIPELINE_SILENT)
        connection_abandon(connection);
    else if (!is_clean)
        connection_close(connection);
    pool_release(batch->db->pool, is_clean ? connection : NULL);
    return end;
}

static Error *run_on_live_connection(Batch *batch)
{
    /* After a server restart every idle connection is dead, and that shows only when it is used. */
    for (;;) {
        Connection *connection;
        TRY(pool_acquire(batch, batch->db, &connection));
        bool was_used_before = connection->session != SESSION_NEW;
        Error *error = NULL;
        PipelineEnd end = run_on(batch, connection, &error);
        if (end != PIPELINE_SILENT && (end != PIPELINE_STALE || !was_used_before))
            return error;
    }
}

static void note_replica_failure(ReplicaFailures *failures, const Error *error)
{
    /* A standby that has to break a deadlock with its own replay reports it as one. */
    if (error_has_sqlstate(error, SQLSTATE_SERIALIZATION_FAILURE) ||
        error_has_sqlstate(error, SQLSTATE_DEADLOCK_DETECTED))
        failures->had_conflict = true;
    else if (error && error->kind == ERROR_CONNECTION)
        failures->was_lost = true;
    else if (error_has_sqlstate(error, SQLSTATE_FEATURE_NOT_SUPPORTED) ||
             error_has_sqlstate(error, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE))
        failures->was_unable = true;
}

Error *batch_run(Batch *batch)
{
    Error *error = run_on_live_connection(batch);
    ReplicaFailures *failures = batch->db->replica_failures;
    if (!failures)
        return error;
    note_replica_failure(failures, error);
    FOR_EACH (part, &batch->parts)
        note_replica_failure(failures, (*part)->step.error);
    return error;
}

Error *db_fetch(const TALLOC_CTX *ctx, const Db *db, const Statement *statement, TextList params, Rows *rows)
{
    Batch *batch = batch_new(ctx, db);
    const Step *step = batch_add(batch, statement, params);
    TRY(batch_run(batch));
    *rows = step->rows;
    return NULL;
}
