#include "analysis/index/access.h"

#include <math.h>
#include <string.h>

#include "analysis/index/expression.h"
#include "analysis/index/selectivity.h"
#include "analysis/index/walk.h"
#include "base/json_reader.h"
#include "base/text.h"

static const char *const condition_keys[] = {"Index Cond", "Recheck Cond", "Filter",
                                             "Hash Cond",  "Merge Cond",   "Join Filter"};

static void add_alias(Reads *reads, const char *alias, size_t position)
{
    if (!json_object_get(reads->aliases, alias))
        json_object_set_new_nocheck(reads->aliases, alias, json_integer((json_int_t)position));
}

static const PlanNode *outermost_append(const PlanNode *scan)
{
    const PlanNode *node = scan;
    while (node->role == ROLE_OUTER && node->parent &&
           (text_ends_with(node->parent->type, "Append") ||
            (node_is(node->parent, "Sort") && node_is(node->parent->parent, "Merge Append"))))
        node = node->parent;
    return node;
}

/* Returns whether the scan's expressions are news: those of a table's partitions are all alike. */
static bool add_scan(Reads *reads, const PlanNode *scan, const ScannedRelation *relation)
{
    bool is_partition = relation->table->partitions.count > 0;
    const PlanNode *top = is_partition ? outermost_append(scan) : scan;
    Access *access = reads->of_node[top->id];
    if (access && access->table != relation->table) {
        top = scan;
        access = NULL;
    }
    bool is_new = !access;
    if (is_new) {
        access = *LIST_ADD(reads, &reads->accesses) = reads->of_node[top->id] = NEW(reads, Access);
        *access = (Access){.table = relation->table, .alias = scan->alias, .node = top, .kept_rows = top->planned_rows};
    }
    access->scan_count++;
    access->scanned_rows += relation->rows;
    size_t position = reads->accesses.count - 1;
    while (reads->accesses.items[position] != access)
        position--;
    add_alias(reads, scan->alias, position);
    return is_new;
}

/* Above the Append, a partitioned table goes by its own alias, to which those of its partitions add _1, _2... */
static void add_parent_aliases(Reads *reads)
{
    for (size_t i = 0; i < reads->accesses.count; i++) {
        const Access *access = reads->accesses.items[i];
        const char *number = strrchr(access->alias, '_');
        if (access->table->partitions.count > 0 && number)
            add_alias(reads, text_copy_bytes(reads, access->alias, (size_t)(number - access->alias)), i);
    }
}

static Access *read_sort_key(Expression item, ShapeKey *key)
{
    size_t direction = MIN(expression_find(item, "desc"), expression_find(item, "nulls"));
    if (MIN(expression_find(item, "collate"), expression_find(item, "using")) < item.end)
        return NULL;
    Access *access = expression_as_key(expression_part(item, item.first, direction), key);
    if (!access || (!key->is_expression && !key->column->is_sortable))
        return NULL;
    key->is_descending = expression_find(item, "desc") < item.end;
    key->nulls_first =
        expression_find(item, "nulls") < item.end ? expression_find(item, "first") < item.end : key->is_descending;
    return access;
}

static double rows_wanted(const PlanNode *sort)
{
    const PlanNode *limit = sort->parent;
    while (node_is(limit, "Result") || node_is(limit, "Merge Append"))
        limit = limit->parent;
    if (!node_is(limit, "Limit"))
        return NAN;
    /* An OFFSET shows only in the cost. */
    double startup = node_number(sort, "Startup Cost");
    double skipped = (node_number(limit, "Startup Cost") - startup) / MAX(sort->total_cost - startup, 0.01);
    return limit->planned_rows + MAX(skipped, 0) * sort->planned_rows;
}

/* The leading keys that come from one table. */
static void read_ordering(Reads *reads, const PlanNode *node, const char *name)
{
    TextList items = node_list(reads, node, name);
    Ordering ordering = {.node = node, .rows_wanted = text_equal(name, "Sort Key") ? rows_wanted(node) : NAN};
    Access *owner = NULL;
    FOR_EACH (item, &items) {
        ShapeKey key;
        Access *access = read_sort_key(expression_of(reads, node, *item), &key);
        /* Above an aggregate, sum(x) looks like any other expression. */
        if (!access || (owner && access != owner))
            break;
        owner = access;
        *LIST_ADD(reads, &ordering.keys) = key;
    }
    if (owner && (owner->node->id > node->id || owner->node == node))
        *LIST_ADD(reads, &owner->orderings) = ordering;
}

/* With an index, a lone min() or max() is the first row in its order. */
static void read_extremes(Reads *reads, const PlanNode *node)
{
    TextList outputs = node_list(reads, node, "Output");
    Ordering ordering = {.node = node, .rows_wanted = (double)outputs.count};
    Access *owner = NULL;
    FOR_EACH (output, &outputs) {
        Expression call = expression_unwrapped(expression_of(reads, node, *output));
        ShapeKey key;
        if (!TOKEN_IS_ANY(expression_token(call, 0), "min", "max") ||
            !(owner = expression_as_key(expression_part(call, call.first + 1, call.end), &key)) ||
            (ordering.keys.count && !keys_have_term(&ordering.keys, &key)) || !key.column->is_sortable)
            return;
        if (!ordering.keys.count)
            *LIST_ADD(reads, &ordering.keys) = key;
    }
    if (owner && owner->node == node_child(node, ROLE_OUTER))
        *LIST_ADD(reads, &owner->orderings) = ordering;
}

/* Below a join or an aggregate, a scan outputs the whole row, since that spares it a projection. */
static bool output_is_needed(const PlanNode *node, const Access *access, size_t output_count)
{
    return !access || output_count < access->table->columns.count || node->role > ROLE_INNER ||
           !(node_is(node->parent, "Aggregate") || node_is(node->parent, "Nested Loop") ||
             (node->parent && text_ends_with(node->parent->type, "Join")));
}

static void read_node(Reads *reads, const PlanNode *node)
{
    for (size_t i = 0; i < COUNT_OF(condition_keys); i++) {
        if (!node_text(node, condition_keys[i]))
            continue;
        Expression condition = expression_of(reads, node, node_text(node, condition_keys[i]));
        expression_mark_needed(condition, !node->relation);
        /* The Filter of an aggregate is HAVING. */
        if (node->relation || node_text(node, "Join Type"))
            conditions_read(condition);
    }
    TextList outputs = node_list(reads, node, "Output");
    if (output_is_needed(node, reads->of_node[node->id], outputs.count))
        FOR_EACH (output, &outputs)
            expression_mark_needed(expression_of(reads, node, *output), true);
    if (!node_is(node->parent, "Merge Append"))
        read_ordering(reads, node, "Sort Key");
    read_ordering(reads, node, "Group Key");
    if (node_is(node, "Aggregate") && text_equal(node_text(node, "Strategy"), "Plain"))
        read_extremes(reads, node);
}

Reads *reads_of_plan(const TALLOC_CTX *ctx, const Plan *plan, const ScannedRelationList *relations,
                     const IndexEnvironment *environment)
{
    Reads *reads = NEW(ctx, Reads);
    *reads = (Reads){.plan = plan, .environment = environment};
    reads->of_node = NEW_ARRAY(reads, Access *, plan->count);
    reads->aliases = json_owned_by(reads, json_object());
    bool *is_skipped = NEW_ARRAY(reads, bool, plan->count);
    FOR_EACH_NODE (node, plan) {
        const ScannedRelation *relation = scanned_relation_find(relations, node->schema, node->relation);
        bool is_table = relation && node->alias && relation->table->columns.count > 0;
        is_skipped[node->id] = node_is(node, "Bitmap Index Scan") || (is_table && !add_scan(reads, node, relation));
    }
    add_parent_aliases(reads);
    FOR_EACH_NODE (node, plan)
        if (!is_skipped[node->id])
            read_node(reads, node);
    FOR_EACH (access, &reads->accesses)
        access_estimate_selectivities(*access);
    walks_judge(reads);
    return reads;
}

bool condition_is_restriction(const Condition *condition)
{
    return !condition->choice && !condition->is_join;
}

bool access_can_omit(const Access *access, const char *predicate, const TableColumn *column)
{
    FOR_EACH (passed, &access->passed_on)
        if (*passed == column)
            return false;
    FOR_EACH (condition, &access->conditions)
        if (condition->key.column == column && !condition->needs_key && text_equal(condition->predicate, predicate))
            return true;
    return false;
}

bool access_is_covered(const Access *access, const IndexShape *shape)
{
    FOR_EACH (column, &access->columns)
        if (!shape_holds(shape, *column) && !access_can_omit(access, shape->predicate, *column))
            return false;
    return shape->method == METHOD_BTREE && !access->needs_whole_row;
}

const char *key_pattern_class(const ShapeKey *key)
{
    if (key->column->sorts_bytewise)
        return NULL;
    return !key->is_expression && key->column->type == TYPE_BPCHAR ? "bpchar_pattern_ops" : "text_pattern_ops";
}

bool key_serves(const IndexShape *shape, const ShapeKey *key, const Condition *condition)
{
    if (!key_same_term(key, &condition->key))
        return false;
    const char *class = key->operator_class ? key->operator_class : "";
    switch (condition->kind) {
    case TEST_EQUAL:
    case TEST_LIST:
        return shape->method == METHOD_BTREE;
    case TEST_RANGE:
        return (shape->method == METHOD_BTREE || shape->method == METHOD_BRIN) && !*class;
    case TEST_PREFIX:
        return text_ends_with(class, "_trgm_ops") || text_ends_with(class, "_pattern_ops") ||
               (shape->method == METHOD_BTREE && condition->key.column->sorts_bytewise);
    case TEST_SUBSTRING:
        return text_ends_with(class, "_trgm_ops");
    case TEST_CONTAINS:
        return shape->method == METHOD_GIN && (condition->symbol[0] != '?' || !*class);
    default:
        return false;
    }
}

bool access_may_use(const Access *access, const IndexShape *shape)
{
    if (access->table != shape->table)
        return false;
    bool has_predicate = false, has_key = false;
    FOR_EACH (condition, &access->conditions) {
        has_predicate |= text_equal(condition->predicate, shape->predicate);
        has_key |= key_serves(shape, shape->keys.items, condition);
    }
    FOR_EACH (ordering, &access->orderings)
        has_key |= shape->method == METHOD_BTREE && key_same_term(shape->keys.items, ordering->keys.items) &&
                   ordering->walk != WALK_RISKY;
    return shape->predicate ? has_predicate : has_key || access_is_covered(access, shape);
}
