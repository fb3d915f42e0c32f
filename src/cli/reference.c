/* docs/tools.md and the man page. */

#include "base/text.h"
#include "cli/help.h"

static const struct {
    ToolGroup group;
    const char *title;
} groups[] = {{TOOLS_DATA, "Data"}, {TOOLS_PERFORMANCE, "Performance"}};

static void add_markdown(Buffer *out, const char *text)
{
    for (bool is_code = false; *text; text++) {
        is_code ^= *text == '`';
        buffer_add(out, *text == '|' || (!is_code && strchr("*<", *text)) ? "\\" : "");
        buffer_add_char(out, *text);
    }
}

static const char *type_name(const TALLOC_CTX *ctx, const Arg *arg)
{
    static const char *const names[] = {[ARG_TEXT] = "text",
                                        [ARG_SQL] = "SQL",
                                        [ARG_TABLE] = "table",
                                        [ARG_INTEGER] = "integer",
                                        [ARG_NUMBER] = "number",
                                        [ARG_BOOL] = "boolean",
                                        [ARG_NAMES] = "list of names",
                                        [ARG_SQL_LIST] = "list of SQL",
                                        [ARG_VALUES] = "list of values"};
    TextList choices = arg_choices(ctx, arg);
    return choices.count ? text_format(ctx, "`%s`", text_join(ctx, &choices, "`, `")) : names[arg->type];
}

static void add_tool_section(Buffer *out, const Command *command)
{
    const Tool *tool = command->tool;
    buffer_format(out, "\n### %s\n\n", tool->name);
    add_markdown(out, tool->description);
    buffer_format(out, "\n\n`pgsounder %s%s%s`\n", command->name, *command->synopsis ? " " : "", command->synopsis);
    if (tool->args)
        buffer_add(out, "\n| Argument | Type | Meaning |\n| --- | --- | --- |\n");
    for (const Arg *arg = tool->args; arg && arg->name; arg++) {
        buffer_format(out, "| `%s`%s | %s | ", arg->name, arg->is_local ? " (command line only)" : "",
                      type_name(out->ctx, arg));
        add_markdown(out, arg_explanation(out->ctx, arg));
        buffer_add(out, " |\n");
    }
}

void reference_markdown(Buffer *out, const CommandList *commands)
{
    buffer_add(
        out, "# Tools\n\n"
             "<!-- Generated from the declarations: build/pgsounder reference markdown > docs/tools.md -->\n\n"
             "Each tool is an MCP tool and a subcommand. On the command line `orderBy` is `--order-by`, a bare\n"
             "value is the first argument, `@FILE` or `-` reads it from a file or stdin, and a list takes its\n"
             "flag once for each item.\n\n"
             "| Common argument | Meaning |\n| --- | --- |\n"
             "| `database` | Which configured database. Optional with one database, or with `default_database`. |\n"
             "| `format` | `text` (default) or `json`; on the command line also `html`, a page with charts; `csv` and "
             "`csv-raw` for `query` and `sample`; `sarif` and `github` for `check_migration`. |\n"
             "| `offset` | Rows to skip. A reply that leaves rows out gives `next_offset`. |\n\n"
             "A table is named as in SQL or as people type it: `orders`, `shop.orders`, `Order Items`.\n");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        buffer_format(out, "\n## %s\n", groups[i].title);
        FOR_EACH (command, commands)
            if (command->tool && command->tool->group == groups[i].group)
                add_tool_section(out, command);
    }
}

/* One line of text, which roff must not take for a request. */
static void add_roff(Buffer *out, const char *opening, const char *text, const char *closing)
{
    static const char special[] = "-\\'`";
    static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga"};
    buffer_format(out, "%s\\&", opening);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            buffer_add(out, escapes[found - special]);
        else
            buffer_add_char(out, *text);
    }
    buffer_format(out, "%s\n", closing);
}

static void add_item(Buffer *out, const char *term, const char *explanation)
{
    add_roff(out, ".TP\n\\fB", term, "\\fR");
    add_roff(out, "", explanation, "");
}

static void add_flag_item(Buffer *out, const Arg *arg)
{
    add_item(out, flag_usage(out->ctx, arg), arg_explanation(out->ctx, arg));
}

static void add_command_items(Buffer *out, const CommandList *commands, ToolGroup group)
{
    FOR_EACH (command, commands) {
        if ((command->tool ? command->tool->group : 0) != group)
            continue;
        add_item(out, text_format(out->ctx, "%s %s", command->name, command->synopsis), command->description);
        buffer_add(out, ".RS\n");
        for (const Arg *arg = command->tool ? command->tool->args : NULL; arg && arg->name; arg++)
            add_flag_item(out, arg);
        for (size_t i = 0; !command->tool && i < command->args.count; i++)
            add_flag_item(out, command->args.items[i]);
        buffer_add(out, ".RE\n");
    }
}

static void add_option_items(Buffer *out, const CommandList *commands)
{
    ArgList options = global_options(out->ctx);
    ArgList common = tool_args(out->ctx, &(Tool){0}, true);
    FOR_EACH (option, &options)
        add_flag_item(out, *option);
    buffer_add(out, ".PP\nWith a tool:\n");
    FOR_EACH (arg, &common)
        add_flag_item(out, *arg);
    add_flag_item(out, &fail_on_arg);
    buffer_add(out, ".SH COMMANDS\n");
    add_command_items(out, commands, 0);
}

void reference_man(Buffer *out, const CommandList *commands)
{
    buffer_add(out, ".TH PGSOUNDER 1 \"\" \"pgsounder " PGSOUNDER_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
                    ".SH NAME\npgsounder \\- " PROGRAM_SUMMARY "\n"
                    ".SH SYNOPSIS\n.B pgsounder\n.RI [ URL ]\n.br\n"
                    ".B pgsounder\n.I TOOL\n.RI [ VALUE ]\n.RI [\\-\\- ARG \" \" VALUE ]...\n.br\n"
                    ".B pgsounder\n.I COMMAND\n.RI [ OPTION ]...\n"
                    ".SH DESCRIPTION\n"
                    "Without a tool, pgsounder serves the Model Context Protocol on stdin and stdout.\n"
                    "With one, it runs that tool and prints the result.\n"
                    "VALUE is the tool's first argument; @FILE and \\- read it from a file or from stdin.\n"
                    ".SH OPTIONS\n");
    add_option_items(out, commands);
    buffer_add(out, ".SH TOOLS\n");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        buffer_format(out, ".SS %s\n", groups[i].title);
        add_command_items(out, commands, groups[i].group);
    }
    buffer_add(
        out,
        ".SH CONFIGURATION\nThe first source that exists is used: a URL argument, \\-\\-config, PGSOUNDER_URL,\n"
        "\\&./pgsounder.toml, ./dbecho.toml, $XDG_CONFIG_HOME/pgsounder/config.toml,\n"
        "\\(ti/.config/dbecho/config.toml, \\(ti/.dbecho.toml, PGPERF_DB_URL, DATABASE_URL, libpq's PG* variables.\n"
        ".SH ENVIRONMENT\n");
    add_item(out, "PGSOUNDER_KEY", "Overrides a key of [settings], as PGSOUNDER_ROW_LIMIT does row_limit.");
    add_item(out, "MCP_API_KEY", "The bearer key of serve --http: 16 characters or more.");
    add_item(out, "NO_COLOR", "Turns colour off.");
    buffer_add(out, ".SH EXIT STATUS\n");
    add_item(out, "0", "Success.");
    add_item(out, "1", "A configuration, start-up or tool error.");
    add_item(out, "2", "Wrong usage.");
    add_item(out, "3", "A finding reached --fail-on.");
    buffer_add(out, ".SH SEE ALSO\n.BR psql (1)\n");
}
