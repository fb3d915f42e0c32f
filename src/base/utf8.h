/* UTF-8, independent of the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The width in bytes of the character at `text`, or 0 if it is invalid or incomplete. */
size_t utf8_decode(const char *text, size_t length, uint32_t *code);
bool utf8_is_valid(const char *text, size_t length);
size_t utf8_count(const char *text, size_t length);
/* The longest prefix of at most `limit` bytes that does not split a character. */
size_t utf8_prefix(const char *text, size_t length, size_t limit);
const char *utf8_skip_bom(const char *text);
