#include "base/nearest.h"

#include <ctype.h>

#include "base/buffer.h"

/* No PostgreSQL name is longer, and the bound keeps the comparison's cost fixed. */
enum { MAX_COMPARED = 64 };

/* Letter case and word separators are not misspellings. */
static size_t fold(const char *name, char *folded)
{
    size_t length = 0;
    for (; *name && length < MAX_COMPARED; name++)
        if (!strchr("_- ", *name))
            folded[length++] = (char)tolower((unsigned char)*name);
    folded[length] = '\0';
    return length;
}

/* Edits that turn one into the other; swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0)
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void nearest_offer(Nearest *nearest, const char *name, const char *label)
{
    char typed[MAX_COMPARED + 1];
    char offered[MAX_COMPARED + 1];
    size_t typed_length = fold(nearest->typed, typed);
    size_t offered_length = fold(name, offered);
    size_t distance = edit_distance(typed, typed_length, offered, offered_length);
    bool is_part = MIN(typed_length, offered_length) >= 3 && (strstr(offered, typed) || strstr(typed, offered));
    if (!is_part && distance > MAX(typed_length / 3, 1))
        return;

    size_t at = nearest->count;
    for (; at > 0 && nearest->distances[at - 1] > distance; at--) {
        if (at < NEAREST_MAX) {
            nearest->labels[at] = nearest->labels[at - 1];
            nearest->distances[at] = nearest->distances[at - 1];
        }
    }
    if (at < NEAREST_MAX) {
        nearest->labels[at] = label;
        nearest->distances[at] = distance;
        nearest->count = MIN(nearest->count + 1, NEAREST_MAX);
    }
}

const char *nearest_question(const TALLOC_CTX *ctx, const Nearest *nearest)
{
    if (nearest->count == 0)
        return NULL;
    Buffer out = buffer_new(ctx);
    for (size_t i = 0; i < nearest->count; i++)
        buffer_format(&out, "%s%s", i ? " or " : "Did you mean ", nearest->labels[i]);
    buffer_add_char(&out, '?');
    return buffer_text(&out);
}
