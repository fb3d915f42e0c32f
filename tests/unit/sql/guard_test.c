#include "unit.h"

#include "base/text.h"
#include "sql/guard.h"

static const char *spelled(const TALLOC_CTX *ctx, const char *sql)
{
    Tokens tokens;
    assert_ok(sql_tokenize(ctx, sql, &tokens));
    TextList texts = {0};
    FOR_EACH (token, &tokens)
        *LIST_ADD(ctx, &texts) = token->text;
    return text_join(ctx, &texts, "·");
}

static void tokens_split_as_on_the_server(void **state)
{
    static const char *const cases[][2] = {
        {"2*/*c*/3+--c\r4", "2·*·3·+·4"},
        {"a=-1 @-b", "a·=·-·1·@-·b"},
        {"a$b$ $b$ $$ $b$ $1", "a$b$·$b$ $$ $b$·$1"},
        {"E'a' -- x\n'\\'b' 'c\\' 'd'", "E'a' -- x\n'\\'b'·'c\\'·'d'"},
        {"E'a' /* x */\n'\\' b", "E'a'·'\\'·b"},
        {"Ab.\"C\"\"d\"::É", "ab·.·C\"d·::·É"},
        {"1.5e-3 .5 1. 0x1F 1_000 a[1:2]", "1.5e-3·.5·1.·0x1F·1_000·a·[·1·:·2·]"},
        {"U&'d\\0061' x'1f' n'a'", "U&'d\\0061'·x'1f'·n'a'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(spelled(*state, cases[i][0]), cases[i][1]);
    assert_int_equal(strlen(spelled(*state, text_format(*state, "a%099d", 0))), SQL_MAX_NAME_BYTES);
}

static void each_refusal_has_its_reason(void **state)
{
    static const char *const cases[][2] = {
        {"SELECT 1from t", "unreadable"},
        {"SELECT 1_0$$; $$", "unreadable"},
        {"SELECT \"a", "unreadable"},
        {"SELECT $a$ $b$", "unreadable"},
        {"SELECT (1]", "unreadable"},
        {"SELECT '\xff'", "unreadable"},
        {"SELECT 1 \\g", "unreadable"},
        {"SELECT $70000", "unreadable"},
        {"WITH a SELECT 1", "unreadable"},
        {";", "empty"},
        {"SELECT (1; 2)", "multiple_statements"},
        {"SELECT 1 AS as INTO t", "not_a_read"},
        {"SELECT t.as INTO u FROM t", "not_a_read"},
        {"SELECT * FROM (WITH a AS NOT MATERIALIZED ((DELETE FROM t)) SELECT 1) s", "not_a_read"},
        {"WITH RECURSIVE a AS (SELECT 1) SEARCH DEPTH FIRST BY x, y SET o CYCLE x, y SET c USING p DELETE FROM t",
         "not_a_read"},
        {"EXPLAIN ANALYZE VERBOSE EXECUTE p", "not_a_read"},
        {"EXPLAIN", "not_a_read"},
        {"(TABLE t) FOR NO KEY UPDATE", "row_lock"},
        {"SELECT substring((SELECT a FROM t FOR SHARE) FOR 1)", "row_lock"},
        {"SELECT * FROM pg_catalog.\"pg_shadow\"", "secret"},
        {"SELECT current_setting('Primary_Conninfo')", "secret"},
        {"SHOW \"archive_command\"", "secret"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const GuardedSql *guarded;
        const Error *error = guard_check(*state, cases[i][0], &guarded);
        if (!error || !text_equal(error->reason, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error ? error->reason : "accepted");
    }
}

static void lookalikes_are_accepted(void **state)
{
    static const char *const cases[] = {
        "SELECT substring(a FROM 1 FOR share), t.into, 1 AS pg_authid FROM t;;",
        "SELECT * FROM f() AS (update int) WINDOW w AS (delete)",
        "WITH RECURSIVE a(x) AS (SELECT 1) SEARCH DEPTH FIRST BY x, y SET o CYCLE x SET c USING p, b AS (TABLE a) "
        "TABLE b",
        "WITH recursive AS (VALUES (1)) (TABLE recursive)",
        "SELECT x::timestamp with time zone FROM unnest(a) WITH ORDINALITY",
        "EXPLAIN (SELECT 1) UNION SELECT 2",
        "SELECT 'archive_command'",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ok(guard_check(*state, cases[i], &(const GuardedSql *){NULL}));
}

static void every_possible_call_is_collected(void **state)
{
    const GuardedSql *guarded;
    assert_ok(guard_check(*state,
                          "SELECT s.f(1), t.a, s.t.b, (t).c.d, $2 IN (1), extract(x FROM t.e) FROM s.t, s.u "
                          "JOIN s.v ON v.g = ARRAY[1, v.h] WHERE f(1) IS DISTINCT FROM t.i ORDER BY 1, t.j",
                          &guarded));
    const References *references = guarded_references(guarded);
    assert_string_equal(text_join(*state, &references->calls, " "), "extract f");
    assert_string_equal(text_join(*state, &references->attributes, " "), "a b c d e g h i j");
    assert_int_equal(guarded_parameter_count(guarded), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(tokens_split_as_on_the_server), TEST(each_refusal_has_its_reason),
                                       TEST(lookalikes_are_accepted), TEST(every_possible_call_is_collected)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
