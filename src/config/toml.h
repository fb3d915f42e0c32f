/* TOML as a plain tree whose members keep the order and the line numbers of the file. */
#pragma once

#include "base/error.h"

typedef enum { TOML_SCALAR, TOML_LIST, TOML_SECTION, TOML_UNSUPPORTED } TomlKind;

typedef struct TomlNode TomlNode;
struct TomlNode {
    TomlKind kind;
    const char *key; /* NULL in a list */
    size_t line;
    const char *text; /* of a scalar; a number or a boolean is spelt out */
    TomlNode *items;
    size_t count;
};

/* An error's message starts with "line N: " and quotes no value, since one may be a password. */
Error *toml_read(const TALLOC_CTX *ctx, const char *text, TomlNode *root);
