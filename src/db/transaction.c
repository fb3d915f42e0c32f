/* Wraps the steps of a batch in the read-only layers: the transaction, its settings, the function rule and clean-up. */

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "db/batch_parts.h"
#include "sql/names.h"
#include "sql/sqlstate.h"
#include "sql/traits.h"
#include "statements.h"

/* The deadline cancels a statement that overruns; the server's own timeout is there in case this process dies. */
enum { BACKSTOP_MARGIN_MS = 100 };

/* A standby refuses SERIALIZABLE, which may be the default. */
static const Statement begin = {"begin", "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"};
static const Statement rollback = {"rollback", "ROLLBACK"};
static const Statement caller_path = {"caller_path", "SET LOCAL search_path TO DEFAULT"};

typedef struct {
    Batch *batch;
    const Connection *connection;
    Transaction *transaction;
    bool may_prepare;
    bool on_caller_path;
    size_t savepoint; /* the newest */
    bool savepoint_is_current;
} Builder;

static PipelineCommand *add(Builder *builder, Step *step, const char *text, TextList params)
{
    Transaction *transaction = builder->transaction;
    PipelineCommand *command = LIST_ADD(transaction, &transaction->commands);
    *command = (PipelineCommand){.text = text, .step = step, .prefix_length = SIZE_MAX};
    FOR_EACH (value, &params)
        *LIST_ADD(transaction, &command->params) = *value;
    return command;
}

static PipelineCommand *add_frequent(Builder *builder, Step *step, const Statement *statement, TextList params)
{
    PipelineCommand *command = add(builder, step, statement->text, params);
    command->keep_prepared = builder->may_prepare ? statement : NULL;
    return command;
}

static void add_frame(Builder *builder, const char *text)
{
    add(builder, &builder->transaction->frame, text, NO_PARAMS);
}

static void add_sync(Builder *builder)
{
    add(builder, NULL, NULL, NO_PARAMS);
}

/* Each savepoint has its own name: if an error skipped it, the ROLLBACK TO fails, and so does all that follows. */
static void add_recovery(Builder *builder)
{
    add_sync(builder);
    add_frame(builder, text_format(builder->transaction, "ROLLBACK TO pgsounder_%zu", builder->savepoint));
}

static PipelineCommand *add_settings(Builder *builder, Step *step, bool is_local)
{
    const TALLOC_CTX *ctx = builder->transaction;
    const Settings *settings = builder->batch->db->settings;
    PGconn *pg = builder->connection->pg;
    /* SQL_ASCII holds any bytes, and converting them to UTF8 fails the whole query; the printers mend them instead. */
    bool is_raw = text_equal(PQparameterStatus(pg, "server_encoding"), "SQL_ASCII");
    return add(builder, step, statement_session_settings.text,
               PARAMS(is_local ? "t" : "f",
                      text_format(ctx, "%" PRId64 "ms", settings->query_timeout_ms + BACKSTOP_MARGIN_MS),
                      text_format(ctx, "%" PRId64 "ms", settings->lock_timeout_ms), is_raw ? "SQL_ASCII" : "UTF8"));
}

/* A literal such as 'now' gets its value when it is parsed, and parameters deserve a plan of their own. */
static bool may_replay(const Builder *builder, const Part *part)
{
    if (builder->connection->session != SESSION_OWN || !part->guarded || part->is_explain || part->params.count ||
        part->borrowed.search_path)
        return false;
    return !sql_has_string(guarded_tokens(part->guarded));
}

/* pg_stat_statements may count a prepared BEGIN only once, and diagnose knows our rollbacks by that count. So it is
 * prepared only where it would otherwise displace the read that is kept for a replay. */
static void add_begin(Builder *builder)
{
    bool keeps_read = false;
    FOR_EACH (part, &builder->batch->parts)
        keeps_read |= may_replay(builder, *part);
    if (keeps_read)
        add_frequent(builder, &builder->transaction->frame, &begin, NO_PARAMS);
    else
        add_frame(builder, begin.text);
}

/* The first transaction learns whose backend it is. Only the second sets anything for the session: many connections
 * serve just one, and a backend that has just started is slow at everything. */
static void add_opening(Builder *builder)
{
    Transaction *transaction = builder->transaction;
    SessionKind session = builder->connection->session;
    if (session == SESSION_OWN_UNSET) {
        add_settings(builder, &transaction->session, false);
        add_sync(builder);
    }
    add_begin(builder);
    if (session == SESSION_NEW)
        add_settings(builder, &transaction->session, true)->gives_rows = true;
    else if (session == SESSION_SHARED)
        add_settings(builder, &transaction->frame, true);
}

static void use_own_path(Builder *builder)
{
    if (builder->on_caller_path)
        add_frequent(builder, &builder->transaction->frame, &statement_own_path, NO_PARAMS);
    builder->on_caller_path = false;
}

static void use_caller_path(Builder *builder, Step *step)
{
    const DatabaseConfig *database = builder->batch->db->database;
    const char *lead = database->servers.items[0].search_path;
    add_frequent(builder, step, &caller_path, NO_PARAMS);
    if (lead)
        add_frequent(builder, step, &statement_lead_path, PARAMS(lead));
    if (database->schema)
        add_frequent(builder, step, &statement_lead_path, PARAMS(sql_name(builder->transaction, database->schema)));
    builder->on_caller_path = true;
}

static void use_borrowed(Builder *builder, Part *part)
{
    const TextList *settings = &part->borrowed.settings;
    for (size_t i = 0; i + 1 < settings->count; i += 2) {
        const char *name = settings->items[i];
        if (!text_list_has(&builder->batch->set_names, name) && (part->allows_jit || !text_equal(name, "jit")))
            add_frequent(builder, &part->step, &statement_set_local, PARAMS(name, settings->items[i + 1]));
    }
    if (part->borrowed.search_path)
        add_frequent(builder, &part->step, &statement_set_local, PARAMS("search_path", part->borrowed.search_path));
}

static bool may_call_functions(const GuardedSql *sql)
{
    return guarded_references(sql)->calls.count > 0 || guarded_references(sql)->attributes.count > 0;
}

/* No Sync may come between this and the statement: its error is what makes the server skip the statement. */
static void add_function_rule(Builder *builder, Part *part)
{
    const TALLOC_CTX *ctx = builder->transaction;
    const References *references = guarded_references(part->guarded);
    const Settings *settings = builder->batch->db->settings;
    add_frequent(builder, &part->step, &statement_function_rule,
                 PARAMS(sql_array(ctx, &references->calls), sql_array(ctx, &references->attributes),
                        sql_array(ctx, &settings->allow_functions), sql_array(ctx, &settings->deny_functions)));
}

static void add_nested_read(Builder *builder, Part *part)
{
    Step *step = &part->step;
    if (part->preparation) {
        add_frequent(builder, step, &statement_generic_planning, NO_PARAMS);
        add_frequent(builder, step, &statement_set_local, PARAMS("pgsounder.read", part->preparation));
        add(builder, step, statement_nested_prepare.text, NO_PARAMS);
    }
    add_frequent(builder, step, &statement_set_local, PARAMS("pgsounder.read", part->text));
    add(builder, step, statement_open_cursor.text, NO_PARAMS);
    PipelineCommand *fetch = add(builder, step, "FETCH ALL FROM pgsounder_rows", NO_PARAMS);
    fetch->gives_rows = true;
    fetch->traced_as = part->name;
    add(builder, step, "CLOSE pgsounder_rows", NO_PARAMS);
}

static void add_statement(Builder *builder, Part *part)
{
    Step *step = &part->step;
    if (part->guarded && may_call_functions(part->guarded))
        add_function_rule(builder, part);
    if (part->guarded || step->uses_caller_path)
        use_caller_path(builder, step);
    if (part->allows_jit)
        add(builder, step, "SET LOCAL jit TO DEFAULT", NO_PARAMS);
    if (part->guarded || step->uses_caller_path)
        use_borrowed(builder, part);
    if (builder->batch->db->nests_reads && part->guarded && part->params.count == 0) {
        add_nested_read(builder, part);
        return;
    }
    if (part->preparation) {
        add_frequent(builder, step, &statement_generic_planning, NO_PARAMS);
        add(builder, step, part->preparation, NO_PARAMS)->prefix_length = part->prefix_length;
    }
    PipelineCommand *command = step->is_frequent ? add_frequent(builder, step, part->statement, part->params)
                                                 : add(builder, step, part->text, part->params);
    command->gives_rows = true;
    command->may_replay = may_replay(builder, part);
    command->traced_as = part->name;
    if (part->guarded && !part->preparation)
        command->prefix_length = part->prefix_length;
}

static void add_part(Builder *builder, Part *part)
{
    use_own_path(builder);
    if (!part->step.is_optional && !part->preparation) {
        add_statement(builder, part);
        builder->savepoint_is_current = false;
        return;
    }
    if (!builder->savepoint_is_current)
        add_frame(builder, text_format(builder->transaction, "SAVEPOINT pgsounder_%zu", ++builder->savepoint));
    builder->savepoint_is_current = true;
    add_statement(builder, part);
    add_recovery(builder);
    builder->on_caller_path = false;
    if (part->preparation) {
        /* It fails, harmlessly, if the PREPARE did. */
        add(builder, NULL, "DEALLOCATE " PREPARED_NAME, NO_PARAMS);
        add_recovery(builder);
    }
}

static bool may_leave_state(const Batch *batch)
{
    FOR_EACH (part, &batch->parts) {
        const GuardedSql *sql = (*part)->guarded;
        if (sql && (may_call_functions(sql) || guarded_references(sql)->has_relations))
            return true;
    }
    return batch->cleanups.count > 0;
}

/* One Sync ends it all, so the server reads once and writes once. Behind a pooler, whatever followed that Sync could
 * reach another backend. */
static void add_closing(Builder *builder)
{
    Transaction *transaction = builder->transaction;
    FOR_EACH (statement, &builder->batch->cleanups)
        add(builder, &transaction->last_check, (*statement)->text, NO_PARAMS);
    if (may_leave_state(builder->batch))
        add_frequent(builder, &transaction->last_check, &statement_last_check, NO_PARAMS)->gives_rows = true;
    add_frequent(builder, &transaction->frame, &rollback, NO_PARAMS);
    add_sync(builder);
}

Transaction *transaction_new(Batch *batch, const Connection *connection)
{
    Builder builder = {.batch = batch, .connection = connection, .transaction = NEW(batch, Transaction)};
    builder.may_prepare = connection->session == SESSION_OWN;
    add_opening(&builder);
    FOR_EACH (part, &batch->parts)
        add_part(&builder, *part);
    add_closing(&builder);
    return builder.transaction;
}

/* It prepares nothing: the server would refuse that in the failed transaction. */
Transaction *transaction_for_repair(Batch *batch, const Connection *connection)
{
    Builder builder = {.batch = batch, .connection = connection, .transaction = NEW(batch, Transaction)};
    add_frequent(&builder, &builder.transaction->frame, &rollback, NO_PARAMS);
    add_frequent(&builder, &builder.transaction->frame, &begin, NO_PARAMS);
    add_closing(&builder);
    return builder.transaction;
}

/* function_rule.sql reports through a failed cast, whose message quotes the verdict in any language. */
Error *function_refusal(Error *error)
{
    static const char opening[] = "<<pgsounder denied ";
    const char *start =
        error_has_sqlstate(error, SQLSTATE_INVALID_TEXT_REPRESENTATION) ? strstr(error->message, opening) : NULL;
    const char *end = start ? strstr(start, ">>") : NULL;
    if (!end)
        return error;
    start += strlen(opening);
    Error *refusal = error_rejected(error, "function", "Refused: %.*s is not allowed in a read-only call.",
                                    (int)(end - start), start);
    return error_hint(refusal, "It may have side effects or is in deny_functions; allow_functions can permit it. If "
                               "you meant a column of that name, write it without a table before it.");
}

static SessionKind session_after(const Transaction *transaction, const Connection *connection)
{
    if (connection->session == SESSION_OWN_UNSET)
        return SESSION_OWN;
    if (connection->session != SESSION_NEW || transaction->session.rows.count == 0)
        return connection->session;
    /* A pooler makes up the process id that it gives at login, so a match means that there is none in between. */
    bool is_own = row_integer(rows_at(transaction->session.rows, 0), "backend") == PQbackendPID(connection->pg);
    return is_own ? SESSION_OWN_UNSET : SESSION_SHARED;
}

Error *transaction_verdict(Batch *batch, const Transaction *transaction, Connection *connection)
{
    TRY(transaction->session.error);
    connection->session = session_after(transaction, connection);

    Error *first = NULL;
    FOR_EACH (entry, &batch->parts) {
        Step *step = &(*entry)->step;
        step->error = function_refusal(step->error);
        if (!first && !step->is_optional)
            first = step->error;
    }
    TRY(first);
    TRY(transaction->frame.error);
    TRY(transaction->last_check.error);
    Rows checked = transaction->last_check.rows;
    if (checked.count && row_bool(rows_at(checked, 0), "wrote"))
        return error_rejected(batch, "wrote", "Refused: the statement tried to write. It was rolled back.");
    return NULL;
}
