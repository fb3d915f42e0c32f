#include "sql/repair_syntax.h"

#include "base/text.h"
#include "sql/edits.h"
#include "sql/names.h"

/* Token comparisons for one statement: far more than any real one needs, and a bound on a made-up one. */
enum { MAX_GROUPING_STEPS = 2000000 };

typedef struct {
    const Tokens *tokens;
    const Token **restored; /* for each token, the one to write in its place */
    size_t steps;
} Grouping;

static bool is_constant(const Token *token)
{
    return token_is_literal(token) || token->kind == TOKEN_PARAMETER || TOKEN_IS_ANY(token, "true", "false", "null") ||
           (token_is(token - 1, "(") && token_is(token + 1, "from") && token->kind == TOKEN_WORD);
}

static void restore_if_alike(Grouping *grouping, size_t at, size_t key, size_t length)
{
    const Token *copy = &grouping->tokens->items[at];
    const Token *original = &grouping->tokens->items[key];
    for (size_t i = 0; i < length; i++, grouping->steps++)
        if (!text_equal(copy[i].text, original[i].text) && !(token_parameter(&copy[i]) && is_constant(&original[i])))
            return;
    for (size_t i = 0; i < length; i++)
        if (!text_equal(copy[i].text, original[i].text) && !grouping->restored[at + i])
            grouping->restored[at + i] = &original[i];
}

static bool ends_key(const Token *token, size_t depth)
{
    return token->kind == TOKEN_END || token->depth < depth ||
           TOKEN_IS_ANY(token, ",", "having", "window", "order", "limit", "offset", "fetch", "union", "intersect",
                        "except", "asc", "desc", "nulls");
}

static void restore_keys(Grouping *grouping, size_t list, size_t list_end, size_t key)
{
    const Tokens *tokens = grouping->tokens;
    size_t depth = tokens->items[key - 1].depth;
    for (;;) {
        size_t end = key;
        while (!ends_key(&tokens->items[end], depth))
            end = tokens_skip(tokens, end);
        size_t length = end - key;
        for (size_t at = list; length > 1 && at + length <= list_end && grouping->steps++ < MAX_GROUPING_STEPS; at++)
            restore_if_alike(grouping, at, key, length);
        while (TOKEN_IS_ANY(&tokens->items[end], "asc", "desc", "nulls", "first", "last"))
            end++;
        if (!token_is(&tokens->items[end], ",") || tokens->items[end].depth != depth)
            return;
        key = end + 1;
    }
}

static void restore_in_select(Grouping *grouping, size_t select)
{
    const Tokens *tokens = grouping->tokens;
    size_t depth = tokens->items[select].depth;
    size_t list_end = 0;
    bool must_match = token_is(&tokens->items[select + 1], "distinct");
    for (size_t at = select + 1; at < tokens->count && tokens->items[at].depth >= depth; at = tokens_skip(tokens, at)) {
        const Token *token = &tokens->items[at];
        if (token_is(token, "select"))
            return;
        if (!list_end && token_is(token, "from") && !token_is(token - 1, "distinct"))
            list_end = at;
        must_match |= token_is(token, "group") && token_is(token + 1, "by");
        if (must_match && TOKEN_IS_ANY(token, "group", "order") && token_is(token + 1, "by"))
            restore_keys(grouping, select + 1, list_end, at + 2);
    }
}

const char *repair_grouping(const TALLOC_CTX *ctx, const Tokens *tokens, TextList *guesses)
{
    Grouping grouping = {tokens, NEW_ARRAY(ctx, const Token *, tokens->count)};
    for (size_t at = 0; at < tokens->count; at++)
        if (token_is(&tokens->items[at], "select"))
            restore_in_select(&grouping, at);
    Edits edits = edits_new(ctx, tokens);
    for (size_t at = 0; at < tokens->count; at++) {
        const Token *original = grouping.restored[at];
        if (!original)
            continue;
        edits_replace(&edits, at, at + 1, original->text);
        *LIST_ADD(ctx, guesses) = text_format(ctx, "%s as %s", tokens->items[at].text, original->text);
    }
    return edits_finish(&edits);
}

/* Where the type begins that stands before the parameter at `at`; `at` itself if there is none. */
static size_t type_before(const Tokens *tokens, size_t at)
{
    const Token *items = tokens->items;
    size_t start = at;
    if (start >= 4 && token_is(&items[start - 1], "zone") && TOKEN_IS_ANY(&items[start - 3], "with", "without"))
        start -= 3;
    if (start > 0 && token_is(&items[start - 1], ")") && items[start - 1].partner > 0 &&
        TOKEN_IS_ANY(&items[items[start - 1].partner - 1], "timestamp", "timestamptz", "time", "interval", "numeric",
                     "varchar", "char"))
        start = items[start - 1].partner;
    if (start == 0 || !token_is_name(&items[start - 1]))
        return at;
    const Token *word = &items[--start];
    /* Besides the reserved words, these come before a value. */
    if (word->kind == TOKEN_WORD &&
        (sql_is_reserved(word->text) ||
         TOKEN_IS_ANY(word, "between", "by", "escape", "first", "next", "rows", "range", "groups", "zone", "like",
                      "ilike", "similar", "overlaps", "value", "passing", "content", "document", "path", "version")))
        return at;
    if (start > 0 && TOKEN_IS_ANY(word, "precision", "varying"))
        return start - 1;
    return start >= 2 && token_is(word - 1, ".") ? start - 2 : start;
}

const char *repair_constant_syntax(const TALLOC_CTX *ctx, const Tokens *tokens, TextList *guesses)
{
    Edits edits = edits_new(ctx, tokens);
    bool *closes_extract = NEW_ARRAY(ctx, bool, tokens->count);
    for (size_t at = 0; at < tokens->count; at++) {
        const Token *token = &tokens->items[at];
        size_t type = token_parameter(token) ? type_before(tokens, at) : at;
        if (type < at) {
            edits_replace(&edits, type, at + 1,
                          text_format(ctx, " %s::%s", token->text, tokens_text(ctx, tokens, type, at)));
        } else if (token_is(token, "extract") && token_is(token + 1, "(") && token_parameter(token + 2) &&
                   token_is(token + 3, "from")) {
            edits_replace(&edits, at, at + 4, text_format(ctx, "date_part(%s,", token[2].text));
            *LIST_ADD(ctx, guesses) = text_format(ctx, "extract(%s ...) as date_part()", token[2].text);
            closes_extract[token[1].partner] = true;
            at += 3;
        } else if (closes_extract[at]) {
            /* From PostgreSQL 14 extract() gives numeric, which also passes wherever double precision does. */
            edits_replace(&edits, at, at + 1, ")::numeric");
        }
    }
    return edits_finish(&edits);
}
