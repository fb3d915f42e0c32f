#include "sql/scope/scope.h"

#include <assert.h>

#include "base/text.h"
#include "sql/scope/resolver.h"

/* A step is about one comparison of names. Stars can double the columns at each level, so the work needs a bound. */
enum { BASE_STEPS = 10000000, STEPS_FOR_A_NODE = 200 };

const Scope *scope_resolve(const TALLOC_CTX *ctx, const SqlNode *root, ScopeCatalog *catalog, void *data)
{
    assert(!root->parent);
    Scope *scope = NEW(ctx, Scope);
    scope->node_count = sql_node_count(root);
    scope->nodes = NEW_ARRAY(scope, NodeFacts, scope->node_count);
    scope->catalog = catalog;
    scope->catalog_data = data;
    scope->steps_left = BASE_STEPS + STEPS_FOR_A_NODE * scope->node_count;
    resolve_names(scope, &(Frame){.sources = &(VisibleList){0}}, root);
    return scope;
}

bool scope_gave_up(const Scope *scope)
{
    return scope->steps_left == 0;
}

static const NodeFacts *facts_of(const Scope *scope, const SqlNode *node)
{
    static const NodeFacts none;
    assert(!node || node->id < scope->node_count);
    return node ? &scope->nodes[node->id] : &none;
}

const ScopeReference *scope_reference(const Scope *scope, const SqlNode *node)
{
    static const ScopeReference no_name = {SCOPE_NO_NAME};
    const ScopeReference *reference = facts_of(scope, node)->reference;
    return reference ? reference : &no_name;
}

const ScopeSource *scope_source(const Scope *scope, const SqlNode *node)
{
    return facts_of(scope, node)->source;
}

ScopeSources scope_sources(const TALLOC_CTX *ctx, const Scope *scope, const SqlNode *statement)
{
    ScopeSources sources = {0};
    FOR_EACH (source, &scope->sources)
        if (!statement || (*source)->statement == statement)
            *LIST_ADD(ctx, &sources) = *source;
    return sources;
}

const ScopeColumns *scope_outputs(const Scope *scope, const SqlNode *statement)
{
    static const ScopeColumns unknown = {.is_open = true};
    const ScopeColumns *outputs = facts_of(scope, statement)->outputs;
    return outputs ? outputs : &unknown;
}

/* This ends: a circle passes through a UNION, whose columns have several inputs. */
const ScopeColumn *scope_origin(const ScopeColumn *column)
{
    while (column && !column->relation_column)
        column = column->inputs.count == 1 && !column->is_untraced ? column->inputs.items[0] : NULL;
    return column;
}

/* Nodes are numbered in the order of a walk, so those within one have a range of ids. */
static bool is_inside(const ScopeSource *source, const SqlNode *root, size_t last_id)
{
    return source->node && source->node->id >= root->id && source->node->id <= last_id;
}

bool scope_is_correlated(const Scope *scope, const SqlNode *node)
{
    const SqlNode *last = node;
    while (last->last_child)
        last = last->last_child;
    if (node->has_opaque || scope_gave_up(scope))
        return true;
    FOR_EACH_WITHIN (each, node) {
        const ScopeReference *reference = scope_reference(scope, each);
        const ScopeSource *source = reference->column ? reference->column->source : reference->source;
        if (source ? !is_inside(source, node, last->id) : reference->meaning == SCOPE_UNKNOWN)
            return true;
        FOR_EACH (candidate, &reference->candidates)
            if (!is_inside(*candidate, node, last->id))
                return true;
    }
    return false;
}

/* A join stands for its sides. */
static bool covers(const ScopeSource *named, const ScopeSource *source)
{
    if (!named || named == source)
        return named != NULL;
    return named->kind == SOURCE_JOIN && named->statement == source->statement &&
           sql_is_within(source->node, named->node);
}

bool scope_uses(const Scope *scope, const SqlNode *node, const ScopeSource *source)
{
    if (node && (node->has_opaque || scope_gave_up(scope)))
        return true;
    FOR_EACH_WITHIN (each, node) {
        const ScopeReference *reference = scope_reference(scope, each);
        if (covers(reference->source, source) || (reference->column && covers(reference->column->source, source)))
            return true;
        FOR_EACH (candidate, &reference->candidates)
            if (covers(*candidate, source))
                return true;
        if (sql_has(each, SQL_NATURAL) && covers(scope_source(scope, each), source))
            return true;
    }
    return false;
}

typedef struct {
    const Scope *scope;
    const SqlNode *left;
    const SqlNode *right;
} ComparedPair;

/* Whether the name belongs to a subquery within what is compared, and so has a twin on the other side. */
static bool is_local(const ScopeReference *reference, const SqlNode *name, const SqlNode *root)
{
    if (reference->source)
        return sql_is_within(reference->source->statement, root);
    return sql_is_within(sql_enclosing_statement(name), root);
}

static bool have_same_candidates(const ScopeReference *left, const ScopeReference *right)
{
    bool is_same = left->column == right->column && left->candidates.count == right->candidates.count;
    for (size_t i = 0; is_same && i < left->candidates.count; i++)
        is_same = left->candidates.items[i] == right->candidates.items[i];
    return is_same;
}

static SqlMatch match_names(const SqlNode *a, const SqlNode *b, void *data)
{
    const ComparedPair *pair = data;
    if (a->kind == SQL_TABLE && b->kind == SQL_TABLE) {
        const SqlNode *left_cte = scope_source(pair->scope, a)->cte;
        const SqlNode *right_cte = scope_source(pair->scope, b)->cte;
        bool are_twins = sql_is_within(left_cte, pair->left) && sql_is_within(right_cte, pair->right);
        return left_cte == right_cte || are_twins ? SQL_MATCH_BY_STRUCTURE : SQL_MATCH_DIFFERENT;
    }
    if (a->kind != b->kind || (a->kind != SQL_COLUMN && a->kind != SQL_STAR))
        return SQL_MATCH_BY_STRUCTURE;
    const ScopeReference *left = scope_reference(pair->scope, a);
    const ScopeReference *right = scope_reference(pair->scope, b);
    if (left->meaning != right->meaning)
        return SQL_MATCH_DIFFERENT;
    if (left->source && left->source == right->source) {
        bool is_same = left->column == right->column && (a->kind == SQL_STAR || text_equal(a->name, b->name));
        return is_same ? SQL_MATCH_SAME : SQL_MATCH_DIFFERENT;
    }
    if (is_local(left, a, pair->left) && is_local(right, b, pair->right))
        return left->levels_up == right->levels_up ? SQL_MATCH_BY_STRUCTURE : SQL_MATCH_DIFFERENT;
    bool is_same_doubt = !left->source && !right->source && have_same_candidates(left, right);
    return is_same_doubt ? SQL_MATCH_BY_STRUCTURE : SQL_MATCH_DIFFERENT;
}

bool scope_equal(const Scope *scope, const SqlNode *a, const SqlNode *b)
{
    return sql_equal_by(a, b, match_names, &(ComparedPair){scope, a, b});
}
