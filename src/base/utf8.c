#include "base/utf8.h"

#include <string.h>

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

size_t utf8_decode(const char *text, size_t length, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    size_t width = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || width > length)
        return 0;
    *code = lead & (0x7fU >> width);
    for (size_t i = 1; i < width; i++) {
        if (!is_continuation(text[i]))
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[width] || *code > 0x10ffff || is_surrogate ? 0 : width;
}

bool utf8_is_valid(const char *text, size_t length)
{
    uint32_t code;
    for (size_t at = 0, width; at < length; at += width) {
        width = utf8_decode(text + at, length - at, &code);
        if (!width)
            return false;
    }
    return true;
}

size_t utf8_count(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += !is_continuation(text[at]);
    return count;
}

size_t utf8_prefix(const char *text, size_t length, size_t limit)
{
    if (length <= limit)
        return length;
    for (int stepped = 0; stepped < 3 && limit > 0 && is_continuation(text[limit]); stepped++)
        limit--;
    return limit;
}

const char *utf8_skip_bom(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}
