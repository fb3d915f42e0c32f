/* The spans of one call: its own, and one for each statement. They hold names and times, never SQL or values. */
#pragma once

#include "telemetry/exporter.h"
#include "telemetry/record.h"

enum { TRACE_ID_DIGITS = 32, SPAN_ID_DIGITS = 16 };

typedef struct {
    Exporter *exporter;
    char trace_id[TRACE_ID_DIGITS + 1];
    char span_id[SPAN_ID_DIGITS + 1];
    char parent_id[SPAN_ID_DIGITS + 1]; /* empty at the root of a trace */
} Trace;

/* NULL if the call is not sampled. A valid W3C `traceparent` is continued and decides that; otherwise `probability`
 * does. */
Trace *trace_begin(const TALLOC_CTX *ctx, Exporter *exporter, const char *traceparent, double probability);
/* A StatementObserver's function, whose context is the Trace. */
void trace_statement(void *context, const char *name, int64_t start_us, int64_t end_us, const Error *error);
void trace_end(const Trace *trace, const CallRecord *record);
