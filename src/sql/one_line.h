/* Makes a statement from a statistics view or a log fit to show. It may be cut off anywhere, or not be SQL at all. */
#pragma once

#include "base/memory.h"

typedef enum {
    LITERALS_KEPT,   /* all but passwords; the result means what the source did */
    STRINGS_MASKED,  /* each string becomes '<redacted>' */
    LITERALS_ERASED, /* each string and number becomes ?, so that the runs of one statement compare equal */
} LiteralStyle;

/* Without comments or a closing semicolon, and with one space for each stretch of white space. NULL stays NULL. */
const char *sql_one_line(const TALLOC_CTX *ctx, const char *sql, LiteralStyle style);
