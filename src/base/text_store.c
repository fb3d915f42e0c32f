#include "base/text_store.h"

enum { MIN_BLOCK_BYTES = 512, MAX_BLOCK_BYTES = 16384 };

void text_store_grow(const TALLOC_CTX *ctx, TextStore *store, size_t length)
{
    store->block_length = MIN(MAX(store->block_length * 4, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES);
    store->spare_length = MAX(length + 1, store->block_length);
    store->spare = memory_checked(talloc_size(ctx, store->spare_length));
}
