/* Statements copied from an application's code, with its driver's placeholders. */
#pragma once

#include "base/memory.h"

/* Writes ?, :name, %s and %(name)s as $1, $2..., in order; a repeated name keeps its number. They count only where a
 * value must stand, so jsonb's ? and the modulo stay. SQL that has $n already, or cannot be read, stays as it is. */
const char *sql_number_placeholders(const TALLOC_CTX *ctx, const char *sql);
