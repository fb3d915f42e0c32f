#include "catalog/structure/description.h"

#include "base/text.h"
#include "statements.h"

/* Measuring a partition opens it and its indexes, which takes the server about 0.3 ms and 30 kB. */
enum { MAX_MEASURED_PARTITIONS = 1000 };

static Definition read_definition(Row row)
{
    return (Definition){row_text(row, "name"), row_text(row, "definition")};
}

const Step *catalog_types_add(Batch *batch, const Db *db, const SchemaRequest *request)
{
    return catalog_add_scoped(batch, db, request, &statement_schema_types, NO_PARAMS);
}

DefinitionList catalog_types_read(const TALLOC_CTX *ctx, const Step *step)
{
    DefinitionList types = {0};
    FOR_EACH_ROW (row, step->rows)
        *LIST_ADD(ctx, &types) = read_definition(row);
    return types;
}

Step *catalog_behaviour_add(Batch *batch, const Db *db, const SchemaRequest *request)
{
    Step *step = catalog_add_scoped(batch, db, request, &statement_schema_behaviour, NO_PARAMS);
    step->is_optional = true;
    return step;
}

BehaviourList catalog_behaviour_read(const TALLOC_CTX *ctx, const Step *step)
{
    BehaviourList list = {.is_whole = !step->error};
    for (size_t i = 0; !step->error && i < step->rows.count; i++) {
        Row row = rows_at(step->rows, i);
        list.is_whole &= row_bool(row, "is_free");
        if (row_text(row, "kind"))
            *LIST_ADD(ctx, &list.parts) =
                (Behaviour){row_oid(row, "relation"), row_text(row, "kind"), read_definition(row)};
    }
    return list;
}

static void read_family(const TALLOC_CTX *ctx, const Step *step, Description *description)
{
    FOR_EACH_ROW (row, step->rows) {
        Relative relative = {row_oid(row, "oid"), row_text(row, "name"), row_text(row, "bound")};
        if (row_bool(row, "is_child"))
            *LIST_ADD(ctx, &description->children) = relative;
        else
            *LIST_ADD(ctx, &description->parents) = relative;
    }
}

static void read_behaviour(const TALLOC_CTX *ctx, const Step *step, Description *description)
{
    BehaviourList behaviour = catalog_behaviour_read(ctx, step);
    description->lacks_behaviour = !behaviour.is_whole;
    FOR_EACH (part, &behaviour.parts) {
        const char *kind = part->kind;
        Definition definition = part->definition;
        if (text_equal(kind, "view"))
            description->view = definition.text;
        else if (text_equal(kind, "partition_key"))
            description->partition_key = definition.text;
        else if (text_equal(kind, "server"))
            description->server = definition.text;
        else if (text_equal(kind, "trigger"))
            *LIST_ADD(ctx, &description->triggers) = definition;
        else if (text_equal(kind, "policy"))
            *LIST_ADD(ctx, &description->policies) = definition;
    }
}

Error *catalog_describe(const TALLOC_CTX *ctx, const Db *db, uint32_t oid, Description *description)
{
    SchemaRequest request = {.parts = SCHEMA_EVERYTHING, .oids = {&oid, 1}, .max_measured = MAX_MEASURED_PARTITIONS};
    Batch *batch = batch_new(ctx, db);
    const Step *types = catalog_types_add(batch, db, &request);
    const Step *family = catalog_add_scoped(batch, db, &request, &statement_schema_family, NO_PARAMS);
    SchemaSteps *steps = catalog_schema_add(batch, db, &request);
    const Step *behaviour = catalog_behaviour_add(batch, db, &request);
    TRY(batch_run(batch));

    *description = (Description){.schema = catalog_schema_read(steps), .types = catalog_types_read(ctx, types)};
    description->relation = schema_relation(&description->schema, oid);
    if (!description->relation)
        return error_new(ctx, ERROR_FAILED, "The table was dropped while it was being read.");
    read_family(ctx, family, description);
    read_behaviour(ctx, behaviour, description);
    return NULL;
}
