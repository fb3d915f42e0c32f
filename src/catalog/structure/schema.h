/* Reads relations into a Schema, in one round trip however many there are, and without waiting for a table's lock.
 *
 *     Schema schema;
 *     TRY(catalog_schema(ctx, db, &(SchemaRequest){.parts = SCHEMA_COLUMNS | SCHEMA_INDEXES}, &schema));
 *     if (schema.left_out)
 *         report_note(report, "%s", schema.left_out); */
#pragma once

#include "analysis/structure/schema.h"
#include "db/batch.h"

typedef enum {
    SCHEMA_COLUMNS = 1 << 0,
    SCHEMA_INDEXES = 1 << 1,
    SCHEMA_CONSTRAINTS = 1 << 2, /* foreign keys among them */
    SCHEMA_REFERENCED_BY = 1 << 3,
    SCHEMA_COMMENTS = 1 << 4,
    SCHEMA_ROUGH_SIZES = 1 << 5, /* with indexes and TOAST, as of the last VACUUM or ANALYZE */
    /* These two take locks and cost more. They skip locked relations, which `left_out` then names. */
    SCHEMA_SIZES = 1 << 6,       /* exact, and rough for what is not measured */
    SCHEMA_DEFINITIONS = 1 << 7, /* the SQL text of defaults, indexes and constraints, for the parts asked for */
    SCHEMA_EVERYTHING = (1 << 8) - 1,
    /* Cheaper forms, for a reader of the whole database. */
    SCHEMA_BRIEF_COLUMNS = 1 << 8,      /* no modifier, storage, collation or default; `type_name` only if NOT NULL */
    SCHEMA_BRIEF_FOREIGN_KEYS = 1 << 9, /* no other constraints, and no `target_columns` */
} SchemaPart;

/* Partitions are always read with their parent, with their figures, their indexes and the foreign keys declared on
 * them alone; their columns, other constraints and definitions only if they are asked for. */
typedef struct {
    unsigned parts;
    /* With none: all in the configured schema, or else in every schema that the role may use, bar the system's and
     * the views of extensions. */
    OidList oids;
    bool with_partitions;    /* count every partition as asked for */
    bool ignores_privileges; /* also schemas that the role may not use */
    bool ignores_configured_schema;
    size_t max_measured; /* with more tables and partitions than this, SCHEMA_SIZES measures none; 0 for no limit */
} SchemaRequest;

Error *catalog_schema(const TALLOC_CTX *ctx, const Db *db, const SchemaRequest *request, Schema *schema);
/* One relation, which must exist. `left_out` may be NULL. */
Error *catalog_relation(const TALLOC_CTX *ctx, const Db *db, uint32_t oid, unsigned parts, Relation **relation,
                        const char **left_out);

/* The same in two halves, to share a batch with other steps. With SCHEMA_SIZES or SCHEMA_DEFINITIONS, the steps that
 * follow keep the short lock_timeout. */
typedef struct SchemaSteps SchemaSteps;
SchemaSteps *catalog_schema_add(Batch *batch, const Db *db, const SchemaRequest *request);
Schema catalog_schema_read(SchemaSteps *steps);

/* For other readers: a step whose statement may use `asked` and `locked` of schema_scope.sql, and whose own parameters
 * start at $4. */
Step *catalog_add_scoped(Batch *batch, const Db *db, const SchemaRequest *request, const Statement *statement,
                         TextList params);

/* A lock can be taken between the look at pg_locks and the call that needs it; this bounds the wait. */
enum { CATALOG_LOCK_TIMEOUT_MS = 100 };

/* From the columns relname, relkind and schema, which is a regnamespace; zeroed if relname is NULL. */
RelationName catalog_read_name(const TALLOC_CTX *ctx, Row row, const char *oid_column);
/* The oids as an array to bind; NULL for an empty list. */
const char *catalog_oid_array(const TALLOC_CTX *ctx, const OidList *oids);
