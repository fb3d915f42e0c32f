/* Reads the first line of a node in EXPLAIN's text format. */

#include <ctype.h>
#include <errno.h>

#include "analysis/plan/text_plan.h"
#include "base/buffer.h"
#include "base/text.h"

void text_set(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new_nocheck(object, key, json_string_nocheck(text));
}

void text_set_number(json_t *object, const char *key, const char *digits)
{
    if (!digits || !isdigit((unsigned char)digits[*digits == '-']))
        return;
    char *end;
    errno = 0;
    long long whole = strtoll(digits, &end, 10);
    /* In "0..12" the dots part two numbers. */
    bool is_whole = errno == 0 && !(end[0] == '.' && isdigit((unsigned char)end[1]));
    json_object_set_new_nocheck(object, key, is_whole ? json_integer(whole) : json_real(strtod(digits, NULL)));
}

const char *text_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    return found ? found + strlen(label) : NULL;
}

typedef struct {
    const char *printed;
    const char *type; /* if JSON calls it something else */
    const char *key;  /* and keeps the difference in this key */
    const char *value;
    const char *target; /* the key for the name after "on" */
} NodeName;

/* A name comes before any shorter one that begins it. */
static const NodeName names[] = {
    {"Seq Scan", .target = "Relation Name"},
    {"Index Scan", .target = "Relation Name"},
    {"Index Only Scan", .target = "Relation Name"},
    {"Bitmap Heap Scan", .target = "Relation Name"},
    {"Bitmap Index Scan", .target = "Index Name"},
    {"Sample Scan", .target = "Relation Name"},
    {"Tid Scan", .target = "Relation Name"},
    {"Tid Range Scan", .target = "Relation Name"},
    {"Foreign Scan", .target = "Relation Name"},
    {"Custom Scan", .target = "Relation Name"},
    {"Function Scan", .target = "Function Name"},
    {"Table Function Scan", .target = "Table Function Name"},
    {"CTE Scan", .target = "CTE Name"},
    {"WorkTable Scan", .target = "CTE Name"},
    {"Named Tuplestore Scan", .target = "Tuplestore Name"},
    {"Subquery Scan", .target = "Alias"},
    {"Values Scan", .target = "Alias"},
    {"Foreign Insert", "Foreign Scan", "Operation", "Insert", "Relation Name"},
    {"Foreign Update", "Foreign Scan", "Operation", "Update", "Relation Name"},
    {"Foreign Delete", "Foreign Scan", "Operation", "Delete", "Relation Name"},
    {"Aggregate", "Aggregate", "Strategy", "Plain"},
    {"GroupAggregate", "Aggregate", "Strategy", "Sorted"},
    {"HashAggregate", "Aggregate", "Strategy", "Hashed"},
    {"MixedAggregate", "Aggregate", "Strategy", "Mixed"},
    {"SetOp", "SetOp", "Strategy", "Sorted"},
    {"HashSetOp", "SetOp", "Strategy", "Hashed"},
    {"Merge Append"},
    {"Insert", "ModifyTable", "Operation", "Insert", "Relation Name"},
    {"Update", "ModifyTable", "Operation", "Update", "Relation Name"},
    {"Delete", "ModifyTable", "Operation", "Delete", "Relation Name"},
    {"Merge", "ModifyTable", "Operation", "Merge", "Relation Name"},
    {"Gather Merge"},
    {"Gather"},
    {"Append"},
    {"BitmapAnd"},
    {"BitmapOr"},
    {"Group"},
    {"Hash"},
    {"Incremental Sort"},
    {"Limit"},
    {"LockRows"},
    {"Materialize"},
    {"Memoize"},
    {"Nested Loop"},
    {"ProjectSet"},
    {"Recursive Union"},
    {"Result"},
    {"Sort"},
    {"Unique"},
    {"WindowAgg"},
};

static bool accept(const char **text, const char *words)
{
    size_t length = strlen(words);
    if (strncmp(*text, words, length) != 0 || ((*text)[length] != ' ' && (*text)[length] != '\0'))
        return false;
    *text += length + strspn(*text + length, " ");
    return true;
}

static const NodeName *accept_name(const char **text)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (accept(text, names[i].printed))
            return &names[i];
    return NULL;
}

bool text_is_node(const char *line)
{
    while (accept(&line, "Parallel") || accept(&line, "Async") || accept(&line, "Partial") || accept(&line, "Finalize"))
        ;
    const NodeName *name = accept_name(&line);
    if (!name)
        return false;
    return !*line || *line == '(' || strstr(line, "Join") || text_ends_with(name->printed, "Scan") ||
           text_ends_with(name->printed, "SetOp") || (name->target && accept(&line, "on"));
}

static const char *read_identifier(const TALLOC_CTX *ctx, const char **text, const char *stops)
{
    const char *at = *text;
    if (*at != '"') {
        *text += strcspn(at, stops);
        return *text > at ? text_copy_bytes(ctx, at, (size_t)(*text - at)) : NULL;
    }
    Buffer name = buffer_new(ctx);
    for (at++; *at && (*at != '"' || *++at == '"'); at++)
        buffer_add_char(&name, *at);
    *text = at;
    return buffer_text(&name);
}

static void read_target(const TALLOC_CTX *ctx, const char *text, const char *key, json_t *node)
{
    bool is_index = text_equal(key, "Index Name");
    const char *name = read_identifier(ctx, &text, is_index ? " " : " .");
    if (*text == '.') {
        text++;
        text_set(node, "Schema", name);
        name = read_identifier(ctx, &text, " ");
    }
    text_set(node, key, name);
    text += strspn(text, " ");
    const char *alias = read_identifier(ctx, &text, " ");
    if (!is_index)
        text_set(node, "Alias", alias ? alias : name);
}

/* "Hash Right Anti Join" is a Hash Join of type Right Anti. */
static bool read_join(const TALLOC_CTX *ctx, const char *text, json_t *node)
{
    bool is_loop = accept(&text, "Nested Loop");
    const char *type = NULL;
    if (is_loop)
        type = "Nested Loop";
    else if (accept(&text, "Hash"))
        type = "Hash Join";
    else if (accept(&text, "Merge"))
        type = "Merge Join";
    if (!type || !(is_loop || (text_ends_with(text, "Join") && !text_starts_with(text, "on "))))
        return false;
    size_t length = strlen(text) > strlen(" Join") ? strlen(text) - strlen(" Join") : 0;
    text_set(node, "Node Type", type);
    text_set(node, "Join Type", length ? text_copy_bytes(ctx, text, length) : "Inner");
    return true;
}

static void read_name(const TALLOC_CTX *ctx, const char *text, json_t *node)
{
    const NodeName *name = accept_name(&text);
    if (!name) {
        text_set(node, "Node Type", text);
        return;
    }
    text_set(node, "Node Type", name->type ? name->type : name->printed);
    if (name->key)
        text_set(node, name->key, name->value);
    if (text_equal(name->type, "SetOp"))
        text_set(node, "Command", text);
    if (*text == '(' && strchr(text, ')')) {
        text_set(node, "Custom Plan Provider", text_copy_bytes(ctx, text + 1, strcspn(text + 1, ")")));
        text = strchr(text, ')') + 1;
        text += strspn(text, " ");
    }
    bool is_backward = accept(&text, "Backward");
    if (accept(&text, "using")) {
        text_set(node, "Scan Direction", is_backward ? "Backward" : "Forward");
        text_set(node, "Index Name", read_identifier(ctx, &text, " "));
        text += strspn(text, " ");
    }
    accept(&text, "on");
    if (name->target && *text)
        read_target(ctx, text, name->target, node);
}

void text_read_figures(const char *text, json_t *object)
{
    const char *cost = text_after(text, "cost=");
    text_set_number(object, "Startup Cost", cost);
    text_set_number(object, "Total Cost", text_after(cost, ".."));
    text_set_number(object, "Plan Rows", text_after(cost, "rows="));
    text_set_number(object, "Plan Width", text_after(cost, "width="));

    const char *actual = strstr(text, "(never") ? "time=0..0 rows=0 loops=0" : text_after(text, "actual");
    text_set_number(object, "Actual Startup Time", text_after(actual, "time="));
    text_set_number(object, "Actual Total Time", text_after(text_after(actual, "time="), ".."));
    text_set_number(object, "Actual Rows", text_after(actual, "rows="));
    text_set_number(object, "Actual Loops", text_after(actual, "loops="));
}

/* A quoted name may hold anything. */
static const char *find_figures(const char *line)
{
    bool is_quoted = false;
    for (; *line; line++) {
        is_quoted ^= *line == '"';
        if (!is_quoted && *line == '(' &&
            (text_starts_with(line, "(cost=") || text_starts_with(line, "(actual") || text_starts_with(line, "(never")))
            break;
    }
    return line;
}

void text_read_node(const TALLOC_CTX *ctx, const char *line, json_t *node)
{
    const char *figures = find_figures(line);
    const char *text = text_trim(ctx, text_copy_bytes(ctx, line, (size_t)(figures - line)));
    bool is_parallel = accept(&text, "Parallel");
    bool is_async = accept(&text, "Async");
    const char *mode = accept(&text, "Partial") ? "Partial" : accept(&text, "Finalize") ? "Finalize" : NULL;
    if (!read_join(ctx, text, node))
        read_name(ctx, text, node);
    text_set(node, "Partial Mode", mode);
    json_object_set_new(node, "Parallel Aware", json_boolean(is_parallel));
    json_object_set_new(node, "Async Capable", json_boolean(is_async));
    text_read_figures(figures, node);
}
