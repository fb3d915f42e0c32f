#include "transport/http/endpoint.h"

#include <openssl/evp.h>

#include "base/text.h"
#include "base/utf8.h"
#include "transport/http/event_stream.h"
#include "transport/http/sockets.h"

/* One posted message. `message` is a talloc root, and owns `reply`, since another thread may handle it. */
typedef struct {
    Exchange *exchange;
    McpHeaders headers;
    McpPeer peer;
    McpMessage *message;
    Buffer reply;
    EventStream *stream; /* only if something may precede the reply */
} Post;

/* A name outside ASCII travels as =?base64?...?=. One that does not decode stays as it is, and so matches nothing. */
static const char *decoded_name(const TALLOC_CTX *ctx, const char *header)
{
    const size_t start = strlen("=?base64?");
    const size_t end = strlen("?=");
    if (!header || strlen(header) < start + end || !text_starts_with(header, "=?base64?") ||
        !text_ends_with(header, "?="))
        return header;
    size_t length = strlen(header) - start - end;
    unsigned char *decoded = NEW_ARRAY(ctx, unsigned char, length + 1);
    int count = EVP_DecodeBlock(decoded, (const unsigned char *)header + start, (int)length);
    size_t padding = text_ends_with(header, "=?=") + text_ends_with(header, "==?="); /* decodes to NUL bytes */
    return count >= 0 && strlen((char *)decoded) + padding == (size_t)count ? (char *)decoded : header;
}

static bool accepts(Exchange *exchange, const char *type)
{
    const char *header = exchange_header(exchange, "Accept");
    return !header || strstr(header, "*/*") || strcasestr(header, type);
}

/* No reply can be resumed, so a call whose client has gone is cancelled in either era: nobody could get its result. */
static bool has_left(void *context)
{
    const Post *post = context;
    return post->exchange->server->is_out_of_time || (post->stream && event_stream_is_abandoned(post->stream)) ||
           socket_is_closed(post->exchange->link->descriptor);
}

static void send_event(void *context, const char *message, size_t length)
{
    const Post *post = context;
    event_stream_add(post->stream, message, length);
}

static void handle(void *argument)
{
    Post *post = argument;
    mcp_handle(post->message, &post->reply);
    if (mcp_verdict(post->message) == MCP_CANCELLED && post->exchange->server->is_out_of_time)
        mcp_write_interrupted(post->message, &post->reply, "The server is shutting down. Try again.");
    if (post->reply.length && post->stream && event_stream_has_events(post->stream))
        event_stream_add(post->stream, post->reply.data, post->reply.length);
}

static void reply_at_once(Post *post)
{
    static const unsigned statuses[] = {
        [MCP_ANSWERED] = MHD_HTTP_OK,
        [MCP_INITIALIZED] = MHD_HTTP_OK,
        [MCP_CANCELLED] = MHD_HTTP_OK,
        [MCP_MALFORMED] = MHD_HTTP_BAD_REQUEST,
        [MCP_NO_SUCH_METHOD] = MHD_HTTP_NOT_FOUND,
        [MCP_LACKS_SCOPE] = MHD_HTTP_FORBIDDEN,
    };
    Exchange *exchange = post->exchange;
    McpVerdict verdict = mcp_verdict(post->message);
    if (verdict == MCP_INITIALIZED)
        exchange_add_header(exchange, "Mcp-Session-Id",
                            session_id_new(exchange, exchange->grant.identity, session_client(post->peer.session)));
    /* The scopes that it has are named too, or the next token would trade one for the other. */
    if (verdict == MCP_LACKS_SCOPE)
        exchange_add_header(exchange, "WWW-Authenticate",
                            access_scope_challenge(exchange, exchange->server->access,
                                                   exchange->grant.groups | mcp_lacked_groups(post->message)));
    if (post->reply.length)
        exchange_reply(exchange, statuses[verdict], "application/json", post->reply.data, post->reply.length);
    else if (verdict == MCP_CANCELLED)
        exchange_reply(exchange, MHD_HTTP_OK, "text/event-stream", "", 0); /* a request's only way to get no response */
    else
        exchange_reply(exchange, MHD_HTTP_ACCEPTED, NULL, "", 0);
}

static int end_post(Post *post)
{
    if (post->stream)
        event_stream_free(post->stream);
    talloc_free(post->message);
    return 0;
}

static void refuse_session(Exchange *exchange)
{
    exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "Unknown session. Send initialize without Mcp-Session-Id.");
}

/* Without an id, and in the modern era, a request is a session of its own. */
static McpSession *session_of(Post *post)
{
    Exchange *exchange = post->exchange;
    const char *id = exchange_header(exchange, "Mcp-Session-Id");
    const char *version = post->headers.version;
    if (id && (!version || legacy_version(version)))
        return sessions_hold(post, exchange->server->sessions, id, exchange->grant.identity);
    McpSession *session = session_new(post);
    session_set_client(session,
                       (McpClient){text_equal(version, MODERN_VERSION) ? MODERN_VERSION : legacy_version(version)});
    return session;
}

static void post_message(Exchange *exchange)
{
    Post *post = NEW(exchange, Post);
    talloc_set_destructor(post, end_post);
    post->exchange = exchange;
    post->headers = (McpHeaders){.version = exchange_header(exchange, "MCP-Protocol-Version"),
                                 .method = exchange_header(exchange, "Mcp-Method"),
                                 .name = decoded_name(post, exchange_header(exchange, "Mcp-Name")),
                                 .traceparent = exchange_header(exchange, "traceparent")};
    post->peer = (McpPeer){.runner = exchange->server->runner,
                           .session = session_of(post),
                           .identity = exchange->grant.identity,
                           .groups = exchange->grant.groups,
                           .has_left = has_left,
                           .context = post,
                           .headers = &post->headers};
    if (!post->peer.session) {
        refuse_session(exchange);
        return;
    }
    const char *body = buffer_text(&exchange->body);
    const char *text = utf8_skip_bom(body);
    post->message = mcp_accept(NULL, &post->peer, text, exchange->body.length - (size_t)(text - body));
    post->reply = buffer_new(post->message);

    if (mcp_may_send(post->message) && accepts(exchange, "text/event-stream")) {
        post->stream = event_stream_new(exchange);
        post->peer.send = send_event;
    }
    if (!post->stream || !event_stream_run(post->stream, handle, post)) {
        post->peer.send = NULL;
        handle(post);
    }
    if (post->stream && event_stream_has_events(post->stream))
        event_stream_reply(post->stream);
    else
        reply_at_once(post);
}

static void delete_session(Exchange *exchange)
{
    const char *id = exchange_header(exchange, "Mcp-Session-Id");
    if (!sessions_hold(exchange, exchange->server->sessions, id, exchange->grant.identity)) {
        refuse_session(exchange);
        return;
    }
    sessions_end(exchange->server->sessions, id);
    exchange_reply(exchange, MHD_HTTP_OK, NULL, "", 0);
}

static bool has_json_body(Exchange *exchange)
{
    const char *type = exchange_header(exchange, "Content-Type");
    return type &&
           text_equal(text_lower(exchange, text_copy_bytes(exchange, type, strcspn(type, "; \t"))), "application/json");
}

void route_mcp(Exchange *exchange)
{
    bool has_session = exchange_header(exchange, "Mcp-Session-Id") &&
                       !text_equal(exchange_header(exchange, "MCP-Protocol-Version"), MODERN_VERSION);
    if (exchange_is(exchange, "DELETE") && has_session) {
        exchange->handler = delete_session;
    } else if (!exchange_is(exchange, "POST")) {
        exchange_add_header(exchange, "Allow", has_session ? "POST, DELETE" : "POST");
        exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "Send each MCP message as a POST.");
    } else if (!has_json_body(exchange)) {
        exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "Content-Type must be application/json.");
    } else if (!accepts(exchange, "application/json") && !accepts(exchange, "text/event-stream")) {
        exchange_refuse(exchange, MHD_HTTP_NOT_ACCEPTABLE, "Accept must list application/json and text/event-stream.");
    } else {
        exchange->handler = post_message;
    }
}
