/* The checks of vacuum, statistics and the use of tables. */

#include "analysis/health/hot_updates.h"
#include "catalog/health/table_upkeep.h"
#include "catalog/workload/workload.h"
#include "services/health/areas.h"
#include "services/health/diagnosis.h"
#include "services/health/sources.h"

enum { STATEMENTS_SEARCHED = 100 };

static Error *read_counting(Diagnosis *diagnosis, void *unused)
{
    (void)unused;
    const char *problem = counters_problem(&diagnosis->tables.counters);
    return problem ? error_new(diagnosis->call, ERROR_FAILED, "%s", problem) : NULL;
}

/* The tables, on a server that counts what happens to them. */
static const FactSource source_counters = {"Counters", STAGE_CATALOG, .needs = {&source_tables}, .read = read_counting};

static void upkeep(Diagnosis *diagnosis)
{
    const SessionFacts *sessions =
        diagnosis_has_read(diagnosis, &source_sessions) ? diagnosis_facts(diagnosis, &source_sessions) : NULL;
    if (sessions)
        horizon_follow(&diagnosis->tables, &sessions->sessions);
    check_tables(&diagnosis->tables, diagnosis->report);
    FOR_EACH (table, &diagnosis->tables.tables)
        if (table->recorded_bytes >= LEAST_BLOAT_BYTES && table->is_hidden)
            checklist_skip(&diagnosis->checks, "TABLE_BLOAT", WIDTHS_ARE_HIDDEN);
}

static Error *read_workers(Diagnosis *diagnosis, void *facts)
{
    return catalog_autovacuum_workers(diagnosis->call, diagnosis->call->db, facts);
}

static const FactSource source_workers = {"Autovacuum", STAGE_CATALOG, sizeof(AutovacuumWorkers), .read = read_workers};

static void workers(Diagnosis *diagnosis)
{
    check_autovacuum_workers(diagnosis_facts(diagnosis, &source_workers), &diagnosis->tables, diagnosis->report);
}

static Error *read_partitions(Diagnosis *diagnosis, void *facts)
{
    FOR_EACH (table, &diagnosis->schema.relations)
        if ((*table)->name.kind == RELATION_PARTITIONED)
            return catalog_partitioned_tables(diagnosis->call, diagnosis->call->db, facts);
    return NULL;
}

static const FactSource source_partitions = {"Partitions", STAGE_CATALOG, sizeof(PartitionedTableList),
                                             .needs = {&source_tables}, .read = read_partitions};

static void partitions(Diagnosis *diagnosis)
{
    check_partition_upkeep(diagnosis_facts(diagnosis, &source_partitions), &diagnosis->tables, diagnosis->report);
}

static Error *read_updates(Diagnosis *diagnosis, void *facts)
{
    Call *call = diagnosis->call;
    FOR_EACH (table, &diagnosis->tables.tables)
        if (table_has_few_hot_updates(table))
            return catalog_top_statements(call, call->db, MEASURE_TOTAL_TIME, STATEMENTS_SEARCHED, true, facts);
    return NULL;
}

static const FactSource source_updates = {"Updates", STAGE_PLANNING, sizeof(Workload),
                                          .needs = {&source_counters, &source_index_scans}, .read = read_updates};

static void hot_updates(Diagnosis *diagnosis)
{
    const Workload *workload = diagnosis_facts(diagnosis, &source_updates);
    check_hot_updates(&diagnosis->schema, &diagnosis->tables, workload, diagnosis->report);
    diagnosis_saw_part(diagnosis, &source_updates, workload_hidden_note(diagnosis->report, workload));
}

static const Check checks[] = {
    {"AUTOVACUUM_DISABLED",
     "vacuum,autovacuum,bloat",
     {&source_counters},
     .rule = upkeep,
     .means = "Autovacuum is off for a table, or for the server.",
     .severity = "Medium for the server, or once the table has `DEAD_TUPLES`.",
     .remedy = "Turn it on."},
    {"DEAD_TUPLES",
     "vacuum,autovacuum,bloat",
     {&source_counters},
     .rule = upkeep,
     .means = "A tenth of a table's rows are dead, and at least 1,000.",
     .severity = "Medium from 10,000 dead rows. High from a million, if they are half of the table.",
     .remedy = "`VACUUM` it."},
    {"NEVER_ANALYZED",
     "statistics,analyze",
     {&source_counters},
     .rule = upkeep,
     .means = "A table of 100 rows has no statistics. From PostgreSQL 14, also a partitioned table of 10,000.",
     .severity = "Medium from 10,000 rows.",
     .remedy = "`ANALYZE` it."},
    {"STALE_STATISTICS",
     "statistics,analyze",
     {&source_counters},
     .rule = upkeep,
     .means = "A fifth of a table of 1,000 rows or more has changed since `ANALYZE`.",
     .severity = "Medium from 10,000 rows.",
     .remedy = "`ANALYZE` it."},
    {"MOSTLY_SEQ_SCANS",
     "index,indices,scan",
     {&source_counters},
     .rule = upkeep,
     .means = "A table of 10,000 rows is scanned more often than it is read by index. It takes ten scans, of 1,000 "
              "rows on average.",
     .severity = "Medium from a million rows.",
     .remedy = "Run `suggest_indexes`."},
    {"VACUUM_BEHIND",
     "vacuum,autovacuum,bloat",
     {&source_counters},
     .rule = upkeep,
     .means = "A table has twice the dead rows at which autovacuum should start, and no vacuum for an hour.",
     .severity = "As `DEAD_TUPLES`, but at least medium.",
     .remedy = "See in `activity` what the workers do. Raise `autovacuum_vacuum_cost_limit`."},
    {"TABLE_BLOAT",
     "vacuum,bloat,disk,toast",
     {&source_counters},
     .rule = upkeep,
     .means = "By estimate, half of a table or of its TOAST is empty space, and at least 4 MB.",
     .severity = "Medium from 1 GB of empty space, or once sequential scans have read that much of it.",
     .remedy = "Use pg_repack, or `VACUUM FULL` while the application is stopped."},
    {"XMIN_HORIZON_HELD",
     "vacuum,autovacuum,bloat,transaction,wraparound",
     {&source_counters},
     .rule = upkeep,
     .means = "A session, prepared transaction, slot or standby keeps vacuum from removing dead rows. It is 50,000 "
              "transactions old, or dead rows have piled up behind it. A logical slot holds the system catalogs in the "
              "same way.",
     .severity = "Medium if dead rows have piled up. High from 100 million transactions.",
     .remedy = "End the holder, then vacuum."},
    {"AUTOVACUUM_SATURATED",
     "vacuum,autovacuum,bloat",
     {&source_counters, &source_workers},
     .rule = workers,
     .means = "Every autovacuum worker is busy, and tables that are due wait for one.",
     .severity = "Medium.",
     .remedy = "Raise `autovacuum_vacuum_cost_limit`, and then the number of workers."},
    {"LOW_HOT_UPDATES",
     "update,write,hot,bloat,index,indices",
     {&source_updates},
     .rule = hot_updates,
     .means = "Under 30% of a table's updates are HOT, so each writes to all its indexes. It takes 5,000 updates and "
              "three indexes. The recorded statements tell which index is the cause.",
     .severity = "Medium if that index is rarely used and the updates take a tenth of database time.",
     .remedy = "Drop the index if the reads can do without it. If no index is the cause, lower `fillfactor`."},
    {"DEFAULT_PARTITION_GROWING",
     "partition",
     {&source_partitions},
     .rule = partitions,
     .means = "The default partition of a range has 1,000 rows, and is twice the size of the average one or takes "
              "every new row. Of a list, it holds most of the table.",
     .severity = "Medium for a range.",
     .remedy = "Mend the job that creates partitions, then move the rows."},
    {"PARTITIONS_RUNNING_OUT",
     "partition",
     {&source_partitions},
     .rule = partitions,
     .means = "By time, the present partition is the last and ends within a week. By the column of a sequence, the "
              "last is half used.",
     .severity = "Medium if there is no default partition. High once inserts are about to fail, or do.",
     .remedy = "Create the next partitions."},
    {0},
};

const CheckArea area_tables = {"Tables", "table",
                               "Each partition is judged by itself, as it is vacuumed by itself. A standby does not "
                               "have the counters, so these checks are skipped there.",
                               checks};
