/* Turns a report into one reply: paging, the byte budget and the choice of format. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "report/report.h"
#include "report/terminal.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_TERMINAL,
    FORMAT_HTML,
    FORMAT_VIEW, /* the data that the HTML page draws */
} Format;

typedef struct {
    Format format;
    size_t offset;
    size_t row_limit;
    size_t max_bytes;  /* SIZE_MAX for no budget */
    Terminal terminal; /* for FORMAT_TERMINAL */
} PrintOptions;

/* Replaces the contents of `out`. Fails only if not even one cut row fits the budget. */
Error *report_print(Buffer *out, const Report *report, const PrintOptions *options);
