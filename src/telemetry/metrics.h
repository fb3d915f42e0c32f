/* Counts and durations of calls, in Prometheus's text format. Safe from any thread. */
#pragma once

#include "base/buffer.h"
#include "telemetry/record.h"

typedef struct Metrics Metrics;

Metrics *metrics_new(const TALLOC_CTX *ctx);
void metrics_count(Metrics *metrics, const CallRecord *record);
void metrics_write(Metrics *metrics, Buffer *out);

/* For values that live elsewhere: a family's heading, then its samples. `labels` are name, value... and a NULL. */
void metric_heading(Buffer *out, const char *name, const char *type, const char *help);
void metric_sample(Buffer *out, const char *name, const char *const *labels, double value);
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* A family of one sample without labels. */
void metric_single(Buffer *out, const char *name, const char *type, const char *help, double value);
