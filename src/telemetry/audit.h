/* The audit log: one JSON line for each call. */
#pragma once

#include "telemetry/record.h"

typedef struct Audit Audit;

/* `destination` is a path, "stderr" or "off"; the last gives NULL. */
Error *audit_open(const TALLOC_CTX *ctx, const char *destination, Audit **audit);
/* `arguments` is a JSON object that is safe to keep. `trace_id` may be NULL. Safe from any thread. */
void audit_write(const TALLOC_CTX *ctx, Audit *audit, const CallRecord *record, const char *arguments,
                 const char *trace_id);
