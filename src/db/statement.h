/* SQL that ships with the program, and the values bound to it. "statements.h" declares one for each .sql file. */
#pragma once

#include "base/memory.h"

/* Ends every statement sent, so that pgsounder's own can be told from the application's. */
#define STATEMENT_MARKER "/* pgsounder */"
/* The prepared statement through which a generic plan is made. */
#define PREPARED_NAME "pgsounder_plan"

typedef struct {
    const char *name;
    const char *text;
} Statement;

/* Parameter values as text; NULL is SQL's NULL. */
#define PARAMS(...)                                                                                                    \
    ((TextList){.items = (const char *[]){__VA_ARGS__},                                                                \
                .count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})
#define NO_PARAMS ((TextList){0})
