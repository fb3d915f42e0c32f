#include "analysis/plan/node_text.h"

#include <math.h>

#include "base/buffer.h"
#include "base/text.h"
#include "sql/names.h"

/* One long IN list must not crowd out the rest of a reply. */
enum { MAX_EXPRESSION_BYTES = 240, MAX_INDENTED_DEPTH = 24 };

Cell cell_ms(const TALLOC_CTX *ctx, double milliseconds)
{
    if (milliseconds < 1)
        return cell_real(ctx, milliseconds, 3);
    return cell_real(ctx, milliseconds, milliseconds < 100 ? 2 : 1);
}

static void add_type(Buffer *out, const PlanNode *node)
{
    const char *join = node_text(node, "Join Type");
    const char *strategy = node_text(node, "Strategy");
    const char *mode = node_text(node, "Partial Mode");
    buffer_add(out, node_flag(node, "Parallel Aware") ? "Parallel " : "");
    if (mode && !text_equal(mode, "Simple"))
        buffer_format(out, "%s ", mode);
    if (text_equal(strategy, "Hashed"))
        buffer_add(out, "Hash");
    else if (node_is(node, "Aggregate") && strategy && !text_equal(strategy, "Plain"))
        buffer_add(out, text_equal(strategy, "Sorted") ? "Group" : strategy);

    if (node_is(node, "ModifyTable") && node_text(node, "Operation")) {
        buffer_add(out, node_text(node, "Operation"));
    } else if (join && !text_equal(join, "Inner")) {
        buffer_add_bytes(out, node->type, strlen(node->type) - (text_ends_with(node->type, " Join") ? 5 : 0));
        buffer_format(out, " %s Join", join);
    } else {
        buffer_add(out, node->type);
    }
    if (node_text(node, "Custom Plan Provider"))
        buffer_format(out, " (%s)", node_text(node, "Custom Plan Provider"));
    buffer_add(out, text_equal(node_text(node, "Scan Direction"), "Backward") ? " Backward" : "");
}

const char *node_title(const TALLOC_CTX *ctx, const PlanNode *node)
{
    Buffer out = buffer_new(ctx);
    add_type(&out, node);
    if (node->index)
        buffer_format(&out, " %s %s", node->relation ? "using" : "on", sql_name(ctx, node->index));
    const char *name = node->relation ? node->relation : node_text(node, "CTE Name");
    name = name ? name : node_text(node, "Function Name");
    if (name)
        buffer_format(&out, " on %s", node->relation ? node_table(ctx, node) : sql_name(ctx, name));
    if (node->alias && !text_equal(node->alias, name))
        buffer_format(&out, " %s%s", name ? "" : "on ", sql_name(ctx, node->alias));
    return buffer_text(&out);
}

static void add_expressions(const TALLOC_CTX *ctx, const PlanNode *node, TextList *parts)
{
    static const char *const keys[] = {"Index Cond",  "Recheck Cond", "TID Cond",        "Hash Cond", "Merge Cond",
                                       "Join Filter", "Filter",       "One-Time Filter", "Order By",  "Sort Key",
                                       "Group Key",   "Cache Key",    "Remote SQL"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        TextList values = node_list(ctx, node, keys[i]);
        if (values.count > 0)
            *LIST_ADD(ctx, parts) = text_format(ctx, "%s: %s", keys[i],
                                                text_clip(ctx, text_join(ctx, &values, ", "), MAX_EXPRESSION_BYTES));
    }
}

static void add_counters(const TALLOC_CTX *ctx, const PlanNode *node, TextList *parts)
{
    static const struct {
        const char *key;
        double above;
    } counters[] = {{"Rows Removed by Filter"},
                    {"Rows Removed by Join Filter"},
                    {"Rows Removed by Index Recheck"},
                    {"Heap Fetches"},
                    {"Lossy Heap Blocks"},
                    {"Hash Batches", 1},
                    {"HashAgg Batches", 1},
                    {"Workers Planned"},
                    {"Subplans Removed"}};
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (node_count(node, counters[i].key) > counters[i].above)
            *LIST_ADD(ctx, parts) = text_format(ctx, "%s: %.0f", counters[i].key, node_count(node, counters[i].key));
    if (node_text(node, "Sort Method"))
        *LIST_ADD(ctx, parts) = text_format(ctx, "%s, %s", node_text(node, "Sort Method"),
                                            text_size(ctx, node_count(node, "Sort Space Used") * 1024));
    double blocks = node_count(node, "Shared Read Blocks");
    FOR_EACH (child, &node->children)
        blocks -= node_count(*child, "Shared Read Blocks");
    if (blocks > 0 && (node->relation || node->index))
        *LIST_ADD(ctx, parts) = text_format(ctx, "%.0f blocks not in shared buffers", blocks);
    if (node->loops == 0)
        *LIST_ADD(ctx, parts) = "never executed";
}

/* Its conditions, keys and the counters that explain its time, in a line; NULL if it has none. */
static const char *node_detail(const TALLOC_CTX *ctx, const PlanNode *node)
{
    TextList parts = node_list(ctx, node, "Subplan Name");
    add_expressions(ctx, node, &parts);
    add_counters(ctx, node, &parts);
    return parts.count ? text_join(ctx, &parts, "; ") : NULL;
}

static bool holds_name(const char *key)
{
    return text_is_one_of(key, (const char *const[]){"Node Type", "Relation Name", "Schema", "Alias", "Index Name",
                                                     "CTE Name", "Function Name", NULL});
}

static bool is_shown_elsewhere(const char *key)
{
    return holds_name(key) ||
           text_is_one_of(key, (const char *const[]){"Plans", "Parent Relationship", "Parallel Aware", "Join Type",
                                                     "Strategy", "Partial Mode", "Scan Direction", "Total Cost",
                                                     "Plan Rows", "Actual Rows", "Actual Loops", NULL});
}

static const char *all_keys_of(const TALLOC_CTX *ctx, const PlanNode *node)
{
    TextList parts = {0};
    const char *key;
    json_t *value;
    json_object_foreach (node->keys, key, value) {
        bool is_unset = json_is_false(value) || (json_is_number(value) && json_number_value(value) == 0);
        if (is_unset || is_shown_elsewhere(key))
            continue;
        TextList texts = node_list(ctx, node, key);
        const char *text = texts.count ? text_join(ctx, &texts, ", ") : plan_json_text(ctx, value);
        *LIST_ADD(ctx, &parts) = text_format(ctx, "%s: %s", key, text ? text : "?");
    }
    return parts.count ? text_join(ctx, &parts, "; ") : NULL;
}

static double own_work(const PlanNode *node)
{
    if (!isnan(node->self_ms))
        return node->self_ms;
    return isnan(node->self_cost) ? 0 : node->self_cost;
}

static int costliest_first(const void *a, const void *b)
{
    const PlanNode *left = *(const PlanNode *const *)a;
    const PlanNode *right = *(const PlanNode *const *)b;
    if (own_work(left) != own_work(right))
        return own_work(left) < own_work(right) ? 1 : -1;
    return left->id < right->id ? -1 : 1;
}

void plan_add_costliest(ReportTable *table, const Plan *plan, size_t limit, Cell label)
{
    TALLOC_CTX *ctx = memory_context(table);
    LIST(const PlanNode *) nodes = {0};
    FOR_EACH_NODE (node, plan)
        *LIST_ADD(ctx, &nodes) = node;
    LIST_SORT(&nodes, costliest_first);
    for (size_t i = 0; i < MIN(limit, nodes.count); i++) {
        const PlanNode *node = nodes.items[i];
        const Cell cells[] = {label,
                              cell_text(node_title(ctx, node)),
                              cell_real(ctx, node->self_cost, 2),
                              cell_ms(ctx, node->self_ms),
                              cell_real(ctx, node->planned_rows, 0),
                              cell_real(ctx, node->actual_rows, 2),
                              cell_real(ctx, node->loops, 0),
                              cell_text(node_detail(ctx, node))};
        size_t first = label.kind == CELL_NULL;
        table_add_cells(table, cells + first, COUNT_OF(cells) - first);
    }
    talloc_free(ctx);
}

void plan_add_outline(Report *report, const Plan *plan, bool all_keys)
{
    ReportTable *table = report_table(report, "plan",
                                      plan->is_analyzed ? "node,total_cost,rows,detail,rows_actual,loops,self_ms"
                                                        : "node,total_cost,rows,detail");
    FOR_EACH_NODE (node, plan) {
        TALLOC_CTX *ctx = memory_context(table);
        const char *depth = node->depth > MAX_INDENTED_DEPTH ? text_format(ctx, "(depth %zu) ", node->depth) : "";
        const Cell cells[] = {cell_text(text_format(ctx, "%*s%s%s", 2 * (int)MIN(node->depth, MAX_INDENTED_DEPTH), "",
                                                    depth, node_title(ctx, node))),
                              cell_real(ctx, node->total_cost, 2),
                              cell_real(ctx, node->planned_rows, 0),
                              cell_text(all_keys ? all_keys_of(ctx, node) : node_detail(ctx, node)),
                              cell_real(ctx, node->actual_rows, 2),
                              cell_real(ctx, node->loops, 0),
                              cell_ms(ctx, node->self_ms)};
        table_add_cells(table, cells, table->columns.count);
        talloc_free(ctx);
    }
}

void plan_add_tree(Report *report, const Plan *plan)
{
    ReportTable *table =
        report_table(report, "tree", "id,parent,node,detail,self_cost,self_ms,rows_planned,rows_actual,loops");
    table->view_only = true;
    FOR_EACH_NODE (node, plan) {
        TALLOC_CTX *ctx = memory_context(table);
        TABLE_ROW(table, cell_integer(ctx, (int64_t)node->id),
                  node->parent ? cell_integer(ctx, (int64_t)node->parent->id) : cell_null(),
                  cell_text(node_title(ctx, node)), cell_text(node_detail(ctx, node)),
                  cell_real(ctx, node->self_cost, 2), cell_ms(ctx, node->self_ms),
                  cell_real(ctx, node->planned_rows, 0), cell_real(ctx, node->actual_rows, 2),
                  cell_real(ctx, node->loops, 0));
        talloc_free(ctx);
    }
}

static void mask(const TALLOC_CTX *ctx, json_t *value, LiteralStyle style)
{
    if (json_is_string(value))
        json_string_set_nocheck(value, sql_one_line(ctx, json_string_value(value), style));
    for (size_t i = 0; i < json_array_size(value); i++)
        mask(ctx, json_array_get(value, i), style);
}

void plan_mask_literals(Plan *plan, LiteralStyle style)
{
    TALLOC_CTX *scratch = memory_context(plan);
    FOR_EACH_NODE (node, plan) {
        const char *key;
        json_t *value;
        json_object_foreach (node->keys, key, value)
            if (!is_shown_elsewhere(key) && !text_equal(key, "Subplan Name"))
                mask(scratch, value, style);
        talloc_free_children(scratch);
    }
    talloc_free(scratch);
}
