/* Preloaded, this holds the end of each detached thread back until the libraries' exit handlers have run, as a busy
 * machine does now and then. */
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
    void *(*function)(void *);
    void *argument;
} Start;

static atomic_bool is_exiting;

__attribute__((destructor)) static void let_threads_end(void)
{
    is_exiting = true;
    poll(NULL, 0, 200);
}

static void *end_late(void *argument)
{
    Start start = *(Start *)argument;
    free(argument);
    void *result = start.function(start.argument);
    while (!is_exiting)
        poll(NULL, 0, 1);
    return result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's names are reserved. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes)
        pthread_attr_getdetachstate(attributes, &state);
    if (state == PTHREAD_CREATE_JOINABLE)
        return create(thread, attributes, function, argument);
    Start *start = malloc(sizeof *start);
    *start = (Start){function, argument};
    return create(thread, attributes, end_late, start);
}
