/* compare, without sql: drift in tables, columns, types, indexes, constraints, views, triggers and policies. */

#include "base/buffer.h"
#include "base/text.h"
#include "catalog/structure/description.h"
#include "catalog/structure/table_digests.h"
#include "services/structure/compare.h"
#include "services/structure/presentation.h"
#include "sql/names.h"
#include "sql/one_line.h"

typedef struct {
    Schema schema;
    DefinitionList types;
    BehaviourList behaviour;
} Structure;

typedef struct {
    Call *call;
    ClaimList claims;
    size_t source;
    const char *own_prefix; /* "tenant_a.", where each database has a schema of its own; otherwise NULL */
} Collector;

static Error *read_digests(DatabaseJob *job)
{
    job->result = NEW(job, TableDigests);
    return catalog_table_digests(job, job->db, job->result);
}

/* Each job's result becomes the oids of its tables that are not the same everywhere; none stands for all. */
static void choose_tables(const DatabaseJobList *jobs)
{
    const TableDigests **all = NEW_ARRAY(jobs->items, const TableDigests *, jobs->count);
    for (size_t i = 0; i < jobs->count; i++)
        all[i] = jobs->items[i]->result;
    for (size_t i = 0; i < jobs->count; i++) {
        DatabaseJob *job = jobs->items[i];
        OidList *oids = job->result = NEW(job, OidList);
        if (all[i]->count > 0)
            *LIST_ADD(job, oids) = 0; /* of no table */
        FOR_EACH (table, all[i]) {
            bool is_same = true;
            for (size_t other = 0; other < jobs->count; other++)
                is_same = is_same && table_digests_have(all[other], table);
            if (!is_same)
                *LIST_ADD(job, oids) = table->oid;
        }
    }
}

static Error *read_structure(DatabaseJob *job)
{
    SchemaRequest request = {SCHEMA_COLUMNS | SCHEMA_INDEXES | SCHEMA_CONSTRAINTS | SCHEMA_DEFINITIONS,
                             *(const OidList *)job->result};
    Batch *batch = batch_new(job, job->db);
    const Step *types = catalog_types_add(batch, job->db, &(SchemaRequest){0});
    SchemaSteps *steps = catalog_schema_add(batch, job->db, &request);
    const Step *behaviour = catalog_behaviour_add(batch, job->db, &request);
    TRY(batch_run(batch));
    Structure *structure = job->result = NEW(job, Structure);
    *structure =
        (Structure){catalog_schema_read(steps), catalog_types_read(job, types), catalog_behaviour_read(job, behaviour)};
    return NULL;
}

static const char *without_own_schema(const Collector *collector, const char *text)
{
    if (!collector->own_prefix || !text)
        return text;
    Buffer out = buffer_new(collector->call);
    for (const char *at = text; *at;) {
        if ((at == text || strchr(" ('\":", at[-1])) && text_starts_with(at, collector->own_prefix))
            at += strlen(collector->own_prefix);
        else
            buffer_add_char(&out, *at++);
    }
    return buffer_text(&out);
}

static Claim *claim(Collector *collector, const char *group, const char *kind, const char *member, const char *value)
{
    group = without_own_schema(collector, group);
    Claim *added = LIST_ADD(collector->call, &collector->claims);
    *added = (Claim){.group = group,
                     .kind = kind,
                     .object = member ? text_format(collector->call, "%s.%s", group, sql_name(collector->call, member))
                                      : NULL,
                     .value = cell_text(value ? without_own_schema(collector, value) : "(unknown)"),
                     .is_unknown = !value,
                     .source = collector->source};
    return added;
}

static void claim_relation(Collector *collector, const Relation *relation)
{
    Call *call = collector->call;
    const char *table = relation->name.qualified;
    claim(collector, table, "table", NULL,
          text_format(call, "%s%s", relation_kind_name(relation->name.kind),
                      relation->has_row_security ? " with row security" : ""));
    FOR_EACH (column, &relation->columns) {
        const char *fallback = shown_default(call, call->settings, column);
        const char *opening = column->identity || column->generated ? " " : " DEFAULT ";
        const char *ending = fallback ? text_format(call, "%s%s", opening, fallback) : "";
        claim(collector, table, "column", column->name,
              text_format(call, "%s%s%s", column->type_name, column->is_not_null ? " NOT NULL" : "", ending))
            ->is_unknown = column->has_default && !column->default_value;
    }
    FOR_EACH (constraint, &relation->constraints)
        claim(collector, table, "constraint", constraint->name, constraint->definition);
    FOR_EACH (index, &relation->indexes) {
        bool is_constraint = false;
        FOR_EACH (constraint, &relation->constraints)
            is_constraint |= constraint->index == index->oid && constraint->kind != CONSTRAINT_FOREIGN_KEY;
        if (!is_constraint)
            claim(collector, table, "index", index->name,
                  index->definition ? text_format(call, "%s%s", index->definition, index->is_valid ? "" : " INVALID")
                                    : NULL)
                ->object = without_own_schema(collector, index->qualified);
    }
}

static void claim_behaviour(Collector *collector, const Structure *structure)
{
    Call *call = collector->call;
    FOR_EACH (part, &structure->behaviour.parts) {
        const Relation *relation = schema_relation(&structure->schema, part->relation);
        /* Each environment has foreign servers of its own. */
        if (!relation || text_equal(part->kind, "server") || !part->definition.text)
            continue;
        const char *text = sql_one_line(call, part->definition.text, LITERALS_KEPT);
        Claim *added = claim(collector, relation->name.qualified, part->kind, part->definition.name, text);
        added->object = added->object ? added->object : added->group;
    }
}

/* What a lock hides in one database would look like drift in the others. */
static bool have_whole_behaviour(const DatabaseJobList *jobs)
{
    FOR_EACH (job, jobs)
        if (!((const Structure *)(*job)->result)->behaviour.is_whole)
            return false;
    return true;
}

/* Databases that are each set to a different schema, such as tenants, are compared without its name. */
static bool have_own_schemas(const DatabaseJobList *jobs)
{
    bool differ = false;
    FOR_EACH (job, jobs) {
        const char *schema = (*job)->db->database->schema;
        if (!schema)
            return false;
        differ |= !text_equal(schema, jobs->items[0]->db->database->schema);
    }
    return differ;
}

Error *compare_schemas(Call *call, const DatabaseJobList *jobs)
{
    DatabaseJobList reachable;
    DatabaseJobList answered;
    TRY(compare_run(call, jobs, read_digests, NULL, &reachable));
    if (reachable.count < 2)
        return NULL;
    choose_tables(&reachable);
    TRY(compare_run(call, &reachable, read_structure, NULL, &answered));
    if (answered.count < 2)
        return NULL;
    Collector collector = {.call = call};
    bool drops_schema = have_own_schemas(&answered);
    bool has_behaviour = have_whole_behaviour(&answered);
    bool is_whole = has_behaviour;
    for (; collector.source < answered.count; collector.source++) {
        const DatabaseConfig *database = answered.items[collector.source]->db->database;
        const Structure *structure = answered.items[collector.source]->result;
        if (drops_schema)
            collector.own_prefix = text_format(call, "%s.", sql_name(call, database->schema));
        FOR_EACH (relation, &structure->schema.relations)
            claim_relation(&collector, *relation);
        if (has_behaviour)
            claim_behaviour(&collector, structure);
        FOR_EACH (type, &structure->types)
            claim(&collector, type->name, "type", NULL, type->text);
        if (structure->schema.left_out)
            report_note(call->report, "%s: %s", database->name, structure->schema.left_out);
        is_whole &= !structure->schema.left_out;
    }
    if (!has_behaviour)
        report_note(call->report,
                    "View text, partition keys, triggers and policies are not compared: a table is locked.");
    if (drops_schema)
        report_note(call->report, "Each database has its own schema, so names are compared without it.");
    bool differs = compare_claims(call, &answered, &collector.claims)->row_count > 0;
    if (differs || is_whole)
        report_fact(call->report, "identical", cell_bool(!differs));
    return NULL;
}
