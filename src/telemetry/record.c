#include "telemetry/record.h"

#include "base/deadline.h"

const char *error_label(const Error *error)
{
    static const char *const labels[] = {
        [ERROR_FAILED] = "failed",     [ERROR_USAGE] = "arguments",       [ERROR_CONFIG] = "configuration",
        [ERROR_REJECTED] = "rejected", [ERROR_CONNECTION] = "connection", [ERROR_SQL] = "sql",
        [ERROR_TIMEOUT] = "timeout",   [ERROR_CANCELLED] = "cancelled",
    };
    return error->reason ? error->reason : labels[error->kind];
}

void record_set_outcome(CallRecord *record, const Error *error)
{
    if (!error) {
        record->outcome = OUTCOME_OK;
    } else if (error->kind == ERROR_CANCELLED) {
        record->outcome = OUTCOME_CANCELLED;
    } else {
        record->outcome = error->kind == ERROR_REJECTED ? OUTCOME_REJECTED : OUTCOME_ERROR;
        record->reason = error_label(error);
        record->sqlstate = error->sqlstate;
    }
}

const char *outcome_name(CallOutcome outcome)
{
    return (const char *const[]){"ok", "rejected", "error", "cancelled"}[outcome];
}

int64_t wall_clock_us(int64_t monotonic_us)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000 - (clock_us() - monotonic_us);
}
