#include "analysis/plan/log_entries.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static const char opening[] = "duration: ";
static const char wording[] = " ms  plan:";

/* Far above any log_line_prefix; it bounds the look back to the start of a line. */
enum { MAX_PREFIX_BYTES = 4096, CSV_FIELDS_AFTER_MESSAGE = 12, MAX_LINES_BETWEEN_PARTS = 50 };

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
        if (letter)
            buffer_add_char(out, controls[letter - letters]);
        else
            buffer_add_bytes(out, is_control ? " " : escape + 1, 1);
        text = escape + (is_control ? 6 : 2);
    }
}

/* Each of these reads the entry whose message begins at `at`, and returns its end; NULL if that is not there yet. */

/* Further lines begin with a tab, which log viewers turn into spaces. */
static const char *read_stderr(LogScanner *scanner, const char *at, const char *end, bool is_end)
{
    for (size_t spaces = 0, lines = 0;; lines++) {
        const char *line_end = find_byte(at, end, '\n');
        const char *next = line_end ? line_end + 1 : end;
        size_t blanks = 0;
        while (next + blanks < end && next[blanks] == ' ')
            blanks++;
        if (next + blanks == end && !is_end)
            return NULL;
        buffer_add_bytes(&scanner->message, at, (size_t)(next - at));
        spaces = lines == 0 ? blanks : spaces;
        if (next == end || (*next != '\t' && (spaces == 0 || blanks < spaces)))
            return next;
        at = next + (*next == '\t' ? 1 : spaces);
    }
}

/* rsyslog writes a line break as #012 and a tab as #011. */
static void add_syslog_text(Buffer *out, const char *text, const char *end)
{
    static const char line_break[] = "#012#011";
    for (const char *found; (found = find(text, end, line_break)); text = found + strlen(line_break)) {
        buffer_add_bytes(out, text, (size_t)(found - text));
        buffer_add_char(out, '\n');
    }
    buffer_add_bytes(out, text, (size_t)(end - text) - precedes(text, end, "\r"));
}

/* syslog gets a message in parts: "postgres[11]: [9-1] ", then "postgres[11]: [9-2] " and so on. */
typedef struct {
    char process[32]; /* "[11]: ", or empty */
    char message[32]; /* "[9-", or "[" without syslog_sequence_numbers; empty if the entry is not in parts */
} SyslogMarks;

static SyslogMarks syslog_marks(const char *line, const char *message)
{
    SyslogMarks marks = {0};
    for (const char *open = line; (open = find_byte(open, message, '[')); open++) {
        const char *close = open + 1;
        while (close < message && (isdigit((unsigned char)*close) || *close == '-'))
            close++;
        size_t length = (size_t)(close - open);
        if (message - close < 3 || *close != ']' || length + 3 >= sizeof marks.process)
            continue;
        bool follows_process = *marks.process && precedes(line, open, marks.process);
        if (close[1] == ' ' && (precedes(open, close, "-1") || (follows_process && precedes(open, close, "[1")))) {
            memcpy(marks.message, open, length - 1);
            break;
        }
        if (close[1] == ':' && !*marks.process)
            memcpy(marks.process, open, length + 3);
    }
    return marks;
}

/* A part that opens with a tab is a new line; any other goes on with a line that was too long. */
static void add_syslog_part(Buffer *out, const char *text, const char *end)
{
    size_t tab = text < end && *text == '\t';
    if (end - text >= 4 && precedes(text, text + 4, "#011"))
        tab = 4;
    if (tab)
        buffer_add_char(out, '\n');
    add_syslog_text(out, text + tab, end);
}

/* Other processes' lines may stand between the parts, so the scan goes on from the end of the first. */
static const char *read_syslog(LogScanner *scanner, const char *line, const char *at, const char *end, bool is_end)
{
    SyslogMarks marks = syslog_marks(line, at);
    /* A log_line_prefix such as [%p-%l] can look like a first part. */
    const char *second = find_byte(at, end, '\n');
    if (second && second + 1 < end && second[1] == '\t')
        return read_stderr(scanner, at, end, is_end);
    const char *first_end = NULL;
    for (size_t part = 1, strangers = 0; strangers <= MAX_LINES_BETWEEN_PARTS;) {
        const char *line_end = find_byte(at, end, '\n');
        if (!line_end && !is_end)
            return NULL;
        line_end = line_end ? line_end : end;
        char mark[64];
        (void)snprintf(mark, sizeof mark, "%s%zu] ", marks.message, part);
        const char *found = first_end ? find(at, line_end, mark) : at;
        if (found && (!first_end || find(at, found, marks.process))) {
            add_syslog_part(&scanner->message, first_end ? found + strlen(mark) : at, line_end);
            part++;
            strangers = 0;
        } else {
            strangers++;
        }
        first_end = first_end ? first_end : line_end;
        if (line_end == end || !*marks.message)
            break;
        at = line_end + 1;
    }
    buffer_add_char(&scanner->message, '\n');
    return first_end;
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
    if ((after_wording != '\n' && after_wording != '\r' && after_wording != '#') || *line == '\t')
        return 0;
    if (precedes(line, message, ",\""))
        return LOG_CSV;
    /* With log_error_verbosity = verbose, an SQLSTATE follows the level. */
    const char *mark = precedes(line, message, ":  ") ? ":  " : ":  00000: ";
    if (!precedes(line, message, mark) || follows_other_level(line, message - strlen(mark)))
        return 0;
    return after_wording == '#' || *syslog_marks(line, message).message ? LOG_SYSLOG : LOG_STDERR;
}

static const char *read_entry(LogScanner *scanner, LogFormat format, const char *line, const char *message,
                              const char *end, bool is_end, LogEntry *entry)
{
    if (format == LOG_STDERR)
        return read_stderr(scanner, message, end, is_end);
    if (format == LOG_SYSLOG)
        return read_syslog(scanner, line, message, end, is_end);
    if (format == LOG_CSV)
        return read_csv(scanner, message, end, is_end, entry);
    return read_json(scanner, message, end, is_end, entry);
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
        const char *next = read_entry(scanner, format, line, message, end, is_end, entry);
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
