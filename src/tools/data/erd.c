/* erd: how the tables relate, all of them, around one, or between two. */

#include "analysis/structure/mermaid.h"
#include "analysis/structure/relationship_graph.h"
#include "base/text.h"
#include "catalog/structure/schema.h"
#include "services/structure/check_guesses.h"
#include "services/structure/presentation.h"
#include "sql/names.h"

enum { MAX_ALTERNATIVES_NAMED = 5 };

/* A partition stands for its whole tree. */
static RelationName root_of(const Schema *schema, RelationName name)
{
    const Relation *relation = schema_relation(schema, name.oid);
    while (relation && relation->parent)
        relation = schema_relation(schema, relation->parent);
    return relation ? relation->name : name;
}

static bool is_outside_scope(const Call *call, const RelationName *name)
{
    return name->oid && !text_equal(name->schema, call->db->database->schema);
}

static RelationshipList join_path(Report *report, const RelationshipList *all, RelationName from, RelationName to)
{
    JoinPath path = relationships_path(report, all, &from, &to);
    if (!path.exists) {
        report_note(report, "No declared or inferred key links %s to %s.", from.qualified, to.qualified);
        return path.steps;
    }
    report_fact(report, "join", cell_text(path.sql));
    FOR_EACH (step, &path.steps)
        if (!step->key)
            report_note(report, "The join uses a key that is only inferred from names, and not declared.");
    if (path.shared_parent)
        report_note(report, "The tables on both sides of %s refer to it, so this join multiplies their rows.",
                    path.shared_parent);
    if (path.alternatives.count > 0)
        report_note(report, "Other keys between the same tables: %s.",
                    text_join_first(report, &path.alternatives, ", ", MAX_ALTERNATIVES_NAMED));
    return path.steps;
}

static int by_oid(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return COMPARE(left, right);
}

/* Those named and those at the ends of the relationships; if none was named, every table. */
static RelationList tables_shown(const TALLOC_CTX *ctx, const Schema *schema, const RelationshipList *relationships,
                                 uint32_t from, uint32_t to)
{
    OidList oids = {0};
    *LIST_ADD(ctx, &oids) = from;
    *LIST_ADD(ctx, &oids) = to;
    FOR_EACH (relationship, relationships) {
        *LIST_ADD(ctx, &oids) = relationship->from->name.oid;
        *LIST_ADD(ctx, &oids) = relationship->to.oid;
    }
    LIST_SORT(&oids, by_oid);
    RelationList tables = {0};
    FOR_EACH (relation, &schema->relations) {
        const RelationName *name = &(*relation)->name;
        if (from ? LIST_SEARCH(&oids, &name->oid, by_oid) != NULL
                 : name->kind != RELATION_VIEW && name->kind != RELATION_MATVIEW)
            *LIST_ADD(ctx, &tables) = *relation;
    }
    return tables;
}

static void add_tables(Report *report, const RelationList *tables, const RelationshipList *relationships)
{
    ReportTable *table = report_table(report, "relationships", "from_table,from_columns,to_table,to_columns,declared");
    FOR_EACH (key, relationships)
        TABLE_ROW(table, cell_text(key->from->name.qualified), cell_text(sql_name_list(report, &key->from_columns)),
                  cell_text(key->to.qualified), cell_text(sql_name_list(report, &key->to_columns)),
                  cell_bool(key->key != NULL));
    table = report_table(report, "tables", "table,primary_key,kind");
    FOR_EACH (relation, tables) {
        const Constraint *key = relation_primary_key(*relation);
        TABLE_ROW(table, cell_text((*relation)->name.qualified),
                  cell_text(key ? sql_name_list(report, &key->columns) : NULL),
                  cell_text(relation_kind_name((*relation)->name.kind)));
    }
}

static Error *run(Call *call, Report *report)
{
    RelationName from;
    RelationName to;
    TRY(call_table(call, "table", &from));
    TRY(call_table(call, "to", &to));
    if (to.oid && !from.oid)
        return error_new(call, ERROR_USAGE, "to needs table: the join path runs from table to it.");
    SchemaRequest request = {.parts = SCHEMA_BRIEF_COLUMNS | SCHEMA_CONSTRAINTS,
                             .ignores_configured_schema = is_outside_scope(call, &from) || is_outside_scope(call, &to)};
    Schema schema;
    TRY(catalog_schema(call, call->db, &request, &schema));
    from = root_of(&schema, from);
    to = root_of(&schema, to);

    RelationshipList relationships = relationships_of_schema(call, &schema);
    TRY(check_guesses(call, &schema, from.oid, &relationships));
    if (to.oid)
        relationships = join_path(report, &relationships, from, to);
    else if (from.oid)
        relationships = relationships_around(call, &relationships, from.oid, arg_count(call, "depth"));
    if (relationships.count == 0 && !to.oid)
        report_note(report, "No foreign key is declared here, and the names of the columns suggest none.");
    RelationList tables = tables_shown(call, &schema, &relationships, from.oid, to.oid);
    add_tables(report, &tables, &relationships);
    report->diagram = mermaid_diagram(call, &tables, &relationships, call->print.max_bytes);
    report->diagram_is_cut = strlen(report->diagram) > call->print.max_bytes;
    return NULL;
}

const Tool tool_erd = {
    .name = "erd",
    .group = TOOLS_DATA,
    .description = "Mermaid diagram of declared and inferred relationships, or the JOIN between two tables.",
    .args = (const Arg[]){{"table", ARG_TABLE, "Only its neighbours"},
                          {"depth", ARG_INTEGER, .fallback = "1", .minimum = 1},
                          {"to", ARG_TABLE, "Join table to this one"},
                          {0}},
    .has_picture = true,
    .run = run,
};
