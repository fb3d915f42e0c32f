/* What every fuzz target needs. A target defines fuzz(), which gets its input as a string in a context of its own. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json_reader.h"
#include "base/text.h"
#include "base/utf8.h"
#include "report/print.h"

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: does not hold: %s\n", __FILE__, __LINE__, #condition);                             \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* `text[length]` is NUL, and so may be earlier bytes. */
static void fuzz(TALLOC_CTX *ctx, const char *text, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TALLOC_CTX *ctx = memory_context(NULL);
    char *text = NEW_ARRAY(ctx, char, size + 1);
    memcpy(text, data, size);
    fuzz(ctx, text, size);
    talloc_free(ctx);
    return 0;
}

static inline void require_json(const char *text, size_t length)
{
    json_t *value = json_loadb(text, length, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    REQUIRE(value);
    json_decref(value);
}

/* Whatever went into a report, it prints as valid text and as valid JSON. */
static inline void require_printable(Report *report)
{
    report_sort_findings(report);
    Buffer out = buffer_new(report);
    PrintOptions options = {.format = FORMAT_TEXT, .row_limit = 50, .max_bytes = 8000};
    if (!report_print(&out, report, &options))
        REQUIRE(utf8_is_valid(buffer_text(&out), out.length));
    options.format = FORMAT_JSON;
    if (!report_print(&out, report, &options))
        require_json(buffer_text(&out), out.length);
}

/* Moves to the empty folder that scripts/fuzz gives and forgets the environment, so that no configuration is found. */
static inline void leave_real_configuration(void)
{
    extern char **environ;
    static char *variables[] = {"HOME=/nonexistent", "SET=value", NULL};
    const char *folder = getenv("PGSOUNDER_FUZZ_FOLDER");
    REQUIRE(folder && chdir(folder) == 0);
    environ = variables;
}
