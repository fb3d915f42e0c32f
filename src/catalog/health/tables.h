/* Reads what the rules on tables, indexes, keys and policies need. Nothing here waits for a table's lock. */
#pragma once

#include "analysis/health/indexes.h"
#include "analysis/health/keys.h"
#include "analysis/health/policies.h"
#include "db/db.h"

/* Whether there are so many relations that reading them all takes a good part of a second, or more. */
Error *catalog_is_large(const TALLOC_CTX *ctx, const Db *db, bool *is_large);
/* Of every table in `schema`, which the facts then point into. */
Error *catalog_table_facts(const TALLOC_CTX *ctx, const Db *db, const Schema *schema, TableFacts *facts);
/* With this server's scans only. Of `tables` and their partitions, or of all if there are none. */
Error *catalog_index_facts(const TALLOC_CTX *ctx, const Db *db, const OidList *tables, IndexFacts *facts);
/* The tables that may have an index to report, which in a large schema are few. */
Error *catalog_tables_with_doubtful_indexes(const TALLOC_CTX *ctx, const Db *db, OidList *tables);
/* Adds the definitions of these tables' indexes, unless they are locked. */
Error *catalog_index_definitions(const TALLOC_CTX *ctx, const Db *db, const OidList *tables, Schema *schema);
/* The indexes that have been scanned on this server. */
Error *catalog_index_scans(const TALLOC_CTX *ctx, const Db *db, IndexScansList *scans, Counters *counters);
Error *catalog_index_ages(const TALLOC_CTX *ctx, const Db *db, const OidList *indexes, double counters_age_s,
                          IndexAgeList *ages);
/* Takes out those that the server does not enforce, or serves by a skip scan. */
Error *catalog_drop_keys_needing_no_index(const TALLOC_CTX *ctx, const Db *db, UnindexedKeyList *keys);
Error *catalog_unvalidated_constraints(const TALLOC_CTX *ctx, const Db *db, UnvalidatedConstraintList *constraints);
Error *catalog_type_mismatches(const TALLOC_CTX *ctx, const Db *db, TypeMismatchList *mismatches);
Error *catalog_sequences(const TALLOC_CTX *ctx, const Db *db, SequenceFacts *facts);
Error *catalog_policy_facts(const TALLOC_CTX *ctx, const Db *db, PolicyFacts *facts);
