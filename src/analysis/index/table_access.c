#include "analysis/index/table_access.h"

#include <math.h>
#include <string.h>

#include "analysis/index/key_expression.h"
#include "analysis/index/key_tests.h"
#include "analysis/index/order_walk.h"
#include "analysis/index/orderings.h"
#include "analysis/index/selectivity.h"
#include "analysis/plan/conditions.h"
#include "base/json_reader.h"
#include "base/text.h"

Access *reads_access_named(const Reads *reads, const char *alias)
{
    const json_t *position = alias ? json_object_get(reads->aliases, alias) : NULL;
    return position ? reads->accesses.items[json_integer_value(position)] : NULL;
}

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

static bool is_restricted(const Reads *reads, const AdvisedRelation *table)
{
    if (!reads->view || !reads->view->role)
        return table->hides_rows;
    FOR_EACH (secured, &reads->view->secured)
        if ((*secured)->oid == table->name.oid)
            return true;
    return false;
}

/* Returns whether the scan's expressions are news: those of a table's partitions are all alike. */
static bool add_scan(Reads *reads, const PlanNode *scan, const AdvisedLeaf *relation)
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
        access->is_restricted = is_restricted(reads, relation->table);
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

/* Below a node that computes its own output, a scan outputs the whole row, since that spares it a projection. An ORM's
 * AND 1=1 is recorded as $2=$3, and puts a Result there. */
static bool output_is_needed(const PlanNode *node, const Access *access, size_t output_count)
{
    static const char *const projecting[] = {"Aggregate",   "Group",     "Result",     "ProjectSet",
                                             "Nested Loop", "Hash Join", "Merge Join", NULL};
    return !access || output_count < access->table->columns.count || node->role > ROLE_INNER || !node->parent ||
           !text_is_one_of(node->parent->type, projecting);
}

static void read_node(Reads *reads, const PlanNode *node)
{
    for (const char *const *key = plan_condition_keys; *key; key++) {
        const SqlNode *condition = node_condition(reads, node, *key);
        if (!condition)
            continue;
        expression_mark_needed(reads, condition, !node->relation);
        /* The Filter of an aggregate is HAVING. */
        if (node->relation || node_text(node, "Join Type"))
            key_tests_read(reads, node, condition, text_ends_with(*key, "Filter"));
    }
    TextList outputs = node_list(reads, node, "Output");
    if (output_is_needed(node, reads->of_node[node->id], outputs.count))
        FOR_EACH (output, &outputs)
            expression_mark_needed(reads, sql_parse_expression_text(reads, *output), true);
    orderings_read(reads, node);
}

Reads *reads_of_plan(const TALLOC_CTX *ctx, const Plan *plan, const ReadsSetting *setting)
{
    Reads *reads = NEW(ctx, Reads);
    *reads = (Reads){.plan = plan, .environment = setting->environment, .view = setting->view};
    FOR_EACH_WITHIN (part, setting->statement)
        if (sql_is(part, SQL_COLLATE) && sql_is(sql_without_casts(part->child), SQL_COLUMN))
            *LIST_ADD(reads, &reads->collated_columns) = part;
    reads->of_node = NEW_ARRAY(reads, Access *, plan->count);
    reads->aliases = json_owned_by(reads, json_object());
    bool *is_skipped = NEW_ARRAY(reads, bool, plan->count);
    FOR_EACH_NODE (node, plan) {
        const AdvisedLeaf *relation = advised_leaf_find(setting->relations, node->schema, node->relation);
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

const ExistingIndex *access_index(const Access *access)
{
    const PlanNode *scan = access->node;
    if (node_is(scan, "Bitmap Heap Scan") && node_child(scan, ROLE_OUTER))
        scan = node_child(scan, ROLE_OUTER);
    FOR_EACH (index, &access->table->indexes)
        if (text_equal(index->name, scan->index))
            return index;
    return NULL;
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
    if (key_sorts_bytewise(key))
        return NULL;
    return key->type == TYPE_BPCHAR ? "bpchar_pattern_ops" : "text_pattern_ops";
}

static bool serves_search(const IndexShape *shape, const ShapeKey *key, const Condition *condition)
{
    /* A function is in no family: its support function finds the operator for the index at hand. */
    if (!condition->routine->oid)
        return shape->method == condition->method;
    return key->class && operator_use_in(condition->routine, key->class->family);
}

bool key_serves(const IndexShape *shape, const ShapeKey *key, const Condition *condition)
{
    if (!key_same_term(key, &condition->key))
        return false;
    const char *class = key->operator_class ? key->operator_class : "";
    const char *wanted = condition->key.operator_class ? condition->key.operator_class : "";
    bool is_btree = shape->method == METHOD_BTREE;
    switch (condition->kind) {
    case TEST_EQUAL:
    case TEST_LIST:
        return is_btree || (shape->method == METHOD_HASH && condition->routine);
    case TEST_RANGE:
        return (is_btree || shape->method == METHOD_BRIN) && text_equal(class, wanted);
    case TEST_PREFIX:
        return text_ends_with(class, "_trgm_ops") || text_ends_with(class, "_pattern_ops") ||
               (is_btree && key_sorts_bytewise(&condition->key));
    case TEST_SUBSTRING:
        return text_ends_with(class, "_trgm_ops");
    case TEST_SEARCH:
        return serves_search(shape, key, condition);
    default:
        return false;
    }
}

bool key_serves_distance(const ShapeKey *key, const Ordering *ordering)
{
    return ordering->distance && key->class && key_same_term(key, ordering->keys.items) &&
           operator_use_in(ordering->distance, key->class->family);
}

static bool may_give_order(const IndexShape *shape, const Ordering *ordering)
{
    if (ordering->distance)
        return key_serves_distance(shape->keys.items, ordering) && ordering->walk != WALK_RISKY;
    return shape->method == METHOD_BTREE && key_same_term(shape->keys.items, ordering->keys.items) &&
           ordering->walk != WALK_RISKY;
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
        has_key |= may_give_order(shape, ordering);
    return shape->predicate ? has_predicate : has_key || access_is_covered(access, shape);
}
