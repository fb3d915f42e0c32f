#include "analysis/plan/shares.h"

#include <ctype.h>
#include <math.h>

#include "base/json_reader.h"
#include "base/text.h"

/* What the plan's expressions say of its subplans. */
typedef struct {
    json_t *users;     /* "$0", "InitPlan 1" or "CTE c": the ids of the nodes that read it, in order */
    json_t *hashed;    /* a set of the subplans that run once, into a hash table */
    json_t *in_filter; /* a set of those that run for each row tested, not for each row returned */
} Mentions;

static void note_user(Mentions *mentions, const char *name, const PlanNode *node)
{
    json_t *ids = json_object_get(mentions->users, name);
    if (!ids && json_object_set_new_nocheck(mentions->users, name, ids = json_array()) != 0)
        return;
    const json_t *last = json_array_get(ids, json_array_size(ids) - 1);
    if (!last || (size_t)json_integer_value(last) != node->id)
        json_array_append_new(ids, json_integer((json_int_t)node->id));
}

static const char *numbered_name(const TALLOC_CTX *ctx, const char *text, const char *prefix)
{
    if (!text_starts_with(text, prefix) || !isdigit((unsigned char)text[strlen(prefix)]))
        return NULL;
    return text_copy_bytes(ctx, text, strlen(prefix) + strspn(text + strlen(prefix), "0123456789"));
}

static void note_mentions(const TALLOC_CTX *ctx, Mentions *mentions, const PlanNode *node, const char *key,
                          const char *text)
{
    static const char hashed[] = "hashed ";
    for (const char *at = text; at && (at = strpbrk(at, "$IS")); at++) {
        const char *name;
        if ((name = numbered_name(ctx, at, "$")) || (name = numbered_name(ctx, at, "InitPlan ")))
            note_user(mentions, name, node);
        if (!(name = numbered_name(ctx, at, "SubPlan ")))
            continue;
        if ((size_t)(at - text) >= strlen(hashed) && text_starts_with(at - strlen(hashed), hashed))
            json_object_set(mentions->hashed, name, json_true());
        if (!text_equal(key, "Output"))
            json_object_set(mentions->in_filter, name, json_true());
    }
}

static Mentions find_mentions(const TALLOC_CTX *ctx, const Plan *plan)
{
    Mentions mentions = {json_owned_by(ctx, json_object()), json_owned_by(ctx, json_object()),
                         json_owned_by(ctx, json_object())};
    bool has_subplans = false;
    FOR_EACH_NODE (node, plan)
        has_subplans |= node->role == ROLE_INIT_PLAN || node->role == ROLE_SUB_PLAN;
    for (const PlanNode *node = plan->nodes; has_subplans && node < plan->nodes + plan->count; node++) {
        const char *key;
        json_t *value;
        json_object_foreach (node->keys, key, value) {
            if (!text_equal(key, "Subplan Name"))
                note_mentions(ctx, &mentions, node, key, json_string_value(value));
            for (size_t i = 0; i < json_array_size(value); i++)
                note_mentions(ctx, &mentions, node, key, json_string_value(json_array_get(value, i)));
        }
        if (node_is(node, "CTE Scan") && node_text(node, "CTE Name"))
            note_user(&mentions, text_format(ctx, "CTE %s", node_text(node, "CTE Name")), node);
    }
    return mentions;
}

static bool is_named_in(const TALLOC_CTX *ctx, const json_t *names, const PlanNode *subplan)
{
    const char *name = node_text(subplan, "Subplan Name");
    name = name ? numbered_name(ctx, name, "SubPlan ") : NULL;
    return name && json_object_get(names, name);
}

/* How often the planner expects a child to run for one run of its parent; INFINITY if the plan does not show it. */
static double runs_of(const TALLOC_CTX *ctx, const Mentions *mentions, const PlanNode *child)
{
    const PlanNode *parent = child->parent;
    if (child->role == ROLE_SUB_PLAN && !is_named_in(ctx, mentions->hashed, child))
        return is_named_in(ctx, mentions->in_filter, child) ? INFINITY : fmax(parent->planned_rows, 1);
    if (child->role != ROLE_INNER || !node_is(parent, "Nested Loop") || node_is(child, "Materialize"))
        return 1;
    const PlanNode *outer = node_child(parent, ROLE_OUTER);
    return outer ? fmax(outer->planned_rows, 1) : 1;
}

/* Children that run once are paid first; those that repeat share what is left of the parent's cost. */
static void share_cost(const TALLOC_CTX *ctx, const Mentions *mentions, PlanNode *node)
{
    double once = 0;
    double repeated = 0;
    FOR_EACH (entry, &node->children) {
        PlanNode *child = *entry;
        double runs = runs_of(ctx, mentions, child);
        child->planned_loops = isinf(runs) ? fmax(node->total_cost / fmax(child->total_cost, 0.01), 1) : runs;
        *(child->planned_loops > 1 ? &repeated : &once) += child->total_cost * child->planned_loops;
    }
    double left = fmax(node->total_cost - once, 0);
    double once_part = once > node->total_cost ? node->total_cost / once : 1;
    double repeated_part = repeated > left ? left / repeated : 1;
    FOR_EACH (child, &node->children)
        (*child)->planned_loops *= node->planned_loops * ((*child)->planned_loops > 1 ? repeated_part : once_part);
    node->self_cost = isnan(node->total_cost) ? NAN : fmax(left - repeated, 0) * node->planned_loops;
}

static double processes_of(const PlanNode *node)
{
    const PlanNode *parent = node->parent;
    if (!parent)
        return 1;
    if (text_starts_with(parent->type, "Gather") && node->role == ROLE_OUTER && parent->loops > 0)
        return fmax(node->loops / parent->loops, 1);
    /* One process builds the bitmap while the others wait. */
    bool builds_bitmap = node_is(parent, "Bitmap Heap Scan") && node_flag(parent, "Parallel Aware");
    return builds_bitmap && node->role == ROLE_OUTER ? 1 : parent->processes;
}

static double clock_time(const PlanNode *node)
{
    return fmax(node_count(node, "Actual Total Time") * node_count(node, "Actual Loops"), 0) / node->processes;
}

/* Times are rounded for each loop and averaged over processes, so the children's can exceed the parent's. */
static void share_time(PlanNode *node)
{
    double children_ms = 0;
    FOR_EACH (child, &node->children) {
        (*child)->total_ms = clock_time(*child);
        children_ms += (*child)->role == ROLE_INIT_PLAN ? 0 : (*child)->total_ms;
    }
    FOR_EACH (child, &node->children)
        if (children_ms > node->total_ms && (*child)->role != ROLE_INIT_PLAN)
            (*child)->total_ms *= node->total_ms / children_ms;
    node->self_ms = fmax(node->total_ms - children_ms, 0);
}

static int slowest_first(const void *a, const void *b)
{
    const PlanNode *left = *(PlanNode *const *)a;
    const PlanNode *right = *(PlanNode *const *)b;
    return COMPARE(right->self_ms, left->self_ms);
}

typedef LIST(PlanNode *) NodeList;

static void add_users(const TALLOC_CTX *ctx, Plan *plan, const json_t *ids, const PlanNode *init, NodeList *users)
{
    size_t low = 0;
    for (size_t high = json_array_size(ids); low < high;) {
        size_t middle = (low + high) / 2;
        if ((size_t)json_integer_value(json_array_get(ids, middle)) < init->parent->id)
            low = middle + 1;
        else
            high = middle;
    }
    /* No real plan has more readers that matter, and a made-up one must not cost quadratic time. */
    enum { MAX_USERS = 256 };
    for (size_t i = low; i < MIN(json_array_size(ids), low + MAX_USERS); i++) {
        size_t id = (size_t)json_integer_value(json_array_get(ids, i));
        if (id < init->parent->end && (id < init->id || id >= init->end))
            *LIST_ADD(ctx, users) = &plan->nodes[id];
    }
}

/* An InitPlan or a CTE runs inside the node that first asks for its rows, which need not be its parent. */
static void charge_init_plan(const TALLOC_CTX *ctx, Plan *plan, const Mentions *mentions, const PlanNode *init)
{
    const char *name = node_text(init, "Subplan Name");
    const char *returned = name && !text_starts_with(name, "CTE ") ? strchr(name, '$') : NULL;
    const char *key = returned ? numbered_name(ctx, returned, "$") : name;
    NodeList users = {0};
    add_users(ctx, plan, key ? json_object_get(mentions->users, key) : NULL, init, &users);
    LIST_SORT(&users, slowest_first);
    *LIST_ADD(ctx, &users) = init->parent;
    double unpaid = init->total_ms;
    FOR_EACH (user, &users) {
        double paid = fmin(unpaid, (*user)->self_ms);
        (*user)->self_ms -= paid;
        unpaid -= paid;
    }
}

static bool reads_all_input(const PlanNode *node)
{
    const char *strategy = node_text(node, "Strategy");
    return node_is(node, "Sort") || node_is(node, "Hash") || node_is(node, "Bitmap Heap Scan") ||
           (node_is(node, "Aggregate") && !text_equal(strategy, "Sorted")) || text_equal(strategy, "Hashed");
}

static bool may_stop_early(const TALLOC_CTX *ctx, const Mentions *mentions, const PlanNode *node)
{
    const PlanNode *parent = node->parent;
    if (!parent)
        return false;
    /* EXISTS stops at its first row, and a CTE is read only as far as it is needed. */
    if (node->role == ROLE_INIT_PLAN || node->role == ROLE_SUB_PLAN)
        return !is_named_in(ctx, mentions->hashed, node);
    if (node_is(parent, "Limit") || node_is(parent, "Merge Join") || node_text(parent, "Run Condition"))
        return true;
    const char *join = node_text(parent, "Join Type");
    if (node_is(parent, "Nested Loop") && node->role == ROLE_INNER &&
        (text_equal(join, "Semi") || text_equal(join, "Anti") || node_flag(parent, "Inner Unique")))
        return true;
    const PlanNode *hash = node_is(parent, "Hash Join") ? node_child(parent, ROLE_INNER) : NULL;
    if (hash && node->role == ROLE_OUTER && hash->actual_rows == 0)
        return true;
    return parent->may_stop_early && !reads_all_input(parent);
}

void plan_work_out_shares(Plan *plan)
{
    TALLOC_CTX *scratch = memory_context(plan);
    Mentions mentions = find_mentions(scratch, plan);
    PlanNode *end = plan->nodes + plan->count;
    plan->nodes->planned_loops = 1;
    for (PlanNode *node = plan->nodes; node < end; node++) {
        node->processes = processes_of(node);
        node->may_stop_early = may_stop_early(scratch, &mentions, node);
        node->total_ms = node->self_ms = NAN;
        share_cost(scratch, &mentions, node);
    }
    if (plan->is_timed) {
        plan->nodes->total_ms = clock_time(plan->nodes);
        for (PlanNode *node = plan->nodes; node < end; node++)
            share_time(node);
        for (const PlanNode *node = plan->nodes + 1; node < end; node++)
            if (node->role == ROLE_INIT_PLAN)
                charge_init_plan(scratch, plan, &mentions, node);
    }
    talloc_free(scratch);
}
