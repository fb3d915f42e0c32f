#include "transport/http/request.h"

#include "base/text.h"
#include "transport/http/routes.h"

enum {
    MAX_BODY_BYTES = 4 << 20,        /* a pasted plan of thousands of nodes; the official servers take as much */
    MAX_ALL_BODIES_BYTES = 64 << 20, /* at one time */
    /* Replying before the body has arrived ends the connection, and the reset can cost the client that reply. So a
     * refused body of ordinary size is read and dropped. */
    MAX_DROPPED_BYTES = 64 << 10,
    /* The library cannot reply in the middle of a body. Past this, one of undeclared length gets no reply. */
    MAX_RECEIVED_BYTES = 8 * MAX_BODY_BYTES,
};

static void refuse_as_too_large(Exchange *exchange)
{
    exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "The request is larger than %d MiB.", MAX_BODY_BYTES >> 20);
}

static enum MHD_Result take_head(Exchange *exchange)
{
    link_expect_within(exchange->link, LINK_TRANSFER_MS);
    route(exchange);
    const char *header = exchange_header(exchange, "Content-Length");
    int64_t declared = 0;
    if (header && !text_to_integer(header, &declared))
        declared = INT64_MAX;
    if (!exchange->status && declared > MAX_BODY_BYTES)
        refuse_as_too_large(exchange);
    bool is_worth_reading = declared <= MAX_DROPPED_BYTES && !exchange_header(exchange, "Transfer-Encoding") &&
                            !exchange_header(exchange, "Expect");
    return exchange->status && !is_worth_reading ? exchange_send(exchange) : MHD_YES;
}

static enum MHD_Result take_body(Exchange *exchange, const char *bytes, size_t length)
{
    exchange->received_bytes += length;
    /* Only a caller who has shown a credential gets memory. */
    if (exchange->status || !exchange->grant.identity)
        return exchange->received_bytes <= MAX_RECEIVED_BYTES ? MHD_YES : MHD_NO;
    if (exchange->received_bytes > MAX_BODY_BYTES) {
        refuse_as_too_large(exchange);
    } else if (exchange->server->body_bytes > MAX_ALL_BODIES_BYTES && exchange->received_bytes > MAX_DROPPED_BYTES) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is busy with other large requests.");
    } else {
        buffer_add_bytes(&exchange->body, bytes, length);
        exchange->server->body_bytes += length;
    }
    return MHD_YES;
}

enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                           const char *version, const char *bytes, size_t *length, void **state)
{
    (void)version;
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange_new(server, connection, method, path);
        return take_head(*state);
    }
    if (*length > 0) {
        size_t taken = *length;
        *length = 0;
        return take_body(exchange, bytes, taken);
    }
    link_expect_nothing(exchange->link);
    if (!exchange->status)
        exchange->handler(exchange);
    return exchange_send(exchange);
}

void on_request_end(void *server, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode how)
{
    (void)server, (void)connection, (void)how;
    Exchange *exchange = *state;
    if (exchange)
        link_expect_within(exchange->link, LINK_IDLE_MS);
    talloc_free(exchange);
    *state = NULL;
}

void on_connection(void *server, struct MHD_Connection *connection, void **link,
                   enum MHD_ConnectionNotificationCode event)
{
    Links *links = &((HttpServer *)server)->links;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *link =
            links_add(links, mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        links_remove(links, *link);
}
