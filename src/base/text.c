#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/utf8.h"

char *text_copy(const TALLOC_CTX *ctx, const char *text)
{
    return text ? text_copy_bytes(ctx, text, strlen(text)) : NULL;
}

char *text_copy_bytes(const TALLOC_CTX *ctx, const char *bytes, size_t length)
{
    char *copy = memory_checked(talloc_size(ctx, length + 1));
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *text_concat(const TALLOC_CTX *ctx, const char *first, const char *second)
{
    char *both = memory_checked(talloc_size(ctx, strlen(first) + strlen(second) + 1));
    memcpy(stpcpy(both, first), second, strlen(second) + 1);
    return both;
}

char *text_format(const TALLOC_CTX *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_checked(talloc_vasprintf(ctx, format, arguments));
    va_end(arguments);
    return text;
}

static char *trim_in_place(char *text)
{
    text += utf8_skip_bom(text) - text;
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

char *text_trim(const TALLOC_CTX *ctx, const char *text)
{
    char *copy = text_copy(ctx, text);
    const char *trimmed = trim_in_place(copy);
    return memmove(copy, trimmed, strlen(trimmed) + 1);
}

char *text_lower(const TALLOC_CTX *ctx, const char *text)
{
    char *lower = text_copy_bytes(ctx, text, strlen(text));
    for (char *at = lower; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at + ('a' - 'A'));
    return lower;
}

char *text_upper(const TALLOC_CTX *ctx, const char *text)
{
    char *upper = text_copy_bytes(ctx, text, strlen(text));
    for (char *at = upper; *at; at++)
        if (*at >= 'a' && *at <= 'z')
            *at = (char)(*at - ('a' - 'A'));
    return upper;
}

const char *text_clip(const TALLOC_CTX *ctx, const char *text, size_t max_bytes)
{
    size_t length = strlen(text);
    return length <= max_bytes ? text : text_format(ctx, "%.*s…", (int)utf8_prefix(text, length, max_bytes), text);
}

const char *text_mended(const TALLOC_CTX *ctx, const char *text)
{
    size_t length = strlen(text);
    if (utf8_is_valid(text, length))
        return text;
    Buffer mended = buffer_new(ctx);
    for (size_t at = 0, width; at < length; at += MAX(width, 1)) {
        uint32_t code;
        width = utf8_decode(text + at, length - at, &code);
        buffer_add_bytes(&mended, width ? text + at : UTF8_REPLACEMENT, width ? width : strlen(UTF8_REPLACEMENT));
    }
    return buffer_text(&mended);
}

char *text_join(const TALLOC_CTX *ctx, const TextList *parts, const char *separator)
{
    Buffer out = buffer_new(ctx);
    for (size_t i = 0; i < parts->count; i++) {
        buffer_add(&out, i ? separator : "");
        buffer_add(&out, parts->items[i]);
    }
    return buffer_text(&out);
}

char *text_join_first(const TALLOC_CTX *ctx, const TextList *parts, const char *separator, size_t most)
{
    char *shown = text_join(ctx, &(TextList){parts->items, MIN(parts->count, most)}, separator);
    return parts->count > most ? text_format(ctx, "%s and %zu more", shown, parts->count - most) : shown;
}

TextList text_split(const TALLOC_CTX *ctx, const char *text, char separator)
{
    TextList parts = {0};
    for (char *rest = text_copy(ctx, text); rest;) {
        char *part = rest;
        rest = strchr(part, separator);
        if (rest)
            *rest++ = '\0';
        part = trim_in_place(part);
        if (*part)
            *LIST_ADD(ctx, &parts) = part;
    }
    return parts;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && *a == *b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_is_one_of(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (text_equal(text, *choices))
            return true;
    return false;
}

bool text_list_has(const TextList *list, const char *text)
{
    FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

const char *text_paired_with(const TextList *pairs, const char *name)
{
    for (size_t i = 0; i + 1 < pairs->count; i += 2)
        if (text_equal(pairs->items[i], name))
            return pairs->items[i + 1];
    return NULL;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_list_sort(TextList *list)
{
    LIST_SORT(list, by_text);
}

bool text_sorted_list_has(const TextList *list, const char *text)
{
    return LIST_SEARCH(list, &text, by_text) != NULL;
}

bool text_to_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}

bool text_to_real(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

bool text_to_bool(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

int text_percent_escape(const char *text, size_t length)
{
    if (length < 3 || text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return -1;
    return (int)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16);
}

char *text_integer(const TALLOC_CTX *ctx, int64_t value)
{
    return text_format(ctx, "%" PRId64, value);
}

char *text_count(const TALLOC_CTX *ctx, double count)
{
    const char *digits = text_format(ctx, "%.0f", fabs(count));
    Buffer out = buffer_new(ctx);
    buffer_add(&out, count <= -1 ? "-" : "");
    for (size_t left = strlen(digits); left > 0; left--) {
        buffer_add_char(&out, *digits++);
        if (left % 3 == 1 && left > 1)
            buffer_add_char(&out, ',');
    }
    return buffer_text(&out);
}

static char *with_unit(const TALLOC_CTX *ctx, double amount, const char *unit)
{
    return text_format(ctx, amount < 10 ? "%.2g %s" : "%.0f %s", amount, unit);
}

char *text_size(const TALLOC_CTX *ctx, double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return with_unit(ctx, bytes, units[unit]);
}

char *text_duration(const TALLOC_CTX *ctx, double milliseconds)
{
    double seconds = milliseconds / 1000;
    if (seconds < 1)
        return with_unit(ctx, milliseconds, "ms");
    if (seconds < 120)
        return with_unit(ctx, seconds, "s");
    if (seconds < 7200)
        return with_unit(ctx, seconds / 60, "min");
    return seconds < 172800 ? with_unit(ctx, seconds / 3600, "h") : with_unit(ctx, seconds / 86400, "days");
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
