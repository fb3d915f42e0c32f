#include "unit.h"

#include "sql/edits.h"

static const char *appended(const TALLOC_CTX *ctx, const char *sql, const char *text)
{
    Tokens tokens;
    assert_ok(sql_tokenize(ctx, sql, &tokens));
    Edits edits = edits_new(ctx, &tokens);
    edits_replace(&edits, tokens.count, tokens.count, text);
    return edits_finish(&edits);
}

static void an_edit_at_the_end_goes_before_the_closing_comment(void **state)
{
    assert_string_equal(appended(*state, "SELECT 1 -- c", ", 2"), "SELECT 1, 2 -- c");
    assert_string_equal(appended(*state, "-- c", "SELECT 1 "), "SELECT 1 -- c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(an_edit_at_the_end_goes_before_the_closing_comment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
