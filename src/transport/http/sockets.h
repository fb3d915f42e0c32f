/* The listening socket, and what the HTTP library does not tell about a client's. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *host; /* numeric; IPv6 in brackets, as in a URL */
    const char *port;
} SocketAddress;

/* `address` is [HOST:]PORT; the host is 127.0.0.1 unless given, and port 0 takes a free one. */
Error *socket_listen(const TALLOC_CTX *ctx, const char *address, int *descriptor);
/* Our end. */
SocketAddress socket_address(const TALLOC_CTX *ctx, int descriptor);
/* Whether the other end has closed. Never waits, and reads nothing. */
bool socket_is_closed(int descriptor);
