#include "analysis/migration/probe_findings.h"

#include <float.h>
#include <math.h>

#include "analysis/migration/findings.h"
#include "base/text.h"

/* A gentler way to run a statement that fails would fail too, and halfway. */
static void withdraw_fixes(Report *report, const Ddl *ddl)
{
    FOR_EACH (finding, &report->findings)
        if (finding->line == ddl->line && finding->file == ddl->file && !text_equal(finding->code, "NO_LOCK_TIMEOUT"))
            finding->fix = finding->caution = NULL;
}

static bool has_failure(const Report *report, const Ddl *ddl, const char *object)
{
    FOR_EACH (finding, &report->findings)
        if (finding->line == ddl->line && finding->file == ddl->file && text_equal(finding->code, "WILL_FAIL") &&
            text_equal(finding->object, object))
            return true;
    return false;
}

static const char *counted(Report *report, const Probe *probe)
{
    return text_format(report, "%s%s %s%s", probe->is_partial ? "at least " : "",
                       text_count(report, (double)probe->count), probe->unit, text_plural((size_t)probe->count));
}

static const char *offence_of(Report *report, const Probe *probe)
{
    bool is_one = probe->count == 1;
    if (probe->kind != PROBE_OFFENCES)
        return probe->offence;
    if (!probe->offence)
        return text_format(report, "%s %s more than once", counted(report, probe), is_one ? "occurs" : "occur");
    return text_format(report, "%s %s %s", counted(report, probe), is_one ? "has" : "have", probe->offence);
}

static void report_offence(Report *report, const Probe *probe)
{
    const Ddl *ddl = probe->ddl;
    if (probe->mended_by) {
        migration_note(report, ddl, " depends on %s to mend %s, which cannot be told beforehand. Today %s.",
                       migration_place(report, probe->mended_by, ddl), probe->object, offence_of(report, probe));
        return;
    }
    const char *unless = "";
    if (probe->doubt)
        unless = text_format(report, ", unless %s mends it", migration_place(report, probe->doubt, ddl));
    withdraw_fixes(report, ddl);
    Finding *finding =
        migration_finding(report, ddl, SEVERITY_HIGH, "WILL_FAIL", probe->object, "Line %zu fails on %s%s: %s.",
                          ddl->line, probe->sql ? "today's data" : "a filled table", unless, offence_of(report, probe));
    finding->count = probe->kind == PROBE_OFFENCES ? probe->count : 0;
    finding->sql = probe->evidence;
    finding->weight = HUGE_VAL;
}

static void report_trial(Report *report, const Probe *probe)
{
    const Ddl *ddl = probe->ddl;
    if ((!probe->refusal && probe->count == 0) || has_failure(report, ddl, probe->object))
        return;
    const char *cause =
        probe->refusal
            ? text_format(report, "the server refuses %s (%s)", probe->offence, probe->refusal)
            : text_format(report, "%s is not immutable, as one that depends on the time zone or the clock is not",
                          probe->offence);
    withdraw_fixes(report, ddl);
    migration_finding(report, ddl, SEVERITY_HIGH, "WILL_FAIL", probe->object, "Line %zu fails: %s.", ddl->line, cause)
        ->weight = HUGE_VAL;
}

static void report_loss(Report *report, const Probe *probe)
{
    bool is_counted = !probe->skipped && probe->count > 0;
    if (!probe->skipped && probe->count == 0 && !probe->is_partial)
        return;
    const char *amount = is_counted ? text_format(report, ": %s would be lost", counted(report, probe))
                                    : text_format(report, ", and its data is lost (table: %s)", probe->estimate);
    const char *advice = " If that is meant, put \"-- pgsounder: accept DATA_LOSS\" and the reason above it.";
    if (text_list_has(&probe->ddl->accepted, "DATA_LOSS"))
        advice = "";
    Finding *finding = migration_finding(report, probe->ddl, SEVERITY_HIGH, "DATA_LOSS", probe->object,
                                         "Line %zu %s%s.%s", probe->ddl->line, probe->offence, amount, advice);
    finding->count = is_counted ? probe->count : 0;
    finding->sql = probe->evidence;
    finding->weight = DBL_MAX; /* just below a failure */
}

static void report_rows(Report *report, const Probe *probe, size_t max_probe_rows)
{
    if (!probe->skipped && probe->count > 0)
        report_offence(report, probe);
    else if (probe->skipped && !probe->is_routine)
        migration_note(report, probe->ddl, " was not tried on the rows of %s: %s.", probe->object, probe->skipped);
    else if (probe->is_partial && !probe->is_routine)
        migration_note(report, probe->ddl, " was tried on the first %s rows of %s only (max_profile_rows).",
                       text_count(report, (double)max_probe_rows), probe->object);
}

void report_probes(Report *report, const ProbeList *probes, size_t max_probe_rows)
{
    FOR_EACH (probe, probes) {
        if (probe->kind == PROBE_VALID || probe->kind == PROBE_IMMUTABLE)
            report_trial(report, probe);
        else if (probe->kind == PROBE_LOSS)
            report_loss(report, probe);
        else
            report_rows(report, probe, max_probe_rows);
    }
}
