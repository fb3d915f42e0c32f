#include "sql/one_line.h"

#include "base/buffer.h"
#include "base/text.h"
#include "sql/lexer.h"
#include "sql/secrets.h"

/* How PostgreSQL 18 records that a list had more values. */
static const char shortened_list[] = " /*, ... */";

static void add_token(Buffer *out, const char *sql, const Token *token, LiteralStyle style)
{
    if (style == LITERALS_ERASED && token_is_literal(token))
        buffer_add_char(out, '?');
    else if (style == STRINGS_MASKED && token->kind == TOKEN_STRING)
        buffer_add(out, "'<redacted>'");
    else
        buffer_add_bytes(out, sql + token->start, token->end - token->start);
    if (token->kind == TOKEN_PARAMETER && text_starts_with(sql + token->end, shortened_list))
        buffer_add(out, shortened_list);
}

const char *sql_one_line(const TALLOC_CTX *ctx, const char *sql, LiteralStyle style)
{
    if (!sql)
        return NULL;
    Buffer out = buffer_new(ctx);
    TALLOC_CTX *scratch = memory_context(ctx);
    bool has_string = false;
    size_t kept_length = 0;
    for (size_t offset = 0;; talloc_free_children(scratch)) {
        size_t previous_end = offset;
        Token token;
        (void)lexer_next(scratch, sql, &offset, &token);
        if (token.kind == TOKEN_END || text_starts_with(sql + token.start, "/*"))
            break;
        if (out.length > 0 && token.start > previous_end && out.data[out.length - 1] != '(' && !token_is(&token, ")"))
            buffer_add_char(&out, ' ');
        add_token(&out, sql, &token, style);
        has_string |= token.kind == TOKEN_STRING;
        if (!token_is(&token, ";"))
            kept_length = out.length;
    }
    talloc_free(scratch);
    out.length = kept_length;
    /* Only a string can hold a password, and `password = crypt($1, password)` must stay valid SQL. */
    return has_string && style == LITERALS_KEPT ? secret_mask_passwords(ctx, buffer_text(&out)) : buffer_text(&out);
}
