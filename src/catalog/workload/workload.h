/* Reads pg_stat_statements, of any version and in any schema: this database only, without pgsounder's own statements.
 * A missing extension, preload or privilege is an error whose hint says how to supply it. */
#pragma once

#include "analysis/workload/workload.h"
#include "db/db.h"

/* `workload->statements` become the `limit` greatest by `measure`, folded and with their texts; the totals cover all.
 * Show workload_hidden_note() with them. PostgreSQL 12 and 13 do not tell nested statements from others. */
Error *catalog_top_statements(const TALLOC_CTX *ctx, const Db *db, WorkloadMeasure measure, size_t limit,
                              bool with_nested, Workload *workload);
/* The statement, top-level or else nested, whose queryid a person typed. */
Error *catalog_statement_by_id(const TALLOC_CTX *ctx, const Db *db, const char *queryid, RecordedStatement *statement);

/* The parts of those, for a caller that ranks in several ways or reads twice. */
typedef struct WorkloadSource WorkloadSource;

Error *workload_source_find(const TALLOC_CTX *ctx, const Db *db, const WorkloadSource **source);
/* Every statement, without its text. */
Error *workload_read_counters(const TALLOC_CTX *ctx, const WorkloadSource *source, Workload *workload);
/* Sets each statement's fingerprint, for workload_fold(). All their texts pass through, and none is kept. */
Error *workload_read_fingerprints(const TALLOC_CTX *ctx, const WorkloadSource *source, Workload *workload);
/* Sets `query` and `tags`, and drops from the list a statement that was evicted meanwhile. */
Error *workload_read_texts(const TALLOC_CTX *ctx, const WorkloadSource *source, RecordedStatementList *statements);
/* Of the `limit` longest statements whose text holds one of the lower-case words, the queries, with their texts. */
Error *workload_read_mentions(const TALLOC_CTX *ctx, const WorkloadSource *source, const Workload *workload,
                              const TextList *words, size_t limit, RecordedStatementList *statements);
/* Those of every pgsounder process since the statements were reset; NAN if none is recorded. */
Error *workload_count_own_transactions(const TALLOC_CTX *ctx, const WorkloadSource *source, double *count);
