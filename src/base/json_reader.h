/* Reads JSON with jansson into a tree that is freed with its context. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Strings may hold NUL. If an integer does not fit 64 bits, every number is read as a real. */
Error *json_read(const TALLOC_CTX *ctx, const char *text, size_t length, json_t **value);
/* Hands the reference to the context, and returns the value. */
json_t *json_owned_by(const TALLOC_CTX *ctx, json_t *value);
/* The member if it is a string; NULL otherwise, and for a NULL object. */
const char *json_member_text(const json_t *object, const char *key);
