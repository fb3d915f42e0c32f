/* Reads the statements of a migration far enough to tell what they lock, rewrite and scan. It knows no catalog. */
#pragma once

#include "sql/ddl/lock_mode.h"
#include "sql/ddl/span.h"
#include "sql/script.h"

typedef struct {
    const char *schema; /* NULL if left to search_path */
    const char *name;
} DdlName;

typedef LIST(DdlName) DdlNameList;

typedef struct {
    DdlName name; /* as pg_type spells it: int4 for integer */
    int modifier; /* as atttypmod; -1 for none */
    bool is_array;
    bool is_serial;
    Span text;
} DdlType;

/* The values are pg_constraint.contype. */
typedef enum {
    DDL_CHECK = 'c',
    DDL_FOREIGN_KEY = 'f',
    DDL_NOT_NULL = 'n',
    DDL_PRIMARY_KEY = 'p',
    DDL_UNIQUE = 'u',
    DDL_EXCLUDE = 'x',
} DdlConstraintKind;

typedef struct {
    DdlConstraintKind kind;
    const char *name;
    TextList columns;
    Span body;       /* from CHECK, REFERENCES or the like to its end */
    Span expression; /* of CHECK and EXCLUDE */
    DdlName references;
    TextList referenced_columns;
    const char *index; /* USING INDEX */
    Span include;      /* the whole clause */
    Span timing;       /* DEFERRABLE and what follows */
    bool is_not_valid;
    bool nulls_are_equal;
    bool needs_own_index; /* has options that a separate CREATE INDEX would lose */
} DdlConstraint;

typedef enum { GENERATED_NEVER, GENERATED_IDENTITY, GENERATED_STORED, GENERATED_VIRTUAL } DdlGeneration;

typedef struct {
    DdlType type;
    Span collation; /* the whole clause */
    Span value;     /* the default, the generation expression or the USING of a type change */
    DdlGeneration generation;
    bool is_not_null;
    LIST(DdlConstraint) constraints;
} DdlColumn;

typedef enum {
    ACTION_OTHER, /* takes `lock`, and changes nothing that later statements depend on */
    ACTION_REWRITE,
    ACTION_SET_LOGGED,
    ACTION_SET_UNLOGGED,
    ACTION_MOVE, /* SET TABLESPACE */
    ACTION_ADD_COLUMN,
    ACTION_DROP_COLUMN,
    ACTION_RENAME_COLUMN,
    ACTION_SET_TYPE,
    ACTION_SET_DEFAULT, /* or drop it */
    ACTION_SET_NOT_NULL,
    ACTION_DROP_NOT_NULL,
    ACTION_ADD_CONSTRAINT,
    ACTION_DROP_CONSTRAINT,
    ACTION_RENAME_CONSTRAINT,
    ACTION_VALIDATE,
    ACTION_RENAME,
    ACTION_SET_SCHEMA,
    ACTION_ATTACH,
    ACTION_DETACH,
    ACTION_INHERIT,
    ACTION_DISINHERIT,
    ACTION_LIKE,
} DdlActionKind;

typedef struct {
    bool is_default;
    Span from, to; /* a range */
    Span values;   /* a list */
} DdlBound;

/* One action of ALTER, or one element of CREATE TABLE. */
typedef struct {
    DdlActionKind kind;
    Span text;
    LockMode lock;
    bool recurses;    /* to partitions and children */
    const char *name; /* the column or constraint */
    const char *new_name;
    bool is_optional; /* IF EXISTS or IF NOT EXISTS */
    bool cascades;
    DdlName other; /* the partition, parent or model table */
    DdlBound bound;
    DdlColumn column;
    DdlConstraint constraint;
} DdlAction;

typedef enum { WRITE_INSERT, WRITE_UPDATE, WRITE_DELETE, WRITE_MERGE } DdlWriteKind;

typedef struct {
    DdlWriteKind kind;
    DdlName table;
    Span target; /* the table and its alias */
    Span assignments;
    Span condition;
    bool is_simple; /* the whole statement, on one table, without RETURNING */
} DdlWrite;

typedef enum {
    DDL_UNKNOWN,
    DDL_HARMLESS, /* locks no table */
    DDL_BEGIN,
    DDL_COMMIT,
    DDL_ROLLBACK,
    DDL_SET,
    DDL_QUERY, /* reads or writes rows */
    DDL_CREATE_TABLE,
    DDL_CREATE_VIEW,
    DDL_CREATE_INDEX,
    DDL_CREATE_OBJECT, /* a type, domain, function, schema or sequence */
    DDL_CREATE_PART,   /* a trigger, policy or rule of `table` */
    DDL_DROP_PART,
    DDL_ALTER,
    DDL_ADD_ENUM_VALUE,
    DDL_DROP,
    DDL_LOCK,  /* takes `lock` on `names` and does no more: LOCK, COMMENT, ANALYZE... */
    DDL_GRANT, /* or REVOKE, on the tables in `names` */
    DDL_VACUUM,
    DDL_REWRITE, /* VACUUM FULL, CLUSTER */
    DDL_TRUNCATE,
    DDL_REINDEX,
    DDL_REFRESH,
} DdlKind;

typedef enum {
    OBJECT_TABLE,
    OBJECT_VIEW,
    OBJECT_MATVIEW,
    OBJECT_INDEX,
    OBJECT_SEQUENCE,
    OBJECT_TYPE,
    OBJECT_FUNCTION,
    OBJECT_SCHEMA,
} DdlObject;

typedef struct {
    DdlKind kind;
    size_t line;
    Span text;
    const char *problem; /* of DDL_UNKNOWN, as a clause */
    bool is_in_block;    /* found inside a DO block, which may skip it */
    int needs_version;   /* the first major version that has `feature` */
    const char *feature;
    const char *lone_command; /* what it is called, if it cannot run in a transaction block */

    DdlObject object;
    DdlName name;
    DdlNameList names; /* of statements that take a list; the parents in INHERITS */
    DdlName table;     /* that an index or a part is on; the parent of a partition */
    LockMode lock;
    bool is_optional; /* IF EXISTS, IF NOT EXISTS or OR REPLACE */
    bool recurses;    /* false with ONLY */
    bool cascades;
    bool is_concurrent;
    bool is_temporary;
    bool is_unlogged;
    bool is_volatile;
    bool has_no_data;
    bool chains;   /* COMMIT AND CHAIN */
    bool is_local; /* SET LOCAL */
    LIST(DdlAction) actions;
    DdlBound bound;
    Span partition_key;
    DdlColumn domain;
    const char *part; /* "trigger", "policy" or "rule" */

    struct {
        bool is_unique;
        bool nulls_are_equal;
        size_t concurrently_at; /* the token that CONCURRENTLY would stand before; also of REINDEX and REFRESH */
        Span definition;        /* all after the table */
        SpanList keys;          /* without their order, collation and operator class */
        Span predicate;
    } index;

    Span query;
    DdlNameList reads;
    LIST(DdlWrite) writes;
    TextList values; /* of SET, none for the default; the new labels of an enum */
} Ddl;

typedef struct {
    LIST(Ddl) statements;
    size_t down_line; /* see Script */
} DdlScript;

/* A DO block is a DDL_UNKNOWN, followed by the plain statements that can be seen in it. */
DdlScript ddl_read_script(const TALLOC_CTX *ctx, const char *sql);
/* False unless the whole span is one type. */
bool ddl_read_type(const TALLOC_CTX *ctx, Span span, DdlType *type);
