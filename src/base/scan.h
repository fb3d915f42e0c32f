/* Finds the bytes that need escaping, eight at a time: most text has none, and replies are mostly text. */
#pragma once

#include <stdint.h>
#include <string.h>

/* How many bytes at the start are printable ASCII other than `a` and `b`. */
static inline size_t scan_plain(const char *text, size_t length, char a, char b)
{
    const uint64_t ones = 0x0101010101010101;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        /* Each term sets a byte's top bit: under a space, past a tilde, past ASCII, equal to a, equal to b. */
        uint64_t flags = (word - ones * ' ') | (word + ones) | word | ((word ^ (ones * (uint8_t)a)) - ones) |
                         ((word ^ (ones * (uint8_t)b)) - ones);
        if (flags & ones * 0x80)
            break;
    }
    while (at < length && text[at] >= ' ' && text[at] <= '~' && text[at] != a && text[at] != b)
        at++;
    return at;
}
