#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_checked(void *allocation)
{
    if (!allocation) {
        fputs("pgsounder: out of memory\n", stderr);
        abort();
    }
    return allocation;
}

TALLOC_CTX *memory_context(const TALLOC_CTX *parent)
{
    return memory_checked(talloc_new(parent));
}

TALLOC_CTX *memory_scratch(const TALLOC_CTX *parent)
{
    enum { SCRATCH_BYTES = 64 << 10 };
    return memory_checked(talloc_pool(parent, SCRATCH_BYTES));
}

void *memory_zeroed(const TALLOC_CTX *ctx, size_t count, size_t size)
{
    bool overflows = size != 0 && count > SIZE_MAX / size;
    return memory_checked(overflows ? NULL : talloc_zero_size(ctx, count * size));
}

void *list_reserve(const TALLOC_CTX *ctx, void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count == *capacity) {
        /* Most lists of large items, such as a table's indexes, hold one or two. */
        *capacity = MAX(*capacity * 2, item_size > 4 * sizeof(void *) ? 2 : 8);
        items = memory_checked(talloc_realloc_size(ctx, items, *capacity * item_size));
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void list_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

void *list_search(const void *key, const void *items, size_t count, size_t item_size,
                  int (*compare)(const void *, const void *))
{
    return count > 0 ? bsearch(key, items, count, item_size, compare) : NULL;
}

size_t list_lower_bound(const void *key, const void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *))
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * item_size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
