#include "analysis/index/reason.h"

#include "analysis/index/candidates.h"
#include "base/buffer.h"
#include "base/text.h"

static double access_cost(const Access *access)
{
    return access->node->total_cost * access->node->planned_loops;
}

/* Of those that could use `shape`, if there is one. */
static const Access *costliest_access(const Reads *reads, const IndexShape *shape)
{
    const Access *best = NULL;
    FOR_EACH (access, &reads->accesses)
        if ((!shape || access_may_use(*access, shape)) && (!best || access_cost(*access) > access_cost(best)))
            best = *access;
    return best;
}

static const char *key_role(const Access *access, const IndexShape *shape, const ShapeKey *key)
{
    FOR_EACH (condition, &access->conditions)
        if (key_serves(shape, key, condition))
            return condition->is_join ? "join on" : "filter on";
    FOR_EACH (ordering, &access->orderings)
        if (keys_have_term(&ordering->keys, key))
            return "order of";
    return NULL;
}

static bool is_filtered_walk(const Access *access, const IndexShape *shape)
{
    FOR_EACH (ordering, &access->orderings)
        if (ordering->walk != WALK_SHORT && !shape->predicate && key_same_term(shape->keys.items, ordering->keys.items))
            return true;
    return false;
}

static void add_roles(Buffer *text, const Access *access, const IndexShape *shape)
{
    const char *previous = NULL;
    buffer_add(text, "For the");
    FOR_EACH (key, &shape->keys) {
        const char *role = key_role(access, shape, key);
        if (role && role == previous)
            buffer_format(text, ", %s", key->sql);
        else if (role)
            buffer_format(text, "%s %s %s", previous ? " and the" : "", role, key->sql);
        previous = role ? role : previous;
    }
    if (!previous)
        buffer_add(text, shape->predicate ? " filter" : " columns read");
    if (node_is(access->node, "Seq Scan") || access->scan_count > 1)
        buffer_format(text, ", in place of scanning %s rows", text_count(text->ctx, access->scanned_rows));
    if (shape->predicate)
        buffer_format(text, "; partial, with %.2g%% of the rows", 100 * shape->row_fraction);
    if (access_is_covered(access, shape) && access->table->visible_fraction > 0)
        buffer_add(text, "; index-only");
    buffer_add(text, ".");
    if (is_filtered_walk(access, shape))
        buffer_add(text, " It assumes that rows which pass the filter come early in that order.");
}

char *reason_for_index(const TALLOC_CTX *ctx, const IndexShape *shape, const Reads *reads)
{
    Buffer text = buffer_new(ctx);
    const Access *access = costliest_access(reads, shape);
    if (access)
        add_roles(&text, access, shape);
    FOR_EACH (index, &shape->table->indexes)
        if (!index->is_unique && !index->is_required && shape_serves(shape, &index->shape))
            buffer_format(&text, " Makes %s redundant.", index->qualified);
    return buffer_text(&text);
}

static const char *index_in_use(const Reads *reads, const Access *access)
{
    for (size_t id = access->node->id; id < access->node->end; id++) {
        const PlanNode *node = &reads->plan->nodes[id];
        if (node_is(node, "Seq Scan") || node->role > ROLE_INNER)
            return NULL;
        if (node->index)
            return node->index;
    }
    return NULL;
}

const char *reason_for_none(const TALLOC_CTX *ctx, const Reads *reads)
{
    const Access *access = costliest_access(reads, NULL);
    if (!access)
        return "No index helps: it reads no table that can have one.";
    const char *table = access->table->name.qualified;
    const char *rows = text_count(ctx, access->scanned_rows);
    if (access->table->pages < MIN_INDEXED_PAGES)
        return text_format(ctx, "No index helps: %s is too small (%s rows).", table, rows);
    if (access->obstacle)
        return text_format(ctx, "No index helps: %s.", access->obstacle);
    if (!access->conditions.count && !access->unread_conditions && access->node->planned_loops >= 1)
        return text_format(ctx, "No index helps: it needs all %s rows of %s.", rows, table);
    if (index_in_use(reads, access))
        return text_format(ctx, "No new index helps: it uses %s.", index_in_use(reads, access));
    FOR_EACH (condition, &access->conditions)
        if (condition->kind == TEST_SUBSTRING && !reads->environment->has_trigrams)
            return "No index helps: the pattern needs pg_trgm, which this server lacks.";
    if (!node_text(access->node, "Filter") && access->scan_count == 1)
        return text_format(ctx, "No index helps: it needs all %s rows of %s.", rows, table);
    if (access->unread_conditions > 0 && access->conditions.count == 0)
        return text_format(ctx, "No index helps: no B-tree, GIN or BRIN can search by its filter on %s.", table);
    return text_format(ctx, "No index helps enough: its filter keeps about %.2g%% of the %s rows of %s.",
                       MIN(100 * access->node->planned_rows / MAX(access->scanned_rows, 1), 99), rows, table);
}
