/* CREATE. */

#include "sql/ddl/reader.h"

static void read_elements(DdlCursor *cursor)
{
    SpanList elements = span_split(cursor->ctx, cursor_group(cursor), ",");
    FOR_EACH (span, &elements) {
        DdlCursor element = cursor_over(cursor, *span);
        bool has_own_columns = !cursor->ddl->table.name;
        if (!has_own_columns && !cursor_sees(&element, "constraint|check|unique|primary|foreign"))
            continue;
        DdlAction *action = LIST_ADD(cursor->ctx, &cursor->ddl->actions);
        action->text = *span;
        if (cursor_take(&element, "like")) {
            action->kind = ACTION_LIKE;
            action->other = cursor_qualified(&element);
        } else {
            read_table_element(&element, action);
            cursor_expect_end(&element);
        }
    }
}

static void read_defining_query(DdlCursor *cursor)
{
    cursor_until(cursor, "as");
    cursor_expect(cursor, "as");
    if (!cursor_sees(cursor, "select|with|values|table|("))
        cursor_fail(cursor);
    read_query(cursor, cursor_until(cursor, "with no data|with data"));
    cursor->ddl->has_no_data = cursor_take(cursor, "with no data");
}

static void read_table_options(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    while (!cursor_at_end(cursor)) {
        if (cursor_take(cursor, "inherits (")) {
            do
                *LIST_ADD(cursor->ctx, &ddl->names) = cursor_qualified(cursor);
            while (cursor_take(cursor, ","));
            cursor_expect(cursor, ")");
        } else if (cursor_take(cursor, "partition by")) {
            cursor_skip(cursor);
            ddl->partition_key = cursor_group(cursor);
        } else {
            cursor_expect(cursor,
                          "using|with|without|tablespace|server|options|on commit preserve|on commit delete|on commit");
            cursor_skip(cursor);
        }
    }
}

static void read_table(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    ddl->kind = DDL_CREATE_TABLE;
    DdlCursor ahead = *cursor;
    cursor_until(&ahead, "as");
    if (!cursor_at_end(&ahead)) {
        read_defining_query(cursor);
        return;
    }
    if (cursor_take(cursor, "partition of")) {
        ddl->table = cursor_qualified(cursor);
        if (cursor_sees(cursor, "("))
            read_elements(cursor);
        ddl->bound = read_bound(cursor);
    } else {
        read_elements(cursor);
    }
    read_table_options(cursor);
}

/* A key is a column, a call or an expression in parentheses; its options follow. */
static Span read_index_key(DdlCursor *cursor)
{
    size_t first = cursor->rest.first;
    if (!cursor_sees(cursor, "(")) {
        cursor_skip(cursor);
        if (cursor_take(cursor, "."))
            cursor_skip(cursor);
    }
    if (cursor_sees(cursor, "("))
        cursor_skip(cursor);
    return cursor_since(cursor, first);
}

static void read_index(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    ddl->kind = DDL_CREATE_INDEX;
    ddl->index.concurrently_at = cursor->rest.first;
    ddl->is_concurrent = cursor_take(cursor, "concurrently");
    ddl->lone_command = ddl->is_concurrent ? "CREATE INDEX CONCURRENTLY" : NULL;
    ddl->is_optional = cursor_take(cursor, "if not exists");
    if (!cursor_sees(cursor, "on"))
        ddl->name.name = cursor_name(cursor);
    cursor_expect(cursor, "on");
    ddl->table = cursor_table(cursor);
    ddl->index.definition = cursor->rest;
    if (cursor_take(cursor, "using"))
        cursor_name(cursor);
    SpanList keys = span_split(cursor->ctx, cursor_group(cursor), ",");
    FOR_EACH (span, &keys) {
        DdlCursor key = cursor_over(cursor, *span);
        *LIST_ADD(cursor->ctx, &ddl->index.keys) = read_index_key(&key);
    }
    if (keys.count == 0)
        cursor_fail(cursor);
    if (cursor_take(cursor, "include"))
        cursor_group(cursor);
    ddl->index.nulls_are_equal = read_nulls_treatment(cursor);
    while (cursor_take(cursor, "with|tablespace"))
        cursor_skip(cursor);
    if (cursor_take(cursor, "where"))
        ddl->index.predicate = cursor_until(cursor, "create|alter|drop");
    cursor_expect_end(cursor);
}

static void read_part(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    bool is_trigger = cursor_sees(cursor, "trigger");
    const char *before_table = cursor_sees(cursor, "rule") ? "to" : "on";
    if (is_trigger && ddl->is_optional)
        cursor_needs(cursor, 14, "CREATE OR REPLACE TRIGGER");
    ddl->kind = DDL_CREATE_PART;
    ddl->lock = is_trigger ? LOCK_SHARE_ROW_EXCLUSIVE : LOCK_ACCESS_EXCLUSIVE;
    ddl->part = cursor_peek(cursor, 0)->text;
    cursor_skip(cursor);
    ddl->name.name = cursor_name(cursor);
    cursor_until(cursor, before_table);
    cursor_expect(cursor, before_table);
    ddl->table = cursor_qualified(cursor);
    cursor_until(cursor, "for each row|for row");
    ddl->recurses = is_trigger && !cursor_at_end(cursor);
}

static void read_function(DdlCursor *cursor)
{
    cursor_group(cursor);
    DdlCursor body = *cursor;
    cursor_until(&body, "begin atomic|return");
    if (!cursor_at_end(&body))
        cursor_needs(cursor, 14, "A function body in plain SQL");
    cursor_until(cursor, "immutable|stable|begin atomic|return");
    cursor->ddl->is_volatile = !cursor_sees(cursor, "immutable|stable");
}

static void read_named_object(DdlCursor *cursor, bool is_domain)
{
    Ddl *ddl = cursor->ddl;
    ddl->kind = DDL_CREATE_OBJECT;
    ddl->is_optional |= cursor_take(cursor, "if not exists");
    if (ddl->object == OBJECT_SCHEMA)
        cursor_take(cursor, "authorization");
    ddl->name = cursor_qualified(cursor);
    if (ddl->object == OBJECT_TABLE) {
        read_table(cursor);
    } else if (ddl->object == OBJECT_VIEW || ddl->object == OBJECT_MATVIEW) {
        ddl->kind = DDL_CREATE_VIEW;
        read_defining_query(cursor);
    } else if (ddl->object == OBJECT_FUNCTION) {
        read_function(cursor);
    } else if (cursor_take(cursor, "as enum")) {
        SpanList labels = span_split(cursor->ctx, cursor_group(cursor), ",");
        FOR_EACH (label, &labels)
            *LIST_ADD(cursor->ctx, &ddl->values) = token_value(cursor->ctx, span_token(*label, 0));
    } else if (is_domain) {
        cursor_take(cursor, "as");
        ddl->domain.type = read_type(cursor);
        read_column_options(cursor, "value", &ddl->domain);
    }
}

static void read_statistics(DdlCursor *cursor)
{
    cursor->ddl->kind = DDL_LOCK;
    cursor->ddl->lock = LOCK_SHARE_UPDATE_EXCLUSIVE;
    cursor_until(cursor, "from");
    cursor_expect(cursor, "from");
    *LIST_ADD(cursor->ctx, &cursor->ddl->names) = cursor_qualified(cursor);
}

void read_create(DdlCursor *cursor)
{
    Ddl *ddl = cursor->ddl;
    ddl->is_optional = cursor_take(cursor, "or replace");
    cursor_take(cursor, "global|local");
    ddl->is_temporary = cursor_take(cursor, "temporary|temp");
    ddl->is_unlogged = cursor_take(cursor, "unlogged");
    ddl->index.is_unique = cursor_take(cursor, "unique");
    cursor_take(cursor, "recursive|constraint");
    bool is_domain = cursor_sees(cursor, "domain");
    if (cursor_take(cursor, "index")) {
        read_index(cursor);
    } else if (read_object_kind(cursor)) {
        read_named_object(cursor, is_domain);
    } else if (cursor_sees(cursor, "trigger|policy|rule")) {
        read_part(cursor);
    } else if (cursor_take(cursor, "statistics")) {
        read_statistics(cursor);
    } else {
        ddl->kind = DDL_HARMLESS;
        ddl->lone_command = cursor_sees(cursor, "database|tablespace") ? "CREATE DATABASE or TABLESPACE" : NULL;
        cursor_expect(cursor, "extension|role|user|group|database|tablespace|aggregate|cast|collation|operator|"
                              "text search|event trigger|server|foreign data wrapper|language|procedural language");
    }
}
