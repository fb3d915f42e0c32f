/* Copies of many short texts, packed into blocks: an allocation for each would cost more than most of them hold. */
#pragma once

#include <string.h>

#include "base/memory.h"

/* Starts as {0}. */
typedef struct {
    char *spare; /* the unused end of the newest block */
    size_t spare_length;
    size_t block_length;
} TextStore;

/* Starts a new block on `ctx`, with room for `length` bytes and a terminator. */
void text_store_grow(const TALLOC_CTX *ctx, TextStore *store, size_t length);

/* A terminated copy, which lives as long as `ctx`. It is no talloc context. */
static inline const char *text_store_add(const TALLOC_CTX *ctx, TextStore *store, const char *text, size_t length)
{
    if (length == 0)
        return "";
    if (length >= store->spare_length)
        text_store_grow(ctx, store, length);
    char *stored = memcpy(store->spare, text, length);
    stored[length] = '\0';
    store->spare += length + 1;
    store->spare_length -= length + 1;
    return stored;
}
