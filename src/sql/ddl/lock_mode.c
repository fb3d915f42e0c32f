#include "sql/ddl/lock_mode.h"

#include "base/text.h"

static const struct {
    const char *name;
    const char *words;
    const char *conflicts; /* an X for each mode that it conflicts with, in the order of the modes */
} modes[] = {
    {"", "", "........."},
    {"AccessShareLock", "access share mode", "........X"},
    {"RowShareLock", "row share mode", ".......XX"},
    {"RowExclusiveLock", "row exclusive mode", ".....XXXX"},
    {"ShareUpdateExclusiveLock", "share update exclusive mode", "....XXXXX"},
    {"ShareLock", "share mode", "...XX.XXX"},
    {"ShareRowExclusiveLock", "share row exclusive mode", "...XXXXXX"},
    {"ExclusiveLock", "exclusive mode", "..XXXXXXX"},
    {"AccessExclusiveLock", "access exclusive mode", ".XXXXXXXX"},
};

const char *lock_mode_name(LockMode mode)
{
    return modes[mode].name;
}

LockMode lock_mode_named(const char *name)
{
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++)
        if (text_equal(modes[mode].name, name))
            return (LockMode)mode;
    return LOCK_NONE;
}

const char *lock_mode_words(LockMode mode)
{
    return modes[mode].words;
}

bool lock_modes_conflict(LockMode a, LockMode b)
{
    return modes[a].conflicts[b] == 'X';
}
