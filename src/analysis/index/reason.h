/* Says in a sentence why an index helps, or why none does. */
#pragma once

#include "analysis/index/access.h"

/* What the index does for the statement, and which existing indexes it would make redundant. */
char *reason_for_index(const TALLOC_CTX *ctx, const IndexShape *shape, const Reads *reads);
/* Judged by the costliest of its scans. */
const char *reason_for_none(const TALLOC_CTX *ctx, const Reads *reads);
