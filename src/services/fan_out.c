#include "services/fan_out.h"

#include "base/log.h"
#include "base/thread.h"

/* The threads mostly wait on the network; this only keeps a very long list of databases within reason. */
enum { MAX_THREADS = 32 };

struct FanOut {
    Call *call;
    DatabaseJobList jobs;
    DatabaseWork *work;
    atomic_size_t next;
    pthread_t threads[MAX_THREADS];
    size_t started;
};

static void add_job(Call *call, DatabaseJobList *jobs, const DatabaseConfig *database)
{
    FOR_EACH (job, jobs)
        if ((*job)->db->database == database)
            return;
    DatabaseJob *job = NEW(call, DatabaseJob);
    job->db = call_server(call, database, 0);
    *LIST_ADD(call, jobs) = job;
}

Error *fan_out_jobs(Call *call, TextList names, DatabaseJobList *jobs)
{
    const DatabaseConfig *database = NULL;
    *jobs = (DatabaseJobList){0};
    if (call->config->databases.count == 0)
        return call_find_database(call, NULL, &database);
    FOR_EACH (name, &names) {
        TRY(call_find_database(call, *name, &database));
        add_job(call, jobs, database);
    }
    for (size_t i = 0; names.count == 0 && i < call->config->databases.count; i++)
        add_job(call, jobs, &call->config->databases.items[i]);
    return NULL;
}

Error *fan_out_jobs_for_argument(Call *call, DatabaseJobList *jobs)
{
    const char *name = arg_text(call, "database");
    return fan_out_jobs(call, (TextList){.items = &name, .count = name != NULL}, jobs);
}

static void *take_jobs(void *argument)
{
    FanOut *fan_out = argument;
    for (size_t i = fan_out->next++; i < fan_out->jobs.count; i = fan_out->next++)
        fan_out->jobs.items[i]->error = fan_out->work(fan_out->jobs.items[i]);
    return NULL;
}

FanOut *fan_out_begin(Call *call, const DatabaseJobList *jobs, DatabaseWork *work, size_t threads)
{
    /* A talloc tree belongs to one thread at a time. */
    FOR_EACH (job, jobs)
        talloc_steal(NULL, *job);
    FanOut *fan_out = NEW(call, FanOut);
    fan_out->call = call;
    fan_out->jobs = *jobs;
    fan_out->work = work;
    threads = MIN(threads, MIN(jobs->count, MAX_THREADS));
    while (fan_out->started < threads && thread_start(&fan_out->threads[fan_out->started], take_jobs, fan_out))
        fan_out->started++;
    return fan_out;
}

void fan_out_drop_rest(FanOut *fan_out)
{
    fan_out->next = fan_out->jobs.count;
}

Error *fan_out_end(FanOut *fan_out)
{
    take_jobs(fan_out);
    for (size_t i = 0; i < fan_out->started; i++)
        pthread_join(fan_out->threads[i], NULL);

    Error *cancelled = NULL;
    FOR_EACH (entry, &fan_out->jobs) {
        const DatabaseJob *job = talloc_steal(fan_out->call, *entry);
        if (job->error && job->error->detail)
            log_line("%s: %s", job->db->database->name, job->error->detail);
        if (job->error && job->error->kind == ERROR_CANCELLED)
            cancelled = job->error;
    }
    return cancelled;
}

Error *fan_out_run(Call *call, const DatabaseJobList *jobs, DatabaseWork *work, const void *input)
{
    FOR_EACH (job, jobs)
        (*job)->input = input;
    return fan_out_end(fan_out_begin(call, jobs, work, MAX(jobs->count, 1) - 1));
}
