#include "tools/runner.h"

#include "base/log.h"
#include "base/text.h"
#include "tools/call.h"

Runner *runner_new(const TALLOC_CTX *ctx, const Config *config, ToolList tools)
{
    Runner *runner = NEW(ctx, Runner);
    runner->config = config;
    runner->tools = tools;
    runner->pools = pools_new(runner, config);
    return runner;
}

static Call *new_call(const TALLOC_CTX *ctx, const Runner *runner, const Tool *tool, const Caller *caller)
{
    Call *call = NEW(ctx, Call);
    call->tool = tool;
    call->config = runner->config;
    call->settings = &runner->config->settings;
    call->caller = caller;
    call->pools = runner->pools;
    call->deadline = deadline_after(call->settings->query_timeout_ms, caller->cancel);
    call->report = report_new(call);
    call->report->tool = tool->name;
    return call;
}

static Error *prepare(Call *call, json_t *arguments)
{
    ArgList args = tool_args(call, call->tool, call->caller->is_local);
    TRY(arguments_read(call->report, &args, call->settings, arguments, &call->arguments));
    call->print = (PrintOptions){
        .format = text_equal(arg_text(call, "format"), "json") ? FORMAT_JSON : FORMAT_TEXT,
        .offset = arg_count(call, "offset"),
        .row_limit = call->settings->row_limit,
        .max_bytes = call->caller->is_local ? SIZE_MAX : call->settings->max_response_bytes,
    };
    return call->tool->database_use == USES_ONE_DATABASE ? call_choose_database(call) : NULL;
}

static Error *run(Call *call, json_t *arguments, Buffer *out)
{
    TRY(prepare(call, arguments));
    TRY(call->tool->run(call, call->report));
    report_sort_findings(call->report);
    return report_print(out, call->report, &call->print);
}

Outcome runner_call(const TALLOC_CTX *ctx, Runner *runner, const Tool *tool, json_t *arguments, const Caller *caller)
{
    Call *call = new_call(ctx, runner, tool, caller);
    Buffer out = buffer_new(call);
    Error *error = ++runner->calls > RUNNER_MAX_CALLS
                       ? error_rejected(call, "busy", "The server is busy: its queue of calls is full. Try again soon.")
                       : run(call, arguments, &out);
    runner->calls--;

    if (!error)
        return (Outcome){.report = call->report, .text = buffer_text(&out), .length = out.length};
    if (error->detail)
        log_line("%s: %s", call->report->database ? call->report->database : tool->name, error->detail);
    const char *text = error_text(call, error);
    return (Outcome){.error = error, .report = call->report, .text = text, .length = strlen(text)};
}
