/* Turns a statement as people paste it into a read that finds the same rows. The result still has to pass the guard. */
#pragma once

#include "base/error.h"

/* Undoes the escapes of the text format (\| \\ \n) in SQL that was copied out of a reply. Other SQL stays as it is. */
const char *sql_undo_reply_escapes(const TALLOC_CTX *ctx, const char *sql);

typedef struct {
    const char *text;
    /* "UPDATE", "FOR UPDATE"...: what was taken out. NULL if the text only reads, and so may also be run. */
    const char *write;
} ReadForm;

/* Takes the query out of EXPLAIN, PREPARE, DECLARE and COPY; makes a SELECT of UPDATE, DELETE, MERGE
 * and INSERT ... SELECT, also inside WITH; drops row locks. Anything else is left for the guard to judge. */
Error *sql_as_read(const TALLOC_CTX *ctx, const char *sql, ReadForm *read);
