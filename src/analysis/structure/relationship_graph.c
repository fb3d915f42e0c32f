#include "analysis/structure/relationship_graph.h"

#include "base/buffer.h"
#include "base/text.h"
#include "sql/names.h"

/* Customers and stock both refer to a store, yet a join through it pairs each customer with all of the stock: two
 * more steps are better than that. An inferred key only loses ties and near-ties to a declared one. */
enum { STEP_COST = 2, INFERRED_COST = 3, SHARED_PARENT_COST = 5 };

/* One direction of a relationship. */
typedef struct Arc {
    uint32_t start;
    const RelationName *end;
    size_t relationship;
    bool goes_up; /* from the referring table to the one it refers to */
    size_t cost;  /* of the best way found that ends with this arc; 0 if none */
    struct Arc *previous;
    bool left[2]; /* on the first arc of a table: whether a way that came down, or up, has gone on from there */
} Arc;

typedef LIST(Arc) ArcList;
typedef LIST(Arc *) ArcQueue;

static int by_start(const void *a, const void *b)
{
    const Arc *left = a;
    const Arc *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return COMPARE(left->relationship, right->relationship);
}

static ArcList arcs_of(const TALLOC_CTX *ctx, const RelationshipList *all)
{
    ArcList arcs = {0};
    for (size_t i = 0; i < all->count; i++) {
        const Relationship *relationship = &all->items[i];
        *LIST_ADD(ctx, &arcs) = (Arc){relationship->from->name.oid, &relationship->to, i, true};
        *LIST_ADD(ctx, &arcs) = (Arc){relationship->to.oid, &relationship->from->name, i, false};
    }
    LIST_SORT(&arcs, by_start);
    return arcs;
}

static ArcList arcs_from(const ArcList *arcs, uint32_t table)
{
    size_t low = LIST_LOWER_BOUND(arcs, &(Arc){.start = table}, by_start);
    return low < arcs->count && arcs->items[low].start == table ? (ArcList){arcs->items + low, arcs->count - low}
                                                                : (ArcList){0};
}

/* The arcs that leave a table, the first time that they are asked for in this way; none after that. */
static ArcList leave(const ArcList *arcs, uint32_t table, bool came_up)
{
    ArcList rest = arcs_from(arcs, table);
    if (rest.count == 0 || rest.items[0].left[came_up])
        return (ArcList){0};
    rest.items[0].left[came_up] = true;
    size_t count = 0;
    while (count < rest.count && rest.items[count].start == table)
        count++;
    return (ArcList){rest.items, count};
}

RelationshipList relationships_around(const TALLOC_CTX *ctx, const RelationshipList *all, uint32_t table, size_t depth)
{
    ArcList arcs = arcs_of(ctx, all);
    bool *is_near = NEW_ARRAY(ctx, bool, all->count);
    OidList reached = {0};
    *LIST_ADD(ctx, &reached) = table;
    for (size_t next = 0; depth > 0 && next < reached.count; depth--) {
        for (size_t ring_end = reached.count; next < ring_end; next++) {
            ArcList out = leave(&arcs, reached.items[next], false);
            FOR_EACH (arc, &out) {
                is_near[arc->relationship] = true;
                *LIST_ADD(ctx, &reached) = arc->end->oid;
            }
        }
    }
    RelationshipList near = {0};
    for (size_t i = 0; i < all->count; i++)
        if (is_near[i])
            *LIST_ADD(ctx, &near) = all->items[i];
    return near;
}

/* Dijkstra's search, with a queue for each cost: the costs are small whole numbers. */
static const Arc *cheapest_way(const TALLOC_CTX *ctx, const RelationshipList *all, uint32_t from, uint32_t to)
{
    ArcList arcs = arcs_of(ctx, all);
    LIST(ArcQueue) queues = {0};
    Arc origin = {.end = &(RelationName){.oid = from}};
    ArcQueue *first = LIST_ADD(ctx, &queues);
    *LIST_ADD(ctx, first) = &origin;
    for (size_t cost = 0; cost < queues.count; cost++) {
        for (size_t i = 0; i < queues.items[cost].count; i++) {
            Arc *last = queues.items[cost].items[i];
            if (last != &origin && last->end->oid == to)
                return last;
            ArcList out = leave(&arcs, last->end->oid, last->goes_up);
            FOR_EACH (arc, &out) {
                size_t total = cost + (all->items[arc->relationship].key ? STEP_COST : INFERRED_COST) +
                               (last->goes_up && !arc->goes_up ? SHARED_PARENT_COST : 0);
                bool is_detour = arc->end->oid != to && (arc->end->oid == arc->start || arc->end->oid == from);
                if (is_detour || (arc->cost && arc->cost <= total))
                    continue;
                arc->cost = total;
                arc->previous = last == &origin ? NULL : last;
                while (queues.count <= total)
                    (void)LIST_ADD(ctx, &queues);
                *LIST_ADD(ctx, &queues.items[total]) = arc;
            }
        }
    }
    return NULL;
}

static const char *condition(const TALLOC_CTX *ctx, const Relationship *key, const char *from, const char *to)
{
    TextList pairs = {0};
    for (size_t i = 0; i < key->from_columns.count; i++)
        *LIST_ADD(ctx, &pairs) = text_format(ctx, "%s.%s = %s.%s", from, sql_name(ctx, key->from_columns.items[i]), to,
                                             sql_name(ctx, key->to_columns.items[i]));
    return text_join(ctx, &pairs, " AND ");
}

/* A table goes by its own name, unless that is taken. */
static void add_table(Buffer *sql, TextList *aliases, const RelationName *table)
{
    const char *alias = sql_name(sql->ctx, table->name);
    buffer_add(sql, table->qualified);
    size_t number = aliases->count;
    while (text_list_has(aliases, alias))
        alias = text_format(sql->ctx, "t%zu", ++number);
    if (number > aliases->count)
        buffer_format(sql, " AS %s", alias);
    *LIST_ADD(sql->ctx, aliases) = alias;
}

static void add_join(Buffer *sql, TextList *aliases, const RelationshipList *all, const Arc *arc, JoinPath *path)
{
    const TALLOC_CTX *ctx = sql->ctx;
    const Relationship *key = &all->items[arc->relationship];
    buffer_add(sql, " JOIN ");
    add_table(sql, aliases, arc->end);
    const char *from = aliases->items[aliases->count - 1 - arc->goes_up];
    const char *to = aliases->items[aliases->count - 2 + arc->goes_up];
    buffer_format(sql, " ON %s", condition(ctx, key, from, to));
    *LIST_ADD(ctx, &path->steps) = *key;
    if (arc->previous && arc->previous->goes_up && !arc->goes_up)
        path->shared_parent = key->to.qualified;
    FOR_EACH (other, all) {
        if (other != key && other->from == key->from && other->to.oid == key->to.oid)
            *LIST_ADD(ctx, &path->alternatives) = condition(ctx, other, from, to);
        else if (other != key && other->from->name.oid == key->to.oid && other->to.oid == key->from->name.oid)
            *LIST_ADD(ctx, &path->alternatives) = condition(ctx, other, to, from);
    }
}

JoinPath relationships_path(const TALLOC_CTX *ctx, const RelationshipList *all, const RelationName *from,
                            const RelationName *to)
{
    LIST(const Arc *) backwards = {0};
    for (const Arc *arc = cheapest_way(ctx, all, from->oid, to->oid); arc; arc = arc->previous)
        *LIST_ADD(ctx, &backwards) = arc;
    JoinPath path = {.exists = backwards.count > 0};
    Buffer sql = buffer_new(ctx);
    TextList aliases = {0};
    buffer_add(&sql, "FROM ");
    add_table(&sql, &aliases, from);
    while (backwards.count > 0)
        add_join(&sql, &aliases, all, backwards.items[--backwards.count], &path);
    path.sql = buffer_text(&sql);
    return path;
}
