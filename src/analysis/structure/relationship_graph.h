/* Walks relationships in both directions: the tables around one, and the way to join two. */
#pragma once

#include "analysis/structure/relationships.h"

/* The relationships within `depth` steps of a table, in their given order. */
RelationshipList relationships_around(const TALLOC_CTX *ctx, const RelationshipList *all, uint32_t table, size_t depth);

typedef struct {
    bool exists;
    RelationshipList steps;
    const char *sql;           /* FROM ... JOIN ... ON ... */
    const char *shared_parent; /* a table that both its neighbours only refer to, so that rows multiply; or NULL */
    TextList alternatives;     /* conditions of other keys between the tables of a step */
} JoinPath;

/* The shortest, but for a dislike of inferred keys and of shared parents. */
JoinPath relationships_path(const TALLOC_CTX *ctx, const RelationshipList *all, const RelationName *from,
                            const RelationName *to);
