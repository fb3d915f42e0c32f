#include "transport/http/links.h"

#include <sys/socket.h>
#include <utlist.h>

Link *links_add(Links *links, int descriptor)
{
    Link *link = NEW(NULL, Link);
    link->descriptor = descriptor;
    link_expect_within(link, LINK_TRANSFER_MS);
    pthread_mutex_lock(&links->mutex);
    DL_APPEND(links->open, link);
    links->count++;
    pthread_mutex_unlock(&links->mutex);
    return link;
}

void links_remove(Links *links, Link *link)
{
    pthread_mutex_lock(&links->mutex);
    DL_DELETE(links->open, link);
    links->count--;
    pthread_mutex_unlock(&links->mutex);
    talloc_free(link);
}

void links_close_overdue(Links *links)
{
    int64_t now = clock_ms();
    pthread_mutex_lock(&links->mutex);
    for (const Link *link = links->open; link; link = link->next)
        if (link->due_ms <= now)
            shutdown(link->descriptor, SHUT_RDWR); /* its thread wakes and cleans up */
    pthread_mutex_unlock(&links->mutex);
}

void link_expect_within(Link *link, int64_t milliseconds)
{
    link->due_ms = clock_ms() + milliseconds;
}

void link_expect_nothing(Link *link)
{
    link->due_ms = INT64_MAX;
}
