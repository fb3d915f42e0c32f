/* The cost of one scan of an index, after PostgreSQL's costsize.c. */
#pragma once

#include "analysis/index/access.h"

typedef struct {
    const PlanNode *join;  /* whose conditions take their values from its other side; may be NULL */
    const Ordering *order; /* that the rows must come in; may be NULL */
    size_t choice;         /* with `arm`: one arm of an OR, in place of the plain conditions */
    size_t arm;
    double loops; /* repeated scans find pages cached */
} ScanDemand;

typedef struct {
    double startup;
    double total;        /* INFINITY if the index cannot meet the demand */
    double row_fraction; /* that it fetches */
} ScanCost;

/* Of the way down a B-tree to its first row. */
double btree_descent_cost(const IndexShape *shape);
ScanCost index_scan_cost(const IndexEnvironment *environment, const Access *access, const IndexShape *shape,
                         ScanDemand demand);
