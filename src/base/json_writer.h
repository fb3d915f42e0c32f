/* Writes JSON on one line. Numbers can be given as digits, so none is rounded; the output is always valid UTF-8. */
#pragma once

#include "base/buffer.h"

typedef struct {
    Buffer *out;
    bool needs_comma;
} JsonWriter;

/* `bracket` is one of { [ to open and } ] to close. */
void write_open(JsonWriter *json, char bracket);
void write_close(JsonWriter *json, char bracket);
void write_key(JsonWriter *json, const char *key);
/* NULL becomes null. */
void write_string(JsonWriter *json, const char *text);
void write_string_bytes(JsonWriter *json, const char *text, size_t length);
void write_integer(JsonWriter *json, int64_t value);
void write_bool(JsonWriter *json, bool value);
/* A value that is JSON already. Line breaks between its tokens become spaces. */
void write_raw(JsonWriter *json, const char *value);
/* A key and its string, or nothing if the string is NULL. */
void write_member(JsonWriter *json, const char *key, const char *text);
