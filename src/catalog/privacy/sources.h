/* Looks up what a statement can read from. */
#pragma once

#include "analysis/privacy/sources.h"
#include "db/batch.h"

/* Goes by the names in the text, in any schema, so that it can share the statement's own round trip. */
const Step *sources_request(Batch *batch, const GuardedSql *sql);
/* Columns are marked secret by their names. */
NamedSourceList sources_read(const TALLOC_CTX *ctx, const Step *step, const TextList *globs);
Error *sources_view_text(const TALLOC_CTX *ctx, const Db *db, uint32_t view, const char **definition);
