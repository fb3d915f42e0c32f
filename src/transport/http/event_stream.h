/* A reply as server-sent events. The HTTP library pulls a reply, while a call pushes its progress and its questions;
 * so the call runs on a thread of its own, and the connection's thread passes on what it adds. */
#pragma once

#include "transport/http/exchange.h"

typedef struct EventStream EventStream;

EventStream *event_stream_new(Exchange *exchange);
/* Starts `work`, and waits for its first event or its end. False if the system has no thread to give. */
bool event_stream_run(EventStream *stream, void (*work)(void *), void *argument);
/* If true after event_stream_run(), the work may still be going on; if false, it has ended. */
bool event_stream_has_events(EventStream *stream);
/* Makes the stream the exchange's reply. */
void event_stream_reply(EventStream *stream);
/* Abandons the stream and waits for the work to end. */
void event_stream_free(EventStream *stream);

/* For the work. */
void event_stream_add(EventStream *stream, const char *message, size_t length);
/* The client has stopped reading, or the exchange is over. */
bool event_stream_is_abandoned(const EventStream *stream);
