/* Has the server count the rows that each check suspects. */
#pragma once

#include "analysis/profile/checks.h"
#include "db/db.h"

/* Sets the count of each check that it can, and `rows` to the number of all rows. Returns the first failure. */
Error *catalog_count_checks(const Db *db, Checks *checks, int64_t *rows);
