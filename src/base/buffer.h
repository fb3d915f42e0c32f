/* A growable byte string on a talloc context. */
#pragma once

#include <string.h>

#include "base/memory.h"

typedef struct {
    const TALLOC_CTX *ctx;
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

Buffer buffer_new(const TALLOC_CTX *ctx);
/* Makes room for `extra` more bytes and a terminator. */
void buffer_reserve(Buffer *buffer, size_t extra);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds text for a person to read on one line: control characters become \n or \x1b, invalid UTF-8 becomes U+FFFD. */
void buffer_add_printable(Buffer *buffer, const char *text, size_t length);
/* The contents, NUL-terminated; owned by the context and valid until the next addition. */
char *buffer_text(Buffer *buffer) __attribute__((returns_nonnull));

static inline void buffer_add_bytes(Buffer *buffer, const char *bytes, size_t length)
{
    if (buffer->capacity - buffer->length <= length)
        buffer_reserve(buffer, length);
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
}

static inline void buffer_add(Buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

static inline void buffer_add_char(Buffer *buffer, char character)
{
    buffer_add_bytes(buffer, &character, 1);
}
