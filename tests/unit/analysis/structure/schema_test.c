#include "unit.h"

#include <math.h>

#include "analysis/structure/relationship_graph.h"
#include "base/text.h"

static Relation *add_table(const TALLOC_CTX *ctx, Schema *schema, const char *space, const char *name)
{
    Relation *table = NEW(ctx, Relation);
    table->name = (RelationName){(uint32_t)schema->by_oid.count + 1, RELATION_TABLE, space, name,
                                 text_format(ctx, "%s.%s", space, name)};
    *LIST_ADD(ctx, &schema->by_oid) = table;
    *LIST_ADD(ctx, &schema->relations) = table;
    return table;
}

/* "public.orders: *id, customer_id, code$": * marks the primary key, and $ a text column. */
static Schema schema_of(const TALLOC_CTX *ctx, const char *text)
{
    Schema schema = {0};
    TextList lines = text_split(ctx, text, ';');
    FOR_EACH (line, &lines) {
        TextList halves = text_split(ctx, *line, ':');
        TextList name = text_split(ctx, halves.items[0], '.');
        Relation *table = add_table(ctx, &schema, name.count > 1 ? name.items[0] : "s", name.items[name.count - 1]);
        TextList columns = text_split(ctx, halves.items[1], ',');
        FOR_EACH (written, &columns) {
            bool is_key = **written == '*';
            bool is_text = text_ends_with(*written, "$");
            const char *column = text_copy_bytes(ctx, *written + is_key, strlen(*written) - is_key - is_text);
            *LIST_ADD(ctx, &table->columns) =
                (Column){.name = column, .base_type = is_text ? 25 : 23, .category = is_text ? 'S' : 'N'};
            if (is_key)
                *LIST_ADD(ctx, &table->constraints) =
                    (Constraint){.kind = CONSTRAINT_PRIMARY_KEY, .columns = text_split(ctx, column, ',')};
        }
    }
    schema_link(ctx, &schema);
    return schema;
}

static void relationships_are_inferred_from_names_and_types(void **state)
{
    static const char *const cases[][2] = {
        {"customers: *id; orders: *id, customer_id", "customer_id>s.customers"},
        {"Category: *id; Item: *id, mainCategoryId", "mainCategoryId>s.Category"},
        {"categories: *id; people: *id; addresses: *id; t: category_id, person_id, billing_address_id",
         "category_id>s.categories person_id>s.people billing_address_id>s.addresses"},
        {"film: *film_id; stock: film_id", "film_id>s.film"},
        {"countries: *code$; cities: country_code$", "country_code>s.countries"},
        {"users: id; posts: id, user_id", "user_id>s.users"},
        {"nodes: *id, parent_id", "parent_id>s.nodes"},
        {"items: *id; order_items: *id; t: order_item_id", "order_item_id>s.order_items"},
        {"a.users: *id; b.users: *id; b.posts: user_id", "user_id>b.users"},
        {"a.users: *id; b.posts: user_id", "user_id>a.users"},
        {"a.users: *id; b.users: *id; c.posts: user_id", ""},
        {"users: *id; posts: user_id$", ""},
        {"customers: *id; t: stripe_customer_id", ""},
        {"owners: *id; t: owner_id, owner_type$", ""},
        {"pas: *id; t: prepaid, valid, id", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Schema schema = schema_of(*state, cases[i][0]);
        RelationshipList keys = relationships_of_schema(*state, &schema);
        TextList found = {0};
        FOR_EACH (key, &keys)
            *LIST_ADD(*state, &found) = text_format(*state, "%s>%s", key->from_columns.items[0], key->to.qualified);
        assert_string_equal(text_join(*state, &found, " "), cases[i][1]);
    }
}

static void a_join_goes_round_a_shared_parent_and_through_no_table_twice(void **state)
{
    Schema schema = schema_of(*state, "a: *id, hub_id, parent_id; b: *id, hub_id; hub: *id, parent_id; "
                                      "link: *id, a_id; step: link_id, b_id");
    RelationshipList keys = relationships_of_schema(*state, &schema);
    JoinPath path =
        relationships_path(*state, &keys, &schema_relation(&schema, 1)->name, &schema_relation(&schema, 2)->name);
    assert_string_equal(path.sql, "FROM s.a JOIN s.link ON link.a_id = a.id JOIN s.step ON step.link_id = link.id "
                                  "JOIN s.b ON step.b_id = b.id");
    assert_null(path.shared_parent);
}

static Index index_on(const TALLOC_CTX *ctx, const char *columns)
{
    Index index = {.method = "btree", .is_valid = true};
    TextList names = text_split(ctx, columns, ',');
    FOR_EACH (name, &names)
        LIST_ADD(ctx, &index.keys)->column = *name;
    return index;
}

static void an_index_serves_a_key_that_leads_it(void **state)
{
    Constraint key = {.columns = text_split(*state, "a,b", ',')};
    Index index = index_on(*state, "b,a,c");
    Relation table = {.indexes = {&index, 1}};
    assert_true(foreign_key_is_indexed(&table, &key));
    index.is_valid = false;
    assert_false(foreign_key_is_indexed(&table, &key));
    index = index_on(*state, "a,c,b");
    assert_false(foreign_key_is_indexed(&table, &key));
    index = index_on(*state, "a");
    assert_false(foreign_key_is_indexed(&table, &key));
    index.is_unique = true;
    assert_true(foreign_key_is_indexed(&table, &key));
    index.is_partial = true;
    index.predicate = "a IS NOT NULL";
    assert_true(foreign_key_is_indexed(&table, &key));
    index.predicate = "a IS NOT NULL AND c > 1";
    assert_false(foreign_key_is_indexed(&table, &key));
}

static double rows_of_tree(const TALLOC_CTX *ctx, double first_rows, double second_rows, double second_live_rows)
{
    Schema schema = {0};
    Relation *parent = add_table(ctx, &schema, "s", "parent");
    Relation *first = add_table(ctx, &schema, "s", "first");
    Relation *second = add_table(ctx, &schema, "s", "second");
    parent->name.kind = RELATION_PARTITIONED;
    parent->rows = NAN;
    first->parent = second->parent = parent->name.oid;
    first->rows = first_rows;
    second->rows = second_rows;
    second->live_rows = second_live_rows;
    schema_link(ctx, &schema);
    schema_settle(&schema);
    assert_int_equal(relation_leaves(ctx, parent).count, 2);
    return parent->rows;
}

static void a_tree_is_counted_unless_no_partition_with_rows_was_analyzed(void **state)
{
    assert_true(rows_of_tree(*state, 10, 5, 99) == 15);
    assert_true(rows_of_tree(*state, 10, NAN, 3) == 13);
    assert_true(rows_of_tree(*state, 0, 0, 0) == 0);
    assert_true(isnan(rows_of_tree(*state, 0, NAN, 3)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(relationships_are_inferred_from_names_and_types),
        TEST(a_join_goes_round_a_shared_parent_and_through_no_table_twice),
        TEST(an_index_serves_a_key_that_leads_it),
        TEST(a_tree_is_counted_unless_no_partition_with_rows_was_analyzed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
