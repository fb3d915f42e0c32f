/* Sends a list of commands in libpq's pipeline mode and reads every result, watching the deadline while it waits. */

#include <poll.h>

#include "base/text.h"
#include "db/batch_parts.h"
#include "db/failure.h"
#include "sql/sqlstate.h"

/* Up to here, reading rows that nobody wants is cheaper than a cancel and a new connection. */
enum { MAX_DISCARDED_BYTES = 4 << 20 };

/* The server replans after most changes, but not all (a new table that shadows another), so replays are brief. */
enum { MAX_REPLAY_AGE_MS = 1000 };

/* A tunnel or a firewall can drop a resting connection without a word. So after a rest the server is asked to send the
 * result of BEGIN at once, which costs no round trip, and is given this long. */
enum { REST_MS = 100, FIRST_ANSWER_MS = 2000 };

typedef struct {
    Batch *batch;
    Connection *connection;
    Error *error;
    PipelineEnd end;
    bool has_answered;
    bool is_flushed;
    int64_t last_result_us;
    bool has_rested;
} Pipeline;

static bool stop(Pipeline *pipeline, PipelineEnd end, Error *error)
{
    pipeline->end = end == PIPELINE_BROKEN && !pipeline->has_answered ? PIPELINE_STALE : end;
    pipeline->error = error;
    return false;
}

static bool lose_connection(Pipeline *pipeline)
{
    const char *message = PQerrorMessage(pipeline->connection->pg);
    return stop(pipeline, PIPELINE_BROKEN,
                failure_of_connection(pipeline->batch, pipeline->batch->db->database, message));
}

static bool is_prepared(const Connection *connection, const Statement *statement)
{
    FOR_EACH (prepared, &connection->prepared)
        if (*prepared == statement)
            return true;
    return false;
}

static const char *marked(const Pipeline *pipeline, const char *text)
{
    return text_format(pipeline->batch, "%s\n" STATEMENT_MARKER, text);
}

/* Preparations go first and get their own Sync, so that no other command's error can skip them. */
static bool send_preparations(Pipeline *pipeline, const PipelineCommandList *commands, size_t *sent)
{
    Connection *connection = pipeline->connection;
    FOR_EACH (command, commands) {
        const Statement *statement = command->keep_prepared;
        if (!statement || is_prepared(connection, statement))
            continue;
        if (!PQsendPrepare(connection->pg, statement->name, marked(pipeline, statement->text), 0, NULL))
            return false;
        *LIST_ADD(connection, &connection->prepared) = statement;
        ++*sent;
    }
    return *sent == 0 || PQpipelineSync(connection->pg);
}

static void forget_unnamed(Connection *connection)
{
    TALLOC_FREE(connection->unnamed);
}

/* The server keeps the last unnamed statement with its plan, so a read that is repeated at once skips both steps. */
static bool replays_unnamed(Connection *connection, const PipelineCommand *command)
{
    if (command->may_replay && text_equal(connection->unnamed, command->text) &&
        clock_ms() - connection->unnamed_since_ms < MAX_REPLAY_AGE_MS)
        return true;
    forget_unnamed(connection);
    if (command->may_replay) {
        connection->unnamed = text_copy(connection, command->text);
        connection->unnamed_since_ms = clock_ms();
    }
    return false;
}

static bool send_command(const Pipeline *pipeline, PipelineCommand *command)
{
    PGconn *pg = pipeline->connection->pg;
    int count = (int)command->params.count;
    if (!command->text)
        return PQpipelineSync(pg);
    int format = command->gives_rows && command->step->is_binary;
    if (command->keep_prepared)
        return PQsendQueryPrepared(pg, command->keep_prepared->name, count, command->params.items, NULL, NULL, format);
    command->is_replayed = replays_unnamed(pipeline->connection, command);
    if (command->is_replayed)
        return PQsendQueryPrepared(pg, "", 0, NULL, NULL, NULL, format);
    return PQsendQueryParams(pg, marked(pipeline, command->text), count, NULL, command->params.items, NULL, NULL,
                             format);
}

static bool await_socket(Pipeline *pipeline, short events)
{
    const Db *db = pipeline->batch->db;
    Deadline deadline = *db->deadline;
    bool is_in_doubt = pipeline->has_rested && !pipeline->has_answered;
    if (is_in_doubt)
        deadline.at_ms = MIN(deadline.at_ms, clock_ms() + FIRST_ANSWER_MS);
    Error *error = deadline_poll(pipeline->batch, &deadline, PQsocket(pipeline->connection->pg), events);
    if (!error)
        return true;
    if (error->kind == ERROR_TIMEOUT && deadline.at_ms < db->deadline->at_ms)
        return stop(pipeline, PIPELINE_SILENT, failure_of_connection(pipeline->batch, db->database, "no answer"));
    return stop(pipeline, PIPELINE_CUT_SHORT, error);
}

/* Keeps writing while it waits: a long pipeline fills both socket buffers. */
static bool next_result(Pipeline *pipeline, PGresult **result)
{
    PGconn *pg = pipeline->connection->pg;
    while (PQisBusy(pg)) {
        if (!pipeline->is_flushed) {
            int unsent = PQflush(pg);
            if (unsent < 0)
                return lose_connection(pipeline);
            pipeline->is_flushed = unsent == 0;
            if (!PQisBusy(pg))
                break; /* flushing reads, too */
        }
        if (!await_socket(pipeline, pipeline->is_flushed ? POLLIN : POLLIN | POLLOUT))
            return false;
        if (!PQconsumeInput(pg))
            return lose_connection(pipeline);
    }
    *result = PQgetResult(pg);
    return true;
}

static int clear_result(PGresult **owner)
{
    PQclear(*owner);
    return 0;
}

static void keep_rows(Batch *batch, Step *step, PGresult *result)
{
    PGresult **owner = NEW(batch, PGresult *);
    *owner = result;
    talloc_set_destructor(owner, clear_result);
    step->rows = (Rows){result, (size_t)PQntuples(result)};
    if (step->on_end)
        step->on_end(step->context, step->rows);
}

/* `discarded` is 0 until the receiver has had enough. */
static bool stream_row(Pipeline *pipeline, Step *step, PGresult *result, size_t *discarded)
{
    if (*discarded || !step->on_row(step->context, (Row){result, 0}))
        *discarded += PQresultMemorySize(result);
    PQclear(result);
    return *discarded <= MAX_DISCARDED_BYTES || stop(pipeline, PIPELINE_CUT_SHORT, NULL);
}

static bool take_failure(Pipeline *pipeline, const PipelineCommand *command, PGresult *result)
{
    Batch *batch = pipeline->batch;
    Error *error = failure_of_statement(batch, batch->db->database, result, command->prefix_length);
    PQclear(result);
    if (error->kind == ERROR_CONNECTION)
        return stop(pipeline, PIPELINE_BROKEN, error);
    forget_unnamed(pipeline->connection);
    /* A function has deallocated what was prepared, or a table has changed under a replay: start afresh. */
    if ((command->keep_prepared && error_has_sqlstate(error, SQLSTATE_INVALID_SQL_STATEMENT_NAME)) ||
        (command->is_replayed && error_has_sqlstate(error, SQLSTATE_FEATURE_NOT_SUPPORTED)))
        return stop(pipeline, PIPELINE_STALE, error);
    if (command->step && !command->step->error)
        command->step->error = error;
    return true;
}

static void trace(Pipeline *pipeline, const PipelineCommand *command)
{
    const StatementObserver *observer = &pipeline->batch->db->observer;
    if (!observer->on_statement || !command->traced_as)
        return;
    int64_t now = clock_us();
    observer->on_statement(observer->context, command->traced_as, pipeline->last_result_us, now,
                           pipeline->error ? pipeline->error : command->step->error);
    pipeline->last_result_us = now;
}

static bool receive(Pipeline *pipeline, const PipelineCommand *command)
{
    if (command->gives_rows && command->step->on_row)
        PQsetSingleRowMode(pipeline->connection->pg);
    for (size_t discarded = 0;; pipeline->has_answered = true) {
        PGresult *result;
        if (!next_result(pipeline, &result))
            return false;
        if (!result)
            return PQstatus(pipeline->connection->pg) == CONNECTION_OK || lose_connection(pipeline);
        ExecStatusType status = PQresultStatus(result);
        bool goes_on = true;
        if (status == PGRES_SINGLE_TUPLE && command->gives_rows)
            goes_on = stream_row(pipeline, command->step, result, &discarded);
        else if (status == PGRES_TUPLES_OK && command->gives_rows)
            keep_rows(pipeline->batch, command->step, result);
        else if (status == PGRES_FATAL_ERROR)
            goes_on = take_failure(pipeline, command, result);
        else
            PQclear(result);
        /* The results of a statement end with NULL; a Sync's do not. */
        if (!goes_on || status == PGRES_PIPELINE_SYNC)
            return goes_on;
    }
}

static void receive_notice(void *context, const PGresult *notice)
{
    const Batch *batch = context;
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (batch && batch->on_notice && message)
        batch->on_notice(batch->notice_context, message, PQresultErrorField(notice, PG_DIAG_CONTEXT));
}

static bool exchange(Pipeline *pipeline, const PipelineCommandList *commands)
{
    size_t preparations = 0;
    if (!send_preparations(pipeline, commands, &preparations))
        return lose_connection(pipeline);
    FOR_EACH (command, commands) {
        bool asks_for_answer = pipeline->has_rested && command == commands->items;
        if (!send_command(pipeline, command) || (asks_for_answer && !PQsendFlushRequest(pipeline->connection->pg)))
            return lose_connection(pipeline);
    }

    for (size_t i = 0; preparations && i <= preparations; i++)
        if (!receive(pipeline, &(PipelineCommand){.prefix_length = SIZE_MAX}))
            return false;
    FOR_EACH (command, commands) {
        bool goes_on = receive(pipeline, command);
        trace(pipeline, command);
        if (!goes_on)
            return false;
    }
    return true;
}

PipelineEnd pipeline_run(Batch *batch, Connection *connection, const PipelineCommandList *commands, Error **error)
{
    Pipeline pipeline = {batch, connection, .end = PIPELINE_COMPLETE, .last_result_us = clock_us()};
    pipeline.has_rested = connection->idle_since_ms && clock_ms() - connection->idle_since_ms >= REST_MS;
    connection->idle_since_ms = 0;
    PQsetNoticeReceiver(connection->pg, receive_notice, batch);
    exchange(&pipeline, commands);
    PQsetNoticeReceiver(connection->pg, receive_notice, NULL);
    *error = pipeline.error;
    return pipeline.end;
}
