/* The clients' connections, each with the time by which its client must have done its part. The HTTP library's own
 * timeout counts only silence, so a byte now and then would hold a connection for ever. Safe from any thread. */
#pragma once

#include "base/deadline.h"

enum {
    LINK_TRANSFER_MS = 30000, /* to send a first request's head, or a body, or to take a reply */
    LINK_IDLE_MS = 75000,     /* between requests; load balancers commonly keep their side for 60 s */
};

typedef struct Link {
    int descriptor;
    _Atomic int64_t due_ms;
    struct Link *prev;
    struct Link *next;
} Link;

typedef struct {
    pthread_mutex_t mutex;
    Link *open;
    atomic_int count;
} Links;

Link *links_add(Links *links, int descriptor);
/* Must come before the descriptor is closed. */
void links_remove(Links *links, Link *link);
void links_close_overdue(Links *links);

void link_expect_within(Link *link, int64_t milliseconds);
/* While the next move is ours. */
void link_expect_nothing(Link *link);
