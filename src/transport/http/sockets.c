#include "transport/http/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

#ifndef POLLRDHUP
#define POLLRDHUP 0 /* macOS reports the same as POLLHUP */
#endif

enum { MAX_PORT = 65535 };

static Error *split_address(const TALLOC_CTX *ctx, const char *address, SocketAddress *parts)
{
    const char *colon = strrchr(address, ':');
    size_t length = colon ? (size_t)(colon - address) : 0;
    size_t bracket = length > 2 && address[0] == '[' && address[length - 1] == ']';
    parts->host = length ? text_copy_bytes(ctx, address + bracket, length - 2 * bracket) : "127.0.0.1";
    parts->port = colon ? colon + 1 : address;
    int64_t port;
    if (text_to_integer(parts->port, &port) && port >= 0 && port <= MAX_PORT)
        return NULL;
    return error_hint(error_new(ctx, ERROR_USAGE, "Cannot listen on %s.", address),
                      "Give PORT or HOST:PORT, such as 8080, 0.0.0.0:8080 or [::1]:8080.");
}

/* -1 and errno on failure. */
static int listen_on(const struct addrinfo *address)
{
    int descriptor = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (descriptor < 0)
        return -1;
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

Error *socket_listen(const TALLOC_CTX *ctx, const char *address, int *descriptor)
{
    SocketAddress parts;
    TRY(split_address(ctx, text_trim(ctx, address), &parts));
    /* Every client can reach localhost at 127.0.0.1, and not every one at ::1. */
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                                   .ai_family = text_equal(parts.host, "localhost") ? AF_INET : AF_UNSPEC};
    struct addrinfo *found;
    int status = getaddrinfo(parts.host, parts.port, &hints, &found);
    if (status != 0)
        return error_new(ctx, ERROR_CONFIG, "Cannot listen on %s: %s.", address, gai_strerror(status));
    *descriptor = listen_on(found);
    Error *error =
        *descriptor < 0 ? error_new(ctx, ERROR_CONFIG, "Cannot listen on %s: %s.", address, strerror(errno)) : NULL;
    freeaddrinfo(found);
    return error;
}

SocketAddress socket_address(const TALLOC_CTX *ctx, int descriptor)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    if (getsockname(descriptor, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    /* An IPv4 client of a socket that listens on [::] arrives at ::ffff:a.b.c.d. */
    const char *shown = text_starts_with(host, "::ffff:") && strchr(host, '.') ? strrchr(host, ':') + 1 : host;
    return (SocketAddress){strchr(shown, ':') ? text_format(ctx, "[%s]", shown) : text_copy(ctx, shown),
                           text_copy(ctx, port)};
}

bool socket_is_closed(int descriptor)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLIN | POLLRDHUP};
    return poll(&watched, 1, 0) > 0 && (watched.revents & (POLLRDHUP | POLLHUP | POLLERR));
}
