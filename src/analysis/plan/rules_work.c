/* Rules on work that need not be done: spilling to disk, repeating, skipping rows, and what surrounds the execution. */

#include <math.h>

#include "analysis/fix/steps.h"
#include "analysis/plan/node_text.h"
#include "analysis/plan/rule_parts.h"
#include "base/json_reader.h"
#include "base/text.h"

/* From here a hash or merge join usually beats a loop. */
static const double MANY_LOOPS = 1000;
/* A subplan matters sooner, since it cannot be reordered or hashed; it must then take this share of the plan. */
static const double MANY_SUBPLAN_RUNS = 100;
static const double NOTABLE_SHARE = 0.25;
static const double DOMINANT_SHARE = 0.5;
/* A table often has several triggers, which add up. */
static const double TRIGGER_SHARE = 0.1;
/* Skipping rows costs as much as returning them. */
static const double LARGE_OFFSET_ROWS = 1000;
/* Overheads below this are noise. */
static const double NOTABLE_MS = 5;
/* In memory a sorted row has a header and a slot, and its allocation is rounded up to a power of two. */
static const double SORT_BYTES_PER_ROW = 80;
/* Batches are uneven, and the plan gives the size of one. */
static const double HASH_MARGIN = 1.25;
/* A hash entry with the state of a few aggregates, and a page's entry in a bitmap. */
static const double GROUP_BYTES = 160;
static const double BITMAP_BYTES_PER_PAGE = 80;
static const double CHEAP_WORK_MEM_BYTES = 128 << 20;
static const double KB = 1024;

static double sort_disk_kb(const json_t *keys)
{
    if (text_equal(json_member_text(keys, "Sort Space Type"), "Disk"))
        return fmax(plan_number(keys, "Sort Space Used"), 1);
    const json_t *groups = json_object_get(json_object_get(keys, "Pre-sorted Groups"), "Sort Space Disk");
    return fmax(plan_number(groups, "Peak Sort Space Used"), 0);
}

static double hash_disk_kb(const json_t *keys)
{
    return fmax(plan_number(keys, "Disk Usage"), 0);
}

static double lossy_pages(const json_t *keys)
{
    return fmax(plan_number(keys, "Lossy Heap Blocks"), 0);
}

/* The most that the leader or any one worker had. */
static double most_of(const PlanNode *node, double (*measure)(const json_t *))
{
    double most = measure(node->keys);
    const json_t *workers = json_object_get(node->keys, "Workers");
    for (size_t i = 0; i < json_array_size(workers); i++)
        most = fmax(most, measure(json_array_get(workers, i)));
    return most;
}

static const char *keys_text(const Rules *rules, const PlanNode *node, const char *key)
{
    enum { MAX_KEY_BYTES = 100 };
    TextList keys = node_list(rules->matches, node, key);
    return keys.count ? text_clip(rules->matches, text_join(rules->matches, &keys, ", "), MAX_KEY_BYTES) : "its keys";
}

static void check_sort(Rules *rules, const PlanNode *node)
{
    double bytes = most_of(node, sort_disk_kb) * KB;
    if (bytes == 0)
        return;
    const PlanNode *input = node_child(node, ROLE_OUTER);
    double rows = input ? fmax(input->actual_rows, 0) : 0;
    Finding *finding = rules_match(rules, node, SEVERITY_MEDIUM, "SORT_SPILLED_TO_DISK",
                                   "Sorting %s rows by %s wrote %s to disk. Sort fewer rows or columns, or index that "
                                   "order.",
                                   text_count(rules->matches, rows), keys_text(rules, node, "Sort Key"),
                                   text_size(rules->matches, bytes));
    /* With more memory the planner may give up its workers, so where that is cheap, one process gets room for all. */
    double needed = 2 * bytes + rows * SORT_BYTES_PER_ROW;
    rules_offer_work_mem(finding, rules, fmax(needed, fmin(needed * node->processes, CHEAP_WORK_MEM_BYTES)));
}

static void check_hash(Rules *rules, const PlanNode *node)
{
    const TALLOC_CTX *ctx = rules->matches;
    double memory = node_count(node, "Peak Memory Usage") * KB;
    double batches = node_count(node, "Hash Batches");
    double disk = most_of(node, hash_disk_kb) * KB;
    if (batches > 1) {
        /* A parallel hash table is one for all processes, and gets work_mem from each. */
        double builders = node_flag(node, "Parallel Aware") ? node->processes : 1;
        Finding *finding = rules_match(
            rules, node, SEVERITY_MEDIUM, "HASH_SPILLED_TO_DISK",
            "The hash table for %s (%s rows) was split into %s batches on disk. Join fewer rows or columns.",
            node->parent ? keys_text(rules, node->parent, "Hash Cond") : "a join",
            text_count(ctx, node->actual_rows * builders), text_count(ctx, batches));
        rules_offer_work_mem(finding, rules, HASH_MARGIN * memory * batches / builders);
    } else if (disk > 0 && node_is(node, "Aggregate")) {
        Finding *finding =
            rules_match(rules, node, SEVERITY_MEDIUM, "HASH_SPILLED_TO_DISK",
                        "Grouping by %s into %s groups wrote %s to disk. Group fewer rows.",
                        keys_text(rules, node, "Group Key"), text_count(ctx, node->actual_rows), text_size(ctx, disk));
        double groups = fmax(node->actual_rows + node_count(node, "Rows Removed by Filter"), node->planned_rows);
        rules_offer_work_mem(finding, rules, memory + groups * (GROUP_BYTES + 2 * node_count(node, "Plan Width")));
    }
}

/* A BRIN index gives whole pages by design, and so no exact ones. */
static void check_bitmap(Rules *rules, const PlanNode *node)
{
    double lossy = most_of(node, lossy_pages);
    double exact = node_count(node, "Exact Heap Blocks");
    if (lossy == 0 || exact == 0)
        return;
    const TALLOC_CTX *ctx = rules->matches;
    Finding *finding = rules_match(rules, node, SEVERITY_MEDIUM, "LOSSY_BITMAP",
                                   "The bitmap outgrew work_mem, so %s of %s pages were rechecked whole, discarding %s "
                                   "rows. Narrow the condition.",
                                   text_count(ctx, lossy), text_count(ctx, lossy + exact),
                                   text_count(ctx, node_count(node, "Rows Removed by Index Recheck") * node->loops));
    rules_offer_work_mem(finding, rules, (lossy + exact) * node->processes * BITMAP_BYTES_PER_PAGE);
}

void check_memory(Rules *rules, const PlanNode *node)
{
    check_sort(rules, node);
    check_hash(rules, node);
    check_bitmap(rules, node);
}

/* The scan at the bottom of a chain of single inputs, or the node where that chain forks. */
static const PlanNode *source_of(const PlanNode *node)
{
    while (!node->relation && !node_child(node, ROLE_INNER) && node_child(node, ROLE_OUTER))
        node = node_child(node, ROLE_OUTER);
    return node;
}

static void check_nested_loop(Rules *rules, const PlanNode *node)
{
    const TALLOC_CTX *ctx = rules->matches;
    const PlanNode *outer = node_child(node, ROLE_OUTER);
    const PlanNode *inner = node_child(node, ROLE_INNER);
    if (!outer || !inner)
        return;
    bool is_analyzed = rules->plan->is_analyzed;
    double loops = is_analyzed ? inner->loops : round(outer->planned_rows * outer->planned_loops);
    if (!(loops >= MANY_LOOPS) || loops < 2 * rules_loops(rules, node))
        return;
    const PlanNode *source = source_of(inner);
    bool is_lookup = node_text(source, "Index Cond") || node_text(source, "Recheck Cond");
    bool is_misjudged = outer->actual_rows >= 10 * outer->planned_rows;
    double share = rules_share(rules, node) - rules_share(rules, outer);
    Severity severity = SEVERITY_HIGH;
    if (share < NOTABLE_SHARE || (is_lookup && !is_analyzed))
        severity = SEVERITY_LOW;
    else if (is_lookup || share < DOMINANT_SHARE)
        severity = SEVERITY_MEDIUM;
    const char *advice = "Index the join columns, or join on an equality so that it can hash.";
    if (is_misjudged)
        advice = text_format(ctx, "The planner expected %s: mend that estimate first.",
                             text_count(ctx, outer->planned_rows * node->loops));
    else if (is_lookup)
        advice = "Each is an index lookup: filter the outer rows earlier if you can.";
    rules_match(rules, source, severity, "NESTED_LOOP_HIGH_LOOPS",
                "A nested loop goes through %s %s%s times (%.0f%% of the %s). %s", node_title(ctx, source),
                is_analyzed ? "" : "about ", text_count(ctx, loops), 100 * fmax(share, 0),
                rules->plan->is_timed ? "time" : "cost", advice)
        ->weight = share;
}

static void check_subplan(Rules *rules, const PlanNode *node)
{
    double runs = rules_loops(rules, node);
    double share = rules_share(rules, node);
    bool is_per_row = runs >= 2 * rules_loops(rules, node->parent);
    if (!is_per_row || !(runs >= MANY_LOOPS || (runs >= MANY_SUBPLAN_RUNS && share >= NOTABLE_SHARE)))
        return;
    const TALLOC_CTX *ctx = rules->matches;
    const PlanNode *source = source_of(node);
    const char *name = node_text(node, "Subplan Name");
    Severity severity = node_is(source, "Seq Scan") ? SEVERITY_HIGH : SEVERITY_MEDIUM;
    if (share < NOTABLE_SHARE)
        severity = SEVERITY_LOW;
    rules_match(rules, source, severity, "SUBPLAN_PER_ROW",
                "%s (%s) runs once a row, %s%s times (%s). Rewrite the subquery as a join, or NOT IN as NOT EXISTS.",
                name ? name : "A subplan", node_title(ctx, source), rules->plan->is_analyzed ? "" : "about ",
                text_count(ctx, runs), rules_share_text(rules, node))
        ->weight = share;
}

/* An estimated plan shows the offset only as start-up cost: that share of the input is read before the first row. */
static void check_offset(Rules *rules, const PlanNode *node)
{
    const PlanNode *input = node_child(node, ROLE_OUTER);
    if (!input)
        return;
    double skipped = input->actual_rows - node->actual_rows;
    if (!rules->plan->is_analyzed) {
        double start = node_count(input, "Startup Cost");
        double wait = node_count(node, "Startup Cost") - start;
        bool is_readable = wait >= 1 && input->total_cost > start && !node_child(node, ROLE_INIT_PLAN);
        skipped = is_readable ? round(wait / (input->total_cost - start) * input->planned_rows) : 0;
    }
    if (!(skipped >= LARGE_OFFSET_ROWS))
        return;
    bool is_guess = rules->review->is_generic && !rules->plan->is_analyzed;
    rules_match(rules, source_of(input), is_guess ? SEVERITY_LOW : SEVERITY_MEDIUM, "LARGE_OFFSET",
                "OFFSET reads and discards %s%s rows%s. Page by key instead: WHERE key > the last one seen.",
                rules->plan->is_analyzed ? "" : "about ", text_count(rules->matches, skipped),
                is_guess ? " (a guess, if it is a parameter)" : "");
}

void check_repetition(Rules *rules, const PlanNode *node)
{
    if (node_is(node, "Nested Loop"))
        check_nested_loop(rules, node);
    if (node_is(node, "Limit"))
        check_offset(rules, node);
    if (node->role == ROLE_SUB_PLAN && node->parent)
        check_subplan(rules, node);
}

static void check_triggers(Rules *rules, double execution_ms)
{
    const TALLOC_CTX *ctx = rules->matches;
    const json_t *triggers = json_object_get(rules->plan->keys, "Triggers");
    for (size_t i = 0; i < json_array_size(triggers); i++) {
        const json_t *trigger = json_array_get(triggers, i);
        double ms = plan_number(trigger, "Time");
        double share = fmin(ms / fmax(execution_ms, ms), 1);
        if (!(ms >= NOTABLE_MS && share >= TRIGGER_SHARE))
            continue;
        const char *constraint = json_member_text(trigger, "Constraint Name");
        const char *name = constraint ? constraint : json_member_text(trigger, "Trigger Name");
        rules_match(rules, NULL, share >= DOMINANT_SHARE ? SEVERITY_HIGH : SEVERITY_MEDIUM, "SLOW_TRIGGER",
                    "%s %s took %s in %s calls (%.0f%% of the time). %s",
                    constraint ? "Checking constraint" : "Trigger", name ? name : "?", text_duration(ctx, ms),
                    text_count(ctx, fmax(plan_number(trigger, "Calls"), 0)), 100 * share,
                    constraint ? "If it is a foreign key, index its referencing columns."
                               : "slow_functions shows what its function costs.")
            ->weight = share;
    }
}

void check_overheads(Rules *rules)
{
    const TALLOC_CTX *ctx = rules->matches;
    const Plan *plan = rules->plan;
    double execution_ms = isnan(plan->execution_ms) ? plan->nodes->total_ms : plan->execution_ms;
    double jit_ms = plan_number(json_object_get(json_object_get(plan->keys, "JIT"), "Timing"), "Total");
    /* Each worker compiles for itself, at the same time, and the plan gives the sum. */
    double processes = 1;
    FOR_EACH_NODE (node, plan) {
        processes = fmax(processes, node->processes);
        if (node->loops > 0 && node_number(node, "Workers Launched") < node_number(node, "Workers Planned"))
            rules_match(rules, node, SEVERITY_MEDIUM, "WORKERS_NOT_LAUNCHED",
                        "Only %.0f of %.0f planned workers started. Others had taken max_parallel_workers or "
                        "max_worker_processes, or the client fetched through a cursor.",
                        node_count(node, "Workers Launched"), node_count(node, "Workers Planned"));
    }
    jit_ms /= processes;
    if (jit_ms >= NOTABLE_MS && jit_ms >= NOTABLE_SHARE * execution_ms) {
        Finding *finding = rules_match(
            rules, NULL, jit_ms >= DOMINANT_SHARE * execution_ms ? SEVERITY_HIGH : SEVERITY_MEDIUM, "JIT_OVERHEAD",
            "JIT compiling took %s of %s. Turn it off for this query, or raise jit_above_cost.",
            text_duration(ctx, jit_ms), text_duration(ctx, execution_ms));
        fix_attach(fix_set(fix_new(ctx), "jit", "off"), finding);
    }
    if (plan->planning_ms >= NOTABLE_MS && plan->planning_ms > execution_ms)
        rules_match(rules, NULL, SEVERITY_MEDIUM, "PLANNING_DOMINATES",
                    "Planning took %s and execution %s. Prepare the statement, or let it touch fewer partitions or "
                    "joins.",
                    text_duration(ctx, plan->planning_ms), text_duration(ctx, execution_ms));
    check_triggers(rules, execution_ms);
}
