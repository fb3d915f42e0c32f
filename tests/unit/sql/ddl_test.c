#include "unit.h"

#include "base/buffer.h"
#include "base/text.h"
#include "sql/ddl/ddl.h"

/* "line:first word" of each statement, or "line:?" for one that cannot be read. */
static const char *outline(const TALLOC_CTX *ctx, const char *sql)
{
    DdlScript script = ddl_read_script(ctx, sql);
    Buffer text = buffer_new(ctx);
    FOR_EACH (ddl, &script.statements)
        buffer_format(&text, "%s%zu:%s", text.length ? " " : "", ddl->line,
                      ddl->kind == DDL_UNKNOWN ? "?" : span_token(ddl->text, 0)->text);
    return buffer_text(&text);
}

static void statements_end_where_psql_ends_them(void **state)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf-- a;\r\nBEGIN;;\r/* ; */ SELECT ';', $$;$$;\n\nEnd", "2:begin 3:select 5:end"},
        {"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END;\nCOMMIT",
         "1:create 2:commit"},
        {"CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2);\nCOMMIT", "1:create 2:commit"},
        {"COPY t (a) FROM stdin;\r\nit's; DROP TABLE t\r\n\\.\r\nCOMMIT", "1:copy 4:commit"},
        {"\\copy t from stdin\n'\n\\.\n\\set ON_ERROR_STOP on\n\\restrict k\nSELECT 1 \\gset\nSELECT 'x' "
         "\\gexec\nABORT",
         "1:? 6:select 7:? 8:abort"},
        {"\\set AUTOCOMMIT off\nCREATE TABLE t (a int;\nSELECT '\xff';\nCOMMIT", "1:? 2:? 3:? 4:commit"},
        {"-- +goose Up\nCREATE TABLE t ();\n-- +goose Down\nDROP TABLE t;", "2:create"},
        {"DO LANGUAGE plpgsql $$\nBEGIN\nIF a THEN\nDROP TABLE t; ELSE TRUNCATE u; END IF;\nEXECUTE 'x'; END $$",
         "1:? 4:drop 4:truncate"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(outline(*state, cases[i][0]), cases[i][1]);
}

static void what_is_not_followed_is_never_passed(void **state)
{
    static const char *const cases[] = {
        "ALTER TABLE t",
        "ALTER TABLE t FROB",
        "ALTER TABLE t ADD a int,",
        "ALTER TABLE :name ADD a int",
        "ALTER TABLE ALL IN TABLESPACE a SET TABLESPACE b",
        "ALTER DOMAIN d ADD CHECK (VALUE > 0)",
        "ALTER TYPE t ADD ATTRIBUTE a int",
        "ALTER EXTENSION e UPDATE",
        "DROP EXTENSION e CASCADE",
        "DROP OWNED BY r",
        "DROP DATABASE d",
        "VACUUM FULL",
        "CLUSTER",
        "REINDEX SCHEMA s",
        "ROLLBACK TO s",
        "SELECT a INTO u FROM t",
        "CREATE INDEX ON t ()",
        "LOCK t IN ODD MODE",
        "CREATE TABLE t AS EXECUTE p",
        "CREATE PUBLICATION p FOR ALL TABLES",
        "CREATE SCHEMA s CREATE TABLE t ()",
        "GRANT ALL ON t TO r\nDROP TABLE t",
        "SET lock_timeout = 5\nTRUNCATE t",
        "BEGIN\nTRUNCATE t",
        "CREATE EXTENSION e\nTRUNCATE t",
        "UPDATE t SET a = 1\nDELETE FROM u",
        "CREATE SEQUENCE s\nDELETE FROM t",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!text_equal(outline(*state, cases[i]), "1:?"))
            fail_msg("passed: %s", cases[i]);
}

static void types_get_their_catalog_names_and_modifiers(void **state)
{
    static const struct {
        const char *written, *name;
        int modifier;
        bool is_array;
    } cases[] = {
        {"INTEGER", "int4", -1},
        {"character varying(20)[]", "varchar", 24, true},
        {"char", "bpchar", 5},
        {"\"char\"", "char", -1},
        {"decimal(10, 2)", "numeric", 655366},
        {"float(24)", "float4", -1},
        {"double precision ARRAY", "float8", -1, true},
        {"timestamp(3) with time zone", "timestamptz", 3},
        {"interval(3)", "interval", 2147418115},
        {"interval day to second", "interval", -2},
        {"gis.geometry(Point, 4326)", "geometry", -2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Tokens tokens;
        DdlType type;
        assert_ok(sql_tokenize(*state, cases[i].written, &tokens));
        assert_true(ddl_read_type(*state, (Span){&tokens, 0, tokens.count}, &type));
        assert_string_equal(type.name.name, cases[i].name);
        assert_int_equal(type.modifier, cases[i].modifier);
        assert_int_equal(type.is_array, cases[i].is_array);
    }
}

static void a_query_names_its_tables(void **state)
{
    DdlScript script = ddl_read_script(
        *state, "WITH d AS (DELETE FROM a USING b RETURNING x) UPDATE s.c SET x = extract(day FROM no), y = 1 FROM (e "
                "JOIN f USING (x)), ONLY g, h(1) WHERE x IS DISTINCT FROM no AND x IN (TABLE i)");
    const Ddl *ddl = script.statements.items;
    Buffer names = buffer_new(*state);
    FOR_EACH (write, &ddl->writes)
        buffer_add(&names, write->table.name);
    buffer_add(&names, " ");
    FOR_EACH (name, &ddl->reads)
        buffer_add(&names, name->name);
    assert_string_equal(buffer_text(&names), "ac befgi");
}

static void lock_conflicts_go_both_ways(void **state)
{
    (void)state;
    for (LockMode a = LOCK_NONE; a <= LOCK_ACCESS_EXCLUSIVE; a++)
        for (LockMode b = LOCK_NONE; b <= LOCK_ACCESS_EXCLUSIVE; b++)
            assert_int_equal(lock_modes_conflict(a, b), lock_modes_conflict(b, a));
    assert_false(lock_modes_conflict(LOCK_SHARE, LOCK_SHARE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(statements_end_where_psql_ends_them),
                                       TEST(what_is_not_followed_is_never_passed),
                                       TEST(types_get_their_catalog_names_and_modifiers),
                                       TEST(a_query_names_its_tables), TEST(lock_conflicts_go_both_ways)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
