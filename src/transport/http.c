#include "transport/http.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "transport/address.h"
#include "transport/http/request.h"
#include "transport/http/sockets.h"

enum {
    MAX_CONNECTIONS = 1024,    /* a full queue of calls, and room for idle clients; one more is closed at once */
    MAX_OPEN_FILES = 4096,     /* those, and the databases' */
    MAX_HEAD_BYTES = 32 << 10, /* tokens that list a person's groups reach 8 kB and more */
    MAX_PEM_BYTES = 1 << 20,
    MALLOC_ARENAS = 4,
    SWEEP_EVERY_MS = 1000,
    DRAIN_MS = 25000,       /* Kubernetes kills a process 30 s after it asked it to stop */
    LAST_REPLIES_MS = 2000, /* for the calls that are cancelled after that */
    QUIET_MS = 100,         /* a connection that was just accepted has not sent its request yet */
};

static atomic_int stop_requests;

static void on_signal(int number)
{
    (void)number;
    stop_requests++;
}

/* The library's messages explain a failed start. Later ones tell of clients' mistakes, which anyone could flood. */
static void PRINTF_LIKE(2, 0) on_library_message(void *is_starting, const char *format, va_list arguments)
{
    if (!*(atomic_bool *)is_starting)
        return;
    char *message = memory_checked(talloc_vasprintf(NULL, format, arguments));
    log_line("%s", text_trim(message, message));
    talloc_free(message);
}

static Error *read_tls_options(const TALLOC_CTX *ctx, const HttpConfig *http, struct MHD_OptionItem options[3])
{
    const char *certificate;
    const char *key;
    TRY(file_read_text(ctx, http->tls_cert, MAX_PEM_BYTES, &certificate));
    TRY(file_read_text(ctx, http->tls_key, MAX_PEM_BYTES, &key));
    options[0] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate};
    options[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key};
    options[2] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"};
    return NULL;
}

static void prepare_for_many_threads(void)
{
#ifdef __GLIBC__
    /* By default there are eight heaps for each core, and each keeps what it once held. Our threads mostly wait. */
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
#endif
    /* The usual soft limit is below MAX_CONNECTIONS. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < MAX_OPEN_FILES) {
        limit.rlim_cur = MIN(limit.rlim_max, MAX_OPEN_FILES);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* A thread for each connection, on which its calls run: none waits behind another, and none is handed over. */
static Error *start_daemon(HttpServer *server, int listener, struct MHD_Daemon **daemon)
{
    static atomic_bool is_starting;
    const HttpConfig *http = &server->runner->config->http;
    bool has_tls = http->tls_cert;
    struct MHD_OptionItem tls_options[4] = {0};
    if (has_tls)
        TRY(read_tls_options(server, http, tls_options));
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_ERROR_LOG |
                     (has_tls ? MHD_USE_TLS : 0);
    is_starting = true;
    // clang-format off
    *daemon = mhd.MHD_start_daemon(flags, 0, NULL, NULL, on_request, server,
                                   MHD_OPTION_EXTERNAL_LOGGER, on_library_message, &is_starting,
                                   MHD_OPTION_LISTEN_SOCKET, listener,
                                   MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
                                   MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
                                   MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                                   MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_HEAD_BYTES,
                                   MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_BYTES,
                                   MHD_OPTION_ARRAY, tls_options,
                                   MHD_OPTION_END);
    // clang-format on
    is_starting = false;
    if (*daemon)
        return NULL;
    Error *error = error_new(server, ERROR_CONFIG, "The HTTP server did not start.");
    return has_tls ? error_hint(error, "tls_cert and tls_key must be a matching pair in PEM, without a passphrase.")
                   : error;
}

static void announce(const HttpServer *server, int listener)
{
    bool has_tls = server->runner->config->http.tls_cert;
    SocketAddress address = socket_address(server, listener);
    if (!has_tls && !host_is_loopback(address.host))
        log_line("credentials and results travel unencrypted: set tls_cert and tls_key, or end TLS at a proxy");
    if (server->runner->config->oauth.issuer)
        log_line("accepting tokens from %s", server->runner->config->oauth.issuer);
    log_line("serving MCP at %s://%s:%s/mcp", has_tls ? "https" : "http", address.host, address.port);
}

static void await_exchanges(HttpServer *server, int64_t limit_ms, int until_signals)
{
    int64_t busy_at = clock_ms();
    for (int64_t end = busy_at + limit_ms; clock_ms() < end && stop_requests < until_signals; poll(NULL, 0, 10)) {
        if (server->exchanges > 0)
            busy_at = clock_ms();
        if (server->links.count == 0 || clock_ms() - busy_at >= QUIET_MS)
            return;
    }
}

/* A second signal cuts the wait short. */
static void drain(HttpServer *server, struct MHD_Daemon *daemon, int listener)
{
    server->is_draining = true;
    mhd.MHD_quiesce_daemon(daemon);
    /* The library's thread may still hold the number, so it stays taken while the socket behind it is closed. */
    dup2(STDERR_FILENO, listener);
    log_line("stopping; requests under way: %d", (int)server->exchanges);
    await_exchanges(server, DRAIN_MS, 2);
    server->is_out_of_time = true;
    if (server->exchanges > 0)
        await_exchanges(server, LAST_REPLIES_MS, 3);
    mhd.MHD_stop_daemon(daemon);
    close(listener);
}

Error *http_serve(const TALLOC_CTX *ctx, Runner *runner, const char *listen)
{
    prepare_for_many_threads();
    HttpServer *server = NEW(ctx, HttpServer);
    server->runner = runner;
    server->sessions = sessions_new(server);
    pthread_mutex_init(&server->links.mutex, NULL);
    TRY(access_new(server, runner->config, &server->access));
    TRY(microhttpd_load(server));
    TRY(runner_start_telemetry(runner, "stderr"));

    if (!listen)
        listen = runner->config->http.listen;
    int listener;
    TRY(socket_listen(server, listen ? listen : "8080", &listener));
    /* Whichever thread a signal interrupts goes on; this one sees the count by its next sweep. */
    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    struct MHD_Daemon *daemon;
    TRY(start_daemon(server, listener, &daemon));
    announce(server, listener);

    while (stop_requests == 0) {
        poll(NULL, 0, SWEEP_EVERY_MS);
        links_close_overdue(&server->links);
    }
    drain(server, daemon, listener);
    return NULL;
}
