/* What every unit test needs: cmocka, and a memory context in *state that is freed after the test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

static inline int open_context(void **state)
{
    *state = memory_context(NULL);
    return 0;
}

static inline int free_context(void **state)
{
    return talloc_free(*state);
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text ? text : "(null)");
}

static inline void assert_ok(const Error *error)
{
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, open_context, free_context)
