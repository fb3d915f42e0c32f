#include "catalog/structure/schema.h"

#include "base/buffer.h"
#include "base/text.h"
#include "catalog/structure/schema_rows.h"
#include "sql/names.h"
#include "statements.h"

enum { MAX_LOCKED_NAMED = 5 };

typedef struct {
    SchemaReader *reader;
    const Step *step;
    PartReader *read;
} PartStep;

struct SchemaSteps {
    Batch *batch;
    const Db *db;
    SchemaRequest request;
    LIST(PartStep *) details;
    SchemaReader *reader;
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
        Relation *relation = schema_relation_of(detail->reader, row);
        if (relation)
            detail->read(detail->reader, relation, row);
    }
}

static Step *add_detail(SchemaSteps *steps, const Statement *statement, TextList own_params, PartReader *read)
{
    Step *step = catalog_add_scoped(steps->batch, steps->db, &steps->request, statement, own_params);
    PartStep *detail = *LIST_ADD(steps, &steps->details) = NEW(steps, PartStep);
    *detail = (PartStep){steps->reader, step, read};
    step->on_end = receive_detail;
    step->context = detail;
    return step;
}

static void add_locking_details(SchemaSteps *steps)
{
    unsigned parts = steps->request.parts;
    batch_set_ms(steps->batch, "lock_timeout", CATALOG_LOCK_TIMEOUT_MS);
    add_detail(steps, &statement_schema_locked, NO_PARAMS, schema_read_lock)->is_optional = true;
    if (parts & SCHEMA_SIZES)
        add_detail(steps, &statement_schema_sizes,
                   PARAMS(flag(parts & SCHEMA_INDEXES), text_integer(steps, steps->request.max_measured)),
                   schema_read_size)
            ->is_optional = true;
    if (parts & SCHEMA_DEFINITIONS)
        add_detail(steps, &statement_schema_definitions,
                   PARAMS(flag(parts & SCHEMA_COLUMNS), flag(parts & SCHEMA_INDEXES), flag(parts & SCHEMA_CONSTRAINTS)),
                   schema_read_definition)
            ->is_optional = true;
}

SchemaSteps *catalog_schema_add(Batch *batch, const Db *db, const SchemaRequest *request)
{
    SchemaSteps *steps = NEW(batch, SchemaSteps);
    steps->batch = batch;
    steps->db = db;
    steps->request = *request;
    steps->reader = NEW(steps, SchemaReader);
    unsigned parts = request->parts;
    const char *comments = flag(parts & SCHEMA_COMMENTS);
    const char *sizes = flag(parts & (SCHEMA_ROUGH_SIZES | SCHEMA_SIZES));
    catalog_add_scoped(batch, db, request, &statement_schema_members, PARAMS(flag(request->with_partitions)));
    Step *relations = catalog_add_scoped(batch, db, request, &statement_schema_relations,
                                         PARAMS(comments, sizes, flag(parts & SCHEMA_INDEXES)));
    relations->on_end = schema_receive_relations;
    relations->context = steps->reader;
    bool has_columns = parts & (SCHEMA_COLUMNS | SCHEMA_BRIEF_COLUMNS);
    if (has_columns) {
        Step *columns = catalog_add_scoped(batch, db, request, &statement_schema_columns,
                                           PARAMS(comments, flag(parts & SCHEMA_COLUMNS)));
        columns->on_row = schema_receive_column;
        columns->context = steps->reader;
    }
    if (parts & SCHEMA_INDEXES)
        add_detail(steps, &statement_schema_indexes, NO_PARAMS, schema_read_index);
    if (parts & (SCHEMA_CONSTRAINTS | SCHEMA_BRIEF_FOREIGN_KEYS))
        add_detail(steps, &statement_schema_constraints,
                   PARAMS("f", flag(has_columns), flag(parts & SCHEMA_CONSTRAINTS)), schema_read_constraint);
    if (parts & SCHEMA_REFERENCED_BY)
        add_detail(steps, &statement_schema_constraints, PARAMS("t", "f", "t"), schema_read_reference);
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
    Schema *schema = &steps->reader->schema;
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
