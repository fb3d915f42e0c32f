#include "analysis/privacy/aliases.h"

static bool ends_expression(const Token *token)
{
    if (TOKEN_IS_ANY(token, "by", "join", "like", "ilike", "between", "over", "filter"))
        return false;
    return token_is_identifier(token) || token_is_literal(token) || TOKEN_IS_ANY(token, ")", "]", "end");
}

/* `name (` opens a column list after a relation or AS, or when the query of a WITH follows. */
static bool opens_column_list(const Tokens *tokens, size_t name)
{
    const Token *token = &tokens->items[name];
    const Token *after = &tokens->items[tokens_skip(tokens, name + 1)];
    if (token_is(after, "as") && TOKEN_IS_ANY(after + 1, "(", "materialized", "not"))
        return true;
    return !TOKEN_IS_ANY(token, "filter", "over", "by") && (token_is(token - 1, "as") || ends_expression(token - 1));
}

static bool values_read_rows(const Tokens *tokens, size_t at)
{
    size_t depth = tokens->items[at].depth;
    for (const Token *token = &tokens->items[at + 1];
         token->kind != TOKEN_END && (token->depth > depth || TOKEN_IS_ANY(token, "(", ")", ",")); token++) {
        if (token->depth < depth)
            break;
        bool is_type = token_is(token - 1, "::") || token[1].kind == TOKEN_STRING;
        if (token_is_identifier(token) && !is_type && !token_is(token + 1, "("))
            return true;
    }
    return false;
}

Aliases aliases_of(const TALLOC_CTX *ctx, const Tokens *tokens)
{
    Aliases aliases = {0};
    for (size_t i = 0; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        if (token_is(token, "values")) {
            aliases.values_read_rows = aliases.values_read_rows || values_read_rows(tokens, i);
        } else if (i == 0 || !token_is_name(token)) {
            continue;
        } else if (!token_is(token + 1, "(")) {
            if (token_is(token - 1, "as") || (token_is_identifier(token) && ends_expression(token - 1)))
                *LIST_ADD(ctx, &aliases.labelled) = token->text;
        } else if (token_is_identifier(token) && opens_column_list(tokens, i)) {
            for (size_t j = i + 2; j < token[1].partner; j = tokens_skip(tokens, j))
                if (token_is_name(&tokens->items[j]))
                    *LIST_ADD(ctx, &aliases.listed) = tokens->items[j].text;
        }
    }
    return aliases;
}
