/* Which indexes cost more than they give: UNUSED_INDEX, DUPLICATE_INDEX, INVALID_INDEX and INDEX_BLOAT. */
#pragma once

#include "analysis/fix/fix.h"
#include "analysis/health/tables.h"

/* Weekly jobs have had their turn by then. */
enum { TRUSTED_COUNTERS_S = 7 * 24 * 3600 };

/* A B-tree on plain columns, as of the last VACUUM or ANALYZE. */
typedef struct {
    uint32_t table;
    uint32_t index;
    double recorded_rows;
    double recorded_bytes;
    double key_width;
    double fillfactor;
    bool is_hidden; /* the role may not see the widths of its keys */
    bool is_exclusion;
} IndexFill;

typedef struct {
    Schema schema; /* with foreign keys, indexes and their predicates; `scans` include the replicas' */
    Counters counters;
    LIST(IndexFill) fills;
    OidList being_indexed; /* tables on which an index is being built */
    size_t replicas;       /* whose scans are counted */
    size_t silent_replicas;
    double replicas_counted_s; /* the age of the youngest counters among those that answered */
    OidList clustered;
} IndexFacts;

typedef struct {
    const char *schema;
    const char *name;
    double scans;
} IndexScans;

typedef LIST(IndexScans) IndexScansList;

typedef struct {
    uint32_t index;
    double seconds; /* at least */
} IndexAge;

typedef LIST(IndexAge) IndexAgeList;

typedef struct {
    const Relation *table;
    const Index *index;
    const Index *covered_by;    /* another index that does all that this one does, or NULL */
    bool is_unused;             /* or hardly used */
    const char *reason_to_keep; /* a sentence on why it must not simply be dropped, or NULL */
    double counted_s;           /* for how long it is proven to have had no scan; 0 if that was not looked into */
    const char *doubt;          /* a sentence on a recorded statement that may need it, or NULL */
} SpareIndex;

typedef LIST(SpareIndex) SpareIndexList;

/* Adds a replica's scans to each index and to the partitioned indexes above it. Sorts `scans`. */
void indexes_add_replica_scans(Schema *schema, IndexScansList *scans);
/* The unused and the duplicates, largest first. Dropping all of them leaves every key and every scan served. */
SpareIndexList indexes_spare(const TALLOC_CTX *ctx, const IndexFacts *facts);
/* Whether only its age and the recorded statements are left to be looked at before it can be dropped. */
bool spare_index_awaits_proof(const IndexFacts *facts, const SpareIndex *spare);
/* `age_s` is how long the index is known to have existed while the counters ran. */
void spare_index_set_age(const IndexFacts *facts, SpareIndex *spare, double age_s);
/* The DROP, with every doubt in its caution. It has no step if there is a reason to keep the index. */
Fix *spare_index_drop(const TALLOC_CTX *ctx, const IndexFacts *facts, const SpareIndex *spare);
/* Falls back on the columns where a lock kept the definition from being read. */
const char *index_description(const TALLOC_CTX *ctx, const Index *index);
/* A sentence on the standbys whose scans are not counted; NULL if there is none. */
const char *indexes_uncounted_note(const TALLOC_CTX *ctx, const IndexFacts *facts);

/* UNUSED_INDEX and DUPLICATE_INDEX; an index that is both is a duplicate. */
void check_spare_indexes(const IndexFacts *facts, const SpareIndexList *spare, Report *report);
/* INVALID_INDEX and INDEX_BLOAT */
void check_index_upkeep(const IndexFacts *facts, Report *report);
