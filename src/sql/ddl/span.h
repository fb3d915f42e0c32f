/* A run of tokens, such as an expression, and the little that is read from one. */
#pragma once

#include "sql/lexer.h"

/* {0} is the empty span. */
typedef struct {
    const Tokens *tokens;
    size_t first;
    size_t end;
} Span;

typedef LIST(Span) SpanList;

bool span_is_empty(Span span);
/* Past the end, a TOKEN_END. */
const Token *span_token(Span span, size_t index);
/* As written, with one space for any white space and comments. */
char *span_text(const TALLOC_CTX *ctx, Span span);
/* Without the parentheses around all of it. */
Span span_unwrapped(Span span);
/* Split at a comma or a word that stands outside brackets. */
SpanList span_split(const TALLOC_CTX *ctx, Span span, const char *separator);
/* The conditions that must all hold: the parts of any nesting of ANDs. */
SpanList span_conjuncts(const TALLOC_CTX *ctx, Span span);
/* The name, if that is all there is; otherwise NULL. */
const char *span_name(Span span);
/* The c of `c IS NOT NULL`; otherwise NULL. */
const char *span_not_null_column(Span span);
/* Whether `name` stands in it other than as a function, a type or an alias. */
bool span_mentions(Span span, const char *name);
/* What a string token holds, without reading backslash escapes; the text of any other token. */
const char *token_value(const TALLOC_CTX *ctx, const Token *token);
