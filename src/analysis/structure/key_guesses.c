/* A column's name is read as words. What marks it as a key (id, code, a number) is taken off, and the rest is looked up
 * among the tables' names, in the singular: first whole, then in the looser ways that people name keys. */

#include "analysis/structure/key_guesses.h"

#include <ctype.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/profile/vocabulary.h"
#include "base/text.h"
#include "sql/builtins.h"

enum { MIN_SHORT_FORM = 3, FLAGS_PER_STEM = 16 };

static const char *const key_words[] = {"id", "fk", "uuid", "guid", "key", "ref", "ptr", NULL};
static const char *const key_endings[] = {"id", "key", "no", "num", "number", "code", NULL};
/* stripe_customer_id is a key of another system's. */
static const char *const other_systems[] = {"external", "ext",     "legacy",     "remote", "provider",
                                            "stripe",   "paypal",  "google",     "github", "facebook",
                                            "slack",    "shopify", "salesforce", "oauth",  NULL};
/* max_user and price_per_item are figures. */
static const char *const figure_words[] = {"num", "no",  "n",   "max", "min",    "total", "count", "avg",
                                           "sum", "per", "has", "is",  "number", "nb",    NULL};
/* An application's own enum is more often behind these than a table of that name. */
static const char *const enum_words[] = {"status", "state",    "type",    "kind",     "level",
                                         "rank",   "priority", "version", "position", NULL};
/* Too vague to stand for a table of which they are only the last word. */
static const char *const vague_words[] = {"type",    "status",  "object", "item",   "entity",
                                          "record",  "source",  "target", "parent", "resource",
                                          "request", "session", "client", "event",  NULL};
static const char *const people_tables[] = {"user",     "authuser", "appuser", "member",
                                            "employee", "person",   "account", NULL};
static const char *const people_roles[] = {"owner",    "author",    "creator",  "assignee", "requester",
                                           "reporter", "reviewer",  "approver", "sender",   "recipient",
                                           "actor",    "moderator", "uploader", "inviter",  NULL};
static const char *const superiors[] = {"manager", "supervisor", "reportsto", NULL};
static const char *const contractions[][2] = {{"acct", "account"}, {"dept", "department"}, {"txn", "transaction"},
                                              {"msg", "message"},  {"usr", "user"},        {"grp", "group"}};

/* A table goes by several stems, all without separators. shop_order_items, with the key line_no, is "shoporderitem",
 * ENDING "orderitem", ENDING "item" and KEY "lineno". */
#define ENDING "~"
#define KEY "="

typedef struct {
    const char *stem;
    const Relation *relation;
    const Column *key;
} KeyName;

struct KeyNames {
    LIST(KeyName) by_stem;
    /* A flag at the hash of each stem. Nearly every look-up is for a stem that no table has, and ends here. */
    LIST(bool) may_have;
};

/* A column that is being guessed at. */
typedef struct {
    const TALLOC_CTX *ctx;
    const KeyNames *names;
    const Relation *relation;
    const TextList *own_prefixes; /* the starts of its table's name, in the singular; the longest first */
    const Column *column;
    TextList all_words;
    TextList words; /* without the key word and the number */
    bool is_marked; /* it had a key word */
    const char *number;
} GuessedColumn;

static const char *joined(const TALLOC_CTX *ctx, const TextList *words, size_t first, size_t end)
{
    if (first + 1 == end)
        return words->items[first];
    return first < end ? text_join(ctx, &(TextList){words->items + first, end - first}, "") : "";
}

/* So that snake case and camel case compare equal. */
static const char *fold(const TALLOC_CTX *ctx, const char *name)
{
    TextList words = name_words(ctx, name);
    return joined(ctx, &words, 0, words.count);
}

/* Every form that the name may have in the singular; a wrong one, such as "addres", matches no column. */
static TextList singulars(const TALLOC_CTX *ctx, const char *name)
{
    static const char *const endings[][2] = {
        {"", ""}, {"s", ""}, {"es", ""}, {"ies", "y"}, {"people", "person"}, {"children", "child"}};
    TextList forms = {0};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t kept = strlen(name) - strlen(endings[i][0]);
        if (text_ends_with(name, endings[i][0]) && (kept > 0 || *endings[i][1]))
            *LIST_ADD(ctx, &forms) = text_concat(ctx, text_copy_bytes(ctx, name, kept), endings[i][1]);
    }
    return forms;
}

/* Its primary key; in a table without one, a column named id or, if `may_bear_table_name`, such as order_id. */
static const Column *key_column(const TALLOC_CTX *ctx, const Relation *relation, bool may_bear_table_name)
{
    const Constraint *key = relation_primary_key(relation);
    if (key)
        return key->columns.count == 1 ? relation_column(relation, key->columns.items[0]) : NULL;
    TextList forms = may_bear_table_name ? singulars(ctx, fold(ctx, relation->name.name)) : (TextList){0};
    FOR_EACH (column, &relation->columns) {
        const char *name = fold(ctx, column->name);
        if (text_equal(name, "id") ||
            (text_ends_with(name, "id") && text_list_has(&forms, text_copy_bytes(ctx, name, strlen(name) - 2))))
            return column;
    }
    return NULL;
}

bool relation_holds_own_rows(const Relation *relation)
{
    return relation->name.kind != RELATION_VIEW && relation->name.kind != RELATION_MATVIEW && !relation->parent;
}

static int by_stem_and_schema(const void *a, const void *b)
{
    const KeyName *left = a;
    const KeyName *right = b;
    int order = strcmp(left->stem, right->stem);
    return order ? order : strcmp(left->relation->name.schema, right->relation->name.schema);
}

/* emp_no names its table's rows wherever it stands; id or code does not. */
static bool is_telling_key_name(const char *folded)
{
    for (const char *const *ending = key_endings; *ending; ending++)
        if (text_ends_with(folded, *ending) && strlen(folded) >= strlen(*ending) + MIN_SHORT_FORM)
            return true;
    return false;
}

static void add_stems(const TALLOC_CTX *scratch, KeyNames *names, const Relation *relation, const Column *key)
{
    TextList words = name_words(scratch, relation->name.name);
    for (size_t first = 0; first < words.count; first++) {
        TextList forms = singulars(scratch, joined(scratch, &words, first, words.count));
        FOR_EACH (form, &forms)
            *LIST_ADD(names, &names->by_stem) =
                (KeyName){text_concat(names, first ? ENDING : "", *form), relation, key};
    }
    /* Some schemas start each column with its table's initials: r_regionkey. */
    TextList key_name = name_words(scratch, key->name);
    bool has_initials = key_name.count > 1 && strlen(key_name.items[0]) < MIN_SHORT_FORM;
    const char *folded = joined(scratch, &key_name, has_initials, key_name.count);
    if (is_telling_key_name(folded))
        *LIST_ADD(names, &names->by_stem) = (KeyName){text_concat(names, KEY, folded), relation, key};
}

static bool *flag_of_stem(const KeyNames *names, const char *stem)
{
    return &names->may_have.items[XXH3_64bits(stem, strlen(stem)) % names->may_have.count];
}

KeyNames *key_names_new(const TALLOC_CTX *ctx, const Schema *schema)
{
    KeyNames *names = NEW(ctx, KeyNames);
    TALLOC_CTX *scratch = memory_scratch(names);
    FOR_EACH (relation, &schema->relations) {
        const Column *key = relation_holds_own_rows(*relation) ? key_column(scratch, *relation, true) : NULL;
        if (key)
            add_stems(scratch, names, *relation, key);
        talloc_free_children(scratch);
    }
    LIST_SORT(&names->by_stem, by_stem_and_schema);
    names->may_have.count = FLAGS_PER_STEM * names->by_stem.count + 1;
    names->may_have.items = NEW_ARRAY(names, bool, names->may_have.count);
    FOR_EACH (name, &names->by_stem)
        *flag_of_stem(names, name->stem) = true;
    return names;
}

static const KeyName *first_not_before(const KeyNames *names, const char *stem, const char *schema)
{
    KeyName wanted = {stem, &(Relation){.name.schema = schema}};
    size_t at = LIST_LOWER_BOUND(&names->by_stem, &wanted, by_stem_and_schema);
    return at < names->by_stem.count ? &names->by_stem.items[at] : NULL;
}

static const KeyName *next_name(const KeyNames *names, const KeyName *name)
{
    return name && name + 1 < names->by_stem.items + names->by_stem.count ? name + 1 : NULL;
}

static bool is_named(const KeyName *name, const char *stem, const char *schema)
{
    return name && text_equal(name->stem, stem) && (!schema || text_equal(name->relation->name.schema, schema));
}

/* The only table of that name in the same schema, or else the only one anywhere. */
static const KeyName *table_named(const GuessedColumn *guessed, const char *stem)
{
    if (!*flag_of_stem(guessed->names, stem))
        return NULL;
    const char *schema = guessed->relation->name.schema;
    const KeyName *name = first_not_before(guessed->names, stem, schema);
    if (!is_named(name, stem, schema)) {
        schema = NULL;
        name = first_not_before(guessed->names, stem, "");
    }
    return is_named(name, stem, schema) && !is_named(next_name(guessed->names, name), stem, schema) ? name : NULL;
}

/* billing_customer: the longest end of the words that names a table. */
static const KeyName *table_ending(const GuessedColumn *guessed, const TextList *words)
{
    for (size_t first = 0; first < words->count; first++) {
        const KeyName *name = table_named(guessed, joined(guessed->ctx, words, first, words->count));
        if (name || text_is_one_of(words->items[0], other_systems))
            return name;
    }
    return NULL;
}

/* customer_id for customers.id or customers.customer_id; country_code for countries.code. */
static const KeyName *by_table_and_key(const GuessedColumn *guessed)
{
    const TALLOC_CTX *ctx = guessed->ctx;
    TextList words = guessed->all_words;
    if (words.count == 1 && text_ends_with(words.items[0], "id") && strlen(words.items[0]) > 2)
        words = text_split(ctx, text_format(ctx, "%.*s id", (int)strlen(words.items[0]) - 2, words.items[0]), ' ');
    for (size_t end = words.count; end-- > 1;) {
        const KeyName *name = table_ending(guessed, &(TextList){words.items, end});
        const char *rest = joined(ctx, &words, end, words.count);
        const char *key = name ? fold(ctx, name->key->name) : NULL;
        if (name && (text_equal(key, rest) || text_equal(key, text_concat(ctx, name->stem, rest))))
            return name;
    }
    return NULL;
}

/* emp_no, or ship_date_key, for the one table whose key is emp_no, or date_key. */
static const KeyName *by_key_name(const GuessedColumn *guessed)
{
    const TALLOC_CTX *ctx = guessed->ctx;
    TextList words = guessed->all_words;
    for (size_t first = 0; first < words.count; first++) {
        const KeyName *name = table_named(guessed, text_concat(ctx, KEY, joined(ctx, &words, first, words.count)));
        if (name)
            return name;
    }
    return NULL;
}

/* type in artist, for artist_type; author_id in blog_post, for blog_author. */
static const KeyName *by_own_prefix(const GuessedColumn *guessed, const char *stem)
{
    FOR_EACH (prefix, guessed->own_prefixes) {
        const KeyName *name = table_named(guessed, text_concat(guessed->ctx, *prefix, stem));
        if (name && name->relation != guessed->relation)
            return name;
    }
    return NULL;
}

/* billing_address_id for shop_addresses, where frameworks put a module's name before each table's. */
static const KeyName *by_prefixed_table(const GuessedColumn *guessed)
{
    const TALLOC_CTX *ctx = guessed->ctx;
    for (size_t first = 0; first < guessed->words.count; first++) {
        const char *stem = joined(ctx, &guessed->words, first, guessed->words.count);
        if (text_is_one_of(stem, vague_words))
            return NULL;
        const KeyName *name = by_own_prefix(guessed, stem);
        if (!name)
            name = table_named(guessed, text_concat(ctx, ENDING, stem));
        if (!name || name->relation == guessed->relation)
            continue;
        /* team_users, with a user_id of its own, only links to the users. */
        const char *reference = text_format(ctx, "%sid", stem);
        FOR_EACH (column, &name->relation->columns)
            if (column != name->key && text_equal(fold(ctx, column->name), reference))
                return NULL;
        return name;
    }
    return NULL;
}

/* org for organizations, if no other table starts so; the shortest, if the others only add to its name. */
static const KeyName *by_short_form(const GuessedColumn *guessed)
{
    const char *stem = guessed->words.items[guessed->words.count - 1];
    for (size_t i = 0; i < COUNT_OF(contractions); i++)
        if (text_equal(stem, contractions[i][0]))
            return table_named(guessed, contractions[i][1]);
    const KeyName *first = first_not_before(guessed->names, stem, "");
    if (strlen(stem) < MIN_SHORT_FORM || !first || !text_starts_with(first->stem, stem))
        return NULL;
    /* A whole word is no short form: session_id does not refer to session_logs. */
    if (name_words(guessed->ctx, first->relation->name.name).count > 1)
        return NULL;
    for (const KeyName *other = first; other && text_starts_with(other->stem, stem);
         other = next_name(guessed->names, other))
        if (other->relation != first->relation && !text_starts_with(other->stem, first->stem))
            return NULL;
    return table_named(guessed, first->stem);
}

static const KeyName *table_of_people(const GuessedColumn *guessed)
{
    const KeyName *name = NULL;
    for (const char *const *stem = people_tables; *stem && !name; stem++)
        name = table_named(guessed, *stem);
    return name;
}

/* side1 and side2 in a table that is named for the two that it links, such as link_artist_label. */
static const KeyName *by_linked_tables(const GuessedColumn *guessed)
{
    const TALLOC_CTX *ctx = guessed->ctx;
    const char *stem = joined(ctx, &guessed->words, 0, guessed->words.count);
    size_t sides = 0;
    bool is_first = false;
    FOR_EACH (column, &guessed->relation->columns) {
        const char *name = fold(ctx, column->name);
        bool is_numbered = text_starts_with(name, stem) && isdigit((unsigned char)name[strlen(stem)]);
        if (is_numbered && strlen(name) == strlen(fold(ctx, guessed->column->name)) && sides++ == 0)
            is_first = column == guessed->column;
    }
    TextList own = name_words(ctx, guessed->relation->name.name);
    for (size_t first = 0; sides == 2 && first < MIN(own.count, 2); first++) {
        for (size_t middle = own.count - 1; middle > first; middle--) {
            const KeyName *left = table_named(guessed, joined(ctx, &own, first, middle));
            const KeyName *right = table_named(guessed, joined(ctx, &own, middle, own.count));
            if (left && right)
                return is_first ? left : right;
        }
    }
    return NULL;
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

/* owner_id beside owner_type refers to a different table in each row. */
static bool is_polymorphic(const GuessedColumn *guessed)
{
    const char *name = guessed->column->name;
    if (!guessed->is_marked && !text_ends_with(name, "id"))
        return false;
    const char *stem = text_copy_bytes(guessed->ctx, name, strlen(name) - MIN(strlen(name), strlen("id")));
    return relation_column(guessed->relation, text_format(guessed->ctx, "%stype", stem)) ||
           relation_column(guessed->relation, text_format(guessed->ctx, "%sType", stem));
}

static void read_words(GuessedColumn *guessed)
{
    guessed->all_words = name_words(guessed->ctx, guessed->column->name);
    FOR_EACH (word, &guessed->all_words) {
        if (text_is_one_of(*word, key_words))
            guessed->is_marked = true;
        else if (isdigit((unsigned char)**word))
            guessed->number = *word;
        else
            *LIST_ADD(guessed->ctx, &guessed->words) = *word;
    }
}

static bool names_a_figure(const GuessedColumn *guessed)
{
    FOR_EACH (word, &guessed->words)
        if (text_is_one_of(*word, figure_words))
            return true;
    /* `tracks` counts them. */
    const char *last = guessed->words.items[guessed->words.count - 1];
    return text_ends_with(last, "s") && !text_ends_with(last, "ss") && !text_ends_with(last, "us") &&
           !text_equal(last, "series");
}

static KeyGuess guess_of(const KeyName *name, GuessStrength strength)
{
    return name ? (KeyGuess){strength, name->relation, name->key} : (KeyGuess){0};
}

static KeyGuess guess_loosely(const GuessedColumn *guessed)
{
    const TextList *words = &guessed->words;
    if (words->count == 0 || text_is_one_of(words->items[0], other_systems) ||
        (!guessed->is_marked && names_a_figure(guessed)))
        return (KeyGuess){0};
    const char *last = words->items[words->count - 1];
    if (words->count == 1 && text_equal(last, "parent")) {
        const Column *key = key_column(guessed->ctx, guessed->relation, false);
        return key ? (KeyGuess){GUESS_STRONG, guessed->relation, key} : (KeyGuess){0};
    }
    const char *stem = joined(guessed->ctx, words, 0, words->count);
    if (text_is_one_of(stem, superiors) && !table_named(guessed, stem) && table_named(guessed, "employee"))
        return guess_of(table_named(guessed, "employee"), GUESS_STRONG);
    bool may_be_enum = !guessed->is_marked && text_is_one_of(last, enum_words);
    if (may_be_enum && !by_own_prefix(guessed, stem) && table_ending(guessed, words) == table_named(guessed, last))
        return guess_of(table_named(guessed, last), GUESS_WEAK);
    const KeyName *name = table_named(guessed, stem);
    if (!name)
        name = by_own_prefix(guessed, stem);
    if (!name)
        name = table_ending(guessed, words);
    if (!name && guessed->number)
        name = by_linked_tables(guessed);
    if (!name && text_equal(last, "by") && words->count > 1)
        name = table_of_people(guessed);
    if (!name && guessed->is_marked)
        name = by_short_form(guessed);
    if (!name && guessed->is_marked)
        name = by_prefixed_table(guessed);
    /* A text that is named for a table more often holds a name than a key. */
    if (name)
        return guess_of(name, guessed->column->category == 'S' && !guessed->is_marked ? GUESS_WEAK : GUESS_LIKELY);
    return guess_of(text_is_one_of(last, people_roles) ? table_of_people(guessed) : NULL, GUESS_WEAK);
}

static KeyGuess guess_column(GuessedColumn guessed)
{
    const Column *column = guessed.column;
    if (!is_integer(column) && column->category != 'S' && column->base_type != TYPE_UUID &&
        column->base_type != TYPE_NUMERIC && column->base_type != TYPE_BYTEA)
        return (KeyGuess){0};
    read_words(&guessed);
    KeyGuess guess = guess_of(by_table_and_key(&guessed), GUESS_STRONG);
    if (!guess.strength)
        guess = guess_loosely(&guessed);
    if (!guess.strength && guessed.words.count > 0 && !text_is_one_of(guessed.words.items[0], other_systems))
        guess = guess_of(by_key_name(&guessed), GUESS_LIKELY);
    if (!guess.strength || guess.column == column || !types_match(column, guess.column) || is_polymorphic(&guessed))
        return (KeyGuess){0};
    /* In orders, order_ref is the row's own other name; only parent_order_id and the like refer to another row. */
    bool is_own_name = guess.relation == guessed.relation && guess.strength == GUESS_LIKELY && guessed.words.count == 1;
    return is_own_name ? (KeyGuess){0} : guess;
}

KeyGuess *key_guesses(const TALLOC_CTX *ctx, const KeyNames *names, const Relation *relation)
{
    TextList words = name_words(ctx, relation->name.name);
    TextList prefixes = {0};
    for (size_t end = words.count; end > 0; end--) {
        TextList forms = singulars(ctx, joined(ctx, &words, 0, end));
        FOR_EACH (form, &forms)
            *LIST_ADD(ctx, &prefixes) = *form;
    }
    KeyGuess *guesses = NEW_ARRAY(ctx, KeyGuess, relation->columns.count);
    for (size_t i = 0; i < relation->columns.count; i++)
        guesses[i] = guess_column((GuessedColumn){ctx, names, relation, &prefixes, &relation->columns.items[i]});
    return guesses;
}

OidList key_guess_candidates(const TALLOC_CTX *ctx, const Relation *relation, const RelationNameList *names)
{
    TALLOC_CTX *scratch = memory_context(ctx);
    TextList folded = {0};
    FOR_EACH (column, &relation->columns)
        *LIST_ADD(scratch, &folded) = fold(scratch, column->name);
    *LIST_ADD(scratch, &folded) = fold(scratch, relation->name.name);
    for (size_t i = 0; i < COUNT_OF(contractions); i++)
        *LIST_ADD(scratch, &folded) = contractions[i][1];
    const char *known = text_join(scratch, &folded, " ");

    /* Every guess but those of people goes by the start of the table's name, and by its end or a short form. */
    OidList oids = {0};
    FOR_EACH (name, names) {
        TextList words = name_words(scratch, name->name);
        TextList forms = singulars(scratch, joined(scratch, &words, 0, words.count));
        TextList endings = words.count > 1 ? singulars(scratch, words.items[words.count - 1]) : forms;
        bool may_fit = false;
        FOR_EACH (form, &forms)
            may_fit |= text_is_one_of(*form, people_tables) ||
                       (words.count == 1 &&
                        strstr(known, text_copy_bytes(scratch, *form, MIN(strlen(*form), MIN_SHORT_FORM))));
        FOR_EACH (ending, &endings)
            may_fit |= strstr(known, *ending) != NULL;
        if (may_fit)
            *LIST_ADD(ctx, &oids) = name->oid;
    }
    talloc_free(scratch);
    return oids;
}
