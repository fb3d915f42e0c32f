/* EXPLAIN writes each output in terms of the scans below it, so most are judged by their own text. It loses the trail
 * at scans of subqueries, CTEs and functions, at subplans, and at an Append, above which only the first branch is
 * named. What each of those lets through is recorded, and the plan is walked again until nothing new is found. */

#include "analysis/privacy/lineage.h"

#include <ctype.h>
#include <string.h>

#include "analysis/privacy/aliases.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "sql/secrets.h"

/* A chain of CTEs can need a walk for each link; past this, everything is called secret. */
enum { MAX_WALKS = 16 };

typedef struct {
    const json_t *node;
    bool carries_secrets;
    TextList safe_columns; /* matters only if it carries secrets */
} AliasedScan;

typedef struct {
    const LineageInput *input;
    Aliases aliases;
    LIST(AliasedScan) scans;
    json_t *scan_places; /* by alias, since a partitioned table has thousands of scans */
    LIST(const json_t *) subplans;
    TextList secret_texts; /* expressions and subplan names that stand for a secret */
    bool has_changed;
} Lineage;

static const json_t *child_of(const json_t *node, size_t index)
{
    return json_array_get(json_object_get(node, "Plans"), index);
}

/* The inputs of a node, as against the subplans that its expressions call. */
static bool is_input(const json_t *child)
{
    return !json_object_get(child, "Subplan Name");
}

static const json_t *first_input(const json_t *node)
{
    const json_t *child;
    for (size_t i = 0; (child = child_of(node, i)) && !is_input(child);)
        i++;
    return child;
}

static bool merges_branches(const json_t *node)
{
    static const char *const types[] = {"Append", "Merge Append", "Recursive Union", NULL};
    return text_is_one_of(json_member_text(node, "Node Type"), types);
}

/* A node that merges branches prints no outputs: they are those of its first branch. */
static const json_t *outputs_of(const json_t *node)
{
    while (node && merges_branches(node))
        node = first_input(node);
    return json_object_get(node, "Output");
}

static const char *output_at(const json_t *node, size_t index)
{
    return json_string_value(json_array_get(outputs_of(node), index));
}

static AliasedScan *scan_named(const Lineage *lineage, const char *alias)
{
    const json_t *place = json_object_get(lineage->scan_places, alias);
    return place ? &lineage->scans.items[json_integer_value(place)] : NULL;
}

static bool source_named_has_secrets(const Lineage *lineage, const char *name, bool if_unknown)
{
    bool is_known = false;
    FOR_EACH (source, lineage->input->sources) {
        is_known |= text_equal(source->name, name);
        if (text_equal(source->name, name) && source_has_secrets(source))
            return true;
    }
    return !is_known && if_unknown;
}

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* How many there are gives none away. */
static bool opens_count(const Tokens *tokens, size_t at)
{
    const Token *token = &tokens->items[at];
    return token_is(token, "count") && token_is(token + 1, "(") && (at == 0 || !token_is(token - 1, "."));
}

static bool is_counted(const Tokens *tokens, size_t offset)
{
    for (size_t i = 0; i + 1 < tokens->count && tokens->items[i + 1].end <= offset; i++)
        if (opens_count(tokens, i) && offset < tokens->items[tokens->items[i + 1].partner].start)
            return true;
    return false;
}

static bool mentions(const Tokens *tokens, const char *part)
{
    const char *expression = tokens->source;
    size_t length = strlen(part);
    for (const char *at = strstr(expression, part); at; at = strstr(at + 1, part))
        if ((at == expression || !is_name_byte(at[-1])) && !is_name_byte(at[length]) &&
            !is_counted(tokens, (size_t)(at - expression)))
            return true;
    return false;
}

static bool is_secret_reference(const Lineage *lineage, const char *alias, const Token *column)
{
    const AliasedScan *scan = scan_named(lineage, alias);
    if (token_is(column, "*"))
        return !scan || scan->carries_secrets;
    /* The parent of partitions has an alias and no scan. */
    if (!scan)
        return text_list_has(&lineage->aliases.listed, column->text);
    return scan->carries_secrets && !text_list_has(&scan->safe_columns, column->text);
}

static bool names_secret(const Lineage *lineage, const Tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        if (!token_is_name(token))
            continue;
        if (opens_count(tokens, i)) {
            i = token[1].partner;
        } else if (token_is(token + 1, ".")) {
            if (is_secret_reference(lineage, token->text, token + 2))
                return true;
        } else if (secret_column(token->text, lineage->input->globs) ||
                   (token_is(token + 1, "(") && source_named_has_secrets(lineage, token->text, false))) {
            return true;
        }
    }
    return false;
}

static bool is_secret(const Lineage *lineage, const char *expression)
{
    if (!expression)
        return true;
    TALLOC_CTX *scratch = memory_context(lineage);
    Tokens tokens;
    bool result = sql_tokenize(scratch, expression, &tokens) || names_secret(lineage, &tokens);
    FOR_EACH (text, &lineage->secret_texts)
        result = result || mentions(&tokens, *text);
    talloc_free(scratch);
    return result;
}

static bool has_secret_output(const Lineage *lineage, const json_t *node)
{
    for (size_t i = 0; output_at(node, i); i++)
        if (is_secret(lineage, output_at(node, i)))
            return true;
    return false;
}

static void add_secret_text(Lineage *lineage, const char *text)
{
    if (!text || text_list_has(&lineage->secret_texts, text))
        return;
    *LIST_ADD(lineage, &lineage->secret_texts) = text;
    lineage->has_changed = true;
}

/* "SubPlan 1", or "InitPlan 1 (returns $0,$1)", which expressions name by those parameters. */
static void follow_subplan(Lineage *lineage, const json_t *node, const char *name)
{
    if (text_starts_with(name, "CTE ") || !has_secret_output(lineage, node))
        return;
    add_secret_text(lineage, text_trim(lineage, text_copy_bytes(lineage, name, strcspn(name, "("))));
    for (const char *at = strchr(name, '$'); at; at = strchr(at + 1, '$'))
        add_secret_text(lineage, text_copy_bytes(lineage, at, 1 + strspn(at + 1, "0123456789")));
}

static void follow_branches(Lineage *lineage, const json_t *node)
{
    const json_t *branch;
    for (size_t i = 0; (branch = child_of(node, i)); i++)
        for (size_t column = 0; is_input(branch) && output_at(branch, column); column++)
            if (is_secret(lineage, output_at(branch, column)))
                add_secret_text(lineage, output_at(node, column));
}

static void update_scan(Lineage *lineage, AliasedScan *scan, TextList safe_columns)
{
    lineage->has_changed |= !scan->carries_secrets || safe_columns.count != scan->safe_columns.count;
    scan->carries_secrets = true;
    scan->safe_columns = safe_columns;
}

/* A column of the subquery is known to be safe only if a safe column below has that name, and nothing renames to it. */
static void follow_subquery(Lineage *lineage, AliasedScan *scan, const json_t *subquery)
{
    if (!has_secret_output(lineage, subquery))
        return;
    TextList safe = {0};
    for (size_t i = 0; output_at(subquery, i); i++) {
        Tokens tokens;
        if (is_secret(lineage, output_at(subquery, i)) || sql_tokenize(lineage, output_at(subquery, i), &tokens) ||
            tokens.count != 3 || !token_is(&tokens.items[1], "."))
            continue;
        const char *name = tokens.items[2].text;
        if (!text_list_has(&lineage->aliases.listed, name) && !text_list_has(&lineage->aliases.labelled, name))
            *LIST_ADD(lineage, &safe) = name;
    }
    update_scan(lineage, scan, safe);
}

/* A partition is no source by its own name, yet has its parent's columns. */
static void follow_source(Lineage *lineage, AliasedScan *scan, const char *name, bool if_unknown)
{
    if (scan->carries_secrets || !source_named_has_secrets(lineage, name, if_unknown))
        return;
    const NamedSourceList *sources = lineage->input->sources;
    TextList safe = {0};
    for (size_t i = 0; i < 4; i++)
        *LIST_ADD(lineage, &safe) = (const char *[]){"ctid", "xmin", "xmax", "tableoid"}[i];
    FOR_EACH (source, sources)
        FOR_EACH (column, &source->columns)
            if (*column && !sources_have_column(sources, name, *column, true) &&
                !text_list_has(&lineage->aliases.listed, *column))
                *LIST_ADD(lineage, &safe) = *column;
    update_scan(lineage, scan, safe);
}

static void follow_scan(Lineage *lineage, AliasedScan *scan)
{
    const json_t *node = scan->node;
    const char *type = json_member_text(node, "Node Type");
    const char *cte = json_member_text(node, "CTE Name");
    const char *function = json_member_text(node, "Function Name");
    const char *call =
        json_member_text(node, text_equal(type, "Function Scan") ? "Function Call" : "Table Function Call");

    if (json_object_get(node, "Relation Name")) {
        const char *schema = json_member_text(node, "Schema");
        follow_source(lineage, scan, json_member_text(node, "Relation Name"), !text_equal(schema, "pg_catalog"));
    } else if (cte) {
        const char *name = text_format(lineage, "CTE %s", cte);
        FOR_EACH (subplan, &lineage->subplans)
            if (text_equal(json_member_text(*subplan, "Subplan Name"), name))
                follow_subquery(lineage, scan, *subplan);
    } else if (text_equal(type, "Subquery Scan")) {
        follow_subquery(lineage, scan, first_input(node));
    } else if (function && source_named_has_secrets(lineage, function, false)) {
        follow_source(lineage, scan, function, false);
    } else if (call ? is_secret(lineage, call) : lineage->aliases.values_read_rows) {
        update_scan(lineage, scan, (TextList){0});
    }
}

static void collect(Lineage *lineage, const json_t *node)
{
    const json_t *child;
    for (size_t i = 0; (child = child_of(node, i)); i++)
        collect(lineage, child);
    const char *alias = json_member_text(node, "Alias");
    if (alias && !scan_named(lineage, alias))
        json_object_set_new(lineage->scan_places, alias, json_integer((json_int_t)lineage->scans.count));
    if (alias)
        *LIST_ADD(lineage, &lineage->scans) = (AliasedScan){node};
    if (!is_input(node))
        *LIST_ADD(lineage, &lineage->subplans) = node;
}

static void walk(Lineage *lineage, const json_t *node, size_t *next_scan)
{
    const json_t *child;
    for (size_t i = 0; (child = child_of(node, i)); i++)
        walk(lineage, child, next_scan);
    if (json_member_text(node, "Alias"))
        follow_scan(lineage, &lineage->scans.items[(*next_scan)++]);
    if (merges_branches(node))
        follow_branches(lineage, node);
    if (json_member_text(node, "Subplan Name"))
        follow_subplan(lineage, node, json_member_text(node, "Subplan Name"));
}

void lineage_mark(const LineageInput *input, bool *is_secret_column, size_t column_count)
{
    Lineage *lineage = NEW(NULL, Lineage);
    lineage->input = input;
    lineage->aliases = aliases_of(lineage, input->statement);
    lineage->scan_places = json_owned_by(lineage, json_object());
    collect(lineage, input->plan);
    lineage->has_changed = true;
    for (int walks = 0; lineage->has_changed && walks < MAX_WALKS; walks++) {
        lineage->has_changed = false;
        walk(lineage, input->plan, &(size_t){0});
    }
    for (size_t i = 0; i < column_count; i++)
        is_secret_column[i] |= lineage->has_changed || is_secret(lineage, output_at(input->plan, i));
    talloc_free(lineage);
}
