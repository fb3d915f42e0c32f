#include "sql/references.h"

#include <string.h>

#include "base/text.h"
#include "sql/names.h"

/* What is known of the query at one bracket depth. */
typedef struct {
    bool is_select;
    bool in_from;
} BracketLevel;

const bool *sql_labels(const TALLOC_CTX *ctx, const Tokens *tokens)
{
    bool *labels = NEW_ARRAY(ctx, bool, tokens->count + 1);
    for (size_t i = 1; i < tokens->count; i++) {
        const Token *previous = &tokens->items[i - 1];
        bool introduces_name = token_is(previous, ".") || (token_is(previous, "as") && !labels[i - 1]);
        labels[i] = introduces_name && token_is_name(&tokens->items[i]);
    }
    return labels;
}

/* Follows the clauses, and says whether a relation's name comes after this token. Errs towards "no", which makes the
 * name a possible call. */
static bool precedes_relation(const Token *token, const Token *previous, BracketLevel *level)
{
    if (token_is(token, "select")) {
        *level = (BracketLevel){.is_select = true};
    } else if (token_is(token, "from")) {
        if (token_is(previous, "distinct"))
            return false;
        level->in_from = level->is_select;
    } else if (TOKEN_IS_ANY(token, "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for",
                            "union", "intersect", "except")) {
        level->in_from = false;
    }
    return token_is(token, "table") || (level->in_from && TOKEN_IS_ANY(token, "from", "join", "only", ","));
}

static void drop_repeats(TextList *names)
{
    text_list_sort(names);
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++)
        if (kept == 0 || strcmp(names->items[kept - 1], names->items[i]) != 0)
            names->items[kept++] = names->items[i];
    names->count = kept;
}

References sql_references(const TALLOC_CTX *ctx, const Tokens *tokens)
{
    References found = {0};
    const bool *labels = sql_labels(ctx, tokens);
    BracketLevel levels[SQL_MAX_NESTING + 2];
    levels[0] = (BracketLevel){0};
    size_t relation_start = SIZE_MAX;
    size_t chain_start = SIZE_MAX; /* the first name of a.b.c; none in (x).b.c, where every part can be a call */

    for (size_t i = 0; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        const Token *previous = &tokens->items[i ? i - 1 : tokens->count];
        bool follows_dot = token_is(previous, ".");
        if (!follows_dot && !token_is(token, "."))
            chain_start = token_is_name(token) ? i : SIZE_MAX;
        levels[token->depth + 1] = (BracketLevel){0};
        if (!labels[i] && precedes_relation(token, previous, &levels[token->depth]))
            relation_start = i + 1;
        found.has_relations |= TOKEN_IS_ANY(token, "from", "table");
        if (!token_is_name(token))
            continue;

        if (token_is(token + 1, "(")) {
            if (follows_dot || token->kind == TOKEN_QUOTED_NAME || !sql_is_reserved(token->text))
                *LIST_ADD(ctx, &found.calls) = token->text;
        } else if (follows_dot) {
            bool is_relation = chain_start != SIZE_MAX && (chain_start == relation_start || token_is(token + 1, "."));
            if (!is_relation)
                *LIST_ADD(ctx, &found.attributes) = token->text;
        }
    }
    drop_repeats(&found.calls);
    drop_repeats(&found.attributes);
    return found;
}
