#include "transport/http/event_stream.h"

#include "base/thread.h"

enum {
    KEEP_ALIVE_MS = 15000,      /* proxies close a silent reply, commonly after 30 or 60 s */
    MAX_UNSENT_BYTES = 1 << 20, /* on top of the socket's buffers: nobody is reading */
    BLOCK_BYTES = 16 << 10,
};

/* A talloc root; both threads touch `unsent` under the mutex alone. */
struct EventStream {
    Exchange *exchange;
    void (*work)(void *);
    void *argument;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    Buffer unsent;
    bool has_events;
    bool has_ended;
    atomic_bool is_abandoned;
};

EventStream *event_stream_new(Exchange *exchange)
{
    EventStream *stream = NEW(NULL, EventStream);
    stream->exchange = exchange;
    stream->unsent = buffer_new(stream);
    pthread_mutex_init(&stream->mutex, NULL);
    pthread_cond_init(&stream->changed, NULL);
    return stream;
}

static void *do_work(void *argument)
{
    EventStream *stream = argument;
    stream->work(stream->argument);
    pthread_mutex_lock(&stream->mutex);
    stream->has_ended = true;
    pthread_cond_signal(&stream->changed);
    pthread_mutex_unlock(&stream->mutex);
    return NULL;
}

bool event_stream_run(EventStream *stream, void (*work)(void *), void *argument)
{
    stream->work = work;
    stream->argument = argument;
    stream->has_thread = thread_start(&stream->thread, do_work, stream);
    pthread_mutex_lock(&stream->mutex);
    while (stream->has_thread && !stream->has_events && !stream->has_ended)
        pthread_cond_wait(&stream->changed, &stream->mutex);
    pthread_mutex_unlock(&stream->mutex);
    return stream->has_thread;
}

bool event_stream_has_events(EventStream *stream)
{
    pthread_mutex_lock(&stream->mutex);
    bool has_events = stream->has_events;
    pthread_mutex_unlock(&stream->mutex);
    return has_events;
}

void event_stream_add(EventStream *stream, const char *message, size_t length)
{
    pthread_mutex_lock(&stream->mutex);
    if (stream->unsent.length > MAX_UNSENT_BYTES)
        stream->is_abandoned = true;
    if (!stream->is_abandoned) {
        buffer_add(&stream->unsent, "event: message\ndata: ");
        buffer_add_bytes(&stream->unsent, message, length);
        buffer_add(&stream->unsent, "\n\n");
    }
    stream->has_events = true;
    pthread_cond_signal(&stream->changed);
    pthread_mutex_unlock(&stream->mutex);
}

bool event_stream_is_abandoned(const EventStream *stream)
{
    return stream->is_abandoned;
}

static ssize_t pass_on(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    EventStream *stream = context;
    Buffer *unsent = &stream->unsent;
    link_expect_nothing(stream->exchange->link);
    pthread_mutex_lock(&stream->mutex);
    while (unsent->length == 0 && !stream->has_ended)
        if (!condition_wait_ms(&stream->changed, &stream->mutex, KEEP_ALIVE_MS))
            buffer_add(unsent, ":\n\n");
    size_t count = MIN(unsent->length, room);
    memcpy(out, buffer_text(unsent), count);
    unsent->length -= count;
    memmove(unsent->data, unsent->data + count, unsent->length);
    pthread_mutex_unlock(&stream->mutex);
    link_expect_within(stream->exchange->link, LINK_TRANSFER_MS);
    return count > 0 ? (ssize_t)count : MHD_CONTENT_READER_END_OF_STREAM;
}

void event_stream_reply(EventStream *stream)
{
    Exchange *exchange = stream->exchange;
    exchange->status = MHD_HTTP_OK;
    exchange->response =
        memory_checked(mhd.MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, pass_on, stream, NULL));
    exchange_add_header(exchange, "Content-Type", "text/event-stream");
    exchange_add_header(exchange, "X-Accel-Buffering", "no");
}

void event_stream_free(EventStream *stream)
{
    stream->is_abandoned = true;
    if (stream->has_thread)
        pthread_join(stream->thread, NULL);
    pthread_mutex_destroy(&stream->mutex);
    pthread_cond_destroy(&stream->changed);
    talloc_free(stream);
}
