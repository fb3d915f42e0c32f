#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

enum { FIRST_CAPACITY = 48 };

Buffer buffer_new(const TALLOC_CTX *ctx)
{
    return (Buffer){.ctx = ctx, .data = memory_checked(talloc_size(ctx, FIRST_CAPACITY)), .capacity = FIRST_CAPACITY};
}

void buffer_reserve(Buffer *buffer, size_t extra)
{
    if (buffer->capacity - buffer->length > extra)
        return;
    buffer->capacity = MAX(buffer->capacity * 2, buffer->length + extra + 1);
    buffer->data = memory_checked(talloc_realloc_size(buffer->ctx, buffer->data, buffer->capacity));
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    for (;;) {
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        int written = vsnprintf(buffer->data + buffer->length, room, format, arguments);
        va_end(arguments);
        size_t needed = (size_t)MAX(written, 0);
        if (needed < room) {
            buffer->length += needed;
            return;
        }
        buffer_reserve(buffer, needed);
    }
}

/* What ends a line, moves a terminal's cursor or reorders the text around it. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_escape(Buffer *buffer, uint32_t code)
{
    if (code == '\n')
        buffer_add(buffer, "\\n");
    else if (code == '\r')
        buffer_add(buffer, "\\r");
    else if (code == '\t')
        buffer_add(buffer, "\\t");
    else if (code < 0x80)
        buffer_format(buffer, "\\x%02x", code);
    else
        buffer_format(buffer, "\\u%04x", code);
}

void buffer_add_printable(Buffer *buffer, const char *text, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        if (text[at] >= ' ' && text[at] <= '~') {
            at++;
            continue;
        }
        uint32_t code;
        size_t width = utf8_decode(text + at, length - at, &code);
        if (width && !is_control(code)) {
            at += width;
            continue;
        }
        buffer_add_bytes(buffer, text + copied, at - copied);
        if (width)
            add_escape(buffer, code);
        else
            buffer_add(buffer, UTF8_REPLACEMENT);
        at += MAX(width, 1);
        copied = at;
    }
    buffer_add_bytes(buffer, text + copied, length - copied);
}

char *buffer_text(Buffer *buffer)
{
    buffer->data[buffer->length] = '\0';
    return buffer->data;
}
