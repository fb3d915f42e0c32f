/* What a batch is made of. batch.c collects it, transaction.c wraps it in the read-only layers, and pipeline.c sends
 * the result. For db/ alone. */
#pragma once

#include "db/batch.h"
#include "db/connection.h"

typedef struct {
    Step step;
    const char *name; /* for traces; NULL for a setting */
    const char *text;
    TextList params;
    const Statement *statement; /* of an embedded statement */
    const GuardedSql *guarded;  /* of a caller's SQL */
    size_t prefix_length;       /* characters put before the caller's SQL */
    const char *preparation;    /* the PREPARE that `text` executes, which then holds the caller's SQL */
    BorrowedSettings borrowed;
    bool is_explain;
    bool allows_jit; /* as the application has it; even a plan that is not run has its code generated */
} Part;

struct Batch {
    const Db *db;
    LIST(Part *) parts;
    LIST(const Statement *) cleanups;
    BorrowedSettings borrowed;
    TextList set_names; /* of batch_set() */
    NoticeReceiver *on_notice;
    void *notice_context;
};

typedef struct {
    const char *text; /* NULL for a Sync, where the server recovers from an error */
    TextList params;
    const Statement *keep_prepared; /* set only where the session is our own */
    Step *step;                     /* gets the error; and the rows, if `gives_rows` */
    bool gives_rows;
    bool may_replay; /* its parsed form would give the same answer a moment later */
    bool is_replayed;
    const char *traced_as;
    size_t prefix_length; /* as for failure_of_statement() */
} PipelineCommand;

typedef LIST(PipelineCommand) PipelineCommandList;

typedef struct {
    PipelineCommandList commands;
    Step session;    /* the settings, in the first two uses of a connection */
    Step frame;      /* BEGIN, settings, savepoints and ROLLBACK */
    Step last_check; /* clean-up, and whether anything wrote */
} Transaction;

Transaction *transaction_new(Batch *batch, const Connection *connection);
/* For when an error has made the server skip the clean-up and the ROLLBACK. */
Transaction *transaction_for_repair(Batch *batch, const Connection *connection);
/* After the pipeline has run to its end: what the wrapping found. Rewrites the function rule's errors in the steps. */
Error *transaction_verdict(Batch *batch, const Transaction *transaction, Connection *connection);
/* The error itself, unless it is the function rule's way to refuse. Takes NULL. */
Error *function_refusal(Error *error);

typedef enum {
    PIPELINE_COMPLETE,
    PIPELINE_CUT_SHORT, /* by the deadline, the cancel signal or a receiver; the server is still at work */
    PIPELINE_BROKEN,
    PIPELINE_STALE,  /* the connection was dead or out of date before it began: another may do */
    PIPELINE_SILENT, /* nothing came back after a rest; the others that rested with it are as likely to be dead */
} PipelineEnd;

PipelineEnd pipeline_run(Batch *batch, Connection *connection, const PipelineCommandList *commands, Error **error);
