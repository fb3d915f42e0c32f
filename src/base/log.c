#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = memory_checked(talloc_vasprintf(NULL, format, arguments));
    va_end(arguments);

    Buffer line = buffer_new(message);
    buffer_add(&line, "pgsounder: ");
    buffer_add_printable(&line, message, strlen(message));
    buffer_add_char(&line, '\n');
    fwrite(line.data, 1, line.length, stderr);
    talloc_free(message);
}
