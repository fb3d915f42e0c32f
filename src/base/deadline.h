/* The clock, and the time budget and cancel signal that every wait of a call watches. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

/* No wait is longer before it looks at the deadline again, so this is how late a cancellation can be seen. */
enum { WAIT_SLICE_MS = 50 };

typedef struct {
    atomic_bool raised;          /* any thread may set it */
    bool (*caller_left)(void *); /* optional; asked after each slice of waiting, from any thread of the call */
    void *context;
} CancelSignal;

typedef struct {
    int64_t at_ms; /* on clock_ms() */
    int64_t budget_ms;
    CancelSignal *cancel; /* optional */
} Deadline;

/* Monotonic. */
int64_t clock_us(void);
int64_t clock_ms(void);

Deadline deadline_after(int64_t budget_ms, CancelSignal *cancel);
/* Never negative. */
int64_t deadline_remaining_ms(const Deadline *deadline);
/* ERROR_CANCELLED, ERROR_TIMEOUT, or NULL to go on. */
Error *deadline_check(const TALLOC_CTX *ctx, const Deadline *deadline);
Error *deadline_sleep(const TALLOC_CTX *ctx, const Deadline *deadline, int64_t milliseconds);
/* Waits until the descriptor is ready for one of the poll() events. */
Error *deadline_poll(const TALLOC_CTX *ctx, const Deadline *deadline, int descriptor, short events);
/* Waits on the condition for one slice at most. The caller holds the mutex and tests its own predicate. */
Error *deadline_wait(const TALLOC_CTX *ctx, const Deadline *deadline, pthread_cond_t *condition,
                     pthread_mutex_t *mutex);
/* False if the time passed without a signal. */
bool condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t milliseconds);
