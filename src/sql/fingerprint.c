/* Hashes the tokens from the inside out: a pair of brackets counts as one token, whose hash is that of its contents.
 * In a list of values, an item like the one before it adds nothing. It runs over thousands of texts in one call, so it
 * builds no tree. */

#include "sql/fingerprint.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "sql/lexer.h"

enum { MAX_SCHEMAS = 8 };

typedef struct {
    const Tokens *tokens;
    const char *schemas[MAX_SCHEMAS + 1]; /* ends in NULL */
} Hasher;

static uint64_t with_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash + 1);
}

static uint64_t with_hash(uint64_t hash, uint64_t part)
{
    return XXH3_64bits_withSeed(&part, sizeof part, hash + 1);
}

static bool is_opening(const Token *token)
{
    return token->kind == TOKEN_PUNCTUATION && (*token->text == '(' || *token->text == '[');
}

static bool is_mark(const Token *token, char mark)
{
    return token->kind == TOKEN_PUNCTUATION && *token->text == mark;
}

static bool is_word(const Token *token, const char *word)
{
    return token->kind == TOKEN_WORD && strcmp(token->text, word) == 0;
}

static uint64_t find_schemas(Hasher *hasher)
{
    uint64_t hash = 0;
    size_t count = 0;
    const Token *end = hasher->tokens->items + hasher->tokens->count;
    for (const Token *token = hasher->tokens->items + 1; token < end && count < MAX_SCHEMAS; token++) {
        if (!is_mark(token + 1, '.') || !token_is_name(token) || text_is_one_of(token->text, hasher->schemas))
            continue;
        /* The FROM of extract(year FROM t.at) is followed by a column. */
        bool is_argument = token - hasher->tokens->items >= 3 && is_opening(token - 3) && !is_word(token - 2, "select");
        if (TOKEN_IS_ANY(token - 1, "from", "join", "update", "into") && !is_argument &&
            !(token - hasher->tokens->items >= 2 && is_word(token - 2, "distinct"))) {
            hasher->schemas[count++] = token->text;
            hash = with_text(hash, token->text);
        }
    }
    return hash;
}

static uint64_t hash_range(const Hasher *hasher, size_t first, size_t end, bool is_value);

/* Items parted by commas. */
static uint64_t hash_list(const Hasher *hasher, size_t first, size_t end)
{
    uint64_t hash = 0;
    uint64_t previous = 0;
    for (size_t start = first, at; start < end; start = at + 1) {
        for (at = start; at < end && !is_mark(&hasher->tokens->items[at], ',');)
            at = tokens_skip(hasher->tokens, at);
        bool is_subquery = is_word(&hasher->tokens->items[first], "select");
        uint64_t item = hash_range(hasher, start, at, !is_subquery);
        if (item != previous || is_subquery)
            hash = with_hash(hash, item);
        previous = item;
    }
    return hash;
}

/* The end of the rows that follow VALUES. */
static size_t end_of_rows(const Tokens *tokens, size_t at)
{
    at = tokens_skip(tokens, at);
    while (is_mark(&tokens->items[at], ',') && is_opening(&tokens->items[at + 1]))
        at = tokens_skip(tokens, at + 1);
    return at;
}

/* Among values, a constant, NULL and DEFAULT are as good as a parameter. */
static uint64_t hash_range(const Hasher *hasher, size_t first, size_t end, bool is_value)
{
    uint64_t hash = 0;
    for (size_t at = first; at < end;) {
        const Token *token = &hasher->tokens->items[at];
        size_t next = tokens_skip(hasher->tokens, at);
        if (is_word(token, "values") && is_opening(token + 1)) {
            next = end_of_rows(hasher->tokens, at + 1);
            hash = with_hash(with_text(hash, "values"), hash_list(hasher, at + 1, next));
        } else if (is_opening(token) && at > first && (is_word(token - 1, "in") || is_word(token - 1, "array"))) {
            hash = with_hash(hash, hash_list(hasher, at + 1, token->partner));
        } else if (is_opening(token)) {
            hash = with_hash(hash, hash_range(hasher, at + 1, token->partner, is_value));
        } else if (token->kind == TOKEN_PARAMETER ||
                   (is_value && (token_is_literal(token) || TOKEN_IS_ANY(token, "null", "default", "true", "false")))) {
            hash = with_text(hash, "$");
        } else if (is_mark(token + 1, '.') && text_is_one_of(token->text, hasher->schemas)) {
            hash = with_text(hash, "$schema");
        } else if (!is_mark(token, ';')) {
            hash = with_text(hash, token->text);
        }
        at = next;
    }
    return hash;
}

SqlFingerprint sql_fingerprint(const TALLOC_CTX *ctx, const char *sql)
{
    TALLOC_CTX *scratch = memory_scratch(ctx);
    Tokens tokens = {0};
    SqlFingerprint fingerprint = {0};
    if (sql_tokenize(scratch, sql, &tokens) || tokens.count == 0) {
        fingerprint.form = with_text(0, sql);
    } else {
        Hasher hasher = {&tokens};
        fingerprint.schemas = find_schemas(&hasher);
        fingerprint.form = hash_range(&hasher, 0, tokens.count, false);
    }
    talloc_free(scratch);
    return fingerprint;
}

static bool is_constant(const Token *token)
{
    return token_is_literal(token) || token->kind == TOKEN_PARAMETER ||
           (token->kind == TOKEN_WORD && strchr("tfn", *token->text) && TOKEN_IS_ANY(token, "true", "false", "null"));
}

uint64_t sql_run_fingerprint(const TALLOC_CTX *ctx, const char *sql)
{
    uint64_t hash = 0;
    bool follows_constant = false;
    TALLOC_CTX *scratch = memory_context(ctx);
    for (size_t offset = 0;; talloc_free_children(scratch)) {
        Token token;
        (void)lexer_next(scratch, sql, &offset, &token);
        if (token.kind == TOKEN_END)
            break;
        /* A minus sign belongs to its number once the statement is normalized. */
        bool is_filler = token.kind >= TOKEN_OPERATOR && !token.text[1] && strchr(",;-", token.text[0]);
        if (is_filler || (follows_constant && is_constant(&token)))
            continue;
        follows_constant = is_constant(&token);
        const char *text = follows_constant ? "?" : token.text;
        hash = XXH3_64bits_withSeed(text, strlen(text), hash);
    }
    talloc_free(scratch);
    return hash;
}
