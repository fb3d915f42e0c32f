/* Reads the command line, then serves MCP or runs one tool. */

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/json_reader.h"
#include "base/text.h"
#include "tools/runner.h"
#include "transport/stdio.h"

static Error *run(TALLOC_CTX *ctx, int argc, char **argv)
{
    ConfigRequest request = {0};
    ToolList tools = registry_all(ctx);
    const Tool *tool = NULL;
    json_t *arguments = json_owned_by(ctx, json_object());
    for (int i = 1; i < argc; i++) {
        if (text_equal(argv[i], "--url") && i + 1 < argc) {
            request.url = argv[++i];
        } else if (text_equal(argv[i], "--config") && i + 1 < argc) {
            request.file = argv[++i];
        } else if (text_starts_with(argv[i], "--") && i + 1 < argc) {
            json_object_set_new(arguments, argv[i] + 2, json_string(argv[i + 1]));
            i++;
        } else if (!tool && strstr(argv[i], "://")) {
            request.url = argv[i];
        } else if (!tool) {
            TRY(registry_find(ctx, &tools, argv[i], &tool));
        } else if (tool->args) {
            json_object_set_new(arguments, tool->args[0].name, json_string(argv[i]));
        }
    }
    const Config *config;
    FOR_EACH (entry, &tools)
        *LIST_ADD(ctx, &request.tools) = (*entry)->name;
    TRY(config_load(ctx, &request, &config));
    Runner *runner = runner_new(ctx, config, tools);
    if (!tool) {
        stdio_serve(ctx, runner);
        return NULL;
    }
    Outcome outcome = runner_call(ctx, runner, tool, arguments, &(Caller){.identity = "local", .is_local = true});
    TRY(outcome.error);
    puts(outcome.text);
    return NULL;
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    TALLOC_CTX *ctx = memory_context(NULL);
    const Error *error = run(ctx, argc, argv);
    if (error)
        fprintf(stderr, "%s\n", error_text(ctx, error));
    int status = !error ? 0 : error->kind == ERROR_USAGE ? 2 : 1;
    talloc_free(ctx);
    return status;
}
