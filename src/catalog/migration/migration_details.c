#include "catalog/migration/migration_details.h"

#include "analysis/migration/details.h"
#include "base/text.h"
#include "catalog/structure/schema.h"
#include "statements.h"

static void read_each(Model *model, const Step *step, void (*read)(Model *, Row))
{
    FOR_EACH_ROW (row, step->rows)
        read(model, row);
}

static void read_dependent(Model *model, Row row)
{
    ModelObject *entity = model_by_oid(model, (NameSpace)row_letter(row, "space"), row_oid(row, "oid"));
    Dependent dependent = {.kind = row_text(row, "kind"),
                           .name = row_text(row, "name"),
                           .owner = model_by_oid(model, SPACE_RELATION, row_oid(row, "owner"))};
    if (row_text(row, "function_schema"))
        dependent.function = model_named(model, SPACE_FUNCTION, row_text(row, "function_schema"), dependent.name);
    if (!entity || (!dependent.owner && !dependent.function))
        return;
    if (entity->space == SPACE_TYPE && entity->parent)
        entity = entity->parent;
    if (text_equal(dependent.kind, "view") && entity->space == SPACE_RELATION && dependent.owner) {
        ModelObjectList *sources = &dependent.owner->sources;
        if (sources->count == 0 || sources->items[sources->count - 1] != entity)
            *LIST_ADD(dependent.owner, sources) = entity;
    }
    dependent.column = entity_column(entity, row_text(row, "column"));
    *LIST_ADD(entity, &entity->dependents) = dependent;
}

static void read_partitioning(Model *model, Row row)
{
    ModelObject *table = model_by_oid(model, SPACE_RELATION, row_oid(row, "partrelid"));
    ModelObject *fallback = model_by_oid(model, SPACE_RELATION, row_oid(row, "partdefid"));
    if (fallback)
        fallback->is_default_partition = true;
    TextList keys = table ? row_array(model, row, "keys") : (TextList){0};
    FOR_EACH (key, &keys) {
        ModelColumn *column = entity_column(table, *key);
        if (column)
            column->is_partition_key = true;
        table->has_computed_key |= !*key;
    }
}

static void read_holder(Model *model, Row row)
{
    ModelObject *table = model_by_oid(model, SPACE_RELATION, row_oid(row, "relation"));
    if (table)
        *LIST_ADD(table, &table->holders) = (LiveLock){.pid = (int)row_integer(row, "pid"),
                                                       .mode = lock_mode_named(row_text(row, "mode")),
                                                       .is_granted = row_bool(row, "granted"),
                                                       .state = row_text(row, "state"),
                                                       .transaction_ms = row_real(row, "transaction_ms")};
}

static void read_not_null(ModelObject *table, ModelColumn *column, Row row)
{
    const char *name = row_text(row, "not_null_name");
    column->is_not_null = row_bool(row, "attnotnull") && (!name || row_bool(row, "not_null_is_valid"));
    if (!name || row_bool(row, "is_other"))
        return;
    ModelConstraint constraint = {DDL_NOT_NULL, name, .is_valid = column->is_not_null};
    *LIST_ADD(table, &constraint.columns) = column;
    entity_add_constraint(table, constraint);
}

static void read_column(Model *model, Row row)
{
    ModelObject *table = model_by_oid(model, SPACE_RELATION, row_oid(row, "attrelid"));
    if (!table)
        return;
    ModelColumn *column = model_add_live_column(model, table, row_text(row, "attname"), row_oid(row, "atttypid"),
                                                (int)row_integer(row, "atttypmod"));
    table->knows_columns = true;
    column->is_inherited = row_bool(row, "is_inherited");
    column->collation = row_text(row, "collation");
    column->has_attachments = row_bool(row, "has_attachments");
    if (row_bool(row, "is_other"))
        column->has_default = row_bool(row, "fills_itself");
    read_not_null(table, column, row);
}

static void read_table(Model *model, Row row)
{
    ModelObject *table = model_by_oid(model, SPACE_RELATION, row_oid(row, "oid"));
    if (!table)
        return;
    table->replication.identity = row_letter(row, "relreplident");
    table->replication.is_published = row_bool(row, "is_published");
    table->replication.publishes_updates = row_bool(row, "updates");
    table->replication.publishes_deletes = row_bool(row, "deletes");
    table->has_row_security = row_bool(row, "relrowsecurity");
    table->forces_row_security = row_bool(row, "relforcerowsecurity");
    table->has_rules = row_bool(row, "has_rules");
    table->policies = row_array(table, row, "policies");
    TextList deferred = row_array(table, row, "deferred");
    TextList not_inherited = row_array(table, row, "not_inherited");
    TextList not_enforced = row_array(table, row, "not_enforced");
    FOR_EACH (constraint, &table->constraints) {
        (*constraint)->is_deferred = text_list_has(&deferred, (*constraint)->name);
        (*constraint)->is_not_inherited = text_list_has(&not_inherited, (*constraint)->name);
        (*constraint)->is_not_enforced = text_list_has(&not_enforced, (*constraint)->name);
    }
}

static void read_bound(Model *model, Row row)
{
    ModelObject *partition = model_by_oid(model, SPACE_RELATION, row_oid(row, "oid"));
    if (partition)
        partition->live_bound = row_text(row, "bound");
}

static void read_trigger(Model *model, Row row)
{
    ModelObject *table = model_by_oid(model, SPACE_RELATION, row_oid(row, "tgrelid"));
    if (table)
        *LIST_ADD(table, &table->triggers) =
            (ModelTrigger){.name = row_text(row, "tgname"),
                           .function = model_named(model, SPACE_FUNCTION, row_text(row, "function_schema"),
                                                   row_text(row, "function_name")),
                           .is_before = row_bool(row, "is_before"),
                           .is_for_each_row = row_bool(row, "is_for_each_row"),
                           .on_insert = row_bool(row, "on_insert"),
                           .on_update = row_bool(row, "on_update"),
                           .on_delete = row_bool(row, "on_delete"),
                           .is_deferred = row_bool(row, "tginitdeferred"),
                           .is_disabled = row_bool(row, "is_disabled")};
}

static void add_detailed(Model *model, ModelObject *table, OidList *oids)
{
    if (!table->is_detailed)
        *LIST_ADD(model, oids) = table->oid;
    table->is_detailed = true;
}

/* The mentioned tables and those of the mentioned indexes, with their partitions unless these are very many. */
static OidList tables_to_detail(Model *model, const ModelObjectList *mentioned)
{
    enum { MAX_DETAILED_PARTITIONS = 200 };
    OidList oids = {0};
    FOR_EACH (entry, mentioned) {
        ModelObject *table = (*entry)->kind == KIND_INDEX && (*entry)->parent ? (*entry)->parent : *entry;
        if ((*entry)->space != SPACE_RELATION || table->kind == KIND_SEQUENCE || table->kind == KIND_INDEX)
            continue;
        add_detailed(model, table, &oids);
        for (ModelObject *above = table->parent; above; above = above->parent)
            add_detailed(model, above, &oids);
        ModelObjectList descendants = entity_descendants(model, table);
        for (size_t i = 0; i < descendants.count && descendants.count <= MAX_DETAILED_PARTITIONS; i++)
            add_detailed(model, descendants.items[i], &oids);
    }
    return oids;
}

Error *catalog_migration_details(Model *model, const Db *db, const ModelObjectList *mentioned,
                                 const ModelObjectList *others, const char **left_out)
{
    SchemaRequest request = {.parts = SCHEMA_EVERYTHING, .oids = tables_to_detail(model, mentioned)};
    OidList named = {0};
    OidList other_oids = {0};
    FOR_EACH (entity, mentioned)
        *LIST_ADD(model, &named) = (*entity)->oid;
    FOR_EACH (oid, &request.oids)
        *LIST_ADD(model, &named) = *oid;
    FOR_EACH (table, others)
        if (!(*table)->is_detailed)
            *LIST_ADD(model, &other_oids) = (*table)->oid;
    const char *detailed = catalog_oid_array(model, &request.oids);
    Batch *batch = batch_new(model, db);
    const Step *dependents =
        batch_add(batch, &statement_migration_dependents, PARAMS(catalog_oid_array(model, &named)));
    const Step *partitioning = batch_add(batch, &statement_migration_partitioning, NO_PARAMS);
    const Step *holders = batch_add(batch, &statement_migration_holders, NO_PARAMS);
    const Step *columns =
        batch_add(batch, &statement_migration_columns, PARAMS(detailed, catalog_oid_array(model, &other_oids)));
    const Step *tables = batch_add(batch, &statement_migration_tables, PARAMS(detailed));
    const Step *bounds = batch_add(batch, &statement_migration_bounds, PARAMS(detailed));
    const Step *triggers = batch_add(batch, &statement_migration_triggers, PARAMS(detailed));
    SchemaSteps *details = request.oids.count ? catalog_schema_add(batch, db, &request) : NULL;
    TRY(batch_run(batch));

    Schema schema = details ? catalog_schema_read(details) : (Schema){0};
    read_each(model, columns, read_column); /* first, so that each table has its columns in their order */
    model_add_details(model, &schema);
    *left_out = schema.left_out;
    read_each(model, tables, read_table);
    read_each(model, bounds, read_bound);
    read_each(model, triggers, read_trigger);
    read_each(model, dependents, read_dependent);
    read_each(model, partitioning, read_partitioning);
    read_each(model, holders, read_holder);
    return NULL;
}
