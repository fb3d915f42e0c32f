/* Whether text that may be cut off, or not be SQL at all, names something. */
#pragma once

#include "base/memory.h"

/* `names` are as the catalog spells them. Strings and comments do not count. False for NULL. */
bool sql_mentions(const TALLOC_CTX *ctx, const char *sql, const TextList *names);
