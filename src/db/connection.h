/* Opens and ends connections without ever blocking past a call's deadline. For db/ alone. */
#pragma once

#include <libpq-fe.h>

#include "db/db.h"
#include "db/statement.h"

typedef enum {
    SESSION_NEW,
    SESSION_OWN_UNSET, /* as the next, but its settings are still to be made */
    SESSION_OWN,       /* the backend is this connection's alone, and keeps its settings and prepared statements */
    SESSION_SHARED,    /* behind a pooler: nothing may outlive a transaction */
} SessionKind;

typedef struct Connection {
    PGconn *pg;
    SessionKind session;
    LIST(const Statement *) prepared;
    char *unnamed; /* the text of the unnamed statement, if it is known and may be run again */
    int64_t unnamed_since_ms;
    int64_t idle_since_ms;   /* 0 once it is in use */
    struct Connection *next; /* in the pool's idle list */
} Connection;

Error *connection_open(const TALLOC_CTX *ctx, const Db *db, const ServerConfig *server, Connection **connection);
void connection_close(Connection *connection);
/* Cancels the running statement and closes, in the background. A late cancel would hit the next statement, so the
 * connection is never used again. */
void connection_abandon(Connection *connection);
/* Lets cancels that are under way reach their servers before the process exits. */
void connections_settle(int64_t max_wait_ms);
