/* How often each value occurs, in bounded memory. Exact up to TALLY_EXACT_VALUES different values. Past that it keeps
 * the frequent ones, each with a bound on what it missed (lossy counting), and estimates how many there are
 * (HyperLogLog). Values are told apart by a 64-bit hash. */
#pragma once

#include "analysis/profile/value.h"
#include "base/buffer.h"

enum { TALLY_EXACT_VALUES = 100000, TALLY_KEPT_BYTES = 64 };

typedef struct {
    uint64_t hash;
    int64_t count;
    uint32_t missed; /* it may have occurred this often more */
    uint32_t offset : 24;
    uint32_t length : 7;
    uint32_t is_cut : 1; /* only the first TALLY_KEPT_BYTES are kept */
} TallyEntry;

typedef struct {
    LIST(TallyEntry) entries;
    Buffer bytes;
    uint32_t *slots; /* open addressing; an entry's position plus one, under some bits of its hash */
    size_t slot_count;
    uint32_t floor;     /* no value outside `entries` occurred more often */
    uint8_t *registers; /* NULL while exact */
} Tally;

Tally *tally_new(const TALLOC_CTX *ctx);
/* True if the tally did not hold the value: at its first occurrence, and again whenever it has been forgotten. */
bool tally_add(Tally *tally, uint64_t hash, Value value);

/* Hints that a value is coming. Large tallies miss the processor's cache twice for each value, first for the slot and
 * then for the entry; with the hints, the misses of a row's columns overlap. */
void tally_prefetch_slot(const Tally *tally, uint64_t hash);
void tally_prefetch_entry(const Tally *tally, uint64_t hash);

bool tally_is_exact(const Tally *tally);
double tally_distinct(const Tally *tally);
Value tally_value(const Tally *tally, const TallyEntry *entry);
/* Fills `top` with the most frequent values whose counts are right to within 2%, and returns how many. */
size_t tally_top(const Tally *tally, const TallyEntry **top, size_t limit);
