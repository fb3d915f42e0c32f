/* What a statement can read from, and which columns of it are secret. */
#pragma once

#include "base/memory.h"

typedef enum { SOURCE_TABLE, SOURCE_VIEW, SOURCE_MATVIEW, SOURCE_FUNCTION } SourceKind;

typedef struct {
    uint32_t oid;
    SourceKind kind;
    const char *name;
    TextList columns; /* by attribute number, from 1; a dropped one is NULL */
    bool *is_secret;  /* for each column */
    bool hides_rows;  /* row security applies to this role */
} NamedSource;

typedef LIST(NamedSource) NamedSourceList;

bool source_has_secrets(const NamedSource *source);
bool sources_have_secrets(const NamedSourceList *sources);
/* Whether one of the sources of that name, or of any name if `source_name` is NULL, has such a column. */
bool sources_have_column(const NamedSourceList *sources, const char *source_name, const char *column, bool is_secret);
