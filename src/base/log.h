/* Lines for the operator, on stderr. */
#pragma once

#include "base/memory.h"

/* One whole line, whatever the arguments hold and however many threads write. */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);
