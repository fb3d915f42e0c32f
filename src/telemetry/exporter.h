/* Posts spans to an OTLP/HTTP collector, as JSON, from a thread of its own. A call only ever appends to a bounded
 * queue, so a collector that is slow or down costs spans and never time. */
#pragma once

#include "base/error.h"

typedef struct Exporter Exporter;

/* Freeing it gives the last spans a moment to leave. */
Error *exporter_start(const TALLOC_CTX *ctx, const char *endpoint, Exporter **result);
void exporter_add(Exporter *exporter, const char *span_json, size_t length);
size_t exporter_dropped_spans(Exporter *exporter);
