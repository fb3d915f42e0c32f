/* Threads with the same stack on every system, which leave the process's signals to the main thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Room for the deepest nesting that the parsers accept; macOS would give 512 kB. Untouched pages cost nothing. */
enum { THREAD_STACK_BYTES = 4 << 20 };

/* With `thread` NULL it is detached; otherwise the caller joins it. False if the system has no thread to give. */
bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument);
