#include "analysis/index/expression.h"

#include "base/buffer.h"
#include "base/text.h"

Expression expression_of(Reads *reads, const PlanNode *node, const char *text)
{
    Tokens *tokens = NEW(reads, Tokens);
    if (!text || sql_tokenize(tokens, text, tokens)) {
        *tokens = (Tokens){0};
        sql_tokenize(tokens, "", tokens);
    }
    return (Expression){reads, node, tokens, 0, tokens->count};
}

Expression expression_part(Expression whole, size_t first, size_t end)
{
    whole.first = MIN(first, end);
    whole.end = end;
    return whole;
}

const Token *expression_token(Expression expression, size_t offset)
{
    size_t at = expression.first + offset;
    return &expression.tokens->items[at < expression.end ? at : expression.tokens->count];
}

Expression expression_unwrapped(Expression expression)
{
    while (token_is(expression_token(expression, 0), "(") &&
           expression_token(expression, 0)->partner == expression.end - 1)
        expression = expression_part(expression, expression.first + 1, expression.end - 1);
    return expression;
}

size_t expression_find(Expression expression, const char *word)
{
    size_t at = expression.first;
    while (at < expression.end && !token_is(&expression.tokens->items[at], word))
        at = tokens_skip(expression.tokens, at);
    return MIN(at, expression.end);
}

/* alias.column, unlike schema.function(...) and ::schema.type. */
static bool is_reference(const Tokens *tokens, size_t at)
{
    const Token *token = &tokens->items[at];
    return token_is_name(token) && token_is(token + 1, ".") && (token_is_name(token + 2) || token_is(token + 2, "*")) &&
           !token_is(token + 3, "(") && (at == 0 || !TOKEN_IS_ANY(token - 1, "::", ".", "collate"));
}

const char *expression_sql(Expression expression)
{
    const Tokens *tokens = expression.tokens;
    Buffer sql = buffer_new(expression.reads);
    size_t copied = tokens->items[expression.first].start;
    for (size_t at = expression.first; at < expression.end; at++)
        if (is_reference(tokens, at)) {
            buffer_add_bytes(&sql, tokens->source + copied, tokens->items[at].start - copied);
            copied = tokens->items[at + 2].start;
        }
    buffer_add_bytes(&sql, tokens->source + copied, tokens->items[expression.end - 1].end - copied);
    return buffer_text(&sql);
}

static Access *access_named(const Reads *reads, const char *alias)
{
    const json_t *position = json_object_get(reads->aliases, alias);
    return position ? reads->accesses.items[json_integer_value(position)] : NULL;
}

static void add_once(Reads *reads, TableColumnRefs *columns, const TableColumn *column)
{
    FOR_EACH (known, columns)
        if (*known == column)
            return;
    *LIST_ADD(reads, columns) = column;
}

static void mark(Reads *reads, Access *access, const Token *name, bool is_passed_on)
{
    const TableColumn *column = table_column(access->table, name->text);
    access->needs_whole_row |= !column;
    if (column)
        add_once(reads, &access->columns, column);
    if (column && is_passed_on)
        add_once(reads, &access->passed_on, column);
}

void expression_mark_needed(Expression expression, bool is_passed_on)
{
    Reads *reads = expression.reads;
    for (size_t at = expression.first; at < expression.end; at++) {
        const Token *token = &expression.tokens->items[at];
        if (is_reference(expression.tokens, at)) {
            Access *access = access_named(reads, token->text);
            if (access)
                mark(reads, access, token + 2, is_passed_on);
            at += 2;
        } else if (reads->accesses.count == 1 && token_is_name(token) && !token_is(token + 1, "(") &&
                   table_column(reads->accesses.items[0]->table, token->text)) {
            /* With one table, Output leaves the alias out. */
            mark(reads, reads->accesses.items[0], token, is_passed_on);
        }
    }
}

Sources expression_sources(Expression expression, const Access *access)
{
    Sources sources = {0};
    for (size_t at = expression.first; at < expression.end; at++) {
        sources.has_subplan |= token_is(&expression.tokens->items[at], "subplan");
        if (!is_reference(expression.tokens, at))
            continue;
        const Access *named = access_named(expression.reads, expression.tokens->items[at].text);
        sources.has_own |= named == access;
        sources.has_other |= named != access;
        sources.other = named != access ? named : sources.other;
    }
    return sources;
}

/* The column of `alias.column`, or of `(alias.column)::type` where the cast only relabels it. */
static Access *as_column(Expression expression, const TableColumn **column)
{
    const Token *token = expression_token(expression, 0);
    size_t length = expression.end - expression.first;
    bool is_cast =
        length > 6 && token_is(token, "(") && token->partner == expression.first + 4 && token_is(token + 5, "::");
    Access *access = NULL;
    if ((length == 3 || is_cast) && is_reference(expression.tokens, expression.first + is_cast))
        access = access_named(expression.reads, token[is_cast].text);
    else if (length == 1 && token_is_name(token) && expression.reads->accesses.count == 1)
        access = expression.reads->accesses.items[0];
    *column = access ? table_column(access->table, token[length == 1 ? 0 : is_cast + 2].text) : NULL;
    if (!*column || !is_cast)
        return *column ? access : NULL;
    bool to_text = token_is(token + 6, "text");
    bool is_text = (*column)->type == TYPE_VARCHAR || (*column)->type == TYPE_TEXT;
    bool relabels = to_text ? is_text && length == 7 : (*column)->is_domain && !is_text;
    return relabels ? access : NULL;
}

/* These have overloads that depend on settings, and each of those takes a timestamptz or lacks a regconfig. */
static bool is_immutable_call(Expression expression, const Token *name)
{
    if (token_is(name, "to_tsvector"))
        return name[2].kind == TOKEN_STRING && token_is(name + 3, "::") && token_is(name + 4, "regconfig");
    return TOKEN_IS_ANY(name, "coalesce", "nullif", "greatest", "least", "trim", "substring", "extract", "date_trunc",
                        "date_part", "date", "timezone", "length", "varying", "numeric", "and", "or", "when", "then",
                        "else", "from") ||
           text_list_has(&expression.reads->environment->immutable_functions, name->text);
}

/* `(alias.column)::type` at this token, from text to a type that not every text can have. */
static bool parses_text(const Token *alias, const TableColumn *column)
{
    return column->category == 'S' && token_is(alias + 3, ")") && token_is(alias + 4, "::") &&
           TOKEN_IS_ANY(alias + 5, "smallint", "integer", "bigint", "numeric", "real", "double", "boolean", "uuid");
}

/* An index takes only what gives the same result under any settings. */
static const char *why_not_indexable(Expression expression, const Access *access)
{
    bool has_zoned = false, has_zone = false, has_other_type = false;
    for (size_t at = expression.first; at < expression.end; at++) {
        const Token *token = &expression.tokens->items[at];
        if (token->kind == TOKEN_PARAMETER)
            return "holds a hidden constant; pass the statement with its values";
        if (TOKEN_IS_ANY(token, "subplan", "initplan", "current_date", "current_timestamp", "localtimestamp") ||
            (token_is_name(token) && token_is(token + 1, "(") && !is_immutable_call(expression, token)))
            return "is not immutable";
        if (is_reference(expression.tokens, at)) {
            const TableColumn *column = table_column(access->table, token[2].text);
            if (!column)
                return "is no ordinary column";
            if (parses_text(token, column))
                return "would, as an index, refuse writes of other text; compare the column itself with a string";
            has_zoned |= column->type == TYPE_TIMESTAMPTZ;
            has_other_type |= strchr("DETA", column->category) != NULL;
        }
        has_zone |= token_is(token, "timezone") || (token_is(token, "at") && token_is(token + 1, "time"));
        if (at == expression.first || !token_is(token, "::") || !token_is(token - 1, ")"))
            continue;
        bool to_time = TOKEN_IS_ANY(token + 1, "date", "timestamp", "time", "interval");
        bool to_zoned = to_time && token_is(token + 2, "with");
        bool to_plain = TOKEN_IS_ANY(token + 1, "text", "character", "bpchar", "smallint", "integer", "bigint",
                                     "numeric", "real", "double", "boolean", "uuid", "json", "jsonb");
        if (to_zoned || (to_time ? !has_other_type : has_other_type || !to_plain))
            return "has a cast that depends on settings";
    }
    return has_zoned != has_zone ? "depends on the time zone; compare the column itself with a range" : NULL;
}

/* The one access whose columns make it up, with the first of them. */
static Access *sole_source(Expression expression, const TableColumn **column)
{
    size_t at = expression.first;
    while (at < expression.end && !is_reference(expression.tokens, at))
        at++;
    Access *access = at < expression.end ? access_named(expression.reads, expression.tokens->items[at].text) : NULL;
    if (!access || expression_sources(expression, access).has_other)
        return NULL;
    *column = table_column(access->table, expression.tokens->items[at + 2].text);
    return access;
}

Access *expression_as_key(Expression expression, ShapeKey *key)
{
    expression = expression_unwrapped(expression);
    const TableColumn *column;
    Access *access = as_column(expression, &column);
    if (access) {
        *key = key_of_column(expression.reads, column);
        return access;
    }
    access = sole_source(expression, &column);
    if (!access || why_not_indexable(expression, access))
        return NULL;
    const Token *start = expression_token(expression, 0);
    bool is_call = token_is_name(start) && token_is(start + 1, "(") && start[1].partner == expression.end - 1;
    *key = (ShapeKey){text_format(expression.reads, is_call ? "%s" : "(%s)", expression_sql(expression)), column, true};
    return access;
}

void expression_note_obstacle(Expression expression)
{
    const TableColumn *column;
    Access *access = sole_source(expression, &column);
    const char *obstacle = access ? why_not_indexable(expression, access) : NULL;
    if (obstacle)
        access->obstacle = text_format(expression.reads, "%s %s", expression_sql(expression), obstacle);
}
