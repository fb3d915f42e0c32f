/* Reads the expressions that EXPLAIN prints, in which every operation has its own parentheses. */
#pragma once

#include "analysis/index/access.h"
#include "sql/lexer.h"

typedef struct {
    Reads *reads;
    const PlanNode *node;
    const Tokens *tokens;
    size_t first;
    size_t end;
} Expression;

/* Empty if `text` is NULL or unreadable. */
Expression expression_of(Reads *reads, const PlanNode *node, const char *text);
Expression expression_part(Expression whole, size_t first, size_t end);
Expression expression_unwrapped(Expression expression);
const Token *expression_token(Expression expression, size_t offset);
/* The first token outside brackets that is `word`, or `end`. */
size_t expression_find(Expression expression, const char *word);
/* Without the table's alias, as an index definition has it. */
const char *expression_sql(Expression expression);

/* Adds the columns that it names to those that their accesses need. */
void expression_mark_needed(Expression expression, bool is_passed_on);
typedef struct {
    bool has_own;
    bool has_other;
    bool has_subplan; /* one that runs again for each row */
    const Access *other;
} Sources;

/* Whether it names a column of `access`, or of anything else. */
Sources expression_sources(Expression expression, const Access *access);
/* The one access whose columns make it up, if an index could hold it; otherwise NULL. */
Access *expression_as_key(Expression expression, ShapeKey *key);
/* Tells its access why no index could. */
void expression_note_obstacle(Expression expression);

/* Adds what an index could serve to the accesses' conditions. */
void conditions_read(Expression expression);
