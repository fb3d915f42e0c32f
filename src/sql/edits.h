/* Rewrites tokenized SQL piece by piece, keeping the text and the comments around the pieces. */
#pragma once

#include "base/buffer.h"
#include "sql/lexer.h"

/* Edits must come in the order of the source. */
typedef struct {
    const Tokens *tokens;
    Buffer out;
    size_t copied; /* bytes of the source that are dealt with */
} Edits;

Edits edits_new(const TALLOC_CTX *ctx, const Tokens *tokens);
/* Puts `text` in place of the tokens from `first` up to, and without, `end`; before `first` if the two are equal. */
void edits_replace(Edits *edits, size_t first, size_t end, const char *text);
const char *edits_finish(Edits *edits);
