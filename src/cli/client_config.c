#include "cli/client_config.h"

#include <strings.h>

#include "base/buffer.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/log.h"
#include "base/text.h"

#define SERVER_NAME "pgsounder"
#define KEY_VARIABLE "MCP_API_KEY"

typedef enum { CLAUDE_CODE, CLAUDE_DESKTOP, CURSOR, VSCODE, WINDSURF, CODEX } Client;

static const struct {
    const char *name;
    const char *destination;
} clients[] = {
    [CLAUDE_CODE] = {"claude-code", "Run this in your project; add --scope user before the name for every project."},
    [CLAUDE_DESKTOP] = {"claude-desktop",
                        "Merge this into claude_desktop_config.json (Settings, Developer, Edit Config), then restart."},
    [CURSOR] = {"cursor", "Merge this into ~/.cursor/mcp.json, or a project's .cursor/mcp.json."},
    [VSCODE] = {"vscode", "Merge this into .vscode/mcp.json."},
    [WINDSURF] = {"windsurf", "Merge this into ~/.codeium/windsurf/mcp_config.json."},
    [CODEX] = {"codex", "Add this to ~/.codex/config.toml."},
};

typedef struct {
    const TALLOC_CTX *ctx;
    Client client;
    json_t *inputs; /* what VS Code asks for once, and keeps in its secret storage */
    Buffer out;
} Snippet;

static Snippet snippet_new(const TALLOC_CTX *ctx, const char *name)
{
    Snippet snippet = {ctx, .inputs = json_owned_by(ctx, json_array()), .out = buffer_new(ctx)};
    while (!text_equal(clients[snippet.client].name, name))
        snippet.client++;
    log_line("%s", clients[snippet.client].destination);
    return snippet;
}

/* How this client refers to a secret without holding it in the text that is printed. */
static const char *secret(Snippet *snippet, const char *variable)
{
    const TALLOC_CTX *ctx = snippet->ctx;
    switch (snippet->client) {
    case CLAUDE_CODE:
        log_line("The shell takes %s from your environment%s.", variable, getenv(variable) ? "" : ": export it first");
        return text_format(ctx, "$%s", variable);
    case CLAUDE_DESKTOP:
        log_line("Replace <%s> with its value.", variable);
        return text_format(ctx, "<%s>", variable);
    case VSCODE: {
        const char *id = typed_name(ctx, text_lower(ctx, variable));
        id = text_starts_with(id, SERVER_NAME) ? id : text_format(ctx, SERVER_NAME "-%s", id);
        json_array_append_new(snippet->inputs,
                              json_pack("{ss ss ss sb}", "type", "promptString", "id", id, "description",
                                        text_format(ctx, "%s for " SERVER_NAME, variable), "password", true));
        return text_format(ctx, "${input:%s}", id);
    }
    default:
        log_line("Set %s in the environment that starts the client.", variable);
        return snippet->client == CODEX ? variable : text_format(ctx, "${env:%s}", variable);
    }
}

/* Takes over `server`, which is NULL if some text was not UTF-8. */
static Error *print_json(const Snippet *snippet, json_t *server)
{
    if (!server)
        return error_new(snippet->ctx, ERROR_FAILED,
                         "A path or a variable is not UTF-8 text, which the client's file needs.");
    json_t *root = json_owned_by(snippet->ctx, json_object());
    if (json_array_size(snippet->inputs) > 0)
        json_object_set(root, "inputs", snippet->inputs);
    json_object_set_new(root, snippet->client == VSCODE ? "servers" : "mcpServers",
                        json_pack("{so}", SERVER_NAME, server));
    json_dumpf(root, stdout, JSON_INDENT(2));
    putchar('\n');
    return NULL;
}

/* `inner_quote` is how the shell writes ' between single quotes. */
static const char *quoted_word(const TALLOC_CTX *ctx, const char *word, const char *inner_quote)
{
    if (!word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=@")])
        return word;
    Buffer out = buffer_new(ctx);
    for (; *word; word++)
        buffer_add(&out, *word == '\'' ? inner_quote : (const char[]){*word, '\0'});
    return text_format(ctx, "'%s'", buffer_text(&out));
}

static const char *shell_word(const TALLOC_CTX *ctx, const char *word)
{
    return quoted_word(ctx, word, "'\\''");
}

/* A JSON string is a TOML string too. */
static const char *toml_string(const TALLOC_CTX *ctx, const char *text)
{
    Buffer out = buffer_new(ctx);
    write_string(&(JsonWriter){&out}, text);
    return buffer_text(&out);
}

static void print_claude_code(Snippet *snippet, const Launch *launch)
{
    const TALLOC_CTX *ctx = snippet->ctx;
    buffer_add(&snippet->out, "claude mcp add " SERVER_NAME);
    FOR_EACH (variable, &launch->variables)
        buffer_format(&snippet->out, " --env %s",
                      variable->value
                          ? shell_word(ctx, text_format(ctx, "%s=%s", variable->name, variable->value))
                          : text_format(ctx, "\"%s=%s\"", variable->name, secret(snippet, variable->holder)));
    buffer_format(&snippet->out, " -- %s", shell_word(ctx, launch->program));
    FOR_EACH (argument, &launch->arguments)
        buffer_format(&snippet->out, " %s", shell_word(ctx, *argument));
    puts(buffer_text(&snippet->out));
}

/* Codex forwards a variable only under its own name. */
static void print_codex(Snippet *snippet, const Launch *launch)
{
    const TALLOC_CTX *ctx = snippet->ctx;
    TextList arguments = {0}, values = {0}, forwarded = {0};
    FOR_EACH (argument, &launch->arguments)
        *LIST_ADD(ctx, &arguments) = toml_string(ctx, *argument);
    FOR_EACH (variable, &launch->variables) {
        if (variable->value)
            *LIST_ADD(ctx, &values) = text_format(ctx, "%s = %s", variable->name, toml_string(ctx, variable->value));
        else
            *LIST_ADD(ctx, &forwarded) = toml_string(ctx, secret(snippet, variable->name));
    }
    printf("[mcp_servers." SERVER_NAME "]\ncommand = %s\nargs = [%s]\n", toml_string(ctx, launch->program),
           text_join(ctx, &arguments, ", "));
    if (values.count)
        printf("env = { %s }\n", text_join(ctx, &values, ", "));
    if (forwarded.count)
        printf("env_vars = [%s]\n", text_join(ctx, &forwarded, ", "));
}

static json_t *stdio_server(Snippet *snippet, const Launch *launch)
{
    json_t *arguments = json_owned_by(snippet->ctx, json_array());
    json_t *variables = json_owned_by(snippet->ctx, json_object());
    FOR_EACH (argument, &launch->arguments)
        if (json_array_append_new(arguments, json_string(*argument)) != 0)
            return NULL;
    FOR_EACH (variable, &launch->variables)
        if (json_object_set_new(variables, variable->name,
                                json_string(variable->value ? variable->value : secret(snippet, variable->holder))) !=
            0)
            return NULL;
    return json_pack("{ss* ss sO sO*}", "type", snippet->client == VSCODE ? "stdio" : NULL, "command", launch->program,
                     "args", arguments, "env", launch->variables.count ? variables : NULL);
}

Error *client_config_stdio(const TALLOC_CTX *ctx, const char *client_name, const Launch *launch)
{
    Snippet snippet = snippet_new(ctx, client_name);
    if (snippet.client != CLAUDE_CODE && snippet.client != CODEX)
        return print_json(&snippet, stdio_server(&snippet, launch));
    (snippet.client == CODEX ? print_codex : print_claude_code)(&snippet, launch);
    return NULL;
}

static Error *endpoint_of(const TALLOC_CTX *ctx, const char *given, const char **url)
{
    *url = text_trim(ctx, given);
    if (strncasecmp(*url, "http://", 7) != 0 && strncasecmp(*url, "https://", 8) != 0)
        return error_new(ctx, ERROR_USAGE, "--http takes the server's URL, such as http://127.0.0.1:8080/mcp.");
    const char *host = strstr(*url, "://") + 3;
    const char *path = host + strcspn(host, "/");
    if (path == host || memchr(host, '@', (size_t)(path - host)))
        return error_new(ctx, ERROR_USAGE, "The URL of --http needs a host, and takes no user or password.");
    if (!*path || text_equal(path, "/"))
        *url = text_format(ctx, "%.*s/mcp", (int)(path - *url), *url);
    return NULL;
}

/* Claude Desktop starts local programs only, and on Windows splits their arguments at spaces. */
static json_t *bridged_server(const char *url, const char *header)
{
    return json_pack("{ss s[sssss s*] s{ss}}", "command", "npx", "args", "-y", "mcp-remote", url, "--header",
                     "Authorization:${AUTH_HEADER}", strncasecmp(url, "http:", 5) == 0 ? "--allow-http" : NULL, "env",
                     "AUTH_HEADER", header);
}

Error *client_config_http(const TALLOC_CTX *ctx, const char *client_name, const char *url)
{
    static const char command[] = "claude mcp add --transport http " SERVER_NAME;
    TRY(endpoint_of(ctx, url, &url));
    Snippet snippet = snippet_new(ctx, client_name);
    const char *key = secret(&snippet, KEY_VARIABLE);
    const char *header = text_format(ctx, "Bearer %s", key);
    switch (snippet.client) {
    case CLAUDE_CODE:
        log_line("In PowerShell: %s %s --header \"Authorization: Bearer $env:" KEY_VARIABLE "\"", command,
                 quoted_word(ctx, url, "''"));
        printf("%s %s --header \"Authorization: %s\"\n", command, shell_word(ctx, url), header);
        return NULL;
    case CODEX:
        printf("[mcp_servers." SERVER_NAME "]\nurl = %s\nbearer_token_env_var = \"%s\"\n", toml_string(ctx, url), key);
        return NULL;
    case CLAUDE_DESKTOP:
        return print_json(&snippet, bridged_server(url, header));
    default:
        return print_json(&snippet, json_pack("{ss* ss s{ss}}", "type", snippet.client == VSCODE ? "http" : NULL,
                                              snippet.client == WINDSURF ? "serverUrl" : "url", url, "headers",
                                              "Authorization", header));
    }
}
