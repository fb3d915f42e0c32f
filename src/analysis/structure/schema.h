/* What the catalog says of relations, as plain facts. catalog/structure/schema.h fills these; rules and tools read
 * them. Names are bare unless they are called `qualified`. NAN stands for an unknown figure. */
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

typedef LIST(RelationName) RelationNameList;
typedef LIST(uint32_t) OidList;

typedef struct {
    const char *name;
    int number; /* attnum */
    uint32_t type;
    uint32_t base_type;    /* beneath any domains */
    const char *type_name; /* as SQL writes it: character varying(40), shop.mood */
    int modifier;          /* atttypmod */
    char category;         /* typcategory: A array, B boolean, D time, E enum, N number, S string, U other... */
    int length;            /* typlen: bytes, or negative if it varies */
    int alignment;         /* in bytes */
    uint32_t collation;
    bool is_not_null;
    bool is_readable;
    bool has_default; /* or a generation expression */
    char identity;    /* 'a' always, 'd' by default, or 0 */
    char generated;   /* 's' stored, 'v' virtual, or 0 */
    const char *comment;
    const char *default_value; /* or the generation expression; needs SCHEMA_DEFINITIONS */
} Column;

typedef struct {
    const char *column;     /* NULL for an expression */
    const char *expression; /* needs SCHEMA_DEFINITIONS */
    const char *opclass;    /* int4_ops, text_pattern_ops */
    bool has_default_opclass;
    uint32_t collation;
    bool is_descending;
    bool nulls_first;
} IndexKey;

typedef struct {
    uint32_t oid;
    uint32_t parent; /* the partitioned index that it is attached to, or 0 */
    const char *name;
    const char *qualified;
    const char *method; /* btree, gin... */
    LIST(IndexKey) keys;
    TextList included;
    bool is_partitioned;
    bool is_unique;
    bool is_primary;
    bool is_valid;
    bool is_partial;
    bool is_replica_identity;
    bool backs_constraint; /* a primary key, unique or exclusion constraint, or the target of a foreign key */
    double size_bytes;     /* with `scans`, summed over its partitions */
    double scans;
    double unused_s;        /* for how long the history has seen no scan; 0 if it does not know */
    bool has_old_scans;     /* from before that time, which `scans` leaves out */
    const char *predicate;  /* needs SCHEMA_DEFINITIONS */
    const char *definition; /* CREATE INDEX...; needs SCHEMA_DEFINITIONS */
} Index;

/* The values are pg_constraint.contype. */
typedef enum {
    CONSTRAINT_PRIMARY_KEY = 'p',
    CONSTRAINT_UNIQUE = 'u',
    CONSTRAINT_FOREIGN_KEY = 'f',
    CONSTRAINT_CHECK = 'c',
    CONSTRAINT_EXCLUSION = 'x',
} ConstraintKind;

typedef struct {
    uint32_t oid;
    ConstraintKind kind;
    const char *name;
    RelationName table;
    TextList columns; /* in the key's order */
    bool is_validated;
    bool is_inherited; /* a copy of its parent table's */
    uint32_t index;    /* that enforces it; of a foreign key, the one on its target */
    RelationName target;
    TextList target_columns; /* pair up with `columns` */
    char on_delete;          /* 'a' no action, 'r' restrict, 'c' cascade, 'n' set null, 'd' default */
    const char *definition;  /* needs SCHEMA_DEFINITIONS */
} Constraint;

typedef LIST(Column) ColumnList;
typedef LIST(Index) IndexList;
typedef LIST(Constraint) ConstraintList;

typedef struct Relation Relation;
typedef LIST(Relation *) RelationList;

struct Relation {
    RelationName name;
    const char *comment;
    double rows;        /* an estimate; NAN if never analyzed. These four figures are summed over its partitions. */
    double live_rows;   /* the statistics collector's count, which a reset or a standby puts at 0 */
    double size_bytes;  /* with indexes and TOAST; NAN for a view or a foreign table, or if sizes were not asked for */
    double heap_bytes;  /* the rows alone */
    bool size_is_exact; /* otherwise as of the last VACUUM or ANALYZE */
    bool is_locked;     /* ACCESS EXCLUSIVE is held or awaited; known with SCHEMA_SIZES or SCHEMA_DEFINITIONS */
    bool is_readable;   /* the role may SELECT every column */
    bool has_row_security;
    bool hides_rows;   /* row security applies to this role */
    bool is_populated; /* false for a materialized view that was never refreshed */
    bool is_unlogged;
    bool has_children;          /* partitions or heirs, now or once */
    uint32_t parent;            /* of a partition; otherwise 0 */
    RelationList partitions;    /* one level down */
    ColumnList columns;         /* in the table's order */
    IndexList indexes;          /* the primary key's first, then by name */
    ConstraintList constraints; /* by name */
    ConstraintList referenced_by;
};

typedef struct {
    RelationList relations; /* those asked for, by schema and name */
    RelationList by_oid;    /* the same with all their partitions, by oid */
    const char *left_out;   /* a note on what locks kept from being read, or NULL */
} Schema;

/* What ANALYZE found in one column. The values are real data: redact those of secret columns. */
typedef struct {
    uint32_t relation;
    const char *column;
    double null_fraction;
    double average_width;
    double distinct; /* n_distinct: a count, minus a share of the rows, or 0 for unknown */
    double correlation;
    TextList common_values;
    LIST(double) common_frequencies;
    TextList histogram;
} ColumnStatistics;

typedef LIST(ColumnStatistics) ColumnStatisticsList; /* by relation and column */

/* Each of these gives NULL if there is none. */
Relation *schema_relation(const Schema *schema, uint32_t oid);
Column *relation_column(const Relation *relation, const char *name);
Column *relation_column_numbered(const Relation *relation, long number);
Index *relation_index(const Relation *relation, uint32_t oid);
const Constraint *relation_primary_key(const Relation *relation);
const ColumnStatistics *statistics_of_column(const ColumnStatisticsList *list, uint32_t relation, const char *column);

/* table, partitioned, view, matview or foreign. */
const char *relation_kind_name(RelationKind kind);
/* The size of its rows, also where no VACUUM or ANALYZE has seen them yet. */
double relation_likely_bytes(const Relation *relation);
/* Sorts a RelationList by that size, the smallest first. */
int relation_by_size(const void *a, const void *b);
/* Every partition, at any depth, that is not itself partitioned. */
RelationList relation_leaves(const TALLOC_CTX *ctx, const Relation *relation);
/* Whether a unique index allows each combination of these columns once at most. Needs the indexes. */
bool relation_is_unique_on(const Relation *relation, const TextList *columns);
/* Whether an index finds the rows that refer to one target row: in a partitioned table, one on each leaf will do. */
bool foreign_key_is_indexed(const Relation *relation, const Constraint *key);

/* For whoever fills a Schema: sorts both lists, then links partitions to their parents. */
void schema_link(const TALLOC_CTX *ctx, Schema *schema);
/* Once it is filled: sorts each relation's indexes and constraints, and adds the figures of partitions, and of their
 * indexes, to those of their parents. Call it once. */
void schema_settle(Schema *schema);
void statistics_sort(ColumnStatisticsList *list);
