#include "report/terminal.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#ifdef __APPLE__
#include <xlocale.h>
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

#include "base/utf8.h"

/* Text wrapped narrower than this is harder to read than a line that overflows. */
enum { MIN_WRAPPED_COLUMNS = 20 };

static locale_t utf8_locale;

static void load_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, NULL);
}

/* The output is UTF-8 whatever the user's locale, and the process's own locale stays "C". */
static size_t next_character(const char *text, size_t length, size_t *columns)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t code = 0;
    size_t bytes = (unsigned char)*text < 0x80 ? 1 : utf8_decode(text, length, &code);
    *columns = 1;
    if (bytes <= 1)
        return 1;
    pthread_once(&once, load_locale);
    locale_t previous = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    *columns = width < 0 ? 1 : (size_t)width;
    return bytes;
}

size_t terminal_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t at = 0, columns; at < length; width += columns)
        at += next_character(text + at, length - at, &columns);
    return width;
}

size_t terminal_line_length(const char *text, size_t length, size_t columns)
{
    size_t after_space = 0;
    for (size_t at = 0, used = 0; at < length;) {
        size_t width;
        size_t bytes = next_character(text + at, length - at, &width);
        used += width;
        if (used > columns && at > 0)
            return after_space ? after_space : at;
        at += bytes;
        if (text[at - 1] == ' ' && used > columns / 2)
            after_space = at;
    }
    return length;
}

void terminal_style(Buffer *out, const Terminal *terminal, const char *style)
{
    if (terminal->has_colour)
        buffer_format(out, "\033[%sm", style ? style : "0");
}

void terminal_add(Buffer *out, const Terminal *terminal, const char *style, const char *text)
{
    terminal_style(out, terminal, style);
    buffer_add_printable(out, text, strlen(text));
    terminal_style(out, terminal, NULL);
}

void terminal_add_wrapped(Buffer *out, const Terminal *terminal, size_t indent, const char *text)
{
    Buffer safe = buffer_new(out->ctx);
    buffer_add_printable(&safe, text, strlen(text));
    size_t columns = MAX(terminal->columns, indent + MIN_WRAPPED_COLUMNS) - indent;
    for (size_t at = 0; at < safe.length;) {
        size_t length = terminal_line_length(safe.data + at, safe.length - at, columns);
        if (at > 0)
            buffer_format(out, "\n%*s", (int)indent, "");
        buffer_add_bytes(out, safe.data + at, length - (safe.data[at + length - 1] == ' '));
        at += length;
    }
    buffer_add_char(out, '\n');
    talloc_free(safe.data);
}
