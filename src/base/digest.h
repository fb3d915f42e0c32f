/* Hashes and random identifiers, as lower-case hexadecimal. */
#pragma once

#include "base/memory.h"

enum { SHA256_HEX_LENGTH = 64 };

char *digest_sha256(const TALLOC_CTX *ctx, const char *bytes, size_t length);
/* The time it takes tells nothing of where the two differ, nor of their lengths. */
bool digest_equal_secrets(const char *a, const char *b);
/* Writes `digits` (even, at most 64) unpredictable digits and a terminator. */
void digest_random(char *out, size_t digits);
bool digest_is_hex(const char *text, size_t digits);
