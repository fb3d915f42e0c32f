#include "unit.h"

#include "base/library.h"

static void a_missing_library_is_named_with_what_needs_it(void **state)
{
    void *pointer;
    const Error *error = library_load(*state, "libabsent.so.1", "Tracing", (const char *const[]){"f", NULL}, &pointer);
    assert_contains(error->message, "Tracing needs the library libabsent.so.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_missing_library_is_named_with_what_needs_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
