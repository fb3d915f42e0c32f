/* A decoded request, and the methods that answer it. For mcp/ alone. */
#pragma once

#include "base/json_reader.h"
#include "base/json_writer.h"
#include "mcp/server.h"

#define META_PREFIX "io.modelcontextprotocol/"

typedef struct {
    int code;
    const char *text;
    const char *data; /* JSON, or NULL */
} RpcError;

typedef struct Method Method;

struct McpMessage {
    const McpPeer *peer;
    LIST(McpMessage *) batch;
    const Method *method; /* NULL if there is nothing to run */
    const RpcError *failure;
    json_t *params;
    bool is_modern;
    McpClient client;
    InFlight request;
    const char *question; /* modern era: what to ask the user, in place of a result */
    const char *view;     /* JSON for the app, to go into the result's _meta */
    double last_progress;
    McpVerdict verdict;
    unsigned lacked_groups;
};

/* Writes the members of the result, whose object is already open. What it wrote is dropped if it fails. */
typedef const RpcError *MethodFunction(McpMessage *message, JsonWriter *result);

MethodFunction mcp_initialize, mcp_discover;
MethodFunction mcp_list_tools, mcp_call_tool;
MethodFunction mcp_list_resources, mcp_list_resource_templates, mcp_read_resource;
MethodFunction mcp_list_prompts, mcp_get_prompt;
MethodFunction mcp_complete;

RpcError *rpc_error(McpMessage *message, int code, const char *format, ...) PRINTF_LIKE(3, 4);
const char *json_as_text(const TALLOC_CTX *ctx, const json_t *value);
/* Opens a message of our own and its params; message_send() closes both. `id` 0 makes it a notification. */
JsonWriter *message_begin(McpMessage *message, int64_t id, const char *method);
void message_send(const McpMessage *message, JsonWriter *json);

/* era.c: decides the era of a request, and checks what that era requires of its _meta and its headers. */
const RpcError *choose_era(McpMessage *message, const char *method);

/* lifecycle.c */
McpClient client_of(const char *version, const json_t *capabilities);
void write_versions(JsonWriter *json);
void write_server_info(JsonWriter *json);

/* tools.c */
const Tool *served_tool(const McpPeer *peer, const char *name);  /* whatever the caller's scopes */
const Tool *offered_tool(const McpPeer *peer, const char *name); /* NULL if this caller does not have it */
/* Sets message->lacked_groups if the runner refused it for want of a scope. */
Outcome run_tool(McpMessage *message, const Tool *tool, json_t *arguments);

/* elicitation.c */
Confirmation elicit_confirmation(void *context, const char *question);
Confirmation elicited_answer(const json_t *result);
void write_input_requests(JsonWriter *json, const char *question);

/* resources.c: the name of the placeholder in that template, or NULL. */
const char *resource_template_argument(const McpPeer *peer, const char *uri_template);
/* prompts.c */
const char *prompt_argument(const McpPeer *peer, const char *prompt);

/* app.c */
#define APP_URI "ui://pgsounder/report.html"
void app_write_link(const McpMessage *message, JsonWriter *json, const Tool *tool);
const char *app_view(McpMessage *message, const Tool *tool, const Report *report); /* NULL if it is not to be shown */
void app_write_resource(JsonWriter *result);
