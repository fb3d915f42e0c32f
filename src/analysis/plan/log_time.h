/* The times of log entries, and the `since` that they are held against. */
#pragma once

#include "base/error.h"

typedef struct {
    bool is_known;
    bool has_offset;   /* the zone is UTC or in figures; an abbreviation does not tell it */
    int32_t offset_s;  /* east of UTC */
    double clock_s;    /* what the log's clock showed, counted as if it were UTC */
    uint64_t sequence; /* orders entries that have no time, or the same one */
} LogTime;

/* The first time in a log_line_prefix: %m, %t or %n. */
LogTime log_time_find(const char *prefix);
bool log_time_is_before(const LogTime *a, const LogTime *b);
/* To the second, on the log's clock; NULL if it is unknown. */
const char *log_time_text(const TALLOC_CTX *ctx, const LogTime *time);

/* "90m", "2 hours ago", "2026-03-01" or "2026-03-01T10:00:00Z". Without a zone it is on the log's clock. */
Error *log_time_since(const TALLOC_CTX *ctx, const char *text, double now_s, LogTime *since);
/* `assumed_offset_s` stands in for a zone that the log does not give in figures. */
bool log_time_reaches(const LogTime *time, const LogTime *since, int32_t assumed_offset_s);
