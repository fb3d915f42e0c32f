#include "sql/function_body.h"

#include "base/text.h"
#include "unit.h"

static void finds_the_statements_that_read(void **state)
{
    TextList found = sql_body_statements(
        *state, "DECLARE at timestamp with time zone; BEGIN\r\n"
                "SELECT a, b INTO STRICT x, r.y FROM t WHERE k = 1 FOR UPDATE; SELECT 1 INTO x;"
                "IF EXISTS (SELECT FROM u) THEN PERFORM 1 FROM v; END IF;"
                "FOR r IN WITH w AS (TABLE t) SELECT * FROM w LOOP UPDATE t SET a = 1 WHERE k = r.k RETURNING a INTO x;"
                "END LOOP; INSERT INTO t VALUES (1); INSERT INTO t SELECT * FROM u; EXECUTE 'SELECT * FROM z'; END");
    assert_string_equal(text_join(*state, &found, "|"),
                        "SELECT a, b FROM t WHERE k = 1 FOR UPDATE|SELECT FROM u|SELECT 1 FROM v|"
                        "WITH w AS (TABLE t) SELECT * FROM w|UPDATE t SET a = 1 WHERE k = r.k RETURNING a|"
                        "INSERT INTO t SELECT * FROM u");
    assert_int_equal(sql_body_statements(*state, "SELECT 'unclosed FROM t").count, 0);
}

static const char *mended(void **state, const char *sql, Error refusal)
{
    const char *name;
    return sql_variable_as_parameter(*state, sql, &refusal, &name);
}

static void a_missing_name_becomes_a_parameter(void **state)
{
    assert_string_equal(mended(state, "SELECT 'é', v AS v, t.v, v(1) FROM t WHERE a = $2 AND b = V",
                               (Error){.sqlstate = "42703", .message = "", .position = 13}),
                        "SELECT 'é', $3 AS v, t.v, v(1) FROM t WHERE a = $2 AND b = $3");
    assert_string_equal(mended(state, "SELECT 1 FROM t WHERE a = new.a AND b = new.b",
                               (Error){.sqlstate = "42P01", .message = "missing entry for table \"new\""}),
                        "SELECT 1 FROM t WHERE a = $1 AND b = $2");
    assert_null(mended(state, "SELECT 1 FROM s.gone", (Error){.sqlstate = "42P01", .message = "", .position = 15}));
    assert_null(mended(state, "SELECT v", (Error){.sqlstate = "42501", .message = "\"v\""}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(finds_the_statements_that_read), TEST(a_missing_name_becomes_a_parameter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
