#include "catalog/structure/schema_rows.h"

#include <math.h>
#include <stdlib.h>

#include "catalog/structure/schema.h"
#include "sql/names.h"

/* Bits of pg_index.indoption. */
enum { OPTION_DESCENDING = 1, OPTION_NULLS_FIRST = 2 };

static Relation *read_relation(const TALLOC_CTX *ctx, Row row)
{
    Relation *relation = NEW(ctx, Relation);
    *relation = (Relation){.name = catalog_read_name(ctx, row, "oid"),
                           .comment = row_text(row, "comment"),
                           .rows = row_real(row, "rows"),
                           .live_rows = row_real(row, "live_rows"),
                           .size_bytes = row_real(row, "size_bytes"),
                           .heap_bytes = row_real(row, "heap_bytes"),
                           .is_readable = row_bool(row, "is_readable"),
                           .has_row_security = row_bool(row, "relrowsecurity"),
                           .hides_rows = row_bool(row, "hides_rows"),
                           .is_populated = row_bool(row, "relispopulated"),
                           .is_unlogged = row_bool(row, "is_unlogged"),
                           .has_children = row_bool(row, "relhassubclass"),
                           .parent = row_oid(row, "parent")};
    return relation;
}

void schema_receive_relations(void *context, Rows rows)
{
    SchemaReader *reader = context;
    FOR_EACH_ROW (row, rows) {
        Relation *relation = read_relation(reader, row);
        *LIST_ADD(reader, &reader->schema.by_oid) = relation;
        if (row_bool(row, "is_asked"))
            *LIST_ADD(reader, &reader->schema.relations) = relation;
    }
    schema_link(reader, &reader->schema);
}

Relation *schema_relation_of(SchemaReader *reader, Row row)
{
    uint32_t oid = row_oid(row, "relation");
    if (!reader->last || reader->last->name.oid != oid)
        reader->last = schema_relation(&reader->schema, oid);
    return reader->last;
}

static const char *kept_text(SchemaReader *reader, Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? text_store_add(reader, &reader->texts, text, strlen(text)) : NULL;
}

bool schema_receive_column(void *context, Row row)
{
    SchemaReader *reader = context;
    Relation *relation = schema_relation_of(reader, row);
    if (!relation)
        return true;
    *LIST_ADD(reader, &relation->columns) = (Column){
        .name = kept_text(reader, row, "attname"),
        .number = (int)row_integer(row, "attnum"),
        .type = row_oid(row, "atttypid"),
        .base_type = row_oid(row, row_text(row, "base_type") ? "base_type" : "atttypid"),
        .type_name = kept_text(reader, row, "type_name"),
        .modifier = (int)row_integer(row, "atttypmod"),
        .category = row_letter(row, "typcategory"),
        .length = (int)row_integer(row, "attlen"),
        .alignment = (int)row_integer(row, "alignment"),
        .collation = row_oid(row, "attcollation"),
        .is_not_null = row_bool(row, "attnotnull"),
        .is_readable = row_bool(row, "is_readable"),
        .has_default = row_bool(row, "atthasdef"),
        .identity = row_letter(row, "attidentity"),
        .generated = row_letter(row, "attgenerated"),
        .comment = kept_text(reader, row, "comment"),
    };
    return true;
}

static void read_index_keys(const TALLOC_CTX *ctx, Index *index, Row row)
{
    TextList columns = row_array(ctx, row, "columns");
    TextList opclasses = row_array(ctx, row, "opclasses");
    TextList options = row_array(ctx, row, "options");
    TextList collations = row_array(ctx, row, "collations");
    size_t key_count = (size_t)row_integer(row, "indnkeyatts");
    for (size_t i = 0; i < key_count; i++) {
        long option = strtol(options.items[i], NULL, 10);
        *LIST_ADD(ctx, &index->keys) = (IndexKey){.column = columns.items[i],
                                                  .opclass = opclasses.items[i] + 1,
                                                  .has_default_opclass = opclasses.items[i][0] == '1',
                                                  .collation = (uint32_t)strtoul(collations.items[i], NULL, 10),
                                                  .is_descending = option & OPTION_DESCENDING,
                                                  .nulls_first = option & OPTION_NULLS_FIRST};
    }
    for (size_t i = key_count; i < columns.count; i++)
        *LIST_ADD(ctx, &index->included) = columns.items[i];
}

void schema_read_index(const SchemaReader *reader, Relation *relation, Row row)
{
    Index *index = LIST_ADD(reader, &relation->indexes);
    *index = (Index){.oid = row_oid(row, "oid"),
                     .parent = row_oid(row, "parent"),
                     .name = row_text(row, "relname"),
                     .qualified = sql_qualified(reader, relation->name.schema, row_text(row, "relname")),
                     .method = row_text(row, "method"),
                     .is_partitioned = row_bool(row, "is_partitioned"),
                     .is_unique = row_bool(row, "indisunique"),
                     .is_primary = row_bool(row, "indisprimary"),
                     .is_valid = row_bool(row, "indisvalid"),
                     .is_partial = row_bool(row, "is_partial"),
                     .is_replica_identity = row_bool(row, "indisreplident"),
                     .backs_constraint = row_bool(row, "backs_constraint"),
                     .size_bytes = row_real(row, "size_bytes"),
                     .scans = row_real(row, "scans")};
    read_index_keys(reader, index, row);
    relation->size_bytes += index->size_bytes;
}

static Constraint constraint_of(const TALLOC_CTX *ctx, Row row, RelationName table, RelationName target)
{
    return (Constraint){.oid = row_oid(row, "oid"),
                        .kind = (ConstraintKind)row_letter(row, "contype"),
                        .name = row_text(row, "conname"),
                        .table = table,
                        .columns = row_array(ctx, row, "columns"),
                        .is_validated = row_bool(row, "convalidated"),
                        .is_inherited = row_bool(row, "is_inherited"),
                        .index = row_oid(row, "conindid"),
                        .target = target,
                        .target_columns = row_array(ctx, row, "target_columns"),
                        .on_delete = row_letter(row, "confdeltype")};
}

/* Turns column numbers into names; 0 is an expression, and is left out. False if a column has gone meanwhile. */
static bool name_columns(const Relation *relation, TextList *columns)
{
    size_t named = 0;
    FOR_EACH (entry, columns) {
        long number = strtol(*entry, NULL, 10);
        const Column *column = relation_column_numbered(relation, number);
        if (column)
            columns->items[named++] = column->name;
        else if (number > 0)
            return false;
    }
    columns->count = named;
    return true;
}

void schema_read_constraint(const SchemaReader *reader, Relation *relation, Row row)
{
    const Relation *target = schema_relation(&reader->schema, row_oid(row, "other_oid"));
    Constraint key =
        constraint_of(reader, row, relation->name, target ? target->name : catalog_read_name(reader, row, "other_oid"));
    bool is_whole = key.kind != CONSTRAINT_FOREIGN_KEY || key.target.oid;
    if (is_whole && !row_bool(row, "has_names"))
        is_whole = name_columns(relation, &key.columns) && (!target || name_columns(target, &key.target_columns));
    /* Otherwise a part of it was dropped between two statements. */
    if (is_whole)
        *LIST_ADD(reader, &relation->constraints) = key;
}

void schema_read_reference(const SchemaReader *reader, Relation *relation, Row row)
{
    *LIST_ADD(reader, &relation->referenced_by) =
        constraint_of(reader, row, catalog_read_name(reader, row, "other_oid"), relation->name);
}

void schema_read_lock(const SchemaReader *reader, Relation *relation, Row row)
{
    (void)reader;
    (void)row;
    relation->is_locked = true;
}

void schema_read_size(const SchemaReader *reader, Relation *relation, Row row)
{
    if (!row_text(row, "heap_bytes") || !row_text(row, "size_bytes"))
        return; /* dropped meanwhile */
    double heap_bytes = row_real(row, "heap_bytes");
    /* Analyzed while empty and loaded since: it is no longer known to be empty. */
    if (relation->rows == 0 && heap_bytes > relation->heap_bytes)
        relation->rows = NAN;
    relation->heap_bytes = heap_bytes;
    relation->size_bytes = row_real(row, "size_bytes");
    relation->size_is_exact = true;
    if (relation->heap_bytes == 0)
        relation->rows = 0;
    TextList indexes = row_array(reader, row, "indexes");
    FOR_EACH (entry, &indexes) {
        char *size = NULL;
        Index *index = *entry ? relation_index(relation, (uint32_t)strtoul(*entry, &size, 10)) : NULL;
        if (index)
            index->size_bytes = strtod(size, NULL);
    }
}

void schema_read_definition(const SchemaReader *reader, Relation *relation, Row row)
{
    char kind = row_letter(row, "kind");
    uint32_t id = row_oid(row, "id");
    const char *definition = row_text(row, "definition");
    Column *column = kind == 'd' ? relation_column_numbered(relation, id) : NULL;
    if (column)
        column->default_value = definition;
    FOR_EACH (constraint, &relation->constraints)
        if (kind == 'c' && constraint->oid == id)
            constraint->definition = definition;
    Index *index = kind == 'i' ? relation_index(relation, id) : NULL;
    if (!index)
        return;
    index->definition = definition;
    index->predicate = row_text(row, "predicate");
    TextList keys = row_array(reader, row, "keys");
    for (size_t i = 0; i < keys.count; i++)
        if (!index->keys.items[i].column)
            index->keys.items[i].expression = keys.items[i];
}
