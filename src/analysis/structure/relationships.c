#include "analysis/structure/relationships.h"

#include "base/text.h"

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

static void add_relationships(const TALLOC_CTX *ctx, const TALLOC_CTX *scratch, const KeyNames *names,
                              const Relation *relation, RelationshipList *list)
{
    RelationshipList declared = relationships_declared(scratch, relation);
    FOR_EACH (relationship, &declared)
        *LIST_ADD(ctx, list) = *relationship;
    const KeyGuess *guesses = key_guesses(scratch, names, relation);
    FOR_EACH (column, &relation->columns) {
        KeyGuess guess = guesses[column - relation->columns.items];
        if (guess.strength && !is_declared(&declared, column))
            *LIST_ADD(ctx, list) = (Relationship){relation, only(ctx, column), guess.relation->name,
                                                  only(ctx, guess.column), .guess = guess.strength};
    }
}

RelationshipList relationships_of_schema(const TALLOC_CTX *ctx, const Schema *schema)
{
    KeyNames *names = key_names_new(ctx, schema);
    TALLOC_CTX *scratch = memory_scratch(names);
    RelationshipList list = {0};
    FOR_EACH (relation, &schema->relations) {
        if (relation_holds_own_rows(*relation))
            add_relationships(ctx, scratch, names, *relation, &list);
        talloc_free_children(scratch);
    }
    talloc_free(names);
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
    OidList oids = key_guess_candidates(ctx, relation, names);
    *LIST_ADD(ctx, &oids) = relation->name.oid;
    RelationshipList declared = relationships_declared(ctx, relation);
    FOR_EACH (relationship, &declared)
        if (has_schema(names, relationship->to.schema))
            *LIST_ADD(ctx, &oids) = relationship->to.oid;
    return oids;
}
