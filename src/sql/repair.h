/* Mends normalized text, in which pg_stat_statements has put $1, $2... for the constants, until the server can plan it.
 * Parameters keep their numbers. */
#pragma once

#include "base/error.h"

typedef struct Repair Repair;

/* Mends what shows in the text alone. `value_count` is how many values will be bound, if any. */
Error *repair_new(const TALLOC_CTX *ctx, const char *sql, size_t value_count, Repair **result);
/* The text to try. It stays valid when later repairs make another. */
const char *repair_text(const Repair *repair);
/* Makes one more guess from the server's refusal of repair_text(). False if there is none to make. */
bool repair_after(Repair *repair, const Error *refusal);
/* Each guess as a phrase: "$1 as integer". */
TextList repair_guesses(const TALLOC_CTX *ctx, const Repair *repair);
