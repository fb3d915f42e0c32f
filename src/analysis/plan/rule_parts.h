/* What the files of plan rules share. */
#pragma once

#include "analysis/plan/rules.h"

/* A report of its own collects every match, of which plan_review() passes on the weightiest. */
typedef struct {
    const PlanReview *review;
    const Plan *plan;
    Report *matches;
} Rules;

/* About the node's table, if it has one, and weighed by its share of the plan. `node` may be NULL. */
Finding *rules_match(Rules *rules, const PlanNode *node, Severity severity, const char *code, const char *format, ...)
    PRINTF_LIKE(5, 6);
/* Of the time, or else of the cost, from 0 to 1: the node with all below it. */
double rules_share(const Rules *rules, const PlanNode *node);
/* "82% of the time" */
const char *rules_share_text(const Rules *rules, const PlanNode *node);
/* Real if the plan was analyzed, and otherwise planned. */
double rules_loops(const Rules *rules, const PlanNode *node);
/* By how much the planner divided the rows of a parallel scan; 1 for any other node. */
double rules_parallel_divisor(const PlanNode *node);
/* Ends a finding with the advice to raise work_mem so far, if that is reasonable. */
void rules_offer_work_mem(Finding *finding, const Rules *rules, double bytes);

void check_scans(Rules *rules);
void check_estimates(Rules *rules);
void check_memory(Rules *rules, const PlanNode *node);
void check_repetition(Rules *rules, const PlanNode *node);
void check_overheads(Rules *rules);
