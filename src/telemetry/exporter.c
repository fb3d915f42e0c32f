#include "telemetry/exporter.h"

#include "base/fetch.h"
#include "base/log.h"
#include "base/thread.h"

enum {
    MAX_QUEUE_BYTES = 2 << 20, /* about 5,000 spans */
    BATCH_BYTES = 256 << 10,   /* this much is sent without waiting for the next round */
    SEND_EVERY_MS = 1000,
    POST_TIMEOUT_MS = 10000, /* OpenTelemetry's default */
    LAST_POST_MS = 500,      /* MCP clients give an exiting server two seconds */
};

static const char batch_start[] = "{\"resourceSpans\":[{\"resource\":{\"attributes\":["
                                  "{\"key\":\"service.name\",\"value\":{\"stringValue\":\"pgsounder\"}},"
                                  "{\"key\":\"service.version\",\"value\":{\"stringValue\":\"" PGSOUNDER_VERSION "\"}}"
                                  "]},\"scopeSpans\":[{\"scope\":{\"name\":\"pgsounder\"},\"spans\":[";
static const char batch_end[] = "]}]}]}";

/* A talloc root of its own, since it passes from the calls' threads to the exporter's. */
typedef struct {
    Buffer json;
    size_t spans;
} SpanBatch;

struct Exporter {
    const char *endpoint;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    SpanBatch *queued;
    bool is_closing;
    bool has_ended;
    bool is_failing;
    CancelSignal give_up;
    atomic_size_t dropped;
};

void exporter_add(Exporter *exporter, const char *span_json, size_t length)
{
    pthread_mutex_lock(&exporter->mutex);
    if (!exporter->queued) {
        exporter->queued = NEW(NULL, SpanBatch);
        exporter->queued->json = buffer_new(exporter->queued);
    }
    SpanBatch *batch = exporter->queued;
    if (batch->json.length + length + sizeof batch_end < MAX_QUEUE_BYTES) {
        buffer_add(&batch->json, batch->spans++ ? "," : batch_start);
        buffer_add_bytes(&batch->json, span_json, length);
    } else {
        exporter->dropped++;
    }
    if (batch->json.length >= BATCH_BYTES)
        pthread_cond_signal(&exporter->changed);
    pthread_mutex_unlock(&exporter->mutex);
}

size_t exporter_dropped_spans(Exporter *exporter)
{
    return exporter->dropped;
}

static void post(Exporter *exporter, SpanBatch *batch)
{
    buffer_add(&batch->json, batch_end);
    Deadline deadline = deadline_after(POST_TIMEOUT_MS, &exporter->give_up);
    Buffer reply = buffer_new(batch);
    const Error *error = fetch(batch, exporter->endpoint, buffer_text(&batch->json), &deadline, &reply);
    if (error)
        exporter->dropped += batch->spans;
    if (error && !exporter->is_failing)
        log_line("cannot export traces, and spans are being dropped: %s", error->message);
    exporter->is_failing = error != NULL;
    talloc_free(batch);
}

static void *export_batches(void *argument)
{
    Exporter *exporter = argument;
    pthread_mutex_lock(&exporter->mutex);
    while (!exporter->is_closing || exporter->queued) {
        if (!exporter->is_closing)
            condition_wait_ms(&exporter->changed, &exporter->mutex, SEND_EVERY_MS);
        SpanBatch *batch = exporter->queued;
        exporter->queued = NULL;
        pthread_mutex_unlock(&exporter->mutex);
        if (batch)
            post(exporter, batch);
        pthread_mutex_lock(&exporter->mutex);
    }
    exporter->has_ended = true;
    pthread_cond_signal(&exporter->changed);
    pthread_mutex_unlock(&exporter->mutex);
    return NULL;
}

static int stop(Exporter *exporter)
{
    pthread_mutex_lock(&exporter->mutex);
    exporter->is_closing = true;
    pthread_cond_signal(&exporter->changed);
    while (!exporter->has_ended && condition_wait_ms(&exporter->changed, &exporter->mutex, LAST_POST_MS))
        continue;
    pthread_mutex_unlock(&exporter->mutex);
    exporter->give_up.raised = true;
    pthread_join(exporter->thread, NULL);
    return 0;
}

Error *exporter_start(const TALLOC_CTX *ctx, const char *endpoint, Exporter **result)
{
    TRY(fetch_prepare(ctx, "Tracing"));
    Exporter *exporter = NEW(ctx, Exporter);
    exporter->endpoint = endpoint;
    pthread_mutex_init(&exporter->mutex, NULL);
    pthread_cond_init(&exporter->changed, NULL);
    if (!thread_start(&exporter->thread, export_batches, exporter))
        return error_new(ctx, ERROR_FAILED, "Cannot start the thread that exports traces.");
    talloc_set_destructor(exporter, stop);
    *result = exporter;
    return NULL;
}
