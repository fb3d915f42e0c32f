/* What each name in a parsed statement means, by the server's rules: which table, CTE or subquery a column comes from,
 * at which level of the query, and what a star or an ORDER BY name stands for.
 *
 *   const Scope *scope = scope_resolve(ctx, statement, find_relation, model);
 *   FOR_EACH_WITHIN (node, statement)
 *       if (scope_reference(scope, node)->meaning == SCOPE_UNKNOWN) ...
 *
 * It never guesses. Where the columns of a source are not known, a name that may be one of them is SCOPE_UNSURE. Names
 * within an opaque node are not seen: ask the tree's `has_opaque`. */
#pragma once

#include "sql/tree/tree.h"

typedef enum {
    SCOPE_RELATION_UNSURE, /* it may exist, with any columns */
    SCOPE_RELATION_FOUND,
    SCOPE_RELATION_MISSING,
} ScopePresence;

typedef struct {
    ScopePresence presence;
    TextList columns;   /* in their order, without dropped ones */
    const char *schema; /* where it was found, if the caller knows */
    const void *data;   /* the caller's own */
} ScopeRelation;

/* `schema` is NULL for a name that has none. It is not asked about CTEs. */
typedef ScopeRelation ScopeCatalog(const char *schema, const char *name, void *data);

typedef struct ScopeSource ScopeSource;
typedef struct ScopeColumn ScopeColumn;
typedef LIST(const ScopeSource *) ScopeSources;
typedef LIST(const ScopeColumn *) ScopeColumnList;

/* A column of a source, or one that a statement returns. There is one object for each, so pointers can be compared. */
struct ScopeColumn {
    const char *name;
    const ScopeSource *source;   /* NULL for a statement's output */
    size_t position;             /* in its source or output, from 0 */
    const char *relation_column; /* of a table or view: its name there, whatever an alias calls it */
    /* What computes it: an output's expression (for a star, the STAR), or the call behind a function's column. */
    const SqlNode *expression;
    /* The columns whose values it hands on unchanged: a subquery's output, the arms of a UNION, the rows of VALUES,
     * both sides of USING, what a star or a plain column in a select list names. With WITH RECURSIVE they form circles.
     */
    ScopeColumnList inputs;
    bool is_untraced; /* it may also hand on columns that are not known */
};

typedef struct {
    ScopeColumnList list;
    bool is_open;  /* there may be more than these */
    size_t placed; /* so many at the start are at their true position; all, unless it is open */
} ScopeColumns;

typedef enum {
    SOURCE_RELATION, /* a table or view; also `excluded`, and `old` and `new` in RETURNING */
    SOURCE_CTE,
    SOURCE_SUBQUERY,
    SOURCE_FUNCTION,
    SOURCE_JOIN, /* its columns are those of its sides, the same objects, but for the ones that USING merges */
    SOURCE_OPAQUE,
} ScopeSourceKind;

/* One item of FROM, or the table that a write changes. */
struct ScopeSource {
    ScopeSourceKind kind;
    const SqlNode *node;
    const SqlNode *statement; /* whose FROM it is in */
    const char *name;         /* its alias, or else its own name; NULL for a join without an alias */
    ScopeColumns columns;
    ScopeRelation relation; /* SOURCE_RELATION */
    const SqlNode *cte;     /* SOURCE_CTE: the SQL_CTE */
    bool is_nullable;       /* an outer join of its statement can fill it with NULLs */
};

typedef enum {
    SCOPE_NO_NAME,       /* the node is none of those that scope_reference() lists */
    SCOPE_COLUMN,        /* `column` of `source` */
    SCOPE_SYSTEM_COLUMN, /* ctid, xmin... of `source` */
    SCOPE_WHOLE_ROW,     /* the name of `source`, as a value */
    SCOPE_STAR,          /* `columns`, of the `candidates`; for t.* also `source` */
    SCOPE_OUTPUT,        /* in ORDER BY, GROUP BY or DISTINCT ON: the name or number of the output `column` */
    /* It may be a column of the `candidates`, whose columns are not all known. If it is not, it is `column`, or else
     * the whole row of the candidate by that name. `source` is set if it can belong to no other. */
    SCOPE_UNSURE,
    SCOPE_AMBIGUOUS, /* the server refuses it: several of the `candidates` have it */
    SCOPE_UNKNOWN,   /* the server refuses it, unless t.f calls a function f(t). `source` is t, if that exists. */
} ScopeMeaning;

typedef struct {
    ScopeMeaning meaning;
    const ScopeColumn *column;
    const ScopeSource *source;
    size_t levels_up; /* 0 in its own statement, 1 in the one around that... */
    ScopeSources candidates;
    ScopeColumns columns;
} ScopeReference;

typedef struct Scope Scope;

/* `root` is that of a whole tree. Without a catalog, every relation is SCOPE_RELATION_UNSURE. The time is bounded:
 * in a statement with many thousands of sources, later names are SCOPE_UNSURE and scope_gave_up() says so. */
const Scope *scope_resolve(const TALLOC_CTX *ctx, const SqlNode *root, ScopeCatalog *catalog, void *data);
bool scope_gave_up(const Scope *scope);

/* Never NULL. For a COLUMN, a STAR (but that of count(*)), a NUMBER that is a position, and the NAME of a column that
 * is written to or stands in USING. */
const ScopeReference *scope_reference(const Scope *scope, const SqlNode *node);
/* Of a node that stands in FROM or is a write's TABLE; NULL for any other. */
const ScopeSource *scope_source(const Scope *scope, const SqlNode *node);
/* Those of one statement, joins included, each after its parts; with NULL, those of all. */
ScopeSources scope_sources(const TALLOC_CTX *ctx, const Scope *scope, const SqlNode *statement);
/* What a query, or a write's RETURNING, gives: with stars expanded, and named as the server names it. Never NULL. */
const ScopeColumns *scope_outputs(const Scope *scope, const SqlNode *statement);
/* The column of a table or view that this one hands on, through subqueries and CTEs; NULL if it is computed, or comes
 * from several, as after a UNION or USING. Takes NULL. */
const ScopeColumn *scope_origin(const ScopeColumn *column);

/* Whether something within `node` names, or may name, a source outside of it: a correlated subquery does. */
bool scope_is_correlated(const Scope *scope, const SqlNode *node);
/* Whether something within `node` names, or may name, this source. */
bool scope_uses(const Scope *scope, const SqlNode *node, const ScopeSource *source);
/* sql_equal() for two nodes of this tree, where columns are equal if they mean the same. */
bool scope_equal(const Scope *scope, const SqlNode *a, const SqlNode *b);
