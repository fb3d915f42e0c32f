#include "base/json_writer.h"

#include <inttypes.h>

#include "base/scan.h"
#include "base/utf8.h"

static void begin_value(JsonWriter *json)
{
    if (json->needs_comma)
        buffer_add_char(json->out, ',');
    json->needs_comma = true;
}

void write_open(JsonWriter *json, char bracket)
{
    begin_value(json);
    buffer_add_char(json->out, bracket);
    json->needs_comma = false;
}

void write_close(JsonWriter *json, char bracket)
{
    buffer_add_char(json->out, bracket);
    json->needs_comma = true;
}

void write_key(JsonWriter *json, const char *key)
{
    write_string(json, key);
    buffer_add_char(json->out, ':');
    json->needs_comma = false;
}

static void add_escape(Buffer *out, unsigned char byte)
{
    static const char escaped[] = "\"\\\n\r\t";
    const char *found = memchr(escaped, byte, sizeof escaped - 1);
    if (found)
        buffer_add_bytes(out, (const char[]){'\\', "\"\\nrt"[found - escaped]}, 2);
    else
        buffer_format(out, "\\u%04x", byte);
}

static void add_text(Buffer *out, const char *text, size_t length, bool is_string)
{
    buffer_reserve(out, length + length / 16);
    while (length > 0) {
        size_t plain = is_string ? scan_plain(text, length, '"', '\\') : scan_plain(text, length, 0, 0);
        buffer_add_bytes(out, text, plain);
        text += plain;
        length -= plain;
        if (length == 0)
            return;
        uint32_t code;
        size_t width = utf8_decode(text, length, &code);
        if (width == 0)
            buffer_add(out, UTF8_REPLACEMENT);
        else if (code >= 0x7f)
            buffer_add_bytes(out, text, width);
        else if (is_string)
            add_escape(out, (unsigned char)code);
        else
            buffer_add_char(out, ' ');
        text += MAX(width, 1);
        length -= MAX(width, 1);
    }
}

void write_string_bytes(JsonWriter *json, const char *text, size_t length)
{
    begin_value(json);
    buffer_add_char(json->out, '"');
    add_text(json->out, text, length, true);
    buffer_add_char(json->out, '"');
}

void write_string(JsonWriter *json, const char *text)
{
    if (text)
        write_string_bytes(json, text, strlen(text));
    else
        write_raw(json, "null");
}

void write_integer(JsonWriter *json, int64_t value)
{
    begin_value(json);
    buffer_format(json->out, "%" PRId64, value);
}

void write_bool(JsonWriter *json, bool value)
{
    write_raw(json, value ? "true" : "false");
}

void write_raw(JsonWriter *json, const char *value)
{
    begin_value(json);
    add_text(json->out, value, strlen(value), false);
}

void write_member(JsonWriter *json, const char *key, const char *text)
{
    if (!text)
        return;
    write_key(json, key);
    write_string(json, text);
}
