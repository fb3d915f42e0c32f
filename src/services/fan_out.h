/* Runs jobs side by side: the same work on several databases, so that a dead one costs the others nothing, or reads of
 * one database beside the call's own. */
#pragma once

#include "call/call.h"

/* Also the talloc context of its work, which must allocate nowhere else and leave the call and its report alone. */
typedef struct {
    const Db *db;
    const void *input;
    void *result;
    Error *error;
} DatabaseJob;

typedef LIST(DatabaseJob *) DatabaseJobList;
typedef Error *DatabaseWork(DatabaseJob *job);

/* One job for each of `names`, or for every database if there are none. Fails only on an unknown name. */
Error *fan_out_jobs(Call *call, TextList names, DatabaseJobList *jobs);
/* Jobs for the `database` argument, or for every database without it. */
Error *fan_out_jobs_for_argument(Call *call, DatabaseJobList *jobs);
/* Fails only if the call was cancelled; each job keeps its own error. */
Error *fan_out_run(Call *call, const DatabaseJobList *jobs, DatabaseWork *work, const void *input);

/* The same in two halves. Up to `threads` threads take the jobs in turn, while the caller goes on. */
typedef struct FanOut FanOut;
FanOut *fan_out_begin(Call *call, const DatabaseJobList *jobs, DatabaseWork *work, size_t threads);
/* The jobs that have not begun are not run. fan_out_end() must still follow. */
void fan_out_drop_rest(FanOut *fan_out);
/* Runs the jobs that no thread has taken, and waits for the others. */
Error *fan_out_end(FanOut *fan_out);
