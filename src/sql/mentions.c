#include "sql/mentions.h"

#include "base/text.h"
#include "sql/lexer.h"

bool sql_mentions(const TALLOC_CTX *ctx, const char *sql, const TextList *names)
{
    if (!sql || names->count == 0)
        return false;
    TALLOC_CTX *scratch = memory_context(ctx);
    Token token;
    size_t offset = 0;
    do
        (void)lexer_next(scratch, sql, &offset, &token);
    while (token.kind != TOKEN_END && !(token_is_name(&token) && text_list_has(names, token.text)));
    talloc_free(scratch);
    return token.kind != TOKEN_END;
}
