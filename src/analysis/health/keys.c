#include "analysis/health/keys.h"

#include "analysis/fix/fix.h"
#include "analysis/health/harm.h"
#include "base/text.h"
#include "sql/names.h"

enum {
    /* A scan of this many rows for each deleted parent row is felt. */
    MANY_ROWS = 10000,
    /* Widening a key takes weeks to plan, and growth speeds up. */
    SEQUENCE_WARNING_PCT = 70,
    SEQUENCE_DANGER_PCT = 90,
};

static double rows_of(const Relation *table, const TableFacts *tables)
{
    const TableStats *stats = table_stats_find(tables, table->name.oid);
    if (!stats)
        return fmax(table->rows, table->live_rows);
    TableStats total = table_stats_total(tables, stats);
    return table_live_rows(&total);
}

static void add_unindexed(const TALLOC_CTX *ctx, const Relation *table, bool with_inherited, UnindexedKeyList *keys)
{
    FOR_EACH (key, &table->constraints) {
        bool is_copy = key->is_inherited && !(with_inherited && table->parent);
        if (key->kind == CONSTRAINT_FOREIGN_KEY && !is_copy && !foreign_key_is_indexed(table, key))
            *LIST_ADD(ctx, keys) = (UnindexedKey){table, key};
    }
    FOR_EACH (partition, &table->partitions)
        add_unindexed(ctx, *partition, false, keys);
}

void keys_add_unindexed(const TALLOC_CTX *ctx, const Relation *table, UnindexedKeyList *keys)
{
    add_unindexed(ctx, table, true, keys);
}

bool key_leads(const Constraint *key, const TextList *index_columns)
{
    for (size_t i = 0; i < key->columns.count; i++)
        if (i == index_columns->count || !text_list_has(&key->columns, index_columns->items[i]))
            return false;
    return true;
}

void check_unindexed_keys(const UnindexedKeyList *keys, const TableFacts *tables, Report *report)
{
    FOR_EACH (entry, keys) {
        const Constraint *key = entry->key;
        const TableStats *target = table_stats_find(tables, key->target.oid);
        double deleted = target ? table_stats_total(tables, target).deleted_rows : 0;
        double rows = rows_of(entry->table, tables);
        const char *so_far = target ? text_format(report, " (%s so far)", text_count(report, deleted)) : "";
        Finding *finding = report_finding(
            report, rows >= MANY_ROWS && deleted > 0 ? SEVERITY_MEDIUM : SEVERITY_LOW, "UNINDEXED_FOREIGN_KEY",
            entry->table->name.qualified,
            "No index on (%s): each row deleted from %s%s, and each look-up by it, scans all %s rows.",
            sql_name_list(report, &key->columns), key->target.qualified, so_far, text_count(report, rows));
        finding->fix = entry->ddl;
        finding->caution = entry->caution;
        finding->weight = harm_of_size(entry->table->heap_bytes);
    }
}

static bool has_row_identity(const Relation *table)
{
    FOR_EACH (index, &table->indexes)
        if (index->is_primary || index->is_replica_identity)
            return true;
    /* A key of the whole must include the partition key, so many trees have one on each partition instead. */
    FOR_EACH (partition, &table->partitions)
        if ((*partition)->name.kind != RELATION_FOREIGN && !has_row_identity(*partition))
            return false;
    return table->partitions.count > 0;
}

static void check_primary_key(const Relation *table, const TableFacts *tables, Report *report)
{
    const TableStats *stats = table_stats_find(tables, table->name.oid);
    bool is_table = table->name.kind == RELATION_TABLE || table->name.kind == RELATION_PARTITIONED;
    if (!is_table || (stats && stats->is_of_extension) || has_row_identity(table))
        return;
    bool can_replicate = stats && stats->has_full_identity;
    Finding *finding = report_finding(report, SEVERITY_LOW, "NO_PRIMARY_KEY", table->name.qualified,
                                      "No primary key (%s rows): nothing identifies a row%s.",
                                      text_count(report, rows_of(table, tables)),
                                      can_replicate ? "" : ", which logical replication needs for UPDATE and DELETE");
    finding->weight = harm_of_size(table->heap_bytes) / 100;
}

void check_primary_keys(const Schema *schema, const TableFacts *tables, Report *report)
{
    FOR_EACH (table, &schema->relations)
        check_primary_key(*table, tables, report);
}

void check_unvalidated_constraints(const UnvalidatedConstraintList *constraints, Report *report)
{
    FOR_EACH (constraint, constraints) {
        Finding *finding = report_finding(report, SEVERITY_LOW, "INVALID_CONSTRAINT", constraint->table,
                                          "%s is NOT VALID: older rows may break it.", constraint->name);
        Fix *fix = fix_new(report);
        fix_add(fix, (FixStep){.lock = LOCK_SHARE_UPDATE_EXCLUSIVE}, "ALTER TABLE %s VALIDATE CONSTRAINT %s",
                constraint->table, constraint->name);
        fix_costs(fix,
                  "Reads the whole table, blocking neither reads nor writes. It fails if an old row breaks the rule.");
        fix_attach(fix, finding);
    }
}

/* A rewrite is no fix. */
static const char *how_to_retype(Report *report, const char *table, const char *column, const char *type)
{
    return text_format(report,
                       "ALTER TABLE %s ALTER COLUMN %s TYPE %s may rewrite the table under a full lock: give it to "
                       "check_migration for a safer way.",
                       table, column, type);
}

void check_key_types(const TypeMismatchList *mismatches, Report *report)
{
    FOR_EACH (key, mismatches) {
        Finding *finding =
            report_finding(report, key->is_narrower ? SEVERITY_MEDIUM : SEVERITY_LOW, "FOREIGN_KEY_TYPE_MISMATCH",
                           text_format(report, "%s.%s", key->table, key->column),
                           "It is %s but refers to %s, which is %s: %s. %s", key->type, key->target, key->target_type,
                           key->is_narrower ? "inserts fail once the keys outgrow it" : "joins must convert one side",
                           how_to_retype(report, key->table, key->column, key->target_type));
        finding_about_relation(report, finding, key->table);
    }
}

/* For a sequence whose own limit comes first. */
static Fix *widen_sequence(Report *report, const Sequence *sequence)
{
    static const double widest = (double)INT64_MAX;
    Fix *fix = fix_new(report);
    FixStep step = {.lock = LOCK_SHARE_ROW_EXCLUSIVE, .relation = sequence->name};
    /* A bound that is not its type's was chosen by someone, and outlives a change of type. */
    if (fabs(sequence->limit) < fabs(sequence->type_limit))
        fix_add(fix, step, "ALTER SEQUENCE %s NO %s", sequence->name,
                sequence->limit > sequence->start ? "MAXVALUE" : "MINVALUE");
    else if (fabs(sequence->type_limit) < widest)
        fix_add(fix, step, "ALTER SEQUENCE %s AS bigint", sequence->name);
    fix_costs(fix, "Whatever stores or prints its values must be able to take larger ones.");
    return fix;
}

static void check_sequence(const Sequence *sequence, Report *report)
{
    bool is_column_bound = sequence->table && fabs(sequence->column_limit) <= fabs(sequence->limit);
    double limit = is_column_bound ? sequence->column_limit : sequence->limit;
    double used_pct = 100 * (sequence->last_value - sequence->start) / (limit - sequence->start);
    if (!(used_pct >= SEQUENCE_WARNING_PCT))
        return;
    const char *ending = ".";
    if (is_column_bound) {
        const char *sequence_part = "";
        if (fabs(sequence->type_limit) < (double)INT64_MAX)
            sequence_part =
                text_format(report, ", and so must the sequence (ALTER SEQUENCE %s AS bigint)", sequence->name);
        else if (fabs(sequence->limit) < fabs(sequence->type_limit))
            sequence_part = ", and the sequence's own limit be lifted";
        ending =
            text_format(report, " on %s.%s. The column must become bigint%s. %s", sequence->table, sequence->column,
                        sequence_part, how_to_retype(report, sequence->table, sequence->column, "bigint"));
    }
    Finding *finding =
        report_finding(report, used_pct >= SEQUENCE_DANGER_PCT ? SEVERITY_HIGH : SEVERITY_MEDIUM, "SEQUENCE_NEAR_LIMIT",
                       sequence->name, "%.1f%% used: %s values are left before inserts fail%s", fmin(used_pct, 100),
                       text_count(report, used_pct < 100 ? fabs(limit - sequence->last_value) : 0), ending);
    finding_about_relation(report, finding, sequence->table);
    finding->weight = harm_of_coming_outage(used_pct / 100);
    if (!is_column_bound)
        fix_attach(widen_sequence(report, sequence), finding);
}

void check_sequences(const SequenceFacts *facts, Report *report)
{
    FOR_EACH (sequence, &facts->sequences)
        check_sequence(sequence, report);
}

const char *sequences_unread_note(const TALLOC_CTX *ctx, const SequenceFacts *facts)
{
    if (facts->unreadable > 0)
        return text_format(ctx,
                           "This role may not read %zu sequences. GRANT SELECT ON ALL SEQUENCES IN SCHEMA %s to it.",
                           facts->unreadable, facts->unreadable_schema);
    return facts->locked > 0 ? text_format(ctx, "Locked sequences (%zu) were not read.", facts->locked) : NULL;
}
