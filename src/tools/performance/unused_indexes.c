/* unused_indexes: indexes that no query uses, and those that are duplicated, invalid or bloated. */

#include "analysis/health/merging.h"
#include "catalog/health/tables.h"
#include "services/health/index_usage.h"

static Error *read_definitions(Call *call, IndexFacts *facts, const SpareIndexList *spare, size_t limit)
{
    OidList tables = {0};
    FOR_EACH (entry, spare) {
        if (!entry->is_unused || tables.count == limit)
            continue;
        *LIST_ADD(call, &tables) = entry->table->name.oid;
        if (!entry->table->size_is_exact && !facts->schema.left_out)
            report_note(call->report, "Sizes are as of the last VACUUM or ANALYZE.");
        if (entry->table->is_locked)
            report_note(call->report, "The definition of an index on a locked table shows its columns only.");
    }
    return catalog_index_definitions(call, call->db, &tables, &facts->schema);
}

static void add_unused(Report *report, const IndexFacts *facts, const SpareIndexList *spare, size_t limit)
{
    ReportTable *table = report_table(report, "indexes", "index,table,size_bytes,definition,drop,caution,scans");
    size_t count = 0;
    double bytes = 0;
    FOR_EACH (entry, spare) {
        if (!entry->is_unused)
            continue;
        bytes += entry->index->size_bytes;
        if (++count > limit)
            continue;
        const Fix *drop = spare_index_drop(report, facts, entry);
        const char *caution = entry->reason_to_keep ? entry->reason_to_keep : fix_caution(report, drop);
        TABLE_ROW(table, cell_text(entry->index->qualified), cell_text(entry->table->name.qualified),
                  cell_real(report, entry->index->size_bytes, 0), cell_text(index_description(report, entry->index)),
                  cell_text(fix_sql(report, drop)), cell_text(caution), cell_real(report, entry->index->scans, 0));
    }
    if (count > limit)
        report_note(report, "The largest %zu of %zu unused indexes are listed; raise limit for more.", limit, count);
    if (count > 0)
        report_fact(report, "unused_bytes", cell_real(report, bytes, 0));
}

static Error *run(Call *call, Report *report)
{
    IndexFacts facts;
    ReplicaFactsList replicas;
    TRY(replicas_read(call, &replicas));
    OidList tables;
    TRY(catalog_tables_with_doubtful_indexes(call, call->db, &tables));
    TRY(catalog_index_facts(call, call->db, &tables, &facts));
    index_usage_complete(call, &replicas, &facts);
    SpareIndexList spare = index_usage_spare(call, &facts);
    TRY(read_definitions(call, &facts, &spare, arg_count(call, "limit")));
    check_spare_indexes(&facts, &spare, report);
    check_index_upkeep(&facts, report);
    findings_fold(report, arg_count(call, "limit"), SIZE_MAX);

    const char *notes[] = {counters_problem(&facts.counters), indexes_uncounted_note(call, &facts),
                           facts.schema.left_out};
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (notes[i])
            report_note(report, "%s", notes[i]);
    if (spare.count == 0 && !notes[0])
        report_note(report, "Every index has been used, or serves a key or a constraint.");
    report_counters(report, &facts.counters);
    if (facts.replicas > 0)
        report_fact(report, "replicas_counted", cell_integer(call, (int64_t)facts.replicas));
    add_unused(report, &facts, &spare, arg_count(call, "limit"));
    return NULL;
}

const Tool tool_unused_indexes = {
    .name = "unused_indexes",
    .group = TOOLS_PERFORMANCE,
    .description = "Indexes hardly ever scanned, on any partition or replica, with DROP statements; also duplicate, "
                   "invalid and bloated ones.",
    .args = (const Arg[]){{"limit", ARG_INTEGER, .fallback = "20", .minimum = 1}, {0}},
    .run = run,
};
