#include "analysis/profile/tally.h"

#include <math.h>

/* Once inexact, a table that fits the processor's cache; a count then misses at most one row in KEPT_ENTRIES / 2. */
enum { SKETCH_ENTRIES = 16384, KEPT_ENTRIES = SKETCH_ENTRIES / 2, FIRST_SLOTS = 64, SLOTS_PER_ENTRY = 4 };
/* 65,536 registers give a standard error of 0.4%. */
enum { REGISTER_BITS = 16, REGISTER_COUNT = 1 << REGISTER_BITS };
enum { ROWS_PER_MISSED_ROW = 50 };
enum { POSITION_MASK = (1 << 17) - 1 };

_Static_assert(TALLY_EXACT_VALUES *TALLY_KEPT_BYTES < 1 << 24, "TallyEntry.offset is too narrow");

_Static_assert((int)TALLY_EXACT_VALUES < (int)POSITION_MASK, "a slot is too narrow");

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> 16) & ~(uint32_t)POSITION_MASK;
}

static TallyEntry *entry_in(const Tally *tally, uint32_t slot)
{
    return &tally->entries.items[(slot & POSITION_MASK) - 1];
}

/* The slot that holds the value, or the free one that would. */
static uint32_t *slot_for(const Tally *tally, uint64_t hash)
{
    size_t mask = tally->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t slot = tally->slots[at];
        if (!slot || ((slot ^ tag_of(hash)) <= POSITION_MASK && entry_in(tally, slot)->hash == hash))
            return &tally->slots[at];
    }
}

void tally_prefetch_slot(const Tally *tally, uint64_t hash)
{
    __builtin_prefetch(&tally->slots[hash & (tally->slot_count - 1)]);
    if (tally->registers)
        __builtin_prefetch(&tally->registers[hash >> (64 - REGISTER_BITS)]);
}

void tally_prefetch_entry(const Tally *tally, uint64_t hash)
{
    uint32_t slot = tally->slots[hash & (tally->slot_count - 1)];
    if (slot && (slot ^ tag_of(hash)) <= POSITION_MASK)
        __builtin_prefetch(entry_in(tally, slot));
}

static void index_entries(Tally *tally, size_t slot_count)
{
    talloc_free(tally->slots);
    tally->slots = NEW_ARRAY(tally, uint32_t, slot_count);
    tally->slot_count = slot_count;
    for (size_t i = 0; i < tally->entries.count; i++)
        *slot_for(tally, tally->entries.items[i].hash) = tag_of(tally->entries.items[i].hash) | (uint32_t)(i + 1);
}

Tally *tally_new(const TALLOC_CTX *ctx)
{
    Tally *tally = NEW(ctx, Tally);
    tally->bytes = buffer_new(tally);
    index_entries(tally, FIRST_SLOTS);
    return tally;
}

static void observe(Tally *tally, uint64_t hash)
{
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << REGISTER_BITS | 1) + 1);
    uint8_t *highest = &tally->registers[hash >> (64 - REGISTER_BITS)];
    *highest = MAX(*highest, rank);
}

static size_t count_above(const Tally *tally, int64_t floor)
{
    size_t count = 0;
    FOR_EACH (entry, &tally->entries)
        count += entry->count + entry->missed > floor;
    return count;
}

static void forget_rare_values(Tally *tally)
{
    if (!tally->registers) {
        tally->registers = NEW_ARRAY(tally, uint8_t, REGISTER_COUNT);
        FOR_EACH (entry, &tally->entries)
            observe(tally, entry->hash);
    }
    uint32_t rise = 1;
    while (count_above(tally, (int64_t)tally->floor + rise) > KEPT_ENTRIES)
        rise *= 2;
    tally->floor += rise;

    size_t kept = 0;
    tally->bytes.length = 0;
    FOR_EACH (entry, &tally->entries) {
        if (entry->count + entry->missed <= tally->floor)
            continue;
        memmove(tally->bytes.data + tally->bytes.length, tally->bytes.data + entry->offset, entry->length);
        entry->offset = tally->bytes.length & 0xffffff;
        tally->bytes.length += entry->length;
        tally->entries.items[kept++] = *entry;
    }
    tally->entries.count = kept;
    index_entries(tally, (size_t)SKETCH_ENTRIES * SLOTS_PER_ENTRY);
}

bool tally_add(Tally *tally, uint64_t hash, Value value)
{
    uint32_t *slot = slot_for(tally, hash);
    if (*slot) {
        entry_in(tally, *slot)->count++;
        return false;
    }
    if (tally->entries.count == (tally->registers ? SKETCH_ENTRIES : TALLY_EXACT_VALUES)) {
        forget_rare_values(tally);
        slot = slot_for(tally, hash);
    } else if (tally->entries.count * 2 >= tally->slot_count) {
        index_entries(tally, tally->slot_count * SLOTS_PER_ENTRY);
        slot = slot_for(tally, hash);
    }
    if (tally->registers)
        observe(tally, hash);
    size_t length = MIN(value.length, TALLY_KEPT_BYTES);
    *LIST_ADD(tally, &tally->entries) =
        (TallyEntry){hash, 1, tally->floor, tally->bytes.length & 0xffffff, length & 0x7f, length < value.length};
    buffer_add_bytes(&tally->bytes, value.bytes, length);
    *slot = tag_of(hash) | (uint32_t)tally->entries.count;
    return true;
}

bool tally_is_exact(const Tally *tally)
{
    return !tally->registers;
}

/* Otmar Ertl's estimator, which needs no table of corrections while some registers are still empty. */
double tally_distinct(const Tally *tally)
{
    enum { SERIES_TERMS = 16 };
    if (tally_is_exact(tally))
        return (double)tally->entries.count;
    double empty_share = 0;
    double sum = 0;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        if (tally->registers[i])
            sum += ldexp(1, -tally->registers[i]);
        else
            empty_share += 1.0 / REGISTER_COUNT;
    }
    sum += REGISTER_COUNT * empty_share;
    for (int k = 0; k < SERIES_TERMS; k++) {
        empty_share *= empty_share;
        sum += REGISTER_COUNT * ldexp(empty_share, k);
    }
    return fmax(round((double)REGISTER_COUNT * REGISTER_COUNT / (2 * log(2) * sum)), TALLY_EXACT_VALUES + 1);
}

Value tally_value(const Tally *tally, const TallyEntry *entry)
{
    return (Value){tally->bytes.data + entry->offset, entry->length};
}

size_t tally_top(const Tally *tally, const TallyEntry **top, size_t limit)
{
    size_t count = 0;
    FOR_EACH (entry, &tally->entries) {
        if (entry->count <= tally->floor || (int64_t)entry->missed * ROWS_PER_MISSED_ROW > entry->count)
            continue;
        size_t place = count;
        while (place > 0 && top[place - 1]->count < entry->count)
            place--;
        if (place == limit)
            continue;
        count = MIN(count + 1, limit);
        memmove(top + place + 1, top + place, (count - 1 - place) * sizeof *top);
        top[place] = entry;
    }
    return count;
}
