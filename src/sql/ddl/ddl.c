/* Tells the statements of a script apart, and reads those that steer the session. */

#include "base/text.h"
#include "sql/ddl/reader.h"

static void read_setting(DdlCursor *cursor, bool is_reset)
{
    Ddl *ddl = cursor->ddl;
    ddl->kind = DDL_SET;
    ddl->is_local = cursor_sees(cursor, "local");
    cursor_take(cursor, "local|session");
    if (cursor_take(cursor, "time zone")) {
        ddl->name.name = "timezone";
    } else if (cursor_take(cursor, "schema")) {
        ddl->name.name = "search_path";
    } else {
        ddl->name.name = text_lower(cursor->ctx, cursor_peek(cursor, 0)->text);
        cursor_skip(cursor);
    }
    cursor_take(cursor, "to|=");
    if (!is_reset && !cursor_take(cursor, "default|local")) {
        SpanList values =
            span_split(cursor->ctx, cursor_until(cursor, "create|alter|drop|update|insert|delete|truncate"), ",");
        FOR_EACH (value, &values)
            *LIST_ADD(cursor->ctx, &ddl->values) = token_value(cursor->ctx, span_token(*value, 0));
    }
    if (!cursor_take(cursor, "authorization"))
        cursor_expect_end(cursor);
}

/* SELECT set_config('search_path', '', false) is how pg_dump says SET. */
static bool read_set_config(DdlCursor cursor)
{
    if (!cursor_take(&cursor, "select pg_catalog . set_config|select set_config") || !cursor_sees(&cursor, "("))
        return false;
    SpanList arguments = span_split(cursor.ctx, cursor_group(&cursor), ",");
    if (arguments.count != 3 || !cursor_at_end(&cursor) || span_token(arguments.items[1], 0)->kind != TOKEN_STRING)
        return false;
    Ddl *ddl = cursor.ddl;
    ddl->kind = DDL_SET;
    ddl->name.name = text_lower(cursor.ctx, token_value(cursor.ctx, span_token(arguments.items[0], 0)));
    ddl->is_local = token_is(span_token(arguments.items[2], 0), "true");
    const char *value = token_value(cursor.ctx, span_token(arguments.items[1], 0));
    Tokens path;
    if (text_equal(ddl->name.name, "search_path") && !sql_tokenize(cursor.ctx, value, &path))
        FOR_EACH (token, &path)
            if (token_is_name(token))
                *LIST_ADD(cursor.ctx, &ddl->values) = token->text;
    if (ddl->values.count == 0)
        *LIST_ADD(cursor.ctx, &ddl->values) = value;
    return true;
}

static void read_copy(DdlCursor *cursor)
{
    cursor->ddl->kind = DDL_QUERY;
    DdlName table = cursor_qualified(cursor);
    cursor_until(cursor, "from|to");
    if (cursor_sees(cursor, "from"))
        *LIST_ADD(cursor->ctx, &cursor->ddl->writes) = (DdlWrite){WRITE_INSERT, table};
    else
        *LIST_ADD(cursor->ctx, &cursor->ddl->reads) = table;
}

static void read_grant(DdlCursor *cursor)
{
    cursor->ddl->kind = DDL_GRANT;
    cursor_until(cursor, "on");
    if (!cursor_take(cursor, "on table|on") || !TOKEN_IS_ANY(cursor_peek(cursor, 1), ".", ",", "to", "from"))
        return; /* a role, or an object that has its kind before its name */
    do
        *LIST_ADD(cursor->ctx, &cursor->ddl->names) = cursor_qualified(cursor);
    while (cursor_take(cursor, ","));
}

static bool read_transaction_control(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    ddl->kind = cursor_sees(cursor, "begin|start")  ? DDL_BEGIN
                : cursor_sees(cursor, "commit|end") ? DDL_COMMIT
                                                    : DDL_ROLLBACK;
    if (!cursor_take(cursor, "begin|start transaction|commit|end|rollback|abort"))
        return false;
    while (cursor_take(cursor, "work|transaction|isolation level|serializable|repeatable read|read committed|"
                               "read uncommitted|read write|read only|not deferrable|deferrable|,|and no chain"))
        continue;
    ddl->chains = cursor_take(cursor, "and chain");
    if (cursor_sees(cursor, "to"))
        cursor_give_up(cursor, "what it undoes is still taken as done");
    cursor_expect_end(cursor);
    return true;
}

/* Statements that are not read to their end must not hide the next one behind a forgotten semicolon. */
static void expect_one_statement(DdlCursor cursor)
{
    /* These name statements in passing: GRANT TRUNCATE ON, AFTER TRUNCATE ON, DO INSTEAD DELETE FROM, ON DELETE. */
    bool may_name_writes =
        cursor_sees(&cursor, "grant|revoke|alter default|with|merge|create rule|create or replace rule");
    bool may_name_truncate =
        may_name_writes || span_mentions(cursor.rest, "trigger") || cursor_sees(&cursor, "alter table");
    if (!cursor_take(&cursor, "alter|create|drop|insert|delete|truncate") && !cursor_at_end(&cursor))
        cursor_skip(&cursor);
    for (; !cursor_at_end(&cursor) && !cursor_sees(&cursor, "begin atomic"); cursor_skip(&cursor))
        if (cursor_sees(&cursor, "alter table|create table|create index|create unique|drop table|drop index") ||
            (!may_name_writes && cursor_sees(&cursor, "delete from|insert into")) ||
            (!may_name_truncate && cursor_sees(&cursor, "truncate") && token_is_name(cursor_peek(&cursor, 1))))
            cursor_give_up(&cursor, "another statement starts inside it; a semicolon may be missing");
}

static void read_statement(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    expect_one_statement(*cursor);
    if (cursor_take(cursor, "alter")) {
        read_alter(cursor);
    } else if (cursor_take(cursor, "create")) {
        read_create(cursor);
    } else if (cursor_take(cursor, "drop")) {
        read_drop(cursor);
    } else if (cursor_take(cursor, "savepoint|release|notify|show|set constraints|set transaction|checkpoint")) {
        ddl->kind = DDL_HARMLESS;
    } else if (cursor_take(cursor, "grant|revoke")) {
        read_grant(cursor);
    } else if (cursor_sees(cursor, "set|reset")) {
        bool is_reset = cursor_sees(cursor, "reset");
        cursor_skip(cursor);
        read_setting(cursor, is_reset);
    } else if (cursor_sees(cursor, "select|with|values|table|insert|update|delete|merge")) {
        ddl->kind = DDL_QUERY;
        if (!read_set_config(*cursor))
            read_query(cursor, cursor->rest);
    } else if (cursor_take(cursor, "copy")) {
        read_copy(cursor);
    } else if (cursor_sees(cursor, "do")) {
        cursor_give_up(cursor, "a DO block is a program; only the plain statements in it are checked, as if each ran");
    } else if (cursor_sees(cursor, "call")) {
        cursor_give_up(cursor, "what a procedure does is not in the script");
    } else if (!read_maintenance(cursor) && !read_transaction_control(cursor)) {
        cursor_fail(cursor);
    }
}

static Ddl read_span(const TALLOC_CTX *ctx, Span span, size_t line, const char *problem)
{
    Ddl ddl = {.line = line, .text = span, .problem = problem};
    read_statement(&(DdlCursor){ctx, &ddl, span});
    for (size_t i = 0; ddl.problem && span_token(span, i)->kind != TOKEN_END; i++)
        if (span_token(span, i)->kind == TOKEN_WORD && strstr(span_token(span, i)->text, "\u00a0"))
            ddl.problem = "it has a no-break space, which the server takes for a letter";
    return ddl.problem ? (Ddl){DDL_UNKNOWN, line, span, ddl.problem} : ddl;
}

static size_t lines_between(const Tokens *tokens, size_t index)
{
    size_t lines = 0;
    for (size_t i = 0; i < span_token((Span){tokens, 0, tokens->count}, index)->start; i++)
        lines += tokens->source[i] == '\n';
    return lines;
}

/* In PL/pgSQL a statement may follow the openings of blocks, branches and loops. */
static Span without_control_words(const TALLOC_CTX *ctx, const Tokens *tokens)
{
    Ddl unused = {0};
    DdlCursor cursor = {ctx, &unused, {tokens, 0, tokens->count}};
    for (;;) {
        if (cursor_sees(&cursor, "if|elsif|when|case|exception|for|foreach|while"))
            cursor_until(&cursor, "then|loop");
        if (!cursor_take(&cursor, "declare|begin|then|else|loop"))
            return cursor_sees(&cursor, "alter|create|drop|truncate|lock|reindex|refresh|insert|update|delete")
                       ? cursor.rest
                       : (Span){0};
    }
}

static void add_block(const TALLOC_CTX *ctx, const ScriptStatement *block, DdlScript *script)
{
    size_t index = token_is(&block->tokens.items[1], "language") ? 3 : 1;
    if (index >= block->tokens.count || block->tokens.items[index].kind != TOKEN_STRING)
        return;
    Script body = script_split(ctx, token_value(ctx, &block->tokens.items[index]),
                               block->line + lines_between(&block->tokens, index));
    FOR_EACH (statement, &body.statements) {
        Span span = without_control_words(ctx, &statement->tokens);
        if (span_is_empty(span))
            continue;
        Ddl ddl = read_span(ctx, span, statement->line + lines_between(&statement->tokens, span.first), NULL);
        ddl.is_in_block = true;
        if (ddl.kind != DDL_UNKNOWN)
            *LIST_ADD(ctx, &script->statements) = ddl;
    }
}

DdlScript ddl_read_script(const TALLOC_CTX *ctx, const char *sql)
{
    Script split = script_split(ctx, sql, 1);
    DdlScript script = {.down_line = split.down_line};
    FOR_EACH (statement, &split.statements) {
        Span span = {&statement->tokens, 0, statement->tokens.count};
        *LIST_ADD(ctx, &script.statements) = read_span(ctx, span, statement->line, statement->problem);
        if (token_is(span_token(span, 0), "do"))
            add_block(ctx, statement, &script);
    }
    return script;
}
