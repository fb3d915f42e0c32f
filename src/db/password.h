/* Runs a database's password_command. For db/ alone. */
#pragma once

#include "db/db.h"

/* The first line that the command prints. No shell is involved. */
Error *password_from_command(const TALLOC_CTX *ctx, const Db *db, const char **password);
