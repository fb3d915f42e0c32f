/* Small operations on NUL-terminated strings. Results belong to the given context. */
#pragma once

#include "base/memory.h"

/* NULL stays NULL. */
char *text_copy(const TALLOC_CTX *ctx, const char *text);
char *text_copy_bytes(const TALLOC_CTX *ctx, const char *bytes, size_t length) __attribute__((returns_nonnull));
char *text_concat(const TALLOC_CTX *ctx, const char *first, const char *second) __attribute__((returns_nonnull));
char *text_format(const TALLOC_CTX *ctx, const char *format, ...) PRINTF_LIKE(2, 3) __attribute__((returns_nonnull));
/* Without a byte-order mark and surrounding white space. */
char *text_trim(const TALLOC_CTX *ctx, const char *text);
/* ASCII letters only, as SQL folds names. */
char *text_lower(const TALLOC_CTX *ctx, const char *text);
char *text_upper(const TALLOC_CTX *ctx, const char *text);
/* The text itself, or its first `max_bytes` and an ellipsis. */
const char *text_clip(const TALLOC_CTX *ctx, const char *text, size_t max_bytes);
/* The text itself, or a copy with U+FFFD for each byte that is not UTF-8. */
const char *text_mended(const TALLOC_CTX *ctx, const char *text);
char *text_join(const TALLOC_CTX *ctx, const TextList *parts, const char *separator);
/* The first `most` parts and the number of the others: "a, b and 3 more". */
char *text_join_first(const TALLOC_CTX *ctx, const TextList *parts, const char *separator, size_t most);
/* Trimmed parts, without the empty ones. */
TextList text_split(const TALLOC_CTX *ctx, const char *text, char separator);

/* False if either is NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `text` is in an array that ends in NULL. */
bool text_is_one_of(const char *text, const char *const *choices);
bool text_list_has(const TextList *list, const char *text);
/* In a list of names and values by turns, the value of `name`, or NULL. */
const char *text_paired_with(const TextList *pairs, const char *name);
void text_list_sort(TextList *list);
bool text_sorted_list_has(const TextList *list, const char *text);

/* These take the whole string or nothing. */
bool text_to_integer(const char *text, int64_t *value);
bool text_to_real(const char *text, double *value);
bool text_to_bool(const char *text, bool *value);
/* The byte that the %XX at the start of these `length` bytes stands for; -1 if there is no such escape. */
int text_percent_escape(const char *text, size_t length);

/* Plain digits, as for a statement's parameter. */
char *text_integer(const TALLOC_CTX *ctx, int64_t value);

/* Figures for messages: "210,433", "1.5 GB", "340 ms", "2.5 h". */
char *text_count(const TALLOC_CTX *ctx, double count);
char *text_size(const TALLOC_CTX *ctx, double bytes);
char *text_duration(const TALLOC_CTX *ctx, double milliseconds);
/* The ending of a regular noun after this count: "" or "s". */
const char *text_plural(size_t count);
