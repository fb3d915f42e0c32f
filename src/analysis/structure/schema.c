#include "analysis/structure/schema.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static int by_oid(const void *a, const void *b)
{
    return COMPARE((*(Relation *const *)a)->name.oid, (*(Relation *const *)b)->name.oid);
}

static int by_name(const void *a, const void *b)
{
    const RelationName *left = &(*(Relation *const *)a)->name;
    const RelationName *right = &(*(Relation *const *)b)->name;
    int order = strcmp(left->schema, right->schema);
    return order ? order : strcmp(left->name, right->name);
}

static int by_relation_and_column(const void *a, const void *b)
{
    const ColumnStatistics *left = a;
    const ColumnStatistics *right = b;
    int order = COMPARE(left->relation, right->relation);
    return order ? order : strcmp(left->column, right->column);
}

Relation *schema_relation(const Schema *schema, uint32_t oid)
{
    const Relation *wanted = &(Relation){.name.oid = oid};
    Relation **found = LIST_SEARCH(&schema->by_oid, &wanted, by_oid);
    return found ? *found : NULL;
}

Column *relation_column(const Relation *relation, const char *name)
{
    FOR_EACH (column, &relation->columns)
        if (text_equal(column->name, name))
            return column;
    return NULL;
}

Column *relation_column_numbered(const Relation *relation, long number)
{
    FOR_EACH (column, &relation->columns)
        if (column->number == number)
            return column;
    return NULL;
}

Index *relation_index(const Relation *relation, uint32_t oid)
{
    FOR_EACH (index, &relation->indexes)
        if (index->oid == oid)
            return index;
    return NULL;
}

const Constraint *relation_primary_key(const Relation *relation)
{
    FOR_EACH (constraint, &relation->constraints)
        if (constraint->kind == CONSTRAINT_PRIMARY_KEY)
            return constraint;
    return NULL;
}

void statistics_sort(ColumnStatisticsList *list)
{
    LIST_SORT(list, by_relation_and_column);
}

const ColumnStatistics *statistics_of_column(const ColumnStatisticsList *list, uint32_t relation, const char *column)
{
    ColumnStatistics wanted = {.relation = relation, .column = column};
    return LIST_SEARCH(list, &wanted, by_relation_and_column);
}

const char *relation_kind_name(RelationKind kind)
{
    switch (kind) {
    case RELATION_PARTITIONED:
        return "partitioned";
    case RELATION_VIEW:
        return "view";
    case RELATION_MATVIEW:
        return "matview";
    case RELATION_FOREIGN:
        return "foreign";
    default:
        return "table";
    }
}

static void add_leaves(const TALLOC_CTX *ctx, const Relation *relation, RelationList *leaves)
{
    FOR_EACH (partition, &relation->partitions) {
        if ((*partition)->name.kind == RELATION_PARTITIONED)
            add_leaves(ctx, *partition, leaves);
        else
            *LIST_ADD(ctx, leaves) = *partition;
    }
}

double relation_likely_bytes(const Relation *relation)
{
    enum { TYPICAL_ROW_BYTES = 100 };
    return relation->heap_bytes > 0 ? relation->heap_bytes : fmax(relation->live_rows, 0) * TYPICAL_ROW_BYTES;
}

int relation_by_size(const void *a, const void *b)
{
    const Relation *first = *(const Relation *const *)a;
    const Relation *second = *(const Relation *const *)b;
    int order = COMPARE(relation_likely_bytes(first), relation_likely_bytes(second));
    return order ? order : strcmp(first->name.qualified, second->name.qualified);
}

RelationList relation_leaves(const TALLOC_CTX *ctx, const Relation *relation)
{
    RelationList leaves = {0};
    add_leaves(ctx, relation, &leaves);
    return leaves;
}

static size_t leading_keys_among(const Index *index, const TextList *columns)
{
    size_t count = 0;
    while (count < index->keys.count && text_list_has(columns, index->keys.items[count].column))
        count++;
    return count;
}

bool relation_is_unique_on(const Relation *relation, const TextList *columns)
{
    FOR_EACH (index, &relation->indexes)
        if (index->is_unique && index->is_valid && !index->is_partial &&
            leading_keys_among(index, columns) == index->keys.count)
            return true;
    return false;
}

/* A look-up by key implies that its columns are not null, so such a predicate does not stand in the way. */
static bool only_excludes_nulls(const Index *index)
{
    const char *predicate = index->predicate;
    const char *column = index->keys.items[0].column;
    if (!predicate || !column)
        return false;
    predicate += strspn(predicate, "(\"");
    if (!text_starts_with(predicate, column))
        return false;
    predicate += strlen(column);
    predicate += *predicate == '"';
    return text_equal(predicate, " IS NOT NULL") || text_equal(predicate, " IS NOT NULL)");
}

static bool finds_by(const Index *index, const TextList *columns)
{
    if (!index->is_valid || (index->is_partial && !only_excludes_nulls(index)) ||
        !text_is_one_of(index->method, (const char *const[]){"btree", "hash", "gist", NULL}))
        return false;
    size_t leading = leading_keys_among(index, columns);
    return leading >= columns->count || (index->is_unique && leading == index->keys.count);
}

bool foreign_key_is_indexed(const Relation *relation, const Constraint *key)
{
    FOR_EACH (index, &relation->indexes)
        if (finds_by(index, &key->columns))
            return true;
    FOR_EACH (partition, &relation->partitions)
        if (!foreign_key_is_indexed(*partition, key))
            return false;
    return relation->partitions.count > 0;
}

void schema_link(const TALLOC_CTX *ctx, Schema *schema)
{
    LIST_SORT(&schema->by_oid, by_oid);
    LIST_SORT(&schema->relations, by_name);
    FOR_EACH (relation, &schema->by_oid) {
        Relation *parent = schema_relation(schema, (*relation)->parent);
        if (parent)
            *LIST_ADD(ctx, &parent->partitions) = *relation;
    }
    FOR_EACH (relation, &schema->by_oid)
        LIST_SORT(&(*relation)->partitions, by_name);
}

static void add_index_figures(Relation *parent, const Relation *partition)
{
    FOR_EACH (index, &partition->indexes) {
        Index *whole = relation_index(parent, index->parent);
        if (whole) {
            whole->size_bytes += index->size_bytes;
            whole->scans += index->scans;
        }
    }
}

/* Partitions made ahead of time are never analyzed, and must not make the count of the whole tree unknown. */
static void sum_tree(Relation *parent)
{
    bool is_counted = parent->partitions.count == 0;
    double rows = 0;
    parent->live_rows = parent->size_bytes = parent->heap_bytes = 0;
    parent->size_is_exact = true;
    FOR_EACH (entry, &parent->partitions) {
        Relation *partition = *entry;
        if (partition->name.kind == RELATION_PARTITIONED)
            sum_tree(partition);
        is_counted |= partition->rows > 0;
        rows += isnan(partition->rows) ? partition->live_rows : partition->rows;
        parent->live_rows += partition->live_rows;
        if (partition->name.kind == RELATION_FOREIGN)
            continue;
        parent->size_bytes += partition->size_bytes;
        parent->heap_bytes += partition->heap_bytes;
        parent->size_is_exact &= partition->size_is_exact;
        add_index_figures(parent, partition);
    }
    bool all_known = true;
    FOR_EACH (partition, &parent->partitions)
        all_known &= !isnan((*partition)->rows);
    if (is_counted || all_known)
        parent->rows = rows;
}

static int primary_first(const void *a, const void *b)
{
    const Index *left = a;
    const Index *right = b;
    return left->is_primary != right->is_primary ? right->is_primary - left->is_primary
                                                 : strcmp(left->name, right->name);
}

static int by_name_and_table(const void *a, const void *b)
{
    const Constraint *left = a;
    const Constraint *right = b;
    int order = strcmp(left->name, right->name);
    return order ? order : COMPARE(left->table.oid, right->table.oid);
}

void schema_settle(Schema *schema)
{
    FOR_EACH (relation, &schema->by_oid) {
        LIST_SORT(&(*relation)->indexes, primary_first);
        LIST_SORT(&(*relation)->constraints, by_name_and_table);
        LIST_SORT(&(*relation)->referenced_by, by_name_and_table);
    }
    FOR_EACH (relation, &schema->by_oid)
        if ((*relation)->name.kind == RELATION_PARTITIONED && !schema_relation(schema, (*relation)->parent))
            sum_tree(*relation);
}
