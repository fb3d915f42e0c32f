/* What the catalog says of relations, as plain facts. catalog/ fills these; rules and tools read them. */
#pragma once

#include "base/memory.h"

/* The values are pg_class.relkind. */
typedef enum {
    RELATION_TABLE = 'r',
    RELATION_PARTITIONED = 'p',
    RELATION_VIEW = 'v',
    RELATION_MATVIEW = 'm',
    RELATION_FOREIGN = 'f',
} RelationKind;

typedef struct {
    uint32_t oid;
    RelationKind kind;
    const char *schema;
    const char *name;
    const char *qualified; /* quoted as SQL needs */
} RelationName;
