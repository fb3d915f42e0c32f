/* table_health: vacuum, statistics and scan counters, with what they mean. */

#include <math.h>

#include "analysis/health/merging.h"
#include "call/call.h"
#include "catalog/health/tables.h"
#include "catalog/structure/schema.h"
#include "services/health/hosted_fixes.h"

static int worst_first(const void *left, const void *right)
{
    const TableStats *a = left;
    const TableStats *b = right;
    const double differences[] = {b->dead_rows - a->dead_rows, b->changed_rows - a->changed_rows,
                                  b->relation->size_bytes - a->relation->size_bytes};
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (islessgreater(differences[i], 0))
            return differences[i] > 0 ? 1 : -1;
    return strcmp(a->relation->name.qualified, b->relation->name.qualified);
}

/* Partitions are summed into their table, and listed after it only if it was asked for by name. */
static TableStatsList listed_tables(Call *call, const TableFacts *facts, uint32_t asked)
{
    TableStatsList list = {0};
    FOR_EACH (table, &facts->tables) {
        const Relation *relation = table->relation;
        if (asked ? relation->name.oid != asked && relation->name.kind != RELATION_PARTITIONED : !relation->parent)
            *LIST_ADD(call, &list) = table_stats_total(facts, table);
    }
    LIST_SORT(&list, worst_first);
    const TableStats *whole = table_stats_find(facts, asked);
    if (whole) {
        LIST_ADD(call, &list);
        memmove(list.items + 1, list.items, (list.count - 1) * sizeof(TableStats));
        list.items[0] = table_stats_total(facts, whole);
    }
    size_t limit = arg_count(call, "limit");
    if (list.count > limit)
        report_note(call->report, "The %zu of %zu tables with the most dead rows are listed; raise limit for more.",
                    limit, list.count);
    list.count = MIN(list.count, limit);
    return list;
}

static Error *add_tables(Call *call, const TableStatsList *list)
{
    Report *report = call->report;
    ReportTable *table =
        report_table(report, "tables",
                     "table,live_rows,dead_rows,dead_ratio,last_vacuum,last_analyze,changed_since_analyze,"
                     "seq_scans,index_scans,size_bytes");
    if (list->count == 0) {
        report_note(report, "There are no tables here.");
        return NULL;
    }
    SchemaRequest request = {.parts = SCHEMA_SIZES};
    FOR_EACH (stats, list)
        *LIST_ADD(call, &request.oids) = stats->relation->name.oid;
    Schema measured;
    TRY(catalog_schema(call, call->db, &request, &measured));
    if (measured.left_out)
        report_note(report, "%s", measured.left_out);

    FOR_EACH (stats, list) {
        const Relation *relation = schema_relation(&measured, stats->relation->name.oid);
        TABLE_ROW(table, cell_text(stats->relation->name.qualified), cell_real(call, table_live_rows(stats), 0),
                  cell_real(call, stats->dead_rows, 0), cell_real(call, table_dead_ratio(stats), 3),
                  cell_text(stats->last_vacuum), cell_text(stats->last_analyze),
                  cell_real(call, stats->changed_rows, 0), cell_real(call, stats->seq_scans, 0),
                  cell_real(call, stats->index_scans, 0), cell_real(call, relation ? relation->size_bytes : NAN, 0));
    }
    return NULL;
}

static Error *run(Call *call, Report *report)
{
    RelationName asked;
    TRY(call_table(call, "table", &asked));
    if (asked.kind == RELATION_VIEW || asked.kind == RELATION_FOREIGN)
        return error_hint(error_new(call, ERROR_FAILED, "%s is a %s: it stores no rows here, so nothing vacuums it.",
                                    asked.qualified, asked.kind == RELATION_VIEW ? "view" : "foreign table"),
                          "describe shows what it reads.");
    Schema schema;
    TableFacts facts;
    SchemaRequest request = {.parts = SCHEMA_ROUGH_SIZES,
                             .oids = {.items = &asked.oid, .count = asked.oid != 0},
                             .ignores_privileges = true};
    TRY(catalog_schema(call, call->db, &request, &schema));
    TRY(catalog_table_facts(call, call->db, &schema, &facts));

    if (counters_problem(&facts.counters))
        report_note(report, "%s", counters_problem(&facts.counters));
    check_tables(&facts, report);
    hosted_fixes_adapt(call);
    findings_fold(report, arg_count(call, "limit"), SIZE_MAX);
    report_counters(report, &facts.counters);
    TableStatsList list = listed_tables(call, &facts, asked.oid);
    return add_tables(call, &list);
}

const Tool tool_table_health = {
    .name = "table_health",
    .group = TOOLS_PERFORMANCE,
    .description = "Dead rows, bloat, vacuum and analyze times and scan counts, with warnings and fixes.",
    .args = (const Arg[]){{"table", ARG_TABLE, "Default: the worst ones"},
                          {"limit", ARG_INTEGER, .fallback = "20", .minimum = 1},
                          {0}},
    .run = run,
};
