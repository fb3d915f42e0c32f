/* The thread that reads a call also runs it, so no hand-off stands between a request and the database. Before it
 * starts, it leaves the reading to another thread. The main thread only waits for the end. */

#include "transport/stdio.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "transport/line_reader.h"

enum {
    /* A few more than the runner admits, so that it is the runner that refuses, with a reply. */
    MAX_THREADS = RUNNER_MAX_CALLS + 32,
    MAX_SPARE_THREADS = 4,
    /* `echo request | pgsounder` closes stdin at once, and still expects the answer to a quick call. */
    GRACE_MS = 400,
    /* Past this a thread is stuck writing to a client that has stopped reading. */
    LAST_WAIT_MS = 1000,
};

typedef struct {
    McpPeer peer;
    pthread_mutex_t reading; /* held by the thread whose turn it is to read */
    pthread_mutex_t writing;
    LineReader lines;
    atomic_int threads;
    atomic_int spare_threads; /* waiting for their turn */
} Stdio;

static int stop_pipe[2];
static atomic_bool is_signalled;

static void request_stop(void)
{
    int saved = errno;
    ssize_t ignored = write(stop_pipe[1], "", 1);
    (void)ignored;
    errno = saved;
}

static void on_signal(int number)
{
    (void)number;
    is_signalled = true;
    request_stop();
}

static void send_line(void *context, const char *message, size_t length)
{
    Stdio *stdio = context;
    pthread_mutex_lock(&stdio->writing);
    for (size_t sent = 0; sent <= length;) {
        struct iovec parts[] = {{(void *)(message + sent), length - sent}, {"\n", 1}};
        ssize_t written = writev(STDOUT_FILENO, parts, COUNT_OF(parts));
        if (written >= 0) {
            sent += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            request_stop();
            break;
        }
    }
    pthread_mutex_unlock(&stdio->writing);
}

static void answer(Stdio *stdio, McpMessage *message)
{
    Buffer reply = buffer_new(message);
    mcp_handle(message, &reply);
    if (reply.length > 0)
        send_line(stdio, reply.data, reply.length);
    talloc_free(message);
}

static void refuse_long_line(Stdio *stdio)
{
    Buffer reply = buffer_new(NULL);
    mcp_write_failure(&reply, RPC_INVALID_REQUEST, "The message is too large: the limit is 16 MiB.");
    send_line(stdio, reply.data, reply.length);
    talloc_free(reply.data);
}

/* Answers whatever cannot block, in order, and returns the first message that can; NULL at the end of input. */
static McpMessage *read_until_call(Stdio *stdio)
{
    for (;;) {
        const char *line;
        size_t length;
        LineStatus status = line_read(&stdio->lines, &line, &length);
        if (status == LINE_END)
            return NULL;
        if (status == LINE_TOO_LONG) {
            refuse_long_line(stdio);
            continue;
        }
        const char *end = line + length;
        line = length >= 3 ? utf8_skip_bom(line) : line;
        if (line + strspn(line, " \t\r") >= end)
            continue;
        McpMessage *message = mcp_accept(NULL, &stdio->peer, line, (size_t)(end - line));
        if (mcp_may_block(message))
            return message;
        answer(stdio, message);
    }
}

static void *take_turns(void *argument);

static bool add_thread(Stdio *stdio)
{
    stdio->spare_threads++;
    if (++stdio->threads <= MAX_THREADS && thread_start(NULL, take_turns, stdio))
        return true;
    stdio->spare_threads--;
    stdio->threads--;
    return false;
}

static void *take_turns(void *argument)
{
    Stdio *stdio = argument;
    for (;;) {
        pthread_mutex_lock(&stdio->reading);
        stdio->spare_threads--;
        McpMessage *call = read_until_call(stdio);
        if (call && stdio->spare_threads == 0)
            add_thread(stdio);
        pthread_mutex_unlock(&stdio->reading);
        if (!call) {
            request_stop();
            break;
        }
        answer(stdio, call);
        if (++stdio->spare_threads > MAX_SPARE_THREADS) {
            stdio->spare_threads--;
            break;
        }
    }
    stdio->threads--;
    return NULL;
}

static void await_threads(Stdio *stdio, int64_t limit_ms, const atomic_bool *unless)
{
    for (int64_t until = clock_ms() + limit_ms; stdio->threads > 0 && clock_ms() < until && !(unless && *unless);)
        poll(NULL, 0, 1);
}

void stdio_serve(const TALLOC_CTX *ctx, Runner *runner)
{
    if (pipe(stop_pipe) != 0) {
        log_line("cannot make a pipe: %s", strerror(errno));
        return;
    }
    fcntl(stop_pipe[0], F_SETFD, FD_CLOEXEC);
    fcntl(stop_pipe[1], F_SETFD, FD_CLOEXEC);
    fcntl(stop_pipe[1], F_SETFL, O_NONBLOCK);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal}, NULL);

    Stdio *stdio = NEW(ctx, Stdio);
    stdio->peer = (McpPeer){runner, session_new(stdio), "stdio", TOOLS_ALL, send_line, NULL, stdio};
    stdio->lines = (LineReader){STDIN_FILENO, stop_pipe[0], MCP_MAX_MESSAGE_BYTES, buffer_new(NULL)};
    pthread_mutex_init(&stdio->reading, NULL);
    pthread_mutex_init(&stdio->writing, NULL);
    if (add_thread(stdio))
        while (poll(&(struct pollfd){.fd = stop_pipe[0], .events = POLLIN}, 1, -1) <= 0)
            continue;

    await_threads(stdio, GRACE_MS, &is_signalled);
    session_cancel_all(stdio->peer.session);
    await_threads(stdio, LAST_WAIT_MS, NULL);
    if (stdio->threads > 0)
        _exit(EXIT_SUCCESS);
    talloc_free(stdio->lines.buffer.data);
}
