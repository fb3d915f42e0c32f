/* Finds the set of indexes that makes a workload cheapest within a budget. It knows indexes only by number, size and
 * upkeep, and gets every cost through a function.
 *
 * Each answer names the indexes that its plan uses, and that plan stays possible in any set that holds them. So the
 * choice (choose.h) runs in memory over the plans seen so far, and questions are spent only around its result. */
#pragma once

#include "analysis/index/set.h"
#include "base/deadline.h"

typedef struct {
    double size_bytes;
    double upkeep; /* what having it costs, in weighted cost */
    size_t table;  /* any number that is equal for one table */
} SearchIndex;

typedef struct {
    IndexSet offered;
    IndexSet used;
    double cost;
} KnownPlan;

typedef struct {
    double weight; /* of one unit of its cost */
    double cost;   /* with no new index */
    IndexSet relevant;
    IndexSet own;          /* the relevant ones that were made for it */
    LIST(KnownPlan) plans; /* filled by the search */
} SearchStatement;

typedef struct {
    size_t statement;
    KnownPlan plan; /* `offered` is the question; `used` and `cost` are the answer, with NAN for none */
} CostQuestion;

typedef struct {
    SearchIndex *indexes;
    size_t index_count;
    SearchStatement *statements; /* heaviest first */
    size_t statement_count;
    double budget_bytes; /* INFINITY for none */
    size_t max_indexes;
    double min_saving;        /* an index must take this share off some statement, given the others */
    double min_saved_cost;    /* and this much cost */
    const Deadline *deadline; /* for exploring; the chosen set is still measured and costed after it */

    /* ERROR_TIMEOUT ends the search with the best set so far; any other error fails it. */
    Error *(*cost)(void *context, CostQuestion *questions, size_t count);
    /* Optional. Replaces guessed sizes among `chosen` by firm ones, and says whether any changed. */
    bool (*measure)(void *context, const IndexSet *chosen);
    void *context;
} SearchProblem;

typedef struct {
    IndexSet chosen;
    bool is_cut_short;
} SearchResult;

Error *index_search(const TALLOC_CTX *ctx, SearchProblem *problem, SearchResult *result);
/* The cheapest known plan that needs no more than `available`. */
KnownPlan search_plan_with(const SearchStatement *statement, const IndexSet *available);
