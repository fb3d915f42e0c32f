/* PostgreSQL's table lock modes, weakest first. */
#pragma once

#include <stdbool.h>

typedef enum {
    LOCK_NONE,
    LOCK_ACCESS_SHARE,
    LOCK_ROW_SHARE,
    LOCK_ROW_EXCLUSIVE,
    LOCK_SHARE_UPDATE_EXCLUSIVE,
    LOCK_SHARE,
    LOCK_SHARE_ROW_EXCLUSIVE,
    LOCK_EXCLUSIVE,
    LOCK_ACCESS_EXCLUSIVE,
} LockMode;

/* As pg_locks spells it. */
const char *lock_mode_name(LockMode mode);
LockMode lock_mode_named(const char *name);
/* As LOCK TABLE spells it, in lower case and with the closing "mode". */
const char *lock_mode_words(LockMode mode);
bool lock_modes_conflict(LockMode a, LockMode b);
