/* A batch is one read-only transaction, sent whole in one round trip and always rolled back. No transaction stays open
 * from one batch to the next, so nothing idles in one and a pooler in transaction mode is safe.
 *
 *     Batch *batch = batch_new(ctx, db);
 *     Step *tables = batch_add(batch, &statement_tables, PARAMS(schema));
 *     Step *sizes = batch_add_optional(batch, &statement_sizes, NO_PARAMS);
 *     TRY(batch_run(batch));
 *
 * Embedded statements run with search_path = pg_catalog, so names printed by the server come out qualified. A caller's
 * SQL runs with the role's own path, led by the configured schema, after the function rule has passed. */
#pragma once

#include "db/db.h"
#include "db/rows.h"
#include "db/statement.h"
#include "sql/guard.h"

typedef struct Batch Batch;

/* Sees each row as it arrives; the row is gone afterwards. False means "no more", and belongs in a batch's last step:
 * the rest is thrown away, or cancelled if there is much of it. */
typedef bool RowReceiver(void *context, Row row);
/* Sees all the rows of a step that has succeeded, while the server is at the next. */
typedef void RowsReceiver(void *context, Rows rows);
/* `where` is the notice's CONTEXT, the innermost call first; it may be NULL. */
typedef void NoticeReceiver(void *context, const char *message, const char *where);

typedef struct {
    /* Set these before the batch runs. */
    bool is_optional;      /* its failure stays in `error`; the other steps run, and its locks are released at once */
    bool uses_caller_path; /* an embedded statement that must see the caller's search_path; qualify all it names */
    bool is_frequent;      /* an embedded statement worth keeping prepared, where the connection allows */
    bool is_binary;        /* values come in the types' binary forms, which cost less to write and to read */
    RowReceiver *on_row;   /* streams in place of collecting; `rows` then has the columns and no row */
    RowsReceiver *on_end;
    void *context;

    Rows rows;
    Error *error;
} Step;

/* The session of another role, as far as settings can give it. Privileges stay our own. */
typedef struct {
    const char *search_path; /* NULL for our own */
    TextList settings;       /* name, value, name, value...; batch_set() overrules them */
} BorrowedSettings;

typedef struct {
    bool analyze; /* executes, with BUFFERS */
    bool verbose;
    bool generic;        /* plans $1, $2... without values, and so with every partition */
    bool as_text;        /* a row for each line; otherwise one JSON value */
    bool summary;        /* gives the planning time without executing */
    bool without_timing; /* of single nodes, which slows a run */
} ExplainOptions;

/* Results and errors belong to the batch, and the batch to `ctx`. Parameter arrays are copied, their strings not. */
Batch *batch_new(const TALLOC_CTX *ctx, const Db *db);

Step *batch_add(Batch *batch, const Statement *statement, TextList params);
Step *batch_add_optional(Batch *batch, const Statement *statement, TextList params);
/* Replaces each :"name" in the statement by the quoted identifier: pairs are name, identifier, name, identifier... */
const Statement *statement_with_names(const TALLOC_CTX *ctx, const Statement *statement, TextList pairs);
/* Undoes what ROLLBACK does not. Runs last, even after a failure, under any search_path: qualify all it names. */
void batch_add_cleanup(Batch *batch, const Statement *statement);
/* A setting for the steps that follow. statement_timeout and lock_timeout never exceed those of the role; for these the
 * step has one row, whose `milliseconds` is what holds. */
const Step *batch_set(Batch *batch, const char *name, const char *value);
const Step *batch_set_ms(Batch *batch, const char *name, int64_t milliseconds);
/* For the steps that follow and see the caller's path. Returns what held until now. */
BorrowedSettings batch_borrow(Batch *batch, BorrowedSettings borrowed);
void batch_on_notice(Batch *batch, NoticeReceiver *receiver, void *context);

/* The statement as it is. Nothing bounds its result: use on_row, or batch_add_page() for SQL from a caller. */
Step *batch_add_guarded(Batch *batch, const GuardedSql *sql, TextList params);
/* These take READ_ROWS only. */
Step *batch_add_explain(Batch *batch, const GuardedSql *sql, TextList params, ExplainOptions options);
/* At most `limit` rows after `offset`. The server fails the step rather than send a row of more than about
 * PAGE_MAX_ROW_BYTES: see error_is_oversized_row(). */
Step *batch_add_page(Batch *batch, const GuardedSql *sql, TextList params, size_t offset, size_t limit);
/* The same rows with each value cut on the server, as "length in characters:start of the text". */
Step *batch_add_cut_page(Batch *batch, const GuardedSql *sql, TextList params, size_t offset, size_t limit,
                         size_t column_count, size_t max_characters);

/* Stored values count at their compressed size, which can be 250 times smaller than what arrives. */
enum { PAGE_MAX_ROW_BYTES = 65536 };
bool error_is_oversized_row(const Error *error);

/* Returns the first failure of a step that is not optional, or of the connection, the deadline or the cancel signal. */
Error *batch_run(Batch *batch);

/* A batch of one embedded statement. */
Error *db_fetch(const TALLOC_CTX *ctx, const Db *db, const Statement *statement, TextList params, Rows *rows);
