#include "analysis/structure/relationships.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "sql/builtins.h"

/* A name by which other tables would call a key: "customerid" for customers.id. */
typedef struct {
    const char *alias;
    const Relation *relation;
    const Column *column;
} Target;

typedef LIST(Target) TargetList;

static bool same_names(const TextList *a, const TextList *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

static void add_declared(const TALLOC_CTX *ctx, const Relation *root, const Relation *relation, RelationshipList *list)
{
    FOR_EACH (key, &relation->constraints) {
        if (key->kind != CONSTRAINT_FOREIGN_KEY)
            continue;
        Relationship *known = NULL;
        FOR_EACH (other, list)
            if (other->to.oid == key->target.oid && same_names(&other->from_columns, &key->columns) &&
                same_names(&other->to_columns, &key->target_columns))
                known = other;
        if (!known) {
            known = LIST_ADD(ctx, list);
            *known = (Relationship){root, key->columns, key->target, key->target_columns, key};
        }
        known->is_enforced |= key->is_validated && relation == root;
    }
    FOR_EACH (partition, &relation->partitions)
        add_declared(ctx, root, *partition, list);
}

RelationshipList relationships_declared(const TALLOC_CTX *ctx, const Relation *relation)
{
    RelationshipList list = {0};
    add_declared(ctx, relation, relation, &list);
    return list;
}

/* In lower case and without separators, so that snake case and camel case compare equal. */
static char *fold(const TALLOC_CTX *ctx, const char *name)
{
    char *folded = text_lower(ctx, name);
    char *out = folded;
    for (const char *in = folded; *in; in++)
        if (*in != '_' && *in != ' ')
            *out++ = *in;
    *out = '\0';
    return folded;
}

static bool starts_word(const char *name, size_t at)
{
    return at == 0 || name[at - 1] == '_' || name[at - 1] == ' ' ||
           (isupper((unsigned char)name[at]) && islower((unsigned char)name[at - 1]));
}

/* Every form that the name may have in the singular; a wrong one, such as "addres", matches no column. */
static TextList singulars(const TALLOC_CTX *ctx, const char *name)
{
    static const char *const endings[][2] = {
        {"", ""}, {"s", ""}, {"es", ""}, {"ies", "y"}, {"people", "person"}, {"children", "child"}};
    TextList forms = {0};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(name, endings[i][0]))
            *LIST_ADD(ctx, &forms) =
                text_format(ctx, "%.*s%s", (int)(strlen(name) - strlen(endings[i][0])), name, endings[i][1]);
    return forms;
}

/* Its primary key; in a table without one, a column that is named like one. */
static const Column *key_column(const TALLOC_CTX *ctx, const Relation *relation, const TextList *forms)
{
    const Constraint *key = relation_primary_key(relation);
    if (key)
        return key->columns.count == 1 ? relation_column(relation, key->columns.items[0]) : NULL;
    FOR_EACH (column, &relation->columns) {
        char *name = fold(ctx, column->name);
        if (!text_ends_with(name, "id"))
            continue;
        name[strlen(name) - strlen("id")] = '\0';
        if (!*name || text_list_has(forms, name))
            return column;
    }
    return NULL;
}

static bool holds_own_rows(const Relation *relation)
{
    return relation->name.kind != RELATION_VIEW && relation->name.kind != RELATION_MATVIEW && !relation->parent;
}

static int by_alias_and_schema(const void *a, const void *b)
{
    const Target *left = a;
    const Target *right = b;
    int order = strcmp(left->alias, right->alias);
    return order ? order : strcmp(left->relation->name.schema, right->relation->name.schema);
}

static void add_targets(const TALLOC_CTX *ctx, const Relation *relation, TargetList *targets)
{
    TextList forms = singulars(ctx, fold(ctx, relation->name.name));
    const Column *column = key_column(ctx, relation, &forms);
    if (!column)
        return;
    const char *name = fold(ctx, column->name);
    FOR_EACH (form, &forms) {
        if (**form && text_starts_with(name, *form) && !text_equal(name, *form)) {
            *LIST_ADD(ctx, targets) = (Target){name, relation, column};
            return;
        }
    }
    FOR_EACH (form, &forms)
        if (**form)
            *LIST_ADD(ctx, targets) = (Target){text_format(ctx, "%s%s", *form, name), relation, column};
}

static size_t first_not_before(const TargetList *targets, const char *alias, const char *schema)
{
    Target wanted = {alias, &(Relation){.name.schema = schema}};
    return LIST_LOWER_BOUND(targets, &wanted, by_alias_and_schema);
}

static bool is_target(const TargetList *targets, size_t at, const char *alias, const char *schema)
{
    return at < targets->count && text_equal(targets->items[at].alias, alias) &&
           (!schema || text_equal(targets->items[at].relation->name.schema, schema));
}

/* The only one in the same schema, or else the only one anywhere. */
static const Target *find_target(const TargetList *targets, const char *alias, const char *schema)
{
    size_t at = first_not_before(targets, alias, schema);
    if (!is_target(targets, at, alias, schema)) {
        schema = NULL;
        at = first_not_before(targets, alias, "");
    }
    bool is_alone = is_target(targets, at, alias, schema) && !is_target(targets, at + 1, alias, schema);
    return is_alone ? &targets->items[at] : NULL;
}

static bool is_integer(const Column *column)
{
    return column->base_type == TYPE_INT2 || column->base_type == TYPE_INT4 || column->base_type == TYPE_INT8;
}

static bool types_match(const Column *a, const Column *b)
{
    return a->base_type == b->base_type || (is_integer(a) && is_integer(b)) ||
           (a->category == 'S' && b->category == 'S');
}

/* stripe_customer_id is a key of another system's. */
static bool is_of_another_system(const char *name)
{
    static const char *const openings[] = {"external", "legacy",     "remote", "provider", "stripe",
                                           "paypal",   "google",     "github", "facebook", "slack",
                                           "shopify",  "salesforce", "oauth"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (text_starts_with(name, openings[i]))
            return true;
    return false;
}

/* owner_id beside owner_type refers to a different table in each row. */
static bool is_polymorphic(const TALLOC_CTX *ctx, const Relation *relation, const char *name)
{
    const char *stem = text_copy_bytes(ctx, name, strlen(name) - MIN(strlen(name), strlen("id")));
    return relation_column(relation, text_format(ctx, "%stype", stem)) ||
           relation_column(relation, text_format(ctx, "%sType", stem));
}

static const Target *guess_target(const TALLOC_CTX *ctx, const TargetList *targets, const Relation *relation,
                                  const Column *column)
{
    const char *name = fold(ctx, column->name);
    for (size_t at = 0; column->name[at] && (at == 0 || !is_of_another_system(name)); at++) {
        if (!starts_word(column->name, at))
            continue;
        const Target *target = find_target(targets, fold(ctx, column->name + at), relation->name.schema);
        if (target)
            return target;
    }
    if (!text_equal(name, "parentid"))
        return NULL;
    Target *itself = NEW(ctx, Target);
    *itself = (Target){name, relation, key_column(ctx, relation, &(TextList){0})};
    return itself->column ? itself : NULL;
}

static bool is_declared(const RelationshipList *declared, const Column *column)
{
    FOR_EACH (relationship, declared)
        if (text_list_has(&relationship->from_columns, column->name))
            return true;
    return false;
}

static TextList only(const TALLOC_CTX *ctx, const Column *column)
{
    TextList names = {.items = NEW(ctx, const char *), .count = 1, .capacity = 1};
    names.items[0] = column->name;
    return names;
}

static void add_relationships(const TALLOC_CTX *ctx, const TargetList *targets, const Relation *relation,
                              RelationshipList *list)
{
    TALLOC_CTX *scratch = memory_context(ctx);
    RelationshipList declared = relationships_declared(scratch, relation);
    FOR_EACH (relationship, &declared)
        *LIST_ADD(ctx, list) = *relationship;
    FOR_EACH (column, &relation->columns) {
        const Target *target = guess_target(scratch, targets, relation, column);
        if (target && target->column != column && types_match(column, target->column) &&
            !is_declared(&declared, column) && !is_polymorphic(scratch, relation, column->name))
            *LIST_ADD(ctx, list) =
                (Relationship){relation, only(ctx, column), target->relation->name, only(ctx, target->column)};
    }
    talloc_free(scratch);
}

RelationshipList relationships_of_schema(const TALLOC_CTX *ctx, const Schema *schema)
{
    TALLOC_CTX *scratch = memory_context(ctx);
    TargetList targets = {0};
    FOR_EACH (relation, &schema->relations)
        if (holds_own_rows(*relation))
            add_targets(scratch, *relation, &targets);
    LIST_SORT(&targets, by_alias_and_schema);

    RelationshipList list = {0};
    FOR_EACH (relation, &schema->relations)
        if (holds_own_rows(*relation))
            add_relationships(ctx, &targets, *relation, &list);
    talloc_free(scratch);
    return list;
}

static bool has_schema(const RelationNameList *names, const char *schema)
{
    FOR_EACH (name, names)
        if (text_equal(name->schema, schema))
            return true;
    return false;
}

OidList relationships_possible_targets(const TALLOC_CTX *ctx, const Relation *relation, const RelationNameList *names)
{
    TALLOC_CTX *scratch = memory_context(ctx);
    OidList oids = {0};
    *LIST_ADD(ctx, &oids) = relation->name.oid;
    RelationshipList declared = relationships_declared(scratch, relation);
    FOR_EACH (relationship, &declared)
        if (has_schema(names, relationship->to.schema))
            *LIST_ADD(ctx, &oids) = relationship->to.oid;

    /* Every alias of a key starts with a form of its table's name. */
    TextList folded = {0};
    FOR_EACH (column, &relation->columns)
        *LIST_ADD(scratch, &folded) = fold(scratch, column->name);
    const char *columns = text_join(scratch, &folded, " ");
    FOR_EACH (name, names) {
        TextList forms = singulars(scratch, fold(scratch, name->name));
        FOR_EACH (form, &forms)
            if (**form && strstr(columns, *form))
                *LIST_ADD(ctx, &oids) = name->oid;
    }
    talloc_free(scratch);
    return oids;
}
