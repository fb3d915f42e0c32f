/* Splits what arrives on a descriptor into lines, holding no more than one line's limit in memory. */
#pragma once

#include "base/buffer.h"

typedef struct {
    int input;
    int stop; /* reading ends when this descriptor becomes readable */
    size_t max_length;
    Buffer buffer;
    size_t start;   /* of the first line not yet given out */
    size_t scanned; /* up to here there is no line break */
    bool is_skipping;
    bool has_ended;
} LineReader;

typedef enum { LINE_READ, LINE_TOO_LONG, LINE_END } LineStatus;

/* The line holds until the next call. One that is too long is reported at once, and the rest of it is skipped. */
LineStatus line_read(LineReader *reader, const char **line, size_t *length);
