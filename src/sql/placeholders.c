#include "sql/placeholders.h"

#include <string.h>

#include "base/json_reader.h"
#include "base/text.h"
#include "sql/edits.h"

typedef struct {
    size_t end;            /* past its last token; 0 if there is none */
    const char *joined_to; /* the operator that the lexer made one with it, as in id=? */
    const char *name;
} Placeholder;

static bool stands_for_value(const Tokens *tokens, size_t at)
{
    const Token *before = &tokens->items[at - 1];
    if (at > 1 && token_is(before - 1, "."))
        return false;
    return before->kind == TOKEN_OPERATOR || (at > 1 && token_is(before - 1, "time") && token_is(before, "zone")) ||
           TOKEN_IS_ANY(before, "(", "[", ",", "select", "where", "and", "or", "not", "between", "like", "ilike",
                        "limit", "offset", "when", "then", "else", "from", "interval");
}

static Placeholder marked_by_operator(const TALLOC_CTX *ctx, const Tokens *tokens, size_t at)
{
    static const char *const joined[] = {"=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "||", "->>", "@>", NULL};
    const Token *token = &tokens->items[at];
    size_t length = strlen(token->text) - 1;
    char mark = token->text[length];
    if (mark != '?' && mark != '%')
        return (Placeholder){0};
    const char *joined_to = text_copy_bytes(ctx, token->text, length);
    if (length ? !text_is_one_of(joined_to, joined) : !stands_for_value(tokens, at))
        return (Placeholder){0};
    if (mark == '?')
        return (Placeholder){at + 1, joined_to};
    if (token_is(token + 1, "s") && token[1].start == token->end)
        return (Placeholder){at + 2, joined_to};
    if (token_is(token + 1, "(") && token[1].partner == at + 3 && token_is(token + 4, "s"))
        return (Placeholder){at + 5, joined_to, token[2].text};
    return (Placeholder){0};
}

static Placeholder placeholder_at(const TALLOC_CTX *ctx, const Tokens *tokens, size_t at)
{
    const Token *token = &tokens->items[at];
    if (token->kind == TOKEN_OPERATOR)
        return marked_by_operator(ctx, tokens, at);
    /* a[:n] is a slice. */
    bool is_named = token_is(token, ":") && token[1].kind == TOKEN_WORD && token[1].start == token->end &&
                    stands_for_value(tokens, at) && !token_is(token - 1, "[");
    return is_named ? (Placeholder){at + 2, "", token[1].text} : (Placeholder){0};
}

const char *sql_number_placeholders(const TALLOC_CTX *ctx, const char *sql)
{
    Tokens tokens = {0};
    if (!strpbrk(sql, "?:%") || sql_tokenize(ctx, sql, &tokens))
        return sql;
    FOR_EACH (token, &tokens)
        if (token->kind == TOKEN_PARAMETER)
            return sql;
    Edits edits = edits_new(ctx, &tokens);
    json_t *numbers = json_owned_by(ctx, json_object());
    json_int_t count = 0;
    for (size_t at = 1; at < tokens.count; at++) {
        Placeholder found = placeholder_at(ctx, &tokens, at);
        if (!found.end)
            continue;
        json_int_t number = found.name ? json_integer_value(json_object_get(numbers, found.name)) : 0;
        number = number ? number : ++count;
        if (found.name)
            json_object_set_new(numbers, found.name, json_integer(number));
        edits_replace(&edits, at, found.end, text_format(ctx, "%s $%lld", found.joined_to, (long long)number));
        /* A lone ? or % right after a value is an operator. */
        at = TOKEN_IS_ANY(&tokens.items[found.end], "?", "%") ? found.end : found.end - 1;
    }
    return count > 0 ? edits_finish(&edits) : sql;
}
