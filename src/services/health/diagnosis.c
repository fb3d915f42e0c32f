/* A run has three steps. It lists the sources that the wanted checks need, each after those that it needs in turn.
 * It reads them stage by stage, while one thread watches the sessions of a busy database, and another reads the long
 * ones of a large catalog. Then it applies the rule of each check whose sources were all read; the others get the
 * failure as their reason. */

#include "services/health/diagnosis.h"

#include <assert.h>

#include "analysis/health/merging.h"
#include "base/text.h"
#include "catalog/health/tables.h"
#include "services/fan_out.h"
#include "services/health/areas.h"
#include "services/health/watcher.h"

typedef struct Reading {
    const FactSource *source;
    void *facts;
    const Error *error;
    DatabaseJob *aside;
    bool has_ended;
} Reading;

#define FOR_EACH_CHECK(check)                                                                                          \
    for (const CheckArea *const *area = check_areas; *area; area++)                                                    \
        for (const Check *check = (*area)->checks; check->code; check++)

Diagnosis diagnosis_new(Call *call)
{
    Diagnosis diagnosis = {.call = call, .report = call->report};
    FOR_EACH_CHECK (check) {
        const char *topics = text_format(call, "%s,%s", (*area)->topics, check->topics ? check->topics : "");
        checklist_add(call, &diagnosis.checks, check->code, topics);
    }
    return diagnosis;
}

static Reading *reading_of(const Diagnosis *diagnosis, const FactSource *source)
{
    FOR_EACH (reading, &diagnosis->readings)
        if ((*reading)->source == source)
            return *reading;
    return NULL;
}

void *diagnosis_facts(const Diagnosis *diagnosis, const FactSource *source)
{
    const Reading *reading = reading_of(diagnosis, source);
    assert(reading && reading->has_ended && "name the source in `needs` or `uses`");
    return reading->error ? NULL : reading->facts;
}

bool diagnosis_has_read(const Diagnosis *diagnosis, const FactSource *source)
{
    const Reading *reading = reading_of(diagnosis, source);
    return reading && reading->has_ended;
}

static const char *reason_of(const Diagnosis *diagnosis, const Error *error)
{
    const char *stop = text_ends_with(error->message, ".") ? "" : ".";
    if (!error->hint)
        return text_format(diagnosis->report, "%s%s", error->message, stop);
    return text_format(diagnosis->report, "%s%s %s", error->message, stop, error->hint);
}

bool diagnosis_ran(Diagnosis *diagnosis, const char *code, const Error *error)
{
    if (error)
        checklist_skip(&diagnosis->checks, code, reason_of(diagnosis, error));
    return !error;
}

static bool leads_to(const FactSource *const *needs, const FactSource *source)
{
    for (size_t i = 0; i < MAX_SOURCES_NAMED && needs[i]; i++)
        if (needs[i] == source || leads_to(needs[i]->needs, source))
            return true;
    return false;
}

void diagnosis_saw_part(Diagnosis *diagnosis, const FactSource *source, const char *reason)
{
    FOR_EACH_CHECK (check) {
        if (leads_to(check->needs, source))
            checklist_skip(&diagnosis->checks, check->code, reason);
    }
}

void diagnosis_absorb(Diagnosis *diagnosis, const char *code, const char *object, const char *cause)
{
    if (checklist_wants(&diagnosis->checks, cause))
        *LIST_ADD(diagnosis->call, &diagnosis->symptoms) = (Symptom){code, text_copy(diagnosis->call, object), cause};
}

static void want_sources(Diagnosis *diagnosis, const FactSource *const *sources, FactStage latest)
{
    Call *call = diagnosis->call;
    for (size_t i = 0; i < MAX_SOURCES_NAMED && sources[i]; i++) {
        const FactSource *source = sources[i];
        assert(source->stage <= latest);
        if (reading_of(diagnosis, source))
            continue;
        want_sources(diagnosis, source->needs, source->stage);
        want_sources(diagnosis, source->uses, source->stage);
        Reading *reading = NEW(call, Reading);
        *reading = (Reading){source, memory_zeroed(call, 1, MAX(source->size, 1))};
        *LIST_ADD(call, &diagnosis->readings) = reading;
    }
}

static const Error *first_failure(const Diagnosis *diagnosis, const FactSource *const *needs)
{
    for (size_t i = 0; i < MAX_SOURCES_NAMED && needs[i]; i++)
        if (reading_of(diagnosis, needs[i])->error)
            return reading_of(diagnosis, needs[i])->error;
    return NULL;
}

static bool is_fatal(const Error *error, bool has_answer)
{
    if (!error)
        return false;
    bool came_from_server = error->kind == ERROR_SQL || error->kind == ERROR_FAILED;
    return error->kind == ERROR_CANCELLED || (!has_answer && !came_from_server);
}

static Error *begin_watch(Diagnosis *diagnosis)
{
    bool is_wanted = false;
    FOR_EACH (reading, &diagnosis->readings)
        is_wanted |= (*reading)->source->stage == STAGE_AFTER_WATCH;
    if (!is_wanted)
        return NULL;
    Error *error = watcher_start(diagnosis->call, &diagnosis->watcher);
    if (is_fatal(error, false))
        return error;
    diagnosis->is_watching = watcher_is_watching(diagnosis->watcher);
    FOR_EACH (entry, &diagnosis->readings) {
        Reading *reading = *entry;
        if (diagnosis->is_watching && reading->source->begin)
            reading->error = reading->source->begin(diagnosis, reading->facts);
    }
    return NULL;
}

static size_t readings_ended(const Diagnosis *diagnosis)
{
    size_t ended = 0;
    FOR_EACH (reading, &diagnosis->readings)
        ended += (*reading)->has_ended;
    return ended;
}

static Error *read_stage(Diagnosis *diagnosis, FactStage stage)
{
    size_t ended = readings_ended(diagnosis);
    FOR_EACH (entry, &diagnosis->readings) {
        Reading *reading = *entry;
        const FactSource *source = reading->source;
        if (source->stage != stage)
            continue;
        call_progress(diagnosis->call, (double)ended, (double)diagnosis->readings.count, source->title);
        if (!reading->error)
            reading->error = first_failure(diagnosis, source->needs);
        if (!reading->error) {
            Error *error = reading->aside ? reading->aside->error : NULL;
            if (!error && source->read)
                error = source->read(diagnosis, reading->facts);
            if (is_fatal(error, ended > 0))
                return error;
            reading->error = error;
        }
        reading->has_ended = true;
        ended++;
    }
    return NULL;
}

static Error *read_aside(DatabaseJob *job)
{
    const FactSource *source = job->input;
    return source->read_aside(job, job->db, job->result);
}

static DatabaseJobList jobs_aside(Diagnosis *diagnosis)
{
    Call *call = diagnosis->call;
    DatabaseJobList jobs = {0};
    FOR_EACH (entry, &diagnosis->readings) {
        Reading *reading = *entry;
        if (!reading->source->read_aside)
            continue;
        assert(reading->source->stage == STAGE_ASIDE);
        reading->aside = *LIST_ADD(call, &jobs) = NEW(call, DatabaseJob);
        *reading->aside = (DatabaseJob){call->db, reading->source, reading->facts};
    }
    return jobs;
}

/* A server in trouble may have few connections to spare, so a second is taken only where it saves seconds. */
static Error *read_catalog(Diagnosis *diagnosis)
{
    Call *call = diagnosis->call;
    DatabaseJobList jobs = jobs_aside(diagnosis);
    bool is_large = false;
    Error *error = jobs.count > 0 ? catalog_is_large(call, call->db, &is_large) : NULL;
    if (is_fatal(error, readings_ended(diagnosis) > 0))
        return error;
    FanOut *aside = fan_out_begin(call, &jobs, read_aside, is_large ? 1 : 0);
    error = read_stage(diagnosis, STAGE_CATALOG);
    if (error)
        fan_out_drop_rest(aside);
    Error *cancelled = fan_out_end(aside);
    TRY(error);
    TRY(cancelled);
    return read_stage(diagnosis, STAGE_ASIDE);
}

static Error *read_sources(Diagnosis *diagnosis)
{
    FOR_EACH_CHECK (check) {
        if (!checklist_wants(&diagnosis->checks, check->code))
            continue;
        want_sources(diagnosis, check->needs, STAGE_AFTER_WATCH);
        want_sources(diagnosis, check->uses, STAGE_AFTER_WATCH);
    }
    TRY(begin_watch(diagnosis));
    TRY(read_stage(diagnosis, STAGE_URGENT));
    TRY(read_catalog(diagnosis));
    TRY(read_stage(diagnosis, STAGE_PLANNING));
    if (diagnosis->watcher)
        TRY(watcher_wait(diagnosis->watcher));
    return read_stage(diagnosis, STAGE_AFTER_WATCH);
}

static void apply_rules(Diagnosis *diagnosis)
{
    LIST(const Check *) applied = {0};
    FOR_EACH_CHECK (check) {
        if (!checklist_wants(&diagnosis->checks, check->code) ||
            !diagnosis_ran(diagnosis, check->code, first_failure(diagnosis, check->needs)))
            continue;
        bool has_run = false;
        FOR_EACH (earlier, &applied)
            has_run |= (*earlier)->rule == check->rule;
        if (!has_run)
            check->rule(diagnosis);
        *LIST_ADD(diagnosis->call, &applied) = check;
    }
}

static bool is_symptom(const Finding *finding, const void *context)
{
    const Symptom *symptom = context;
    return text_equal(finding->code, symptom->code) &&
           (!symptom->object || text_equal(finding->object, symptom->object));
}

static void drop_symptoms(Diagnosis *diagnosis)
{
    Report *report = diagnosis->report;
    FOR_EACH (symptom, &diagnosis->symptoms) {
        size_t before = report->findings.count;
        findings_drop(report, is_symptom, symptom);
        if (report->findings.count < before)
            checklist_absorb(&diagnosis->checks, symptom->code, symptom->cause);
    }
}

Error *diagnosis_run(Diagnosis *diagnosis)
{
    Call *call = diagnosis->call;
    Error *error = read_sources(diagnosis);
    if (diagnosis->watcher)
        watcher_stop(diagnosis->watcher);
    TRY(error);
    apply_rules(diagnosis);
    drop_symptoms(diagnosis);
    /* A cancellation may have shown only as a skipped check; a timeout leaves an answer worth giving. */
    Error *stop = deadline_check(call, &call->deadline);
    return stop && stop->kind == ERROR_CANCELLED ? stop : NULL;
}
