#include "analysis/health/server.h"

#include "analysis/health/harm.h"
#include "base/buffer.h"
#include "base/text.h"
#include "sql/names.h"

enum {
    MEGABYTE = 1 << 20,
    GIGABYTE = 1 << 30,
    /* Writes stop at 2^31. Autovacuum should act at freeze_max_age, so an age well past it means that it cannot. */
    WRAPAROUND_LIMIT = INT32_MAX,
    WRAPAROUND_WARNING = 500000000,
    WRAPAROUND_OVERDUE_PCT = 125,
    WRAPAROUND_DANGER = 1000000000,
    WRAPAROUND_FAILSAFE = 1600000000,
    /* More than one WAL file, or longer than a reader can be asked to overlook. */
    LAG_BYTES = 16 * MEGABYTE,
    LAG_S = 10,
    SEVERE_LAG_S = 300,
    /* A cold start reads this much at any hit rate. */
    LEAST_READ_BYTES = 256 * MEGABYTE,
    LOW_HIT_PCT = 90,
    /* Backups and CREATE DATABASE request a few. */
    LEAST_FORCED_CHECKPOINTS = 10,
};

static void check_wraparound(const Wraparound *facts, Report *report)
{
    double overdue = fmax(WRAPAROUND_WARNING, facts->freeze_max_age * WRAPAROUND_OVERDUE_PCT / 100);
    if (!(facts->age >= fmin(overdue, WRAPAROUND_FAILSAFE)))
        return;
    Finding *finding = report_finding(
        report, facts->age >= WRAPAROUND_DANGER ? SEVERITY_HIGH : SEVERITY_MEDIUM, "WRAPAROUND_RISK",
        facts->table ? facts->table : facts->database,
        "Rows in database %s are unfrozen after %s transactions, %.0f%% of the way to where the server refuses "
        "writes. End whatever holds the xmin horizon, then VACUUM its oldest tables.",
        facts->database, text_count(report, facts->age), 100 * facts->age / WRAPAROUND_LIMIT);
    finding->sql = "SELECT oid::regclass, age(relfrozenxid), mxid_age(relminmxid) FROM pg_class "
                   "WHERE relkind IN ('r', 'm', 't') ORDER BY 2 DESC LIMIT 20";
    finding->fix = facts->table ? text_format(report, "VACUUM (FREEZE) %s;", facts->table) : NULL;
    finding->weight = harm_of_coming_outage(facts->age / WRAPAROUND_LIMIT);
}

static void check_lag(const StandbyLag *standby, Report *report)
{
    /* With nothing left to replay, the time is only that since the last write. */
    if (!(standby->bytes >= LAG_BYTES || (standby->bytes > 0 && standby->seconds >= LAG_S)))
        return;
    bool is_severe = standby->bytes >= GIGABYTE || standby->seconds >= SEVERE_LAG_S;
    Finding *finding = report_finding(
        report, is_severe ? SEVERITY_HIGH : SEVERITY_MEDIUM, "REPLICATION_LAG", standby->name,
        "This standby has %s of WAL to replay%s, so its readers see old data. Look there for paused replay, a long "
        "query or a slow disk.",
        text_size(report, standby->bytes),
        standby->seconds >= 1 ? text_format(report, " (%s)", text_duration(report, standby->seconds * 1000)) : "");
    finding->weight = is_severe ? harm_of_coming_outage(0) : harm_of_size(standby->bytes);
}

static void check_slot(const IdleSlot *slot, Report *report)
{
    bool is_severe = slot->retained_bytes >= GIGABYTE;
    Finding *finding = report_finding(
        report, is_severe ? SEVERITY_HIGH : SEVERITY_MEDIUM, "INACTIVE_SLOT", slot->name,
        "Nothing reads this replication slot. %s Drop it only if its consumer is gone for good.",
        slot->is_lost               ? "The WAL that it needs is lost."
        : slot->retained_bytes >= 0 ? text_format(report, "It keeps %s of WAL, which grows until the disk is full.",
                                                  text_size(report, slot->retained_bytes))
                                    : "It keeps no WAL yet.");
    finding->fix = text_format(report, "SELECT pg_drop_replication_slot(%s);", sql_literal(report, slot->name));
    finding->weight = is_severe ? harm_of_coming_outage(0) : harm_of_size(slot->retained_bytes);
}

static void check_archiver(const ServerFacts *facts, Report *report)
{
    if (!facts->failing_wal)
        return;
    Finding *finding = report_finding(report, SEVERITY_HIGH, "ARCHIVER_FAILING", "archive_command",
                                      "Archiving %s fails (%s failures in all): WAL piles up until the disk is full, "
                                      "and backups fall behind. The server log has the cause.",
                                      facts->failing_wal, text_count(report, facts->archive_failures));
    finding->sql = "SELECT * FROM pg_stat_archiver";
    finding->weight = harm_of_coming_outage(0);
}

static void check_cache(const ServerFacts *facts, Report *report)
{
    double hit_pct = 100 * facts->hit_bytes / (facts->hit_bytes + facts->read_bytes);
    if (facts->read_bytes >= fmax(LEAST_READ_BYTES, 2 * facts->shared_buffers_bytes) && hit_pct < LOW_HIT_PCT)
        report_finding(report, SEVERITY_LOW, "LOW_CACHE_HIT", facts->database,
                       "%.0f%% of reads were served by shared_buffers (%s); %s were not. Fix large scans first "
                       "(top_slow_queries, orderBy io), then consider more memory.",
                       floor(hit_pct), text_size(report, facts->shared_buffers_bytes),
                       text_size(report, facts->read_bytes));
}

static void check_checkpoints(const ServerFacts *facts, Report *report)
{
    double requested = facts->requested_checkpoints;
    if (!(requested >= LEAST_FORCED_CHECKPOINTS && requested > facts->timed_checkpoints))
        return;
    report_finding(
        report, SEVERITY_LOW, "FORCED_CHECKPOINTS", "max_wal_size",
        "%s of %s checkpoints came early, usually because WAL outgrew max_wal_size (%s); each brings a burst "
        "of writes. Check the free disk before doubling it.",
        text_count(report, requested), text_count(report, requested + facts->timed_checkpoints),
        text_size(report, facts->max_wal_bytes))
        ->fix = text_format(report, "ALTER SYSTEM SET max_wal_size = '%.0fMB'; SELECT pg_reload_conf();",
                            2 * facts->max_wal_bytes / MEGABYTE);
}

static void check_collation(const ServerFacts *facts, const CollationDrift *drift, Report *report)
{
    Buffer fix = buffer_new(report);
    if (drift->collation) {
        FOR_EACH (index, &drift->indexes)
            buffer_format(&fix, "REINDEX INDEX CONCURRENTLY %s;\n", *index);
        buffer_format(&fix, "ALTER COLLATION %s REFRESH VERSION;", drift->collation);
    } else {
        buffer_format(&fix, "REINDEX DATABASE CONCURRENTLY %s;\nALTER DATABASE %s REFRESH COLLATION VERSION;",
                      facts->database, facts->database);
    }
    Finding *finding = report_finding(
        report, SEVERITY_HIGH, "COLLATION_VERSION_MISMATCH", drift->collation ? drift->collation : facts->database,
        "Text indexes were built with version %s of this collation and the system now has %s. If the order changed, "
        "they miss rows and admit duplicates.",
        drift->recorded, drift->actual);
    finding->fix = buffer_text(&fix);
}

void check_server(const ServerFacts *facts, Report *report)
{
    check_wraparound(&facts->wraparound, report);
    FOR_EACH (standby, &facts->standbys)
        check_lag(standby, report);
    FOR_EACH (slot, &facts->idle_slots)
        check_slot(slot, report);
    check_archiver(facts, report);
    check_cache(facts, report);
    check_checkpoints(facts, report);
    check_settings(facts, report);
    FOR_EACH (drift, &facts->collations)
        check_collation(facts, drift, report);
}
