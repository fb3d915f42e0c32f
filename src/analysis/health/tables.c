#include "analysis/health/tables.h"

#include "analysis/health/harm.h"
#include "analysis/health/sessions.h"
#include "base/text.h"

enum {
    /* Under a thousand rows, a table is a few pages however it is kept; from ten thousand, a bad plan is felt. */
    FEW_ROWS = 1000,
    MANY_ROWS = 10000,
    VAST_ROWS = 1000000,
    /* Autovacuum analyzes at 50 changes, so twice that many rows should have statistics. */
    LEAST_UNANALYZED_ROWS = 100,
    DEAD_PCT = 10,
    MOSTLY_DEAD_PCT = 50,
    /* Twice the share at which autovacuum analyzes by default. */
    STALE_PCT = 20,
    /* Index builds and dumps account for a few scans of any table. */
    LEAST_SEQ_SCANS = 10,
    /* Autovacuum looks each minute: an hour at twice its trigger is no matter of timing. */
    BEHIND_FACTOR = 2,
    BEHIND_S = 3600,
    /* The estimate is rough, and some free space is the normal state of an updated table. */
    BLOAT_PCT = 50,
    LARGE_BLOAT_BYTES = 1 << 30,
    /* A busy server gets through this many transactions in seconds; half the default freeze age takes far longer. */
    OLD_HORIZON = 50000,
    DANGEROUS_HORIZON = 100000000,
    PAGE_HEADER_BYTES = 24,
    ROW_OVERHEAD_BYTES = 32, /* header, line pointer and the mean padding */
};

static const char *name_of(const TableStats *table)
{
    return table->relation->name.qualified;
}

static bool has_dead_rows(const TableStats *table)
{
    return table->dead_rows >= FEW_ROWS && 100 * table_dead_ratio(table) >= DEAD_PCT;
}

static void complete(Report *report, Finding *finding, const TableStats *table, const char *command)
{
    finding->weight = harm_of_size(fmax(table->relation->size_bytes, table_live_rows(table) * ROW_OVERHEAD_BYTES));
    finding->fix = command ? text_format(report, "%s %s;", command, name_of(table)) : NULL;
}

static const char *last_vacuum_text(Report *report, const TableStats *table)
{
    if (!table->last_vacuum)
        return "no vacuum is on record";
    return text_format(report, "the last vacuum was %s ago", text_duration(report, table->vacuum_age_s * 1000));
}

static void check_autovacuum(const TableStats *table, Report *report)
{
    if (table->has_autovacuum)
        return;
    Finding *finding =
        report_finding(report, has_dead_rows(table) ? SEVERITY_MEDIUM : SEVERITY_LOW, "AUTOVACUUM_DISABLED",
                       name_of(table), "Autovacuum is off for this table: dead rows stay and statistics go stale.");
    complete(report, finding, table, NULL);
    finding->fix =
        text_format(report, "ALTER %s %s RESET (autovacuum_enabled);",
                    table->relation->name.kind == RELATION_MATVIEW ? "MATERIALIZED VIEW" : "TABLE", name_of(table));
}

static void check_dead_rows(const TableFacts *facts, const TableStats *table, Report *report)
{
    if (!has_dead_rows(table))
        return;
    double dead_pct = 100 * table_dead_ratio(table);
    Severity severity = table->dead_rows >= VAST_ROWS && dead_pct >= MOSTLY_DEAD_PCT ? SEVERITY_HIGH
                        : table->dead_rows >= MANY_ROWS                              ? SEVERITY_MEDIUM
                                                                                     : SEVERITY_LOW;
    Finding *finding = report_finding(report, severity, "DEAD_TUPLES", name_of(table),
                                      "%.0f%% of rows are dead (%s), and scans step over them; %s.", dead_pct,
                                      text_count(report, table->dead_rows), last_vacuum_text(report, table));
    complete(report, finding, table, "VACUUM (ANALYZE)");

    if (!table->has_autovacuum || !facts->counters.has_autovacuum ||
        table->dead_rows < BEHIND_FACTOR * table->vacuum_trigger || table->vacuum_age_s < BEHIND_S)
        return;
    finding = report_finding(report, MAX(severity, SEVERITY_MEDIUM), "VACUUM_BEHIND", name_of(table),
                             "Autovacuum is due at %s dead rows and there are %s. Unless they are only minutes old, "
                             "its workers are busy, throttled or cancelled by locks: see activity, and raise "
                             "autovacuum_vacuum_cost_limit.",
                             text_count(report, table->vacuum_trigger), text_count(report, table->dead_rows));
    complete(report, finding, table, NULL);
}

static void check_statistics(const TableStats *table, Report *report)
{
    double rows = table_live_rows(table);
    Severity severity = rows >= MANY_ROWS ? SEVERITY_MEDIUM : SEVERITY_LOW;
    Finding *finding = NULL;
    if (!table->has_statistics && rows >= LEAST_UNANALYZED_ROWS) {
        finding = report_finding(report, severity, "NEVER_ANALYZED", name_of(table),
                                 "About %s rows and no statistics: the planner is guessing.", text_count(report, rows));
    } else if (table->has_statistics && fmax(rows, table->recorded_rows) >= FEW_ROWS &&
               100 * table->changed_rows >= STALE_PCT * fmax(table->recorded_rows, 1)) {
        finding = report_finding(report, severity, "STALE_STATISTICS", name_of(table),
                                 "%s rows have changed since ANALYZE, against %s in the table: plans rest on old "
                                 "figures.",
                                 text_count(report, table->changed_rows), text_count(report, rows));
    }
    if (finding)
        complete(report, finding, table, "ANALYZE");
}

static void check_partitioned(const TableFacts *facts, const TableStats *table, Report *report)
{
    if (table->has_statistics || table->relation->parent)
        return;
    TableStats total = table_stats_total(facts, table);
    if (total.counted_rows < MANY_ROWS)
        return;
    Finding *finding = report_finding(report, SEVERITY_LOW, "NEVER_ANALYZED", name_of(table),
                                      "%s rows and no statistics for the whole, which joins need. Autovacuum never "
                                      "analyzes a partitioned table.",
                                      text_count(report, total.counted_rows));
    complete(report, finding, table, "ANALYZE");
}

static void check_scans(const TableStats *table, Report *report)
{
    double rows = table_live_rows(table);
    if (rows < MANY_ROWS || table->seq_scans < LEAST_SEQ_SCANS || table->seq_scans <= table->index_scans ||
        table->seq_rows < FEW_ROWS * table->seq_scans)
        return;
    Finding *finding = report_finding(
        report, rows >= VAST_ROWS ? SEVERITY_MEDIUM : SEVERITY_LOW, "MOSTLY_SEQ_SCANS", name_of(table),
        "%s sequential scans read %s rows each, against %s by index. suggest_indexes tells if an index would help.",
        text_count(report, table->seq_scans), text_count(report, table->seq_rows / table->seq_scans),
        text_count(report, table->index_scans));
    complete(report, finding, table, NULL);
}

static void check_bloat(const TableFacts *facts, const TableStats *table, Report *report)
{
    double block = facts->counters.block_bytes;
    double usable = (block - PAGE_HEADER_BYTES) * table->fillfactor / 100;
    double rows_per_page = fmax(floor(usable / (table->row_width + ROW_OVERHEAD_BYTES)), 1);
    /* Space that dead rows still fill is DEAD_TUPLES. */
    double needed =
        ceil((fmax(table->recorded_rows, table_live_rows(table)) + table->dead_rows) / rows_per_page) * block;
    double wasted = table->recorded_bytes - needed;
    if (isnan(table->row_width) || wasted < LEAST_BLOAT_BYTES || 100 * wasted < BLOAT_PCT * table->recorded_bytes)
        return;
    Finding *finding = report_finding(
        report, wasted >= LARGE_BLOAT_BYTES ? SEVERITY_MEDIUM : SEVERITY_LOW, "TABLE_BLOAT", name_of(table),
        "About %s of its %s is empty space (an estimate), which scans read too. The fix blocks all use of the table "
        "while it runs; pg_repack does not.",
        text_size(report, wasted), text_size(report, table->recorded_bytes));
    complete(report, finding, table, "VACUUM (FULL, ANALYZE)");
    finding->weight = harm_of_size(wasted);
}

static Finding describe_holder(Report *report, const Horizon *horizon)
{
    switch (horizon->kind) {
    case HELD_BY_SESSION:
        return (Finding){.object = text_format(report, "pid %d", horizon->pid),
                         .message = text_format(report, "A transaction of %s (%s)", horizon->name,
                                                horizon->state ? horizon->state : "state hidden"),
                         .fix = session_ending_sql(report, horizon->pid, horizon->state)};
    case HELD_BY_PREPARED:
        return (Finding){.object = horizon->name,
                         .message = "This prepared transaction",
                         .fix = prepared_ending_sql(report, horizon->name)};
    case HELD_BY_SLOT:
        return (Finding){
            .object = horizon->name, .message = "This replication slot", .sql = "SELECT * FROM pg_replication_slots"};
    default:
        return (Finding){.object = horizon->name,
                         .message = "A query on this standby, through hot_standby_feedback,",
                         .sql = "SELECT * FROM pg_stat_replication"};
    }
}

static void check_horizon(const TableFacts *facts, Report *report)
{
    const Horizon *horizon = &facts->horizon;
    double stuck_rows = 0;
    FOR_EACH (table, &facts->tables)
        if (has_dead_rows(table) &&
            (table->vacuum_age_s < horizon->held_s || (table->last_vacuum && horizon->transactions >= OLD_HORIZON)))
            stuck_rows += table->dead_rows;
    if (horizon->kind == HELD_BY_NOTHING || (horizon->transactions < OLD_HORIZON && stuck_rows < 1))
        return;
    Severity severity = horizon->transactions >= DANGEROUS_HORIZON ? SEVERITY_HIGH
                        : stuck_rows > 0                           ? SEVERITY_MEDIUM
                                                                   : SEVERITY_LOW;
    Finding holder = describe_holder(report, horizon);
    Finding *finding = report_finding(
        report, severity, "XMIN_HORIZON_HELD", holder.object,
        "%s keeps vacuum from removing rows deleted in the last %s transactions%s%s.", holder.message,
        text_count(report, horizon->transactions),
        isnan(horizon->held_s) ? "" : text_format(report, " (%s)", text_duration(report, horizon->held_s * 1000)),
        stuck_rows > 0
            ? text_format(report, "; vacuumed tables still hold %s dead rows", text_count(report, stuck_rows))
            : "");
    finding->fix = holder.fix;
    finding->sql = holder.sql;
    finding->weight = severity == SEVERITY_HIGH ? harm_of_coming_outage(0) : harm_of_time(0);
}

void check_tables(const TableFacts *facts, Report *report)
{
    if (counters_problem(&facts->counters))
        return;
    if (!facts->counters.has_autovacuum) {
        Finding *finding = report_finding(report, SEVERITY_MEDIUM, "AUTOVACUUM_DISABLED", "autovacuum",
                                          "Autovacuum is off for the whole server.");
        finding->fix = "ALTER SYSTEM SET autovacuum = on; SELECT pg_reload_conf();";
    }
    FOR_EACH (table, &facts->tables) {
        if (table->relation->name.kind == RELATION_PARTITIONED) {
            check_partitioned(facts, table, report);
            continue;
        }
        check_autovacuum(table, report);
        check_dead_rows(facts, table, report);
        check_statistics(table, report);
        check_scans(table, report);
        check_bloat(facts, table, report);
    }
    check_horizon(facts, report);
}
