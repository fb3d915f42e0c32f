#include "sql/guard.h"

#include <string.h>

#include "base/text.h"
#include "sql/secrets.h"

/* The protocol counts parameters in 16 bits. */
enum { MAX_PARAMETERS = 65535 };

struct GuardedSql {
    const char *text;
    Tokens tokens;
    ReadKind kind;
    References references;
    size_t parameter_count;
    bool may_show_passwords;
};

static Error *not_a_read(const TALLOC_CTX *ctx, const Token *token)
{
    /* What copying from a web page or a chat leaves behind. To PostgreSQL a no-break space is a letter. */
    if (token->kind == TOKEN_WORD && strstr(token->text, "\xc2\xa0"))
        return error_rejected(ctx, "unreadable", "Cannot read the SQL: it has no-break spaces. Type plain ones.");
    if (token->kind == TOKEN_OPERATOR && text_starts_with(token->text, "```"))
        return error_rejected(ctx, "unreadable", "Cannot read the SQL: remove the Markdown fence around it.");
    if (TOKEN_IS_ANY(token, "describe", "desc"))
        return error_hint(error_rejected(ctx, "not_a_read", "Refused: PostgreSQL has no DESCRIBE."),
                          "The describe tool shows a table's columns.");
    const char *word = token->kind == TOKEN_WORD ? text_upper(ctx, token->text) : "this";
    Error *error = error_rejected(ctx, "not_a_read", "Refused: pgsounder is read-only, and %s is not a read.", word);
    return error_hint(error, "Send one SELECT, WITH, VALUES, TABLE, SHOW, or an EXPLAIN of a read.");
}

static bool opens_read(const Token *token)
{
    return TOKEN_IS_ANY(token, "select", "with", "values", "table");
}

static Error *expect_read(const TALLOC_CTX *ctx, const Token *token)
{
    while (token_is(token, "("))
        token++;
    return opens_read(token) ? NULL : not_a_read(ctx, token);
}

/* Past `keyword` and the one name that follows it. */
static size_t skip_through(const Tokens *tokens, size_t at, const char *keyword)
{
    size_t depth = tokens->items[at].depth;
    while (at < tokens->count && tokens->items[at].depth == depth && !token_is(&tokens->items[at], keyword))
        at = tokens_skip(tokens, at);
    return MIN(at + 2, tokens->count);
}

static bool accept(const Tokens *tokens, size_t *at, const char *text)
{
    if (!token_is(&tokens->items[*at], text))
        return false;
    *at = tokens_skip(tokens, *at);
    return true;
}

/* Each query of a WITH list, and the statement after the list, must be a read. */
static Error *check_with(const TALLOC_CTX *ctx, const Tokens *tokens, size_t at)
{
    if (token_is(&tokens->items[at], "recursive") && !TOKEN_IS_ANY(&tokens->items[at + 1], "as", "("))
        at++;
    do {
        bool has_name = token_is_name(&tokens->items[at]);
        at = tokens_skip(tokens, at);
        accept(tokens, &at, "(");
        bool has_as = accept(tokens, &at, "as");
        accept(tokens, &at, "not");
        accept(tokens, &at, "materialized");
        const Token *body = &tokens->items[at];
        if (!has_name || !has_as || !accept(tokens, &at, "("))
            return error_rejected(ctx, "unreadable", "Cannot read the SQL: WITH takes name AS (query).");
        TRY(expect_read(ctx, body));
        if (token_is(&tokens->items[at], "search"))
            at = skip_through(tokens, at, "set");
        if (token_is(&tokens->items[at], "cycle"))
            at = skip_through(tokens, at, "using");
    } while (accept(tokens, &at, ","));
    return expect_read(ctx, &tokens->items[at]);
}

static bool is_row_lock(const Token *token)
{
    if (!token_is(token, "for"))
        return false;
    return TOKEN_IS_ANY(token + 1, "update", "share") ||
           (TOKEN_IS_ANY(token + 1, "no", "key") && TOKEN_IS_ANY(token + 2, "key", "share"));
}

static Error *holds_passwords(const TALLOC_CTX *ctx, const char *name)
{
    return error_rejected(ctx, "secret", "Refused: %s may hold passwords.", name);
}

static Error *check_clauses(const TALLOC_CTX *ctx, const Tokens *tokens, size_t first)
{
    const bool *labels = sql_labels(ctx, tokens);
    /* In substring(x FROM 1 FOR share), FOR takes a column. */
    bool for_takes_length[SQL_MAX_NESTING + 1] = {false};
    for (size_t i = first; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        if (token_is(token, "("))
            for_takes_length[token->depth + 1] =
                i > 0 && TOKEN_IS_ANY(token - 1, "substring", "overlay") && !labels[i - 1] && !opens_read(token + 1);
        bool is_alias = labels[i] && !token_is(token - 1, ".");
        if (token_is_name(token) && !is_alias && secret_catalog(token->text))
            return holds_passwords(ctx, token->text);
        if (labels[i])
            continue;
        if (token_is(token, "with") && (i == first || token_is(token - 1, "(")))
            TRY(check_with(ctx, tokens, i + 1));
        if (token_is(token, "into"))
            return error_rejected(ctx, "not_a_read", "Refused: pgsounder is read-only, and INTO writes a table.");
        if (is_row_lock(token) && !for_takes_length[token->depth])
            return error_hint(error_rejected(ctx, "row_lock", "Refused: pgsounder is read-only and locks no rows."),
                              "Leave out FOR UPDATE or FOR SHARE.");
    }
    return NULL;
}

/* Settings are named by the word after SHOW, or by a string given to something that reads them. */
static Error *check_settings(GuardedSql *guarded)
{
    guarded->may_show_passwords = guarded->kind == READ_SHOW;
    FOR_EACH (token, &guarded->tokens)
        guarded->may_show_passwords |= token_is_name(token) && secret_may_be_quoted_by(token->text);
    if (!guarded->may_show_passwords)
        return NULL;
    FOR_EACH (token, &guarded->tokens) {
        const char *name = token->text;
        if (token->kind == TOKEN_STRING && name[0] == '\'')
            name = text_copy_bytes(guarded, name + 1, strlen(name) - 2);
        if (secret_setting(name))
            return holds_passwords(guarded, name);
    }
    return NULL;
}

static size_t skip_explain_options(const Tokens *tokens)
{
    size_t at = 1;
    const Token *token = &tokens->items[at];
    if (token_is(token, "(") && !token_is(token + 1, "(") && !opens_read(token + 1))
        return tokens_skip(tokens, at);
    while (TOKEN_IS_ANY(&tokens->items[at], "analyze", "analyse", "verbose"))
        at++;
    return at;
}

static Error *keep_one_statement(const TALLOC_CTX *ctx, Tokens *tokens)
{
    while (tokens->count > 0 && token_is(&tokens->items[tokens->count - 1], ";"))
        tokens->items[--tokens->count] = (Token){.kind = TOKEN_END, .text = ""};
    if (tokens->count == 0)
        return error_rejected(ctx, "empty", "The SQL holds no statement.");
    FOR_EACH (token, tokens)
        if (token_is(token, ";"))
            return error_hint(error_rejected(ctx, "multiple_statements", "Refused: more than one statement."),
                              "Send one read-only statement in each call.");
    return NULL;
}

static Error *count_parameters(GuardedSql *guarded)
{
    FOR_EACH (token, &guarded->tokens) {
        size_t number = token_parameter(token);
        if (number > MAX_PARAMETERS)
            return error_rejected(guarded, "unreadable", "Parameters end at $%d.", MAX_PARAMETERS);
        guarded->parameter_count = MAX(guarded->parameter_count, number);
    }
    return NULL;
}

Error *guard_check(const TALLOC_CTX *ctx, const char *sql, const GuardedSql **result)
{
    GuardedSql *guarded = NEW(ctx, GuardedSql);
    Tokens *tokens = &guarded->tokens;
    TRY(sql_tokenize(guarded, sql, tokens));
    TRY(keep_one_statement(guarded, tokens));

    if (token_is(tokens->items, "show")) {
        guarded->kind = READ_SHOW;
    } else {
        guarded->kind = token_is(tokens->items, "explain") ? READ_EXPLAIN : READ_ROWS;
        size_t first = guarded->kind == READ_EXPLAIN ? skip_explain_options(tokens) : 0;
        TRY(expect_read(guarded, &tokens->items[first]));
        TRY(check_clauses(guarded, tokens, first));
        guarded->references = sql_references(guarded, tokens);
    }
    TRY(check_settings(guarded));
    TRY(count_parameters(guarded));
    guarded->text = text_copy_bytes(guarded, tokens->source, tokens->items[tokens->count - 1].end);
    *result = guarded;
    return NULL;
}

const char *guarded_text(const GuardedSql *guarded)
{
    return guarded->text;
}

const Tokens *guarded_tokens(const GuardedSql *guarded)
{
    return &guarded->tokens;
}

ReadKind guarded_kind(const GuardedSql *guarded)
{
    return guarded->kind;
}

const References *guarded_references(const GuardedSql *guarded)
{
    return &guarded->references;
}

size_t guarded_parameter_count(const GuardedSql *guarded)
{
    return guarded->parameter_count;
}

bool guarded_may_show_passwords(const GuardedSql *guarded)
{
    return guarded->may_show_passwords;
}
