/* RISKY_SETTING: values that trade safety or good plans away for everyone. */

#include "analysis/health/server.h"
#include "base/text.h"

typedef struct {
    const char *name;
    const char *risky;
    const char *safe;
    Severity severity;
    const char *consequence;
} Risk;

#define CORRUPTS "a power failure or a system crash can corrupt the database"
#define HIDES_DAMAGE "damaged pages go unnoticed and their data is lost"
#define FORCES_PLANS "the planner avoids this method even where it is the best"
#define LOGS_ALL "every statement is written to the log, which costs time and disk"

static const Risk risks[] = {
    {"fsync", "off", "on", SEVERITY_MEDIUM, CORRUPTS},
    {"full_page_writes", "off", "on", SEVERITY_MEDIUM, CORRUPTS},
    {"zero_damaged_pages", "on", "off", SEVERITY_MEDIUM, HIDES_DAMAGE},
    {"ignore_checksum_failure", "on", "off", SEVERITY_MEDIUM, HIDES_DAMAGE},
    {"autovacuum", "off", "on", SEVERITY_MEDIUM, "dead rows stay and statistics go stale in every table"},
    {"track_counts", "off", "on", SEVERITY_MEDIUM, "autovacuum cannot tell which tables need it"},
    {"enable_indexscan", "off", "on", SEVERITY_MEDIUM, FORCES_PLANS},
    {"enable_indexonlyscan", "off", "on", SEVERITY_LOW, FORCES_PLANS},
    {"enable_bitmapscan", "off", "on", SEVERITY_LOW, FORCES_PLANS},
    {"enable_seqscan", "off", "on", SEVERITY_LOW, FORCES_PLANS},
    {"enable_nestloop", "off", "on", SEVERITY_LOW, FORCES_PLANS},
    {"enable_hashjoin", "off", "on", SEVERITY_LOW, FORCES_PLANS},
    {"enable_mergejoin", "off", "on", SEVERITY_LOW, FORCES_PLANS},
    {"enable_partition_pruning", "off", "on", SEVERITY_MEDIUM, "every partition is scanned"},
    {"log_statement", "all", "ddl", SEVERITY_LOW, LOGS_ALL},
    {"log_min_duration_statement", "0", "1000", SEVERITY_LOW, LOGS_ALL},
};

TextList risky_setting_names(const TALLOC_CTX *ctx)
{
    TextList names = {0};
    for (size_t i = 0; i < COUNT_OF(risks); i++)
        *LIST_ADD(ctx, &names) = risks[i].name;
    return names;
}

static void report_risk(const ServerFacts *facts, const Setting *setting, const Risk *risk, Report *report)
{
    /* What is set for pgsounder's own role or connection says nothing of the application's. */
    if (text_is_one_of(setting->source, (const char *const[]){"user", "database user", "client", "session", NULL}))
        return;
    bool is_in_file = text_equal(setting->source, "configuration file");
    Finding *finding =
        report_finding(report, risk->severity, "RISKY_SETTING", risk->name, "%s = %s%s: %s.", risk->name, risk->risky,
                       is_in_file ? "" : text_format(report, " (%s)", setting->source), risk->consequence);
    /* Ahead of the same cause as a table rule reports it, and of mere wasted space. */
    finding->weight = 1;
    if (is_in_file)
        finding->fix =
            text_format(report, "ALTER SYSTEM SET %s = %s; SELECT pg_reload_conf();", risk->name, risk->safe);
    else if (text_equal(setting->source, "database"))
        finding->fix = text_format(report, "ALTER DATABASE %s RESET %s;", facts->database, risk->name);
}

void check_settings(const ServerFacts *facts, Report *report)
{
    FOR_EACH (setting, &facts->settings)
        for (size_t i = 0; i < COUNT_OF(risks); i++)
            if (text_equal(setting->name, risks[i].name) && text_equal(setting->value, risks[i].risky))
                report_risk(facts, setting, &risks[i], report);
}
