/* Finds where a wrong row estimate arises; the nodes above it only inherit the error. */

#include <math.h>

#include "analysis/fix/steps.h"
#include "analysis/plan/conditions.h"
#include "analysis/plan/node_text.h"
#include "analysis/plan/rule_parts.h"
#include "base/text.h"
#include "sql/names.h"

/* Smaller errors, or errors in fewer rows, seldom change the plan. */
static const double MISMATCH_FACTOR = 10;
static const double MISMATCH_ROWS = 100;

/* These pass on their input, or do not count their rows. */
static bool makes_no_estimate(const PlanNode *node)
{
    if (node_is(node, "CTE Scan"))
        return !node_text(node, "Filter");
    return text_is_one_of(node->type,
                          (const char *const[]){"Hash", "Sort", "Incremental Sort", "Materialize", "Memoize", "Gather",
                                                "Gather Merge", "Limit", "LockRows", "ModifyTable", "Bitmap Index Scan",
                                                "BitmapAnd", "BitmapOr", "Append", "Merge Append", NULL});
}

typedef struct {
    double planned;
    double actual;
} RowCounts;

static RowCounts counts_of(const PlanNode *node)
{
    bool is_shared = node_flag(node, "Parallel Aware");
    return (RowCounts){node->planned_rows * rules_parallel_divisor(node),
                       node->actual_rows * (is_shared ? fmin(node->processes, node->loops) : 1)};
}

/* Positive if there were more rows than planned: the logarithm of the factor. */
static double error_of(const PlanNode *node)
{
    RowCounts rows = counts_of(node);
    if (!(node->loops > 0) || isnan(rows.planned) || makes_no_estimate(node))
        return 0;
    double error = log(fmax(rows.actual, 1) / fmax(rows.planned, 1));
    return error < 0 && node->may_stop_early ? 0 : error;
}

static const char *scan_advice(const Rules *rules, const PlanNode *node, bool *analyze_helps)
{
    static const char *const keys[] = {"Filter", "Index Cond", "Recheck Cond"};
    const TALLOC_CTX *ctx = rules->matches;
    if (node_text(node, "Filter") && strstr(node_text(node, "Filter"), "SubPlan ")) {
        *analyze_helps = false;
        return "The planner guesses how many rows pass a subquery; as a join or NOT EXISTS it has statistics.";
    }
    TextList columns = {0};
    bool has_expression = false;
    bool has_parameter = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        ColumnUseList uses = node_column_uses(ctx, node, keys[i]);
        has_parameter |= uses.count > 0 && strchr(node_text(node, keys[i]), '$');
        for (size_t u = 0; u < uses.count && columns.count < 4; u++) {
            has_expression |=
                !uses.items[u].is_compared || (uses.items[u].cast && !text_equal(uses.items[u].cast, "text"));
            if (!text_list_has(&columns, uses.items[u].name))
                *LIST_ADD(ctx, &columns) = uses.items[u].name;
        }
    }
    *analyze_helps = !has_expression && !(has_parameter && rules->review->is_generic);
    if (has_expression)
        return "The planner has no statistics on an expression: index it, or use CREATE STATISTICS on it.";
    if (!*analyze_helps)
        return "The plan is generic, so it assumes an average value.";
    return columns.count < 2 ? "Refresh the table's statistics."
                             : text_format(ctx,
                                           "Refresh the statistics; if that fails, %s depend on each other and "
                                           "need CREATE STATISTICS.",
                                           sql_name_list(ctx, &columns));
}

static void report_mismatch(Rules *rules, const PlanNode *node, double error)
{
    const TALLOC_CTX *ctx = rules->matches;
    RowCounts rows = counts_of(node);
    bool analyze_helps = false;
    const char *advice = "Check the statistics of the columns that it uses.";
    if (node->relation)
        advice = scan_advice(rules, node, &analyze_helps);
    else if (node_is(node, "Function Scan"))
        advice = "ALTER FUNCTION ... ROWS sets the estimate.";
    else if (node_text(node, "Join Type"))
        advice = "The inputs do not explain it: check the statistics of the join columns.";
    Finding *finding = rules_match(rules, node, SEVERITY_MEDIUM, "ROW_ESTIMATE_MISMATCH",
                                   "%s gave %s rows%s, %s times %s than the %s planned. %s",
                                   node->relation ? node->type : node_title(ctx, node), text_count(ctx, rows.actual),
                                   node->loops > node->processes ? " a loop" : "", text_count(ctx, exp(fabs(error))),
                                   error > 0 ? "more" : "fewer", text_count(ctx, rows.planned), advice);
    if (analyze_helps)
        fix_attach(fix_analyze(fix_new(ctx), finding->object), finding);
}

void check_estimates(Rules *rules)
{
    const Plan *plan = rules->plan;
    /* For each node, how far its inputs were off in either direction. Children come after their parent. */
    struct Inherited {
        double more;
        double fewer;
    } *inherited = NEW_ARRAY(rules->matches, struct Inherited, plan->count);
    double threshold = log(MISMATCH_FACTOR) - 1e-9;
    for (size_t id = plan->count; plan->is_analyzed && id-- > 0;) {
        const PlanNode *node = &plan->nodes[id];
        double error = error_of(node);
        double explained = error > 0 ? inherited[id].more : inherited[id].fewer;
        RowCounts rows = counts_of(node);
        bool is_mismatch = fabs(error) >= threshold && fmax(rows.actual, rows.planned) >= MISMATCH_ROWS;
        if (is_mismatch && fabs(error) - explained >= threshold)
            report_mismatch(rules, node, error);
        if (!node->parent || node->role == ROLE_SUB_PLAN)
            continue;
        struct Inherited *above = &inherited[node->parent->id];
        above->more = fmax(above->more, fmax(inherited[id].more, is_mismatch ? error : 0));
        above->fewer = fmax(above->fewer, fmax(inherited[id].fewer, is_mismatch ? -error : 0));
    }
}
