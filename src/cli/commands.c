#include "cli/commands.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"
#include "tools/registry.h"

const Arg fail_on_arg = {"fail_on", ARG_CHOICE, "Exit with 3 on a finding this severe",
                         .choices = CHOICES("high", "medium", "low")};

static const Arg global_args[] = {
    {"config", ARG_TEXT, "The configuration file"},
    {"url", ARG_TEXT, "One database, in place of a file"},
    {"tools", ARG_NAMES, "The tools to offer: data, performance, all or their names"},
    {"history", ARG_TEXT, "The history file, or off"},
    {"check", ARG_BOOL, "Validate the configuration and try each database"},
    {"help", ARG_BOOL, "Show usage; after a command, its arguments"},
    {"version", ARG_BOOL, "Show the version"},
};

static const struct {
    CommandKind kind;
    const char *name, *synopsis, *description;
    const Arg *args; /* if the first is required, a bare word sets it */
} others[] = {
    {COMMAND_SERVE, "serve", "[--http [[HOST:]PORT]] [--record]",
     "Serve MCP: on stdio, or with --http as Streamable HTTP.",
     (const Arg[]){{"http", ARG_TEXT, "Where to listen; 127.0.0.1:8080 unless configured", .fallback = ""},
                   {"record", ARG_BOOL, "With --http, record the history too"},
                   {"every", ARG_TEXT, "The time between its snapshots", .fallback = DEFAULT_RECORDING_PERIOD},
                   {0}}},
    {COMMAND_RECORD, "record", "[--every 60s] [--once]",
     "Keep a history of every configured database, for changes and diagnose.",
     (const Arg[]){{"every", ARG_TEXT, "The time between snapshots", .fallback = DEFAULT_RECORDING_PERIOD},
                   {"once", ARG_BOOL, "Store one snapshot and end, for cron"},
                   {0}}},
    {COMMAND_GRANTS, "grants", "[--role NAME]", "Print the SQL for a least-privilege role. Never runs it.",
     (const Arg[]){{"role", ARG_TEXT, "The role to create", .fallback = DEFAULT_ROLE}, {"database", ARG_TEXT}, {0}}},
    {COMMAND_CLIENT_CONFIG, "client-config", "CLIENT [--http URL]", "Print the set-up for an MCP client.",
     (const Arg[]){{"client", ARG_CHOICE, .is_required = true,
                    .choices = CHOICES("claude-code", "claude-desktop", "cursor", "vscode", "windsurf", "codex")},
                   {"http", ARG_TEXT, "The URL of a running server, in place of stdio"},
                   {0}}},
    {COMMAND_COMPLETION, "completion", "bash|zsh|fish", "Print a shell's completion script.",
     (const Arg[]){{"shell", ARG_CHOICE, .is_required = true, .choices = CHOICES("bash", "zsh", "fish")}, {0}}},
    {COMMAND_REFERENCE, "reference", "markdown|man|checks",
     "Print the reference of every tool, or of diagnose's checks.",
     (const Arg[]){{"as", ARG_CHOICE, .is_required = true, .choices = CHOICES("markdown", "man", "checks")}, {0}}},
};

const char *typed_name(const TALLOC_CTX *ctx, const char *name)
{
    Buffer out = buffer_new(ctx);
    for (; *name; name++) {
        if (isupper((unsigned char)*name))
            buffer_add_char(&out, '-');
        buffer_add_char(&out, *name == '_' ? '-' : (char)tolower((unsigned char)*name));
    }
    return buffer_text(&out);
}

static const char *upper_name(const TALLOC_CTX *ctx, const char *name)
{
    return text_upper(ctx, typed_name(ctx, name));
}

static Command command_of(const TALLOC_CTX *ctx, const Tool *tool)
{
    Command command = {COMMAND_TOOL, typed_name(ctx, tool->name), "", tool->description,
                       tool,         tool_args(ctx, tool, true)};
    *LIST_ADD(ctx, &command.args) = &fail_on_arg;
    if (!text_equal(command.args.items[0]->name, "format")) {
        command.value = command.args.items[0];
        const char *word = upper_name(ctx, command.value->name);
        command.synopsis = command.value->is_required ? word : text_format(ctx, "[%s]", word);
    }
    FOR_EACH (arg, &command.args)
        if ((*arg)->is_required && *arg != command.value)
            command.synopsis = text_format(ctx, "%s %s", command.synopsis, flag_usage(ctx, *arg));
    return command;
}

CommandList commands_all(const TALLOC_CTX *ctx)
{
    CommandList commands = {0};
    ToolList tools = registry_all(ctx);
    FOR_EACH (tool, &tools)
        *LIST_ADD(ctx, &commands) = command_of(ctx, *tool);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Command *command = LIST_ADD(ctx, &commands);
        *command = (Command){others[i].kind, others[i].name, others[i].synopsis, others[i].description};
        for (const Arg *arg = others[i].args; arg->name; arg++)
            *LIST_ADD(ctx, &command->args) = arg;
        command->value = others[i].args->is_required ? others[i].args : NULL;
    }
    return commands;
}

ArgList global_options(const TALLOC_CTX *ctx)
{
    return command_flags(ctx, &(Command){0});
}

ArgList command_flags(const TALLOC_CTX *ctx, const Command *command)
{
    ArgList flags = {0};
    FOR_EACH (arg, &command->args)
        *LIST_ADD(ctx, &flags) = *arg;
    for (size_t i = 0; i < COUNT_OF(global_args); i++)
        *LIST_ADD(ctx, &flags) = &global_args[i];
    return flags;
}

TextList arg_choices(const TALLOC_CTX *ctx, const Arg *arg)
{
    TextList choices = {0};
    for (const char *const *choice = arg->choices; choice && *choice; choice++)
        *LIST_ADD(ctx, &choices) = *choice;
    return choices;
}

const char *flag_usage(const TALLOC_CTX *ctx, const Arg *arg)
{
    static const char *const placeholders[] = {
        [ARG_SQL] = "SQL",        [ARG_TABLE] = "TABLE",  [ARG_INTEGER] = "N",   [ARG_NUMBER] = "N",
        [ARG_NAMES] = "NAME,...", [ARG_SQL_LIST] = "SQL", [ARG_VALUES] = "VALUE"};
    const char *name = typed_name(ctx, arg->name);
    if (arg->type == ARG_BOOL)
        return text_format(ctx, "--%s", name);
    TextList choices = arg_choices(ctx, arg);
    const char *placeholder = choices.count ? text_join(ctx, &choices, "|") : placeholders[arg->type];
    if (text_equal(arg->name, "http"))
        placeholder = arg->fallback ? "[[HOST:]PORT]" : "URL";
    if (text_equal(arg->name, "config") || text_equal(arg->name, "history"))
        placeholder = "FILE";
    if (text_equal(arg->name, "every"))
        placeholder = "TIME";
    return text_format(ctx, "--%s %s", name, placeholder ? placeholder : upper_name(ctx, arg->name));
}

const char *arg_explanation(const TALLOC_CTX *ctx, const Arg *arg)
{
    /* MCP gets these two without help, which tools/list would repeat for every tool. */
    const char *help = arg->help;
    if (text_equal(arg->name, "database") && !help)
        help = "Which of the configured databases";
    else if (text_equal(arg->name, "offset"))
        help = "Rows to skip";
    TextList parts = {0};
    if (help)
        *LIST_ADD(ctx, &parts) = help;
    if (arg->is_required)
        *LIST_ADD(ctx, &parts) = "required";
    if (arg->fallback && *arg->fallback)
        *LIST_ADD(ctx, &parts) = text_format(ctx, "default %s", arg->fallback);
    if (arg->maximum > 0)
        *LIST_ADD(ctx, &parts) = text_format(ctx, "at most %.0f", arg->maximum);
    char *explanation = text_join(ctx, &parts, "; ");
    if (!help)
        *explanation = (char)toupper((unsigned char)*explanation);
    return explanation;
}
