#include "catalog/structure/schema.h"

#include <math.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/text_store.h"
#include "sql/names.h"
#include "statements.h"

/* Bits of pg_index.indoption. */
enum { OPTION_DESCENDING = 1, OPTION_NULLS_FIRST = 2 };
enum { MAX_LOCKED_NAMED = 5 };

typedef void PartReader(const SchemaSteps *steps, Relation *relation, Row row);

typedef struct {
    SchemaSteps *steps;
    const Step *step;
    PartReader *read;
} PartStep;

struct SchemaSteps {
    Batch *batch;
    const Db *db;
    SchemaRequest request;
    LIST(PartStep *) details;
    Schema schema;  /* as far as it is read */
    Relation *last; /* the rows of one relation come together */
    TextStore texts;
};

RelationName catalog_read_name(const TALLOC_CTX *ctx, Row row, const char *oid_column)
{
    const char *name = row_text(row, "relname");
    if (!name)
        return (RelationName){0};
    const char *schema = sql_unquoted(ctx, row_text(row, "schema"));
    return (RelationName){row_oid(row, oid_column), (RelationKind)row_letter(row, "relkind"), schema, name,
                          sql_qualified(ctx, schema, name)};
}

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

static void receive_relations(void *context, Rows rows)
{
    SchemaSteps *steps = context;
    FOR_EACH_ROW (row, rows) {
        Relation *relation = read_relation(steps, row);
        *LIST_ADD(steps, &steps->schema.by_oid) = relation;
        if (row_bool(row, "is_asked"))
            *LIST_ADD(steps, &steps->schema.relations) = relation;
    }
    schema_link(steps, &steps->schema);
}

/* NULL for one that was dropped meanwhile, or for a lock on one that was not asked for. */
static Relation *relation_of(SchemaSteps *steps, Row row)
{
    uint32_t oid = row_oid(row, "relation");
    if (!steps->last || steps->last->name.oid != oid)
        steps->last = schema_relation(&steps->schema, oid);
    return steps->last;
}

static const char *kept_text(SchemaSteps *steps, Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? text_store_add(steps, &steps->texts, text, strlen(text)) : NULL;
}

/* Columns are most of the rows, so libpq is not left to collect them. */
static bool receive_column(void *context, Row row)
{
    SchemaSteps *steps = context;
    Relation *relation = relation_of(steps, row);
    if (!relation)
        return true;
    *LIST_ADD(steps, &relation->columns) = (Column){
        .name = kept_text(steps, row, "attname"),
        .number = (int)row_integer(row, "attnum"),
        .type = row_oid(row, "atttypid"),
        .base_type = row_oid(row, row_text(row, "base_type") ? "base_type" : "atttypid"),
        .type_name = kept_text(steps, row, "type_name"),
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
        .comment = kept_text(steps, row, "comment"),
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

static void read_index(const SchemaSteps *steps, Relation *relation, Row row)
{
    Index *index = LIST_ADD(steps, &relation->indexes);
    *index = (Index){.oid = row_oid(row, "oid"),
                     .parent = row_oid(row, "parent"),
                     .name = row_text(row, "relname"),
                     .qualified = sql_qualified(steps, relation->name.schema, row_text(row, "relname")),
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
    read_index_keys(steps, index, row);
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

static void read_constraint(const SchemaSteps *steps, Relation *relation, Row row)
{
    const Relation *target = schema_relation(&steps->schema, row_oid(row, "other_oid"));
    Constraint key =
        constraint_of(steps, row, relation->name, target ? target->name : catalog_read_name(steps, row, "other_oid"));
    bool is_whole = key.kind != CONSTRAINT_FOREIGN_KEY || key.target.oid;
    if (is_whole && !row_bool(row, "has_names"))
        is_whole = name_columns(relation, &key.columns) && (!target || name_columns(target, &key.target_columns));
    /* Otherwise a part of it was dropped between two statements. */
    if (is_whole)
        *LIST_ADD(steps, &relation->constraints) = key;
}

static void read_reference(const SchemaSteps *steps, Relation *relation, Row row)
{
    *LIST_ADD(steps, &relation->referenced_by) =
        constraint_of(steps, row, catalog_read_name(steps, row, "other_oid"), relation->name);
}

static void read_lock(const SchemaSteps *steps, Relation *relation, Row row)
{
    (void)steps;
    (void)row;
    relation->is_locked = true;
}

static void read_size(const SchemaSteps *steps, Relation *relation, Row row)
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
    TextList indexes = row_array(steps, row, "indexes");
    FOR_EACH (entry, &indexes) {
        char *size = NULL;
        Index *index = *entry ? relation_index(relation, (uint32_t)strtoul(*entry, &size, 10)) : NULL;
        if (index)
            index->size_bytes = strtod(size, NULL);
    }
}

static void read_definition(const SchemaSteps *steps, Relation *relation, Row row)
{
    char kind = row_letter(row, "kind");
    uint32_t id = row_oid(row, "id");
    const char *definition = row_text(row, "definition");
    FOR_EACH (column, &relation->columns)
        if (kind == 'd' && column->number == (int)id)
            column->default_value = definition;
    FOR_EACH (constraint, &relation->constraints)
        if (kind == 'c' && constraint->oid == id)
            constraint->definition = definition;
    Index *index = kind == 'i' ? relation_index(relation, id) : NULL;
    if (!index)
        return;
    index->definition = definition;
    index->predicate = row_text(row, "predicate");
    TextList keys = row_array(steps, row, "keys");
    for (size_t i = 0; i < keys.count; i++)
        if (!index->keys.items[i].column)
            index->keys.items[i].expression = keys.items[i];
}

const char *catalog_oid_array(const TALLOC_CTX *ctx, const OidList *oids)
{
    if (oids->count == 0)
        return NULL;
    Buffer array = buffer_new(ctx);
    FOR_EACH (oid, oids)
        buffer_format(&array, "%c%u", array.length ? ',' : '{', *oid);
    buffer_add_char(&array, '}');
    return buffer_text(&array);
}

static const char *flag(bool value)
{
    return value ? "t" : "f";
}

Step *catalog_add_scoped(Batch *batch, const Db *db, const SchemaRequest *request, const Statement *statement,
                         TextList params)
{
    Statement *scoped = NEW(batch, Statement);
    *scoped = (Statement){statement->name, text_format(batch, "%s\n%s", statement_schema_scope.text, statement->text)};
    TextList all = {0};
    *LIST_ADD(batch, &all) = catalog_oid_array(batch, &request->oids);
    *LIST_ADD(batch, &all) = request->ignores_configured_schema ? NULL : db->database->schema;
    *LIST_ADD(batch, &all) = flag(request->ignores_privileges);
    FOR_EACH (value, &params)
        *LIST_ADD(batch, &all) = *value;
    return batch_add(batch, scoped, all);
}

static void receive_detail(void *context, Rows rows)
{
    const PartStep *detail = context;
    FOR_EACH_ROW (row, rows) {
        Relation *relation = relation_of(detail->steps, row);
        if (relation)
            detail->read(detail->steps, relation, row);
    }
}

static Step *add_detail(SchemaSteps *steps, const Statement *statement, TextList own_params, PartReader *read)
{
    Step *step = catalog_add_scoped(steps->batch, steps->db, &steps->request, statement, own_params);
    PartStep *detail = *LIST_ADD(steps, &steps->details) = NEW(steps, PartStep);
    *detail = (PartStep){steps, step, read};
    step->on_end = receive_detail;
    step->context = detail;
    return step;
}

static void add_locking_details(SchemaSteps *steps)
{
    unsigned parts = steps->request.parts;
    batch_set_ms(steps->batch, "lock_timeout", CATALOG_LOCK_TIMEOUT_MS);
    add_detail(steps, &statement_schema_locked, NO_PARAMS, read_lock)->is_optional = true;
    if (parts & SCHEMA_SIZES)
        add_detail(steps, &statement_schema_sizes,
                   PARAMS(flag(parts & SCHEMA_INDEXES), text_integer(steps, steps->request.max_measured)), read_size)
            ->is_optional = true;
    if (parts & SCHEMA_DEFINITIONS)
        add_detail(steps, &statement_schema_definitions,
                   PARAMS(flag(parts & SCHEMA_COLUMNS), flag(parts & SCHEMA_INDEXES), flag(parts & SCHEMA_CONSTRAINTS)),
                   read_definition)
            ->is_optional = true;
}

SchemaSteps *catalog_schema_add(Batch *batch, const Db *db, const SchemaRequest *request)
{
    SchemaSteps *steps = NEW(batch, SchemaSteps);
    steps->batch = batch;
    steps->db = db;
    steps->request = *request;
    unsigned parts = request->parts;
    const char *comments = flag(parts & SCHEMA_COMMENTS);
    const char *sizes = flag(parts & (SCHEMA_ROUGH_SIZES | SCHEMA_SIZES));
    catalog_add_scoped(batch, db, request, &statement_schema_members, PARAMS(flag(request->with_partitions)));
    Step *relations = catalog_add_scoped(batch, db, request, &statement_schema_relations,
                                         PARAMS(comments, sizes, flag(parts & SCHEMA_INDEXES)));
    relations->on_end = receive_relations;
    relations->context = steps;
    bool has_columns = parts & (SCHEMA_COLUMNS | SCHEMA_BRIEF_COLUMNS);
    if (has_columns) {
        Step *columns = catalog_add_scoped(batch, db, request, &statement_schema_columns,
                                           PARAMS(comments, flag(parts & SCHEMA_COLUMNS)));
        columns->on_row = receive_column;
        columns->context = steps;
    }
    if (parts & SCHEMA_INDEXES)
        add_detail(steps, &statement_schema_indexes, NO_PARAMS, read_index);
    if (parts & (SCHEMA_CONSTRAINTS | SCHEMA_BRIEF_FOREIGN_KEYS))
        add_detail(steps, &statement_schema_constraints,
                   PARAMS("f", flag(has_columns), flag(parts & SCHEMA_CONSTRAINTS)), read_constraint);
    if (parts & SCHEMA_REFERENCED_BY)
        add_detail(steps, &statement_schema_constraints, PARAMS("t", "f", "t"), read_reference);
    if (parts & (SCHEMA_SIZES | SCHEMA_DEFINITIONS))
        add_locking_details(steps);
    return steps;
}

static const char *what_was_left_out(const SchemaSteps *steps, const Schema *schema)
{
    const char *loss = "Sizes are as of the last VACUUM or ANALYZE";
    if (steps->request.parts & SCHEMA_DEFINITIONS)
        loss = steps->request.parts & SCHEMA_SIZES ? "Exact sizes and definitions are left out"
                                                   : "Definitions are left out";
    FOR_EACH (detail, &steps->details)
        if ((*detail)->step->error)
            return text_format(steps, "%s: %s", loss, (*detail)->step->error->message);
    TextList named = {0};
    size_t count = 0;
    FOR_EACH (relation, &schema->by_oid)
        if ((*relation)->is_locked && ++count <= MAX_LOCKED_NAMED)
            *LIST_ADD(steps, &named) = (*relation)->name.qualified;
    if (count == 0)
        return NULL;
    return text_format(steps, "%s for %zu locked table%s: %s%s. blocking_sessions shows who waits.", loss, count,
                       text_plural(count), text_join(steps, &named, ", "), count > named.count ? ", ..." : "");
}

Schema catalog_schema_read(SchemaSteps *steps)
{
    Schema *schema = &steps->schema;
    schema_settle(schema);
    schema->left_out = what_was_left_out(steps, schema);
    return *schema;
}

Error *catalog_schema(const TALLOC_CTX *ctx, const Db *db, const SchemaRequest *request, Schema *schema)
{
    Batch *batch = batch_new(ctx, db);
    SchemaSteps *steps = catalog_schema_add(batch, db, request);
    TRY(batch_run(batch));
    *schema = catalog_schema_read(steps);
    return NULL;
}

Error *catalog_relation(const TALLOC_CTX *ctx, const Db *db, uint32_t oid, unsigned parts, Relation **relation,
                        const char **left_out)
{
    Schema schema;
    TRY(catalog_schema(ctx, db, &(SchemaRequest){.parts = parts, .oids = {&oid, 1}}, &schema));
    *relation = schema_relation(&schema, oid);
    if (left_out)
        *left_out = schema.left_out;
    return *relation ? NULL : error_new(ctx, ERROR_FAILED, "The table was dropped while it was being read.");
}
