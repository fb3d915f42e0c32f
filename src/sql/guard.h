/* Decides whether text is one statement that only reads. db/ sends no SQL of a caller's that has not passed here, and
 * it applies the function rule, which needs the live catalog, to the names collected here. */
#pragma once

#include "sql/lexer.h"
#include "sql/references.h"

typedef enum {
    READ_ROWS, /* SELECT, WITH, VALUES or TABLE: can stand as a subquery */
    READ_EXPLAIN,
    READ_SHOW,
} ReadKind;

typedef struct GuardedSql GuardedSql;

/* A refusal is an ERROR_REJECTED. The result borrows `sql`. */
Error *guard_check(const TALLOC_CTX *ctx, const char *sql, const GuardedSql **result);

/* Without the semicolons and comments at its end. */
const char *guarded_text(const GuardedSql *guarded);
const Tokens *guarded_tokens(const GuardedSql *guarded);
ReadKind guarded_kind(const GuardedSql *guarded);
const References *guarded_references(const GuardedSql *guarded);
/* The highest $n. */
size_t guarded_parameter_count(const GuardedSql *guarded);
/* Whether the result can quote a setting or a statement, and so must go through secret_mask_passwords(). */
bool guarded_may_show_passwords(const GuardedSql *guarded);
