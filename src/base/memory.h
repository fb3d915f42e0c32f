/* Allocation on talloc contexts, and growable lists. Running out of memory ends the process: nothing here fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <talloc.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

/* -1, 0 or 1, for a comparison function; 0 if either is NAN. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Zeroed memory. Each allocation is itself a context for others. */
#define NEW(ctx, Type) ((Type *)memory_zeroed(ctx, 1, sizeof(Type)))
#define NEW_ARRAY(ctx, Type, count) ((Type *)memory_zeroed(ctx, count, sizeof(Type)))

TALLOC_CTX *memory_context(const TALLOC_CTX *parent);
/* A context for many small, short-lived allocations. They are cheap if talloc_free_children() empties it often. */
TALLOC_CTX *memory_scratch(const TALLOC_CTX *parent);
void *memory_zeroed(const TALLOC_CTX *ctx, size_t count, size_t size) __attribute__((returns_nonnull));
/* Passes a fresh allocation through, or aborts if it is NULL. */
void *memory_checked(void *allocation) __attribute__((returns_nonnull));

/* A growable array that starts as {0}: typedef LIST(Column) ColumnList; */
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

/* Appends a zeroed item and yields its address, which holds until the next append. */
#define LIST_ADD(ctx, list)                                                                                            \
    ((list)->items = list_reserve(ctx, (list)->items, &(list)->capacity, (list)->count, sizeof(*(list)->items)),       \
     &(list)->items[(list)->count++])

/* Declares `item` as a pointer to each element in turn. */
#define FOR_EACH(item, list)                                                                                           \
    for (__typeof__(*(list)->items) *item = (list)->items; item && item < (list)->items + (list)->count; item++)

#define LIST_SORT(list, compare) list_sort((list)->items, (list)->count, sizeof(*(list)->items), compare)
/* In a list sorted by `compare`, an item that matches the key, or NULL. */
#define LIST_SEARCH(list, key, compare) list_search(key, (list)->items, (list)->count, sizeof(*(list)->items), compare)
/* The position of the first item that does not sort before the key; `count` if all do. */
#define LIST_LOWER_BOUND(list, key, compare)                                                                           \
    list_lower_bound(key, (list)->items, (list)->count, sizeof(*(list)->items), compare)

typedef LIST(const char *) TextList;
typedef LIST(size_t) PositionList;

void *list_reserve(const TALLOC_CTX *ctx, void *items, size_t *capacity, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
void list_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));
void *list_search(const void *key, const void *items, size_t count, size_t item_size,
                  int (*compare)(const void *, const void *));
size_t list_lower_bound(const void *key, const void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *));
