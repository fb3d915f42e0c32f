#include "base/json_reader.h"

static int release(json_t **owner)
{
    json_decref(*owner);
    return 0;
}

json_t *json_owned_by(const TALLOC_CTX *ctx, json_t *value)
{
    json_t **owner = NEW(ctx, json_t *);
    *owner = value;
    talloc_set_destructor(owner, release);
    return value;
}

Error *json_read(const TALLOC_CTX *ctx, const char *text, size_t length, json_t **value)
{
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_error_t failure;
    *value = json_loadb(text, length, flags, &failure);
    if (!*value && json_error_code(&failure) == json_error_numeric_overflow)
        *value = json_loadb(text, length, flags | JSON_DECODE_INT_AS_REAL, &failure);
    if (!*value)
        return error_new(ctx, ERROR_FAILED, "Invalid JSON at line %d, column %d: %s.", failure.line, failure.column,
                         failure.text);
    json_owned_by(ctx, *value);
    return NULL;
}

const char *json_member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
