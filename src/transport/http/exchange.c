#include "transport/http/exchange.h"

#include <stdarg.h>
#include <strings.h>

#include "base/text.h"

typedef struct {
    const TALLOC_CTX *ctx;
    const char *name;
    TextList values;
} HeaderSearch;

static int end_exchange(Exchange *exchange)
{
    if (exchange->response)
        mhd.MHD_destroy_response(exchange->response);
    exchange->server->body_bytes -= exchange->body.length;
    exchange->server->exchanges--;
    return 0;
}

Exchange *exchange_new(HttpServer *server, struct MHD_Connection *connection, const char *method, const char *path)
{
    Exchange *exchange = NEW(NULL, Exchange);
    Link *link = mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    *exchange = (Exchange){server, connection, link, method, path, .body = buffer_new(exchange)};
    server->exchanges++;
    talloc_set_destructor(exchange, end_exchange);
    return exchange;
}

static enum MHD_Result collect_header(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind;
    HeaderSearch *search = context;
    if (strcasecmp(name, search->name) == 0)
        *LIST_ADD(search->ctx, &search->values) = text_trim(search->ctx, value ? value : "");
    return MHD_YES;
}

const char *exchange_header(Exchange *exchange, const char *name)
{
    HeaderSearch search = {exchange, name};
    mhd.MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, collect_header, &search);
    if (search.values.count > 1)
        return text_join(exchange, &search.values, ", ");
    return search.values.count ? search.values.items[0] : NULL;
}

bool exchange_is(const Exchange *exchange, const char *method)
{
    return text_equal(exchange->method, method);
}

void exchange_add_header(Exchange *exchange, const char *name, const char *value)
{
    *LIST_ADD(exchange, &exchange->reply_headers) = name;
    *LIST_ADD(exchange, &exchange->reply_headers) = value;
}

void exchange_reply(Exchange *exchange, unsigned status, const char *type, const char *body, size_t length)
{
    exchange->status = status;
    exchange->response =
        memory_checked(mhd.MHD_create_response_from_buffer(length, (void *)body, MHD_RESPMEM_PERSISTENT));
    if (type)
        exchange_add_header(exchange, "Content-Type", type);
}

void exchange_refuse(Exchange *exchange, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = memory_checked(talloc_vasprintf(exchange, format, arguments));
    va_end(arguments);
    bool is_passing = status == MHD_HTTP_SERVICE_UNAVAILABLE;
    if (is_passing)
        exchange_add_header(exchange, "Retry-After", "5");
    Buffer body = buffer_new(exchange);
    mcp_write_failure(&body, is_passing ? RPC_INTERNAL_ERROR : RPC_INVALID_REQUEST, message);
    exchange_reply(exchange, status, "application/json", body.data, body.length);
}

enum MHD_Result exchange_send(Exchange *exchange)
{
    exchange_add_header(exchange, "Cache-Control", "no-store");
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    if (exchange->server->is_draining)
        exchange_add_header(exchange, "Connection", "close");
    const TextList *headers = &exchange->reply_headers;
    for (size_t i = 0; i < headers->count; i += 2)
        mhd.MHD_add_response_header(exchange->response, headers->items[i], headers->items[i + 1]);
    link_expect_within(exchange->link, LINK_TRANSFER_MS);
    return mhd.MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}
