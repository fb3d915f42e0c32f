#include "analysis/plan/conditions.h"

#include <ctype.h>

#include "base/text.h"
#include "sql/lexer.h"

/* The server prints keywords in capitals, and quotes any name that has one. */
static bool is_identifier(const Tokens *tokens, const Token *token)
{
    return token_is_name(token) && !isupper((unsigned char)tokens->source[token->start]) &&
           !TOKEN_IS_ANY(token, "true", "false");
}

static bool compares(const Token *token)
{
    return TOKEN_IS_ANY(token, "=", "<", ">", "<=", ">=", "~~", "is");
}

/* A type's name may be several words, with a length and array brackets. */
static size_t skip_type(const Tokens *tokens, size_t at)
{
    while (is_identifier(tokens, &tokens->items[at]) || TOKEN_IS_ANY(&tokens->items[at], ".", "(", "["))
        at = tokens_skip(tokens, at);
    return at;
}

/* The column is the tokens from `first` up to `end`; `openings` has the open bracket of each depth. */
static ColumnUse read_use(const TALLOC_CTX *ctx, const Tokens *tokens, size_t first, size_t end, const size_t *openings)
{
    const Token *items = tokens->items;
    ColumnUse use = {.name = items[end - 1].text};
    if (first > 0 && token_is(&items[first - 1], "(") && token_is(&items[end], ")") &&
        token_is(&items[end + 1], "::") && !(first > 1 && is_identifier(tokens, &items[first - 2]))) {
        size_t type = end + 2;
        first--;
        end = skip_type(tokens, type);
        use.cast = tokens_text(ctx, tokens, type, end);
    }
    size_t opening = items[first].depth > 0 ? openings[items[first].depth - 1] : 0;
    if (opening > 0 &&
        (is_identifier(tokens, &items[opening - 1]) || TOKEN_IS_ANY(&items[opening - 1], "extract", "coalesce")))
        use.function = items[opening - 1].text;
    use.is_compared = !use.function && (compares(&items[end]) || (first > 0 && compares(&items[first - 1])));
    return use;
}

ColumnUseList node_column_uses(const TALLOC_CTX *ctx, const PlanNode *node, const char *key)
{
    ColumnUseList uses = {0};
    Tokens tokens = {0};
    if (!node_text(node, key) || sql_tokenize(ctx, node_text(node, key), &tokens))
        return uses;
    size_t openings[SQL_MAX_NESTING + 1] = {0};
    for (size_t at = 0; at < tokens.count; at++) {
        const Token *token = &tokens.items[at];
        if (TOKEN_IS_ANY(token, "(", "["))
            openings[token->depth] = at;
        if (token_is(token, "::"))
            at = skip_type(&tokens, at + 1) - 1;
        if (!is_identifier(&tokens, token) || (at > 0 && token_is(token - 1, ".")) || token_is(token + 1, "("))
            continue;
        bool is_qualified = token_is(token + 1, ".") && token_is_name(token + 2);
        if (!is_qualified || (text_equal(token->text, node->alias) && !token_is(token + 3, "(")))
            *LIST_ADD(ctx, &uses) = read_use(ctx, &tokens, at, at + (is_qualified ? 3 : 1), openings);
    }
    return uses;
}
