/* What is known of a finished call, for the audit line, the metrics and its span. It holds no result value, and no
 * error message, since a message can quote one. */
#pragma once

#include "base/error.h"

typedef enum { OUTCOME_OK, OUTCOME_REJECTED, OUTCOME_ERROR, OUTCOME_CANCELLED } CallOutcome;

typedef struct {
    const char *tool; /* metrics keep the pointer */
    const char *caller;
    const char *request_id; /* optional */
    const char *database;   /* optional */
    int64_t start_us;       /* on clock_us() */
    int64_t end_us;
    size_t row_count;
    CallOutcome outcome;
    const char *reason;   /* a static label; NULL if there is nothing to explain */
    const char *sqlstate; /* optional */
} CallRecord;

/* Sets outcome, reason and sqlstate. `error` may be NULL. */
void record_set_outcome(CallRecord *record, const Error *error);
const char *outcome_name(CallOutcome outcome);
/* A short static label for the cause. */
const char *error_label(const Error *error);
/* Microseconds since 1970 at a moment of clock_us(). */
int64_t wall_clock_us(int64_t monotonic_us);
