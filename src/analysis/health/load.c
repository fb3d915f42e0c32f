#include "analysis/health/load.h"

#include <string.h>
#include <uthash.h>

#include "base/text.h"

typedef struct {
    LoadEntry entry;
    UT_hash_handle hh;
} Slot;

struct Load {
    LiteralStyle style;
    Slot *slots;
};

static int free_slots(Load *load)
{
    HASH_CLEAR(hh, load->slots);
    return 0;
}

Load *load_new(const TALLOC_CTX *ctx, LiteralStyle style)
{
    Load *load = NEW(ctx, Load);
    load->style = style;
    talloc_set_destructor(load, free_slots);
    return load;
}

void load_add(Load *load, const char *wait_event, const char *query)
{
    TALLOC_CTX *scratch = memory_context(load);
    const char *key = text_format(scratch, "%s\n%s", wait_event, sql_one_line(scratch, query, LITERALS_ERASED));
    Slot *slot;
    HASH_FIND_STR(load->slots, key, slot);
    if (!slot) {
        slot = NEW(load, Slot);
        slot->entry = (LoadEntry){text_copy(slot, wait_event), sql_one_line(slot, query, load->style)};
        const char *kept_key = text_copy(slot, key);
        HASH_ADD_KEYPTR(hh, load->slots, kept_key, strlen(kept_key), slot);
    }
    slot->entry.samples++;
    talloc_free(scratch);
}

static int busiest_first(const void *left, const void *right)
{
    const LoadEntry *a = left;
    const LoadEntry *b = right;
    if (a->samples != b->samples)
        return a->samples > b->samples ? -1 : 1;
    return strcmp(a->query, b->query);
}

LoadEntryList load_ranked(const Load *load)
{
    LoadEntryList entries = {0};
    for (const Slot *slot = load->slots; slot; slot = slot->hh.next)
        *LIST_ADD(load, &entries) = slot->entry;
    LIST_SORT(&entries, busiest_first);
    return entries;
}
