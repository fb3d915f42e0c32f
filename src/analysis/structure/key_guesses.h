/* Guesses from names and types which key a column refers to. English only. */
#pragma once

#include "analysis/structure/schema.h"

typedef enum {
    GUESS_NONE,
    GUESS_WEAK,   /* owner_id to users: believed only once the values bear it out */
    GUESS_LIKELY, /* artist, org_id, tip_1_id, created_by */
    GUESS_STRONG, /* customer_id */
} GuessStrength;

typedef struct {
    GuessStrength strength;
    const Relation *relation;
    const Column *column;
} KeyGuess;

/* The keys of a schema, by the names that other tables would call them. */
typedef struct KeyNames KeyNames;

/* Needs the columns and constraints. */
KeyNames *key_names_new(const TALLOC_CTX *ctx, const Schema *schema);
/* One for each column of the relation. It leaves much garbage: give it a scratch context. */
KeyGuess *key_guesses(const TALLOC_CTX *ctx, const KeyNames *names, const Relation *relation);
/* Those of `names` that a guess for one of the relation's columns could lead to, and some more. */
OidList key_guess_candidates(const TALLOC_CTX *ctx, const Relation *relation, const RelationNameList *names);
/* False of views and partitions, which neither have keys of their own nor are referred to. */
bool relation_holds_own_rows(const Relation *relation);
