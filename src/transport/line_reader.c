#include "transport/line_reader.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { READ_BYTES = 16384, KEPT_CAPACITY = 4 * READ_BYTES };

static void drop_lines_given_out(LineReader *reader)
{
    Buffer *buffer = &reader->buffer;
    buffer->length -= reader->start;
    memmove(buffer->data, buffer->data + reader->start, reader->start ? buffer->length : 0);
    reader->scanned -= reader->start;
    reader->start = 0;
    if (buffer->length == 0 && buffer->capacity > KEPT_CAPACITY) {
        talloc_free(buffer->data);
        *buffer = buffer_new(buffer->ctx);
    }
}

static void fill(LineReader *reader)
{
    Buffer *buffer = &reader->buffer;
    drop_lines_given_out(reader);
    buffer_reserve(buffer, READ_BYTES);
    struct pollfd watched[] = {{.fd = reader->input, .events = POLLIN}, {.fd = reader->stop, .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched), -1) < 0)
        return;
    ssize_t length = watched[1].revents ? 0 : read(reader->input, buffer->data + buffer->length, READ_BYTES);
    if (length > 0) {
        buffer->length += (size_t)length;
    } else if (length == 0 || (errno != EINTR && errno != EAGAIN)) {
        reader->has_ended = true;
        if (!watched[1].revents)
            buffer_add_char(buffer, '\n'); /* the last line needs no line break */
    }
}

LineStatus line_read(LineReader *reader, const char **line, size_t *length)
{
    Buffer *buffer = &reader->buffer;
    for (;;) {
        const char *end = memchr(buffer->data + reader->scanned, '\n', buffer->length - reader->scanned);
        reader->scanned = end ? (size_t)(end - buffer->data) + 1 : buffer->length;
        *line = buffer->data + reader->start;
        *length = reader->scanned - reader->start - (end != NULL);

        bool was_skipping = reader->is_skipping;
        bool is_too_long = *length > reader->max_length;
        reader->is_skipping = !end && (was_skipping || is_too_long);
        if (end || reader->is_skipping)
            reader->start = reader->scanned;
        if (!was_skipping && (end || is_too_long))
            return is_too_long ? LINE_TOO_LONG : LINE_READ;
        if (!end && reader->has_ended)
            return LINE_END;
        if (!end)
            fill(reader);
    }
}
