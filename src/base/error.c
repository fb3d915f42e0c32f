#include "base/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

/* Clients drop the middle of a long error, and a server message can quote a whole value. */
enum { MAX_PART_BYTES = 2000 };

static Error *create(const TALLOC_CTX *ctx, ErrorKind kind, const char *format, va_list arguments) PRINTF_LIKE(3, 0);

static Error *create(const TALLOC_CTX *ctx, ErrorKind kind, const char *format, va_list arguments)
{
    Error *error = NEW(ctx, Error);
    error->kind = kind;
    error->message = memory_checked(talloc_vasprintf(error, format, arguments));
    return error;
}

Error *error_new(const TALLOC_CTX *ctx, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = create(ctx, kind, format, arguments);
    va_end(arguments);
    return error;
}

Error *error_rejected(const TALLOC_CTX *ctx, const char *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = create(ctx, ERROR_REJECTED, format, arguments);
    va_end(arguments);
    error->reason = reason;
    return error;
}

Error *error_hint(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->hint = memory_checked(talloc_vasprintf(error, format, arguments));
    va_end(arguments);
    return error;
}

bool error_has_sqlstate(const Error *error, const char *sqlstate)
{
    return error && text_equal(error->sqlstate, sqlstate);
}

static void add_part(Buffer *out, const char *part)
{
    const char *clipped = text_clip(out->ctx, part, MAX_PART_BYTES);
    buffer_add_printable(out, clipped, strlen(clipped));
}

char *error_text(const TALLOC_CTX *ctx, const Error *error)
{
    Buffer out = buffer_new(ctx);
    add_part(&out, error->message);
    if (error->sqlstate && error->position)
        buffer_format(&out, " (SQLSTATE %s, at character %zu)", error->sqlstate, error->position);
    else if (error->sqlstate)
        buffer_format(&out, " (SQLSTATE %s)", error->sqlstate);
    if (error->hint) {
        buffer_add(&out, "\nHint: ");
        add_part(&out, error->hint);
    }
    return buffer_text(&out);
}
