#include "mcp/session.h"

#include <utlist.h>

#include "base/text.h"

struct McpSession {
    pthread_mutex_t mutex;
    pthread_cond_t answered;
    McpClient client;
    InFlight *requests;
    bool is_closed;
};

/* Counted for the process: over HTTP a session is made anew for each burst of requests, and a late answer must not
 * meet a later question under the same id. */
static _Atomic int64_t last_question_id;

static int destroy(McpSession *session)
{
    pthread_mutex_destroy(&session->mutex);
    pthread_cond_destroy(&session->answered);
    return 0;
}

McpSession *session_new(const TALLOC_CTX *ctx)
{
    McpSession *session = NEW(ctx, McpSession);
    pthread_mutex_init(&session->mutex, NULL);
    pthread_cond_init(&session->answered, NULL);
    talloc_set_destructor(session, destroy);
    return session;
}

McpClient session_client(McpSession *session)
{
    pthread_mutex_lock(&session->mutex);
    McpClient client = session->client;
    pthread_mutex_unlock(&session->mutex);
    return client;
}

void session_set_client(McpSession *session, McpClient client)
{
    pthread_mutex_lock(&session->mutex);
    session->client = client;
    pthread_mutex_unlock(&session->mutex);
}

void session_begin(McpSession *session, InFlight *request)
{
    pthread_mutex_lock(&session->mutex);
    request->cancel.raised = session->is_closed;
    DL_APPEND(session->requests, request);
    pthread_mutex_unlock(&session->mutex);
}

void session_end(McpSession *session, InFlight *request)
{
    pthread_mutex_lock(&session->mutex);
    DL_DELETE(session->requests, request);
    pthread_mutex_unlock(&session->mutex);
}

void session_cancel(McpSession *session, const char *id)
{
    pthread_mutex_lock(&session->mutex);
    for (InFlight *request = session->requests; request; request = request->next)
        if (text_equal(request->id, id))
            request->cancel.raised = true;
    pthread_mutex_unlock(&session->mutex);
}

void session_cancel_all(McpSession *session)
{
    pthread_mutex_lock(&session->mutex);
    session->is_closed = true;
    for (InFlight *request = session->requests; request; request = request->next)
        request->cancel.raised = true;
    pthread_mutex_unlock(&session->mutex);
}

int64_t session_open_question(McpSession *session, InFlight *request)
{
    pthread_mutex_lock(&session->mutex);
    int64_t id = request->question_id = ++last_question_id;
    request->answer = CONFIRM_NO;
    pthread_mutex_unlock(&session->mutex);
    return id;
}

void session_answer(McpSession *session, int64_t question_id, Confirmation answer)
{
    pthread_mutex_lock(&session->mutex);
    for (InFlight *request = session->requests; request; request = request->next) {
        if (question_id != 0 && request->question_id == question_id) {
            request->question_id = 0;
            request->answer = answer;
        }
    }
    pthread_cond_broadcast(&session->answered);
    pthread_mutex_unlock(&session->mutex);
}

Confirmation session_await_answer(McpSession *session, InFlight *request, int64_t timeout_ms)
{
    TALLOC_CTX *scratch = memory_context(NULL);
    Deadline deadline = deadline_after(timeout_ms, &request->cancel);
    pthread_mutex_lock(&session->mutex);
    while (request->question_id != 0)
        if (deadline_wait(scratch, &deadline, &session->answered, &session->mutex))
            request->question_id = 0;
    Confirmation answer = request->answer;
    pthread_mutex_unlock(&session->mutex);
    talloc_free(scratch);
    return answer;
}
