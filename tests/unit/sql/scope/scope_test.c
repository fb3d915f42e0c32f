#include "unit.h"

#include "base/buffer.h"
#include "base/text.h"
#include "sql/scope/scope.h"

/* t (id, a, b) and u (id, c) exist, `gone` does not, and of any other nothing is known. */
static ScopeRelation find_relation(const char *schema, const char *name, void *ctx)
{
    (void)schema;
    if (text_equal(name, "t") || text_equal(name, "u"))
        return (ScopeRelation){SCOPE_RELATION_FOUND, text_split(ctx, *name == 't' ? "id,a,b" : "id,c", ','), "public"};
    return (ScopeRelation){text_equal(name, "gone") ? SCOPE_RELATION_MISSING : SCOPE_RELATION_UNSURE};
}

static const Scope *resolve(TALLOC_CTX *ctx, const char *sql, const SqlNode **root)
{
    assert_ok(sql_parse(ctx, sql, root));
    return scope_resolve(ctx, *root, find_relation, ctx);
}

static const char *source_name(const ScopeSource *source)
{
    if (!source)
        return "";
    return source->name ? source->name : "join";
}

/* "t.a" for a column, with ^ for each level up and the table's column after = where a subquery or alias hides it. */
static const char *describe(const TALLOC_CTX *ctx, const ScopeReference *reference)
{
    static const char *const words[] = {
        [SCOPE_SYSTEM_COLUMN] = "system:", [SCOPE_WHOLE_ROW] = "row:",      [SCOPE_STAR] = "star:",
        [SCOPE_UNSURE] = "unsure:",        [SCOPE_AMBIGUOUS] = "ambiguous", [SCOPE_UNKNOWN] = "unknown:",
    };
    const ScopeColumn *column = reference->column;
    if (reference->meaning == SCOPE_OUTPUT)
        return text_format(ctx, "output:%zu", column->position + 1);
    if (reference->meaning != SCOPE_COLUMN)
        return text_format(ctx, "%s%s", words[reference->meaning], source_name(reference->source));
    const ScopeColumn *origin = scope_origin(column);
    const char *behind = "";
    if (origin && (origin != column || !text_equal(origin->relation_column, column->name)))
        behind = text_format(ctx, "=%s.%s", origin->source->node->name, origin->relation_column);
    return text_format(ctx, "%.*s%s.%s%s", (int)reference->levels_up, "^^^^", source_name(reference->source),
                       column->name, behind);
}

static void names_mean_what_they_do_to_the_server(void **state)
{
    static const char *const cases[][2] = {
        {"SELECT a, c, id, z, u.z, v.a, t, t.ctid FROM t, u",
         "t.a u.c ambiguous unknown: unknown:u unknown: row:t system:t"},
        {"SELECT t.a, x.k, public.u.c, other.u.c FROM t x (k), u", "unknown: x.k=t.id u.c unknown:"},
        {"SELECT (SELECT id + a FROM u) FROM t", "u.id ^t.a"},
        {"SELECT FROM t, (SELECT a AS x) d, LATERAL (SELECT a) l, f(b)", "unknown: ^t.a t.b"},
        {"SELECT FROM t, u JOIN u v ON a = v.c", "unknown: v.c"},
        {"SELECT id, t.id, m.id, m.a FROM t JOIN u USING (id) AS m", "join.id t.id join.id unknown:m join.id"},
        {"SELECT FROM t JOIN u USING (a)", "unknown:u"},
        {"SELECT id FROM t NATURAL JOIN u", "join.id"},
        {"SELECT j.a, t.a, j.id FROM (t CROSS JOIN u) j", "j.a=t.a unknown: ambiguous"},
        {"WITH t AS (SELECT a AS x FROM t) SELECT x, b FROM t", "t.a t.x=t.a unknown:"},
        {"WITH w (n) AS (SELECT c FROM u) SELECT n, a FROM w, public.t", "u.c w.n=u.c t.a"},
        {"WITH RECURSIVE r AS (SELECT id FROM t UNION SELECT id FROM r) SELECT id FROM r", "t.id r.id r.id"},
        {"SELECT a AS b FROM t GROUP BY b, 1 ORDER BY b, b + 1, 2", "t.a t.b output:1 output:1 t.b unknown:"},
        {"SELECT DISTINCT ON (x) a + 1 AS x FROM t GROUP BY ROLLUP (x) HAVING x", "output:1 t.a output:1 unknown:"},
        {"SELECT * FROM t, u ORDER BY id, c", "star: ambiguous output:5"},
        {"SELECT a FROM t UNION SELECT c FROM u ORDER BY a, c", "t.a u.c output:1 unknown:"},
        {"SELECT g, value, n FROM generate_series(1, 2) g, jsonb_each(NULL), f() AS (n int)",
         "g.g jsonb_each.value f.n"},
        {"SELECT a::geometry(point), count(*) FROM t", "t.a"},
        {"UPDATE t SET a = c, (b, z) = (1, 2) FROM u WHERE id RETURNING old.a",
         "t.a u.c t.b unknown:t ambiguous old.a"},
        {"INSERT INTO t (a) SELECT b ON CONFLICT (id) DO UPDATE SET a = excluded.a + b RETURNING b",
         "t.a unknown: t.id t.a excluded.a ambiguous t.b"},
        {"MERGE INTO t USING u ON a = c WHEN NOT MATCHED THEN INSERT (id) VALUES (id)", "t.a u.c t.id u.id"},
        {"WITH t AS (SELECT) DELETE FROM t WHERE a", "t.a"},
    };
    static const char *const unsure_cases[][2] = {
        {"SELECT a, z, v.z FROM t, v", "t.a unsure:v unsure:v"},
        {"SELECT z FROM v JOIN w ON true", "unsure:"},
        {"SELECT (SELECT a FROM v) FROM t", "unsure:"},
        {"SELECT z FROM gone", "unsure:gone"},
        {"SELECT a, k, z FROM (SELECT *, 1 AS k FROM t, v) d", "d.a=t.a d.k unsure:d star:"},
        {"SELECT k, x FROM (SELECT *, 1 AS k FROM v) d (x)", "unsure:d d.x star:"},
        {"SELECT x.a FROM t PIVOT (a) x", "unsure:"},
        {"SELECT z + 1 AS z FROM v GROUP BY z", "unsure:v unsure:"},
        {"SELECT * FROM v ORDER BY 3", "star: unsure:"},
    };
    for (size_t i = 0; i < COUNT_OF(cases) + COUNT_OF(unsure_cases); i++) {
        const char *const *each = i < COUNT_OF(cases) ? cases[i] : unsure_cases[i - COUNT_OF(cases)];
        const SqlNode *root;
        const Scope *scope = resolve(*state, each[0], &root);
        TextList meanings = {0};
        FOR_EACH_WITHIN (node, root)
            if (scope_reference(scope, node)->meaning != SCOPE_NO_NAME)
                *LIST_ADD(*state, &meanings) = describe(*state, scope_reference(scope, node));
        assert_string_equal(text_join(*state, &meanings, " "), each[1]);
    }
}

static void outputs_are_named_and_stars_expanded(void **state)
{
    static const char *const cases[][2] = {
        {"SELECT *, u.* FROM t JOIN u USING (id)", "id a b c id c"},
        {"SELECT a::text, 1::int, a + 1, trim(LEADING FROM b), (SELECT c FROM u), CASE WHEN a THEN 1 END FROM t",
         "a int4 ?column? ltrim c case"},
        {"VALUES (1, 2)", "column1 column2"},
        {"TABLE u", "id c"},
        {"DELETE FROM t USING u RETURNING *", "id a b id c"},
        {"SELECT * FROM generate_series(1, 2) WITH ORDINALITY g (n)", "n ordinality"},
        {"WITH RECURSIVE r AS (SELECT 1 n UNION TABLE r) CYCLE n SET seen USING path TABLE r", "n seen path"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const SqlNode *root;
        const Scope *scope = resolve(*state, cases[i][0], &root);
        TextList names = {0};
        FOR_EACH (column, &scope_outputs(scope, root)->list)
            *LIST_ADD(*state, &names) = (*column)->name;
        assert_false(scope_outputs(scope, root)->is_open);
        assert_string_equal(text_join(*state, &names, " "), cases[i][1]);
    }
}

static void correlation_and_use_err_towards_yes(void **state)
{
    static const struct {
        const char *subquery;
        bool is_correlated;
    } cases[] = {
        {"SELECT FROM u WHERE id = c", false},   {"SELECT FROM u WHERE a = c", true}, {"SELECT FROM v WHERE a", true},
        {"SELECT * FROM v WHERE z", false},      {"SELECT t.* FROM u", true},         {"SELECT FROM u WHERE x y", true},
        {"SELECT t.a FROM t ORDER BY 1", false}, {"SELECT t FROM v", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const SqlNode *root;
        const Scope *scope =
            resolve(*state, text_format(*state, "SELECT FROM t WHERE EXISTS (%s)", cases[i].subquery), &root);
        const SqlNode *exists = sql_clause(root, SQL_WHERE);
        assert_int_equal(scope_is_correlated(scope, exists), cases[i].is_correlated);
        assert_int_equal(scope_uses(scope, exists, scope_source(scope, sql_clause(root, SQL_FROM))),
                         cases[i].is_correlated);
    }
}

static void outer_joins_make_sources_nullable(void **state)
{
    const SqlNode *root;
    const Scope *scope =
        resolve(*state, "SELECT FROM t LEFT JOIN (u JOIN v ON true) ON true, w RIGHT JOIN x ON true", &root);
    TextList nullable = {0};
    ScopeSources sources = scope_sources(*state, scope, root);
    FOR_EACH (source, &sources)
        if ((*source)->is_nullable && (*source)->name)
            *LIST_ADD(*state, &nullable) = (*source)->name;
    assert_string_equal(text_join(*state, &nullable, " "), "u v w");
}

static void expressions_are_equal_by_what_their_names_mean(void **state)
{
    static const struct {
        const char *pair;
        bool is_equal;
    } cases[] = {
        {"a + 1, t.a + 1", true},
        {"t.id, u.id", false},
        {"(SELECT x.c FROM u x WHERE a), (SELECT x.c FROM u x WHERE t.a)", true},
        {"(SELECT a FROM t), (SELECT a FROM u)", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const SqlNode *root;
        const Scope *scope = resolve(*state, text_format(*state, "SELECT %s FROM t, u", cases[i].pair), &root);
        const SqlNode *first = sql_clause(root, SQL_TARGETS);
        assert_int_equal(scope_equal(scope, first->child, first->next->child), cases[i].is_equal);
    }
    /* The same name, of two tables. */
    const SqlNode *root;
    const Scope *scope = resolve(*state, "SELECT id FROM t UNION SELECT id FROM u", &root);
    assert_false(scope_equal(scope, sql_find(root->child, SQL_COLUMN), sql_find(root->last_child, SQL_COLUMN)));
}

static void stars_that_double_at_each_level_end_in_unsure(void **state)
{
    Buffer sql = buffer_new(*state);
    buffer_add(&sql, "WITH w0 AS (TABLE t)");
    for (int i = 1; i < 60; i++)
        buffer_format(&sql, ", w%d AS (SELECT *, * FROM w%d)", i, i - 1);
    buffer_add(&sql, " SELECT z FROM t");
    const SqlNode *root;
    const Scope *scope = resolve(*state, buffer_text(&sql), &root);
    assert_true(scope_gave_up(scope));
    assert_int_equal(scope_reference(scope, sql_clause(root, SQL_TARGETS)->child)->meaning, SCOPE_UNSURE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(names_mean_what_they_do_to_the_server),
        TEST(outputs_are_named_and_stars_expanded),
        TEST(correlation_and_use_err_towards_yes),
        TEST(outer_joins_make_sources_nullable),
        TEST(expressions_are_equal_by_what_their_names_mean),
        TEST(stars_that_double_at_each_level_end_in_unsure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
