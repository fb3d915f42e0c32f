#include "base/deadline.h"

#include <poll.h>
#include <time.h>

#include "base/text.h"

int64_t clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_ms(void)
{
    return clock_us() / 1000;
}

Deadline deadline_after(int64_t budget_ms, CancelSignal *cancel)
{
    return (Deadline){.at_ms = clock_ms() + budget_ms, .budget_ms = budget_ms, .cancel = cancel};
}

int64_t deadline_remaining_ms(const Deadline *deadline)
{
    int64_t remaining = deadline->at_ms - clock_ms();
    return MAX(remaining, 0);
}

Error *deadline_check(const TALLOC_CTX *ctx, const Deadline *deadline)
{
    if (deadline->cancel && deadline->cancel->raised)
        return error_new(ctx, ERROR_CANCELLED, "The call was cancelled.");
    if (deadline_remaining_ms(deadline) > 0)
        return NULL;
    Error *error = error_new(ctx, ERROR_TIMEOUT, "The call timed out: it used its time budget of %s.",
                             text_duration(ctx, (double)deadline->budget_ms));
    return error_hint(error, "Ask for less work, or raise query_timeout.");
}

static int next_slice_ms(const Deadline *deadline)
{
    int64_t remaining = deadline_remaining_ms(deadline);
    return (int)MIN(remaining, WAIT_SLICE_MS);
}

static Error *check_after_slice(const TALLOC_CTX *ctx, const Deadline *deadline)
{
    CancelSignal *cancel = deadline->cancel;
    if (cancel && cancel->caller_left && cancel->caller_left(cancel->context))
        cancel->raised = true;
    return deadline_check(ctx, deadline);
}

Error *deadline_sleep(const TALLOC_CTX *ctx, const Deadline *deadline, int64_t milliseconds)
{
    int64_t end = clock_ms() + milliseconds;
    for (int64_t left = milliseconds; left > 0; left = end - clock_ms()) {
        poll(NULL, 0, (int)MIN(left, WAIT_SLICE_MS));
        TRY(check_after_slice(ctx, deadline));
    }
    return NULL;
}

Error *deadline_poll(const TALLOC_CTX *ctx, const Deadline *deadline, int descriptor, short events)
{
    struct pollfd watched = {.fd = descriptor, .events = events};
    TRY(deadline_check(ctx, deadline));
    while (poll(&watched, 1, next_slice_ms(deadline)) <= 0)
        TRY(check_after_slice(ctx, deadline));
    return NULL;
}

bool condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + milliseconds * 1000000;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

Error *deadline_wait(const TALLOC_CTX *ctx, const Deadline *deadline, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    bool signalled = condition_wait_ms(condition, mutex, next_slice_ms(deadline));
    return signalled ? deadline_check(ctx, deadline) : check_after_slice(ctx, deadline);
}
