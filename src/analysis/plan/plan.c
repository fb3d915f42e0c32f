#include "analysis/plan/plan.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/plan/shares.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "sql/names.h"

double plan_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double node_number(const PlanNode *node, const char *key)
{
    return plan_number(node->keys, key);
}

double node_count(const PlanNode *node, const char *key)
{
    return json_number_value(json_object_get(node->keys, key));
}

const char *node_text(const PlanNode *node, const char *key)
{
    return json_member_text(node->keys, key);
}

bool node_flag(const PlanNode *node, const char *key)
{
    return json_is_true(json_object_get(node->keys, key));
}

TextList node_list(const TALLOC_CTX *ctx, const PlanNode *node, const char *key)
{
    TextList list = {0};
    const json_t *value = json_object_get(node->keys, key);
    if (json_is_string(value))
        *LIST_ADD(ctx, &list) = json_string_value(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_is_string(json_array_get(value, i)))
            *LIST_ADD(ctx, &list) = json_string_value(json_array_get(value, i));
    return list;
}

bool node_is(const PlanNode *node, const char *type)
{
    return node && text_equal(node->type, type);
}

const PlanNode *node_child(const PlanNode *node, NodeRole role)
{
    FOR_EACH (child, &node->children)
        if ((*child)->role == role)
            return *child;
    return NULL;
}

const char *node_table(const TALLOC_CTX *ctx, const PlanNode *node)
{
    if (!node->relation)
        return NULL;
    return node->schema ? sql_qualified(ctx, node->schema, node->relation) : sql_name(ctx, node->relation);
}

Error *plan_too_large(const TALLOC_CTX *ctx)
{
    return error_rejected(ctx, "too_large", "The plan has more than %d nodes or is nested more than %d deep.",
                          PLAN_MAX_NODES, PLAN_MAX_DEPTH);
}

const char *plan_json_text(const TALLOC_CTX *ctx, const json_t *value)
{
    /* Fifteen digits give back what the server printed, without the noise of binary fractions. */
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    const char *text = text_copy(ctx, dumped);
    free(dumped);
    return text;
}

static Error *count_nodes(const TALLOC_CTX *ctx, const json_t *keys, size_t depth, size_t *count)
{
    if (!json_member_text(keys, "Node Type"))
        return error_new(ctx, ERROR_FAILED,
                         "This JSON is not a plan: it needs a \"Plan\", and a \"Node Type\" in each "
                         "node.");
    if (json_member_text(keys, "Total Cost") || json_member_text(keys, "Actual Loops"))
        return error_new(ctx, ERROR_FAILED, "The plan's numbers are in quotes: paste it as EXPLAIN wrote it.");
    if (depth >= PLAN_MAX_DEPTH || ++*count > PLAN_MAX_NODES)
        return plan_too_large(ctx);
    const json_t *children = json_object_get(keys, "Plans");
    for (size_t i = 0; i < json_array_size(children); i++)
        TRY(count_nodes(ctx, json_array_get(children, i), depth + 1, count));
    return NULL;
}

/* The text format does not name the sides of a join: the outer comes first. */
static NodeRole role_of(const PlanNode *node)
{
    const char *relationship = node_text(node, "Parent Relationship");
    if (text_equal(relationship, "InitPlan"))
        return ROLE_INIT_PLAN;
    if (text_equal(relationship, "SubPlan"))
        return ROLE_SUB_PLAN;
    const PlanNode *parent = node->parent;
    bool joins = parent && (text_ends_with(parent->type, " Join") || node_is(parent, "Nested Loop") ||
                            node_is(parent, "Recursive Union"));
    return text_equal(relationship, "Inner") || (joins && node_child(parent, ROLE_OUTER)) ? ROLE_INNER : ROLE_OUTER;
}

static void add_node(Plan *plan, json_t *keys, PlanNode *parent)
{
    PlanNode *node = &plan->nodes[plan->count];
    *node = (PlanNode){.keys = keys,
                       .id = plan->count++,
                       .depth = parent ? parent->depth + 1 : 0,
                       .parent = parent,
                       .type = json_member_text(keys, "Node Type"),
                       .schema = json_member_text(keys, "Schema"),
                       .relation = json_member_text(keys, "Relation Name"),
                       .alias = json_member_text(keys, "Alias"),
                       .index = json_member_text(keys, "Index Name"),
                       .total_cost = plan_number(keys, "Total Cost"),
                       .planned_rows = plan_number(keys, "Plan Rows"),
                       .actual_rows = plan_number(keys, "Actual Rows"),
                       .loops = plan_number(keys, "Actual Loops")};
    node->role = role_of(node);
    if (parent)
        *LIST_ADD(plan, &parent->children) = node;
    const json_t *children = json_object_get(keys, "Plans");
    for (size_t i = 0; i < json_array_size(children); i++)
        add_node(plan, json_array_get(children, i), node);
    node->end = plan->count;
}

Error *plan_from_document(const TALLOC_CTX *ctx, json_t *document, Plan **result)
{
    json_t *keys = json_is_array(document) ? json_array_get(document, 0) : document;
    json_t *root = json_object_get(keys, "Node Type") ? keys : json_object_get(keys, "Plan");
    size_t count = 0;
    TRY(count_nodes(ctx, root, 0, &count));

    Plan *plan = NEW(ctx, Plan);
    plan->keys = json_owned_by(plan, json_incref(keys));
    plan->nodes = NEW_ARRAY(plan, PlanNode, count);
    add_node(plan, root, NULL);
    plan->total_cost = plan->nodes->total_cost;
    plan->planning_ms = plan_number(keys, "Planning Time");
    plan->execution_ms = plan_number(keys, json_object_get(keys, "Total Runtime") ? "Total Runtime" : "Execution Time");
    plan->is_analyzed = !isnan(plan->nodes->loops);
    plan->is_timed = !isnan(node_number(plan->nodes, "Actual Total Time"));
    plan_work_out_shares(plan);
    *result = plan;
    return NULL;
}

Error *plan_from_json(const TALLOC_CTX *ctx, const char *text, size_t length, Plan **plan)
{
    TALLOC_CTX *scratch = memory_context(ctx);
    json_t *document;
    Error *error = json_read(scratch, text, length, &document);
    if (error)
        return strstr(error->message, "maximum parsing depth") ? plan_too_large(ctx) : error;
    error = plan_from_document(ctx, document, plan);
    talloc_free(scratch);
    return error;
}
