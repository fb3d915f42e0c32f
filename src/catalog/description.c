#include "catalog/description.h"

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
    description->lacks_behaviour = step->error != NULL;
    for (size_t i = 0; !step->error && i < step->rows.count; i++) {
        Row row = rows_at(step->rows, i);
        const char *kind = row_text(row, "kind");
        Definition definition = read_definition(row);
        description->lacks_behaviour = !row_bool(row, "is_free");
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
    const SchemaSteps *steps = catalog_schema_add(batch, db, &request);
    Step *behaviour = catalog_add_scoped(batch, db, &request, &statement_schema_behaviour, NO_PARAMS);
    behaviour->is_optional = true;
    TRY(batch_run(batch));

    *description = (Description){.schema = catalog_schema_read(steps), .types = catalog_types_read(ctx, types)};
    description->relation = schema_relation(&description->schema, oid);
    if (!description->relation)
        return error_new(ctx, ERROR_FAILED, "The table was dropped while it was being read.");
    read_family(ctx, family, description);
    read_behaviour(ctx, behaviour, description);
    return NULL;
}
