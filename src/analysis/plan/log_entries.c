#include "analysis/plan/log_entries.h"

#include <ctype.h>
#include <stdlib.h>

static const char opening[] = "duration: ";
static const char wording[] = " ms  plan:";

/* Far above any log_line_prefix; it bounds the look back to the start of a line. */
enum { MAX_PREFIX_BYTES = 4096, CSV_FIELDS_AFTER_MESSAGE = 12 };

LogScanner log_scanner_new(const TALLOC_CTX *ctx)
{
    return (LogScanner){LOG_ANY, buffer_new(ctx), buffer_new(ctx), buffer_new(ctx)};
}

static const char *find(const char *text, const char *end, const char *wanted)
{
    return memmem(text, (size_t)(end - text), wanted, strlen(wanted));
}

static const char *find_byte(const char *text, const char *end, char wanted)
{
    return memchr(text, wanted, (size_t)(end - text));
}

static bool precedes(const char *start, const char *at, const char *text)
{
    return (size_t)(at - start) >= strlen(text) && memcmp(at - strlen(text), text, strlen(text)) == 0;
}

static int64_t read_integer(const char *text, const char *end)
{
    char digits[24] = {0};
    memcpy(digits, text, MIN((size_t)(end - text), sizeof digits - 1));
    return strtoll(digits, NULL, 10);
}

/* The server escapes only quotes, backslashes and control characters. A parser of all JSON is five times slower. */
const char *log_add_json_string(Buffer *out, const char *text, const char *end)
{
    static const char letters[] = "nrtbf";
    static const char controls[] = "\n\r\t\b\f";
    for (const char *quote = NULL;;) {
        if (!quote || quote < text)
            quote = find_byte(text, end, '"');
        if (!quote)
            return NULL;
        const char *escape = find_byte(text, quote, '\\');
        buffer_add_bytes(out, text, (size_t)((escape ? escape : quote) - text));
        if (!escape)
            return quote;
        const char *letter = memchr(letters, escape[1], sizeof letters - 1);
        bool is_control = escape[1] == 'u' && quote - escape >= 6;
        buffer_add_bytes(out, letter ? &controls[letter - letters] : is_control ? " " : escape + 1, 1);
        text = escape + (is_control ? 6 : 2);
    }
}

/* Each of these reads the entry whose message begins at `at`, and returns its end; NULL if that is not there yet. */

static const char *read_stderr(LogScanner *scanner, const char *at, const char *end, bool is_end)
{
    for (;;) {
        const char *line_end = find_byte(at, end, '\n');
        const char *next = line_end ? line_end + 1 : end;
        if (next == end && !is_end)
            return NULL;
        buffer_add_bytes(&scanner->message, at, (size_t)(next - at));
        if (next == end || *next != '\t')
            return next;
        at = next + 1;
    }
}

static const char *read_csv(LogScanner *scanner, const char *at, const char *end, bool is_end, LogEntry *entry)
{
    for (bool is_doubled = true; is_doubled; at += is_doubled) {
        const char *quote = find_byte(at, end, '"');
        if (!quote || quote + 1 == end)
            return NULL;
        is_doubled = quote[1] == '"';
        buffer_add_bytes(&scanner->message, at, (size_t)(quote - at) + is_doubled);
        at = quote + 1;
    }
    size_t fields = 0;
    for (bool is_quoted = false; at < end && (is_quoted || *at != '\n'); at++) {
        is_quoted ^= *at == '"';
        if (*at == ',' && !is_quoted && ++fields == CSV_FIELDS_AFTER_MESSAGE)
            entry->queryid = read_integer(at + 1, end);
    }
    return at < end || is_end ? at : NULL;
}

static const char *read_json(LogScanner *scanner, const char *at, const char *end, bool is_end, LogEntry *entry)
{
    static const char key[] = ",\"query_id\":";
    const char *line_end = find_byte(at, end, '\n');
    if (!line_end && !is_end)
        return NULL;
    line_end = line_end ? line_end : end;
    const char *rest = log_add_json_string(&scanner->message, at, line_end);
    const char *queryid = rest ? find(rest, line_end, key) : NULL;
    entry->queryid = queryid ? read_integer(queryid + strlen(key), line_end) : 0;
    return line_end;
}

static const char *read_database(LogScanner *scanner, LogFormat format)
{
    static const char key[] = ",\"dbname\":\"";
    const char *prefix = buffer_text(&scanner->prefix);
    const char *end = prefix + scanner->prefix.length;
    scanner->database.length = 0;
    if (format == LOG_JSON && strstr(prefix, key))
        log_add_json_string(&scanner->database, strstr(prefix, key) + strlen(key), end);
    size_t field = 0;
    bool is_quoted = false;
    for (const char *at = prefix; format == LOG_CSV && *at && field <= 2; at++) {
        is_quoted ^= *at == '"';
        if (*at == ',' && !is_quoted)
            field++;
        else if (field == 2 && (*at != '"' || (is_quoted && at[-1] == '"')))
            buffer_add_char(&scanner->database, *at);
    }
    return scanner->database.length ? buffer_text(&scanner->database) : NULL;
}

static const char *line_start(const char *log, const char *at)
{
    const char *limit = at - MIN((size_t)(at - log), (size_t)MAX_PREFIX_BYTES);
    while (at > limit && at[-1] != '\n')
        at--;
    return at;
}

/* The entry's own level is the first on its line. */
static bool follows_other_level(const char *line, const char *level_end)
{
    static const char *const levels[] = {"LOG",   "STATEMENT", "ERROR",  "DETAIL", "CONTEXT", "HINT",
                                         "QUERY", "WARNING",   "NOTICE", "INFO",   "FATAL"};
    for (const char *at = line; (at = find(at, level_end, ":  ")); at++)
        for (size_t i = 0; i < COUNT_OF(levels); i++)
            if (precedes(line, at, levels[i]))
                return true;
    return false;
}

/* 0 where the wording is only quoted, as in a logged statement. */
static LogFormat format_at(const char *line, const char *message, char after_wording)
{
    if (after_wording == '\\')
        return precedes(line, message, "\"message\":\"") ? LOG_JSON : 0;
    if ((after_wording != '\n' && after_wording != '\r') || *line == '\t')
        return 0;
    if (precedes(line, message, ",\""))
        return LOG_CSV;
    /* With log_error_verbosity = verbose, an SQLSTATE follows the level. */
    const char *mark = precedes(line, message, ":  ") ? ":  " : ":  00000: ";
    return precedes(line, message, mark) && !follows_other_level(line, message - strlen(mark)) ? LOG_STDERR : 0;
}

bool log_next_entry(LogScanner *scanner, const char *log, size_t length, bool is_end, size_t *offset, LogEntry *entry)
{
    const char *end = log + length;
    const char *first = log + *offset;
    for (const char *found = first; (found = find(found, end, wording)) && found + strlen(wording) < end; found++) {
        const char *digits = found;
        while (digits > first && (isdigit((unsigned char)digits[-1]) || digits[-1] == '.'))
            digits--;
        if (!precedes(first, digits, opening))
            continue;
        const char *message = digits - strlen(opening);
        const char *line = line_start(first, message);
        LogFormat format = format_at(line, message, found[strlen(wording)]) & scanner->formats;
        if (!format)
            continue;

        *entry = (LogEntry){0};
        scanner->message.length = scanner->prefix.length = 0;
        const char *next = format == LOG_STDERR ? read_stderr(scanner, message, end, is_end)
                           : format == LOG_CSV  ? read_csv(scanner, message, end, is_end, entry)
                                                : read_json(scanner, message, end, is_end, entry);
        *offset = (size_t)((next ? next : line) - log);
        if (!next)
            return false;
        buffer_add_bytes(&scanner->prefix, line, (size_t)(message - line));
        entry->message = buffer_text(&scanner->message);
        entry->prefix = buffer_text(&scanner->prefix);
        entry->database = read_database(scanner, format);
        return true;
    }
    *offset = (size_t)(line_start(first, end) - log);
    return false;
}
