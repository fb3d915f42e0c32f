/* Reads the lines below a node in EXPLAIN's text format, which packs several of JSON's keys into one line. */

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "analysis/plan/text_plan.h"
#include "base/text.h"

/* Splits at the commas outside brackets and quotes. */
static TextList split_list(const TALLOC_CTX *ctx, const char *text)
{
    TextList parts = {0};
    size_t depth = 0;
    char quote = '\0';
    for (const char *start = text, *at = text;; at++) {
        if (!*at || (*at == ',' && !quote && depth == 0)) {
            *LIST_ADD(ctx, &parts) = text_trim(ctx, text_copy_bytes(ctx, start, (size_t)(at - start)));
            start = at + 1;
        }
        if (!*at)
            return parts;
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = quote ? '\0' : *at;
        else if (!quote && (*at == '(' || *at == '['))
            depth++;
        else if (!quote && depth > 0 && (*at == ')' || *at == ']'))
            depth--;
    }
}

static json_t *list_value(const TALLOC_CTX *ctx, const char *text)
{
    json_t *array = json_array();
    TextList parts = split_list(ctx, text);
    FOR_EACH (part, &parts)
        json_array_append_new(array, json_string_nocheck(*part));
    return array;
}

static const char *capitalized(const TALLOC_CTX *ctx, const char *word, size_t length)
{
    char *copy = text_copy_bytes(ctx, word, length);
    copy[0] = (char)toupper((unsigned char)copy[0]);
    return copy;
}

/* JSON has every scope that the server's version knows, and text only those that are not zero. */
static const char *unprinted_timings(const char *text)
{
    if (text_starts_with(text, "shared ") || text_starts_with(text, "local "))
        return "shared read=0, local read=0, temp read=0, ";
    return strstr(text, "temp ") ? "read=0, " : "";
}

/* "shared hit=1 read=2, temp read=3": a key for each scope and counter, where those left out are 0. */
static void read_scoped(const TALLOC_CTX *ctx, const char *text, bool is_timing, json_t *object)
{
    static const char *const counters[] = {"hit=", "read=", "dirtied=", "written=", "write="};
    TextList parts = split_list(ctx, text_format(ctx, "%s%s", is_timing ? unprinted_timings(text) : "", text));
    FOR_EACH (part, &parts) {
        size_t length = strcspn(*part, " =");
        /* Up to PostgreSQL 16 one timing covers shared and local buffers, and its key has no scope. */
        bool has_scope = (*part)[length] == ' ' && !text_starts_with(*part, "shared/local");
        const char *scope = has_scope ? capitalized(ctx, *part, length + 1) : "";
        for (size_t i = 0; i < COUNT_OF(counters); i++) {
            const char *counter = capitalized(ctx, counters[i], strlen(counters[i]) - 1);
            bool is_timed = text_equal(counter, "Read") || text_equal(counter, "Write");
            bool is_counted = text_equal(counter, "Read") || text_equal(counter, "Written") ||
                              (!text_equal(counter, "Write") && !text_equal(scope, "Temp "));
            const char *digits = text_after(*part, counters[i]);
            if (is_timing ? is_timed : is_counted)
                text_set_number(object,
                                is_timing ? text_format(ctx, "%sI/O %s Time", scope, counter)
                                          : text_format(ctx, "%s%s Blocks", scope, counter),
                                digits ? digits : "0");
        }
    }
}

/* Lines whose numbers each follow a label. */
static const struct {
    const char *line;
    const char *label;
    const char *key;
} labelled[] = {
    {"Buckets", "Buckets:", "Hash Buckets"},
    {"Buckets", "Batches:", "Hash Batches"},
    {"Buckets", "Memory Usage:", "Peak Memory Usage"},
    {"Batches", "Batches:", "HashAgg Batches"},
    {"Batches", "Memory Usage:", "Peak Memory Usage"},
    {"Batches", "Disk Usage:", "Disk Usage"},
    {"Planned Partitions", "Partitions:", "Planned Partitions"},
    {"Planned Partitions", "Batches:", "HashAgg Batches"},
    {"Planned Partitions", "Memory Usage:", "Peak Memory Usage"},
    {"Planned Partitions", "Disk Usage:", "Disk Usage"},
    {"Hits", "Hits:", "Cache Hits"},
    {"Hits", "Misses:", "Cache Misses"},
    {"Hits", "Evictions:", "Cache Evictions"},
    {"Hits", "Overflows:", "Cache Overflows"},
    {"Hits", "Memory Usage:", "Peak Memory Usage"},
    {"Heap Blocks", "exact=", "Exact Heap Blocks"},
    {"Heap Blocks", "lossy=", "Lossy Heap Blocks"},
    {"WAL", "records=", "WAL Records"},
    {"WAL", "fpi=", "WAL FPI"},
    {"WAL", "bytes=", "WAL Bytes"},
    {"WAL", "buffers full=", "WAL Buffers Full"},
    {"Tuples", "inserted=", "Tuples Inserted"},
    {"Tuples", "updated=", "Tuples Updated"},
    {"Tuples", "deleted=", "Tuples Deleted"},
    {"Tuples", "skipped=", "Tuples Skipped"},
    {"Memory", "used=", "Memory Used"},
    {"Memory", "allocated=", "Memory Allocated"},
    {"Planning Time", ":", "Planning Time"},
    {"Execution Time", ":", "Execution Time"},
    {"Total Runtime", ":", "Total Runtime"},
};

static const char *value_after(const char *text, const char *label)
{
    const char *rest = text_after(text, label);
    return rest ? rest + strspn(rest, " ") : NULL;
}

static bool read_labelled(const char *name, const char *line, json_t *object)
{
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(labelled); i++) {
        if (strcasecmp(labelled[i].line, name) != 0)
            continue;
        text_set_number(object, labelled[i].key, value_after(line, labelled[i].label));
        is_known = true;
    }
    return is_known;
}

/* "16 (originally 1)", or just "16". */
static const char *original_number(const char *digits)
{
    const char *next = digits ? digits + strspn(digits, "0123456789 ") : "";
    return text_starts_with(next, "(originally") ? value_after(next, "(originally") : digits;
}

static const char *text_before(const TALLOC_CTX *ctx, const char *text, const char *label)
{
    const char *end = strstr(text, label);
    return text_trim(ctx, end ? text_copy_bytes(ctx, text, (size_t)(end - text)) : text);
}

static void read_sort(const TALLOC_CTX *ctx, const char *value, json_t *object)
{
    const char *space = strstr(value, "Disk:") ? "Disk" : "Memory";
    const char *label = text_format(ctx, "%s:", space);
    text_set(object, "Sort Method", text_before(ctx, value, label));
    text_set_number(object, "Sort Space Used", value_after(value, label));
    text_set(object, "Sort Space Type", space);
}

static json_t *sort_groups(const TALLOC_CTX *ctx, const char *value)
{
    json_t *groups = json_object();
    text_set_number(groups, "Group Count", value);
    const char *methods = text_after(text_after(value, "Sort Method"), ":");
    if (methods)
        json_object_set_new(groups, "Sort Methods Used", list_value(ctx, text_before(ctx, methods, "Average")));
    static const char *const spaces[] = {"Memory", "Disk"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        const char *average = value_after(value, text_format(ctx, "Average %s:", spaces[i]));
        if (!average)
            continue;
        json_t *space = json_object();
        text_set_number(space, "Average Sort Space Used", average);
        text_set_number(space, "Peak Sort Space Used", value_after(value, text_format(ctx, "Peak %s:", spaces[i])));
        json_object_set_new(groups, text_format(ctx, "Sort Space %s", spaces[i]), space);
    }
    return groups;
}

static void set_scalar(json_t *object, const char *key, const char *value)
{
    if (text_equal(value, "true") || text_equal(value, "false"))
        json_object_set_new_nocheck(object, key, json_boolean(*value == 't'));
    else if (*value && !value[strspn(value, "-0123456789.")])
        text_set_number(object, key, value);
    else
        text_set(object, key, value);
}

/* "Inlining false, Optimization true", "Generation 0.3 ms, Total 2.4 ms" or "work_mem = '8MB', jit = 'off'". */
static json_t *pairs(const TALLOC_CTX *ctx, const char *text)
{
    json_t *object = json_object();
    TextList parts = split_list(ctx, text);
    FOR_EACH (part, &parts) {
        const char *key = text_before(ctx, *part, " ");
        const char *value = value_after(*part, " ");
        if (value && text_starts_with(value, "= '"))
            text_set(object, key, text_copy_bytes(ctx, value + 3, strlen(value + 3) - text_ends_with(value + 3, "'")));
        else if (value)
            set_scalar(object, key, text_before(ctx, value, " "));
    }
    return object;
}

/* NULL if the value is no list or object. */
static json_t *compound_value(const TALLOC_CTX *ctx, const char *name, const char *value)
{
    if (text_is_one_of(name, (const char *const[]){"Output", "Sort Key", "Group Key", "Presorted Key", NULL}))
        return list_value(ctx, value);
    if (text_is_one_of(name, (const char *const[]){"Settings", "Options", "Timing", NULL}))
        return pairs(ctx, value);
    return text_ends_with(name, " Groups") ? sort_groups(ctx, value) : NULL;
}

/* These keys give the tree its shape, and come from a node's own line alone. */
static bool is_structural(const char *name)
{
    return text_is_one_of(name, (const char *const[]){"Plan", "Plans", "Workers", "Node Type", "Target Tables", NULL});
}

void text_read_detail(const TALLOC_CTX *ctx, const char *line, json_t *object)
{
    const char *value = value_after(line, ":");
    if (!value)
        return;
    TALLOC_CTX *scratch = memory_context(ctx);
    const char *name = text_before(scratch, line, ":");
    json_t *compound = compound_value(scratch, name, value);
    if (compound) {
        json_object_set_new_nocheck(object, name, compound);
    } else if (text_equal(name, "Buffers") || text_equal(name, "I/O Timings")) {
        read_scoped(scratch, value, !text_equal(name, "Buffers"), object);
    } else if (text_equal(name, "Sort Method")) {
        read_sort(scratch, value, object);
    } else if (text_equal(name, "Storage")) {
        text_set(object, name, text_before(scratch, value, " "));
        text_set_number(object, "Maximum Storage", value_after(value, "Storage:"));
    } else if (text_ends_with(name, "Filter") && !text_starts_with(name, "Rows")) {
        text_set(object, name, value);
    } else if (!read_labelled(name, line, object) && !is_structural(name)) {
        set_scalar(object, name, value);
    }
    if (text_equal(name, "Buckets")) {
        text_set_number(object, "Original Hash Buckets", original_number(value));
        text_set_number(object, "Original Hash Batches", original_number(value_after(line, "Batches:")));
    }
    talloc_free(scratch);
}

json_t *text_read_trigger(const TALLOC_CTX *ctx, const char *line)
{
    json_t *trigger = json_object();
    const char *figures = strstr(line, ": time=") ? ": time=" : ": calls=";
    const char *title = text_format(ctx, " %s", text_before(ctx, line + strlen("Trigger"), figures));
    const char *named = text_format(ctx, " %s", text_before(ctx, title, " on "));
    const char *name = text_before(ctx, named, " for constraint ");
    text_set(trigger, "Trigger Name", *name ? name : NULL);
    text_set(trigger, "Constraint Name", text_after(named, " for constraint "));
    text_set(trigger, "Relation", text_after(title, " on "));
    text_set_number(trigger, "Time", text_after(line, ": time="));
    text_set_number(trigger, "Calls", text_after(strstr(line, figures), "calls="));
    return trigger;
}
