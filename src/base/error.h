/* Failures as values. A function that can fail returns Error *, and NULL for success. */
#pragma once

#include "base/memory.h"

typedef enum {
    ERROR_FAILED,     /* anything not named below */
    ERROR_USAGE,      /* a wrong, unknown or missing argument */
    ERROR_CONFIG,     /* a broken configuration */
    ERROR_REJECTED,   /* the guard, a scope or a limit refused the call */
    ERROR_CONNECTION, /* the server cannot be reached, or went away */
    ERROR_SQL,        /* the server refused a statement; see sqlstate */
    ERROR_TIMEOUT,    /* the call's budget or a statement's own timeout ran out */
    ERROR_CANCELLED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    const char *message;  /* the cause, as a sentence */
    const char *hint;     /* what to try */
    const char *sqlstate; /* five characters, or NULL */
    const char *reason;   /* of a rejection: a short static label for metrics and the audit line */
    const char *detail;   /* for the operator alone: may name a host or a user, so it never goes to an MCP client */
    size_t position;      /* 1-based character in the caller's SQL; 0 if unknown */
} Error;

/* Returns the error of `expression`, if any, from the enclosing function. */
#define TRY(expression)                                                                                                \
    do {                                                                                                               \
        Error *tried_ = (expression);                                                                                  \
        if (tried_)                                                                                                    \
            return tried_;                                                                                             \
    } while (0)

Error *error_new(const TALLOC_CTX *ctx, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((returns_nonnull));
Error *error_rejected(const TALLOC_CTX *ctx, const char *reason, const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((returns_nonnull));
/* Sets the hint and returns the same error. */
Error *error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3) __attribute__((returns_nonnull));
bool error_has_sqlstate(const Error *error, const char *sqlstate);
/* Cause, SQLSTATE and hint for a reply: short, valid UTF-8 and free of control characters. Leaves `detail` out. */
char *error_text(const TALLOC_CTX *ctx, const Error *error);
