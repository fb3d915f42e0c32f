#include "sql/edits.h"

Edits edits_new(const TALLOC_CTX *ctx, const Tokens *tokens)
{
    return (Edits){.tokens = tokens, .out = buffer_new(ctx)};
}

void edits_replace(Edits *edits, size_t first, size_t end, const char *text)
{
    const Tokens *tokens = edits->tokens;
    size_t last_end = tokens->count ? tokens->items[tokens->count - 1].end : 0;
    size_t start = first < tokens->count ? tokens->items[first].start : last_end;
    if (start > edits->copied)
        buffer_add_bytes(&edits->out, tokens->source + edits->copied, start - edits->copied);
    buffer_add(&edits->out, text);
    edits->copied = MAX(edits->copied, end > first ? tokens->items[end - 1].end : start);
}

const char *edits_finish(Edits *edits)
{
    buffer_add(&edits->out, edits->tokens->source + edits->copied);
    return buffer_text(&edits->out);
}
