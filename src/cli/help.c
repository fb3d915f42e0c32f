#include "cli/help.h"

#include "base/text.h"
#include "report/terminal.h"

enum { HELP_COLUMNS = 100, TERM_COLUMNS = 22, FLAG_COLUMNS = 30 };

static void add_entry(Buffer *out, size_t indent, const char *term, const char *explanation)
{
    buffer_format(out, "  %s", term);
    size_t used = strlen(term) + 2;
    if (*explanation && used + 2 > indent)
        buffer_format(out, "\n%*s", (int)indent, "");
    else if (*explanation)
        buffer_format(out, "%*s", (int)(indent - used), "");
    terminal_add_wrapped(out, &(Terminal){HELP_COLUMNS}, indent, explanation);
}

static void add_flags(Buffer *out, const char *title, const ArgList *flags)
{
    buffer_format(out, "\n%s:\n", title);
    FOR_EACH (flag, flags) {
        bool repeats = (*flag)->type == ARG_SQL_LIST || (*flag)->type == ARG_VALUES;
        add_entry(out, FLAG_COLUMNS,
                  text_format(out->ctx, "%s%s", flag_usage(out->ctx, *flag), repeats ? " (repeatable)" : ""),
                  arg_explanation(out->ctx, *flag));
    }
}

static const char *first_sentence(const TALLOC_CTX *ctx, const char *text)
{
    const char *end = strstr(text, ". ");
    return end ? text_copy_bytes(ctx, text, (size_t)(end - text) + 1) : text;
}

static void add_group(Buffer *out, const CommandList *commands, const char *title, ToolGroup group)
{
    buffer_format(out, "\n%s:\n", title);
    FOR_EACH (command, commands)
        if (command->tool ? command->tool->group & group : !group)
            add_entry(out, TERM_COLUMNS, command->name, first_sentence(out->ctx, command->description));
}

void help_overview(Buffer *out, const CommandList *commands)
{
    buffer_add(out, "pgsounder: " PROGRAM_SUMMARY ".\n\n"
                    "Usage:\n"
                    "  pgsounder [URL]                              serve MCP on stdio\n"
                    "  pgsounder TOOL [VALUE] [--ARG VALUE]...      run one tool; VALUE may be @FILE, or - for stdin\n"
                    "  pgsounder --check                            try the configuration\n");
    FOR_EACH (command, commands)
        if (!command->tool)
            buffer_format(out, "  pgsounder %s %s\n", command->name, command->synopsis);
    buffer_add(out, "\nExamples:\n"
                    "  pgsounder diagnose postgres://user@localhost/shop\n"
                    "  pgsounder query 'select count(*) from orders' --format json\n"
                    "  pgsounder check-migration @0042.sql --fail-on high\n");
    add_group(out, commands, "Data tools", TOOLS_DATA);
    add_group(out, commands, "Performance tools", TOOLS_PERFORMANCE);
    add_group(out, commands, "Other commands", 0);
    ArgList options = global_options(out->ctx);
    add_flags(out, "Options", &options);
    buffer_add(out, "\nWithout a URL or --config it reads PGSOUNDER_URL, ./pgsounder.toml,\n"
                    "~/.config/pgsounder/config.toml, DATABASE_URL or libpq's PG* variables.\n"
                    "Exit status: 0 success, 1 error, 2 usage, 3 a finding reached --fail-on.\n");
}

void help_command(Buffer *out, const Command *command)
{
    buffer_format(out, "Usage: pgsounder %s%s%s [OPTION]...\n\n", command->name, *command->synopsis ? " " : "",
                  command->synopsis);
    terminal_add_wrapped(out, &(Terminal){HELP_COLUMNS}, 0, command->description);
    if (command->tool && command->value && command->value->type == ARG_SQL)
        buffer_add(out, "SQL may be @FILE, or - for stdin.\n");
    add_flags(out, "Arguments", &command->args);
    ArgList options = global_options(out->ctx);
    add_flags(out, "Options", &options);
}
