#include "sql/one_line.h"

#include "unit.h"

static void drops_comments_and_spare_space(void **state)
{
    const char *sql = "/* app */ SELECT a, -- why\r\n\t\"B  c\"/* x /* y */ */FROM (\n  t\n) WHERE s = '-- a  b' ;;\n";
    assert_string_equal(sql_one_line(*state, sql, LITERALS_KEPT), "SELECT a, \"B  c\" FROM (t) WHERE s = '-- a  b'");
    assert_string_equal(sql_one_line(*state, "1 - /**/ -2; 3", LITERALS_KEPT), "1 - -2; 3");
    assert_string_equal(sql_one_line(*state, "a IN ($1 /*, ... */)", LITERALS_KEPT), "a IN ($1 /*, ... */)");
    assert_string_equal(sql_one_line(*state, " -- nothing", LITERALS_KEPT), "");
    assert_null(sql_one_line(*state, NULL, LITERALS_KEPT));
}

static void masks_strings_in_every_quoting(void **state)
{
    assert_string_equal(sql_one_line(*state, "f('a''b', E'c\\'d', $x$e$x$, U&'f', 'g'\n'h', 7)", STRINGS_MASKED),
                        "f('<redacted>', '<redacted>', '<redacted>', '<redacted>', '<redacted>', 7)");
    assert_string_equal(sql_one_line(*state, "f('a', 1.5, $1)", LITERALS_ERASED), "f(?, ?, $1)");
}

static void hides_a_secret_wherever_the_text_is_cut(void **state)
{
    const char *sql = "UPDATE t /* Zz */ SET a = 'Zz', b = $q$Zz$q$, c = E'\\'Zz' -- Zz\n WHERE \"d\" = 1";
    for (size_t length = 0; length <= strlen(sql); length++)
        assert_null(strchr(sql_one_line(*state, talloc_strndup(*state, sql, length), STRINGS_MASKED), 'Z'));
}

static void hides_passwords_and_keeps_password_columns(void **state)
{
    assert_string_equal(sql_one_line(*state, "ALTER ROLE a PASSWORD /* new */ 'x'", LITERALS_KEPT),
                        "ALTER ROLE a PASSWORD '<redacted>'");
    const char *login = "SELECT id FROM users WHERE password = crypt($1, password)";
    assert_string_equal(sql_one_line(*state, login, LITERALS_KEPT), login);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(drops_comments_and_spare_space),
        TEST(masks_strings_in_every_quoting),
        TEST(hides_a_secret_wherever_the_text_is_cut),
        TEST(hides_passwords_and_keeps_password_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
