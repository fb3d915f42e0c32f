#include "analysis/structure/mermaid.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"
#include "sql/names.h"

/* Mermaid has no escape for a double quote, so ' stands for it; #37; is its code for any other character. It also takes
 * "direction TB" for a command anywhere in a line. */
static void add_quoted(Buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    for (const char *at = text; *at; at++) {
        bool may_be_command = *at == ' ' && at > text && tolower((unsigned char)at[-1]) == 'n' &&
                              strchr("TBRLtbrl ", at[1]) && strcasestr(text, "direction");
        if (*at == '"')
            buffer_add_char(out, '\'');
        else if (may_be_command || iscntrl((unsigned char)*at) || strchr("'%\\#<>&`~", *at))
            buffer_format(out, "#%d;", *at);
        else
            buffer_add_char(out, *at);
    }
    buffer_add_char(out, '"');
}

/* An attribute is a bare word of ASCII letters, digits and underscores that is not one of Mermaid's key marks. */
static const char *as_word(const TALLOC_CTX *ctx, const char *text)
{
    bool is_mark = text_is_one_of(text_lower(ctx, text), (const char *const[]){"pk", "fk", "uk", NULL});
    char *word = text_concat(ctx, is_mark || isdigit((unsigned char)*text) ? "_" : "", text);
    for (char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return word;
}

static void add_entity(Buffer *out, const Relation *table)
{
    const Constraint *key = relation_primary_key(table);
    add_quoted(out, table->name.qualified);
    if (table->name.kind == RELATION_PARTITIONED) {
        buffer_add_char(out, '[');
        add_quoted(out, text_format(out->ctx, "%s [partitioned]", table->name.qualified));
        buffer_add_char(out, ']');
    }
    for (size_t i = 0; key && i < key->columns.count; i++) {
        const char *name = key->columns.items[i];
        const Column *column = relation_column(table, name);
        const char *type = column && column->type_name
                               ? text_copy_bytes(out->ctx, column->type_name, strcspn(column->type_name, "("))
                               : "_";
        const char *word = as_word(out->ctx, name);
        buffer_format(out, "%s%s %s PK ", i ? "" : " { ", as_word(out->ctx, type), word);
        if (!text_equal(word, name))
            add_quoted(out, name);
    }
    buffer_add(out, key ? "}\n" : "\n");
}

static bool is_one_to_one(const Relationship *relationship)
{
    FOR_EACH (constraint, &relationship->from->constraints) {
        bool is_within = constraint->kind == CONSTRAINT_PRIMARY_KEY || constraint->kind == CONSTRAINT_UNIQUE;
        FOR_EACH (column, &constraint->columns)
            is_within &= text_list_has(&relationship->from_columns, *column);
        if (is_within)
            return true;
    }
    return false;
}

static bool is_optional(const Relationship *relationship)
{
    FOR_EACH (name, &relationship->from_columns) {
        const Column *column = relation_column(relationship->from, *name);
        if (!column || !column->is_not_null)
            return true;
    }
    return false;
}

static void add_relationship(Buffer *out, const Relationship *relationship)
{
    const char *from = sql_name_list(out->ctx, &relationship->from_columns);
    const char *to = sql_name_list(out->ctx, &relationship->to_columns);
    add_quoted(out, relationship->from->name.qualified);
    buffer_format(out, " %s%s%s ", is_one_to_one(relationship) ? "|o" : "}o", relationship->key ? "--" : "..",
                  is_optional(relationship) ? "o|" : "||");
    add_quoted(out, relationship->to.qualified);
    buffer_add(out, " : ");
    add_quoted(out, text_format(out->ctx, "%s%s%s%s", from, text_equal(from, to) ? "" : " = ",
                                text_equal(from, to) ? "" : to, relationship->key ? "" : " (inferred)"));
    buffer_add_char(out, '\n');
}

const char *mermaid_diagram(const TALLOC_CTX *ctx, const RelationList *tables, const RelationshipList *relationships,
                            size_t enough_bytes)
{
    Buffer out = buffer_new(ctx);
    buffer_add(&out, "erDiagram\n");
    for (size_t i = 0; i < relationships->count && out.length <= enough_bytes; i++)
        add_relationship(&out, &relationships->items[i]);
    for (size_t i = 0; i < tables->count && out.length <= enough_bytes; i++)
        add_entity(&out, tables->items[i]);
    return buffer_text(&out);
}
