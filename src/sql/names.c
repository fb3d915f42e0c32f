#include "sql/names.h"

#include "base/buffer.h"
#include "base/text.h"

static const char reserved_words[] =
    " all analyse analyze and any array as asc asymmetric both case cast check collate column constraint create "
    "current_catalog current_date current_role current_time current_timestamp current_user default deferrable desc "
    "distinct do else end except false fetch for foreign from grant group having in initially intersect into lateral "
    "leading limit localtime localtimestamp not null offset on only or order placing primary references returning "
    "select session_user some symmetric table then to trailing true union unique user using variadic when where "
    "window with ";

/* Allowed in some places only, or reserved in some versions only. */
static const char restricted_words[] =
    " authorization between bigint binary bit boolean char character coalesce collation concurrently cross "
    "current_schema dec decimal exists extract float freeze full greatest grouping ilike inner inout int integer "
    "interval is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query "
    "json_scalar json_serialize json_table json_value least left like merge_action national natural nchar none "
    "normalize notnull nullif numeric out outer overlaps overlay position precision real right row setof similar "
    "smallint substring system_user tablesample time timestamp treat trim values varchar verbose xmlattributes "
    "xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable ";

/* A binary search: the words are sorted, and each has a space on both sides. */
static bool is_listed(const char *words, size_t words_length, const char *word)
{
    for (const char *low = words + 1, *high = words + words_length; low < high;) {
        const char *start = low + (high - low) / 2;
        while (start[-1] != ' ')
            start--;
        size_t length = (size_t)(strchr(start, ' ') - start);
        int order = *word == *start ? strncmp(word, start, length) : (unsigned char)*word - *start;
        if (order == 0 && word[length] == '\0')
            return true;
        if (order < 0)
            high = start;
        else
            low = start + length + 1;
    }
    return false;
}

bool sql_is_reserved(const char *word)
{
    return is_listed(reserved_words, sizeof reserved_words - 1, word);
}

/* Wraps the text in `quote`; each of the `special` characters is preceded by `escape`, or else by itself. */
static void add_quoted(Buffer *out, const char *text, char quote, const char *special, char escape)
{
    buffer_add_char(out, quote);
    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_add_bytes(out, escape ? &escape : text, 1);
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, quote);
}

static bool needs_quotes(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!(*at >= 'a' && *at <= 'z') && *at != '_' && !(at > name && *at >= '0' && *at <= '9'))
            return true;
    return !*name || sql_is_reserved(name) || is_listed(restricted_words, sizeof restricted_words - 1, name);
}

static void add_name(Buffer *out, const char *name)
{
    if (needs_quotes(name))
        add_quoted(out, name, '"', "\"", 0);
    else
        buffer_add(out, name);
}

const char *sql_name(const TALLOC_CTX *ctx, const char *name)
{
    Buffer out = buffer_new(ctx);
    add_name(&out, name);
    return buffer_text(&out);
}

const char *sql_unquoted(const TALLOC_CTX *ctx, const char *printed)
{
    if (*printed != '"')
        return printed;
    Buffer name = buffer_new(ctx);
    for (const char *at = printed + 1; at[0] && at[1]; at += *at == '"' ? 2 : 1)
        buffer_add_char(&name, *at);
    return buffer_text(&name);
}

const char *sql_qualified(const TALLOC_CTX *ctx, const char *schema, const char *name)
{
    Buffer out = buffer_new(ctx);
    add_name(&out, schema);
    buffer_add_char(&out, '.');
    add_name(&out, name);
    return buffer_text(&out);
}

const char *sql_name_list(const TALLOC_CTX *ctx, const TextList *names)
{
    Buffer out = buffer_new(ctx);
    FOR_EACH (name, names) {
        buffer_add(&out, name == names->items ? "" : ", ");
        add_name(&out, *name);
    }
    return buffer_text(&out);
}

const char *sql_literal(const TALLOC_CTX *ctx, const char *text)
{
    Buffer out = buffer_new(ctx);
    bool has_escapes = false;
    buffer_add(&out, "E'");
    for (; *text; text++) {
        bool is_control = (unsigned char)*text < ' ' || *text == '\x7f';
        has_escapes |= is_control || *text == '\\';
        if (is_control)
            buffer_format(&out, "\\x%02x", *text);
        else
            buffer_add_bytes(&out, (const char[]){*text, *text}, *text == '\'' || *text == '\\' ? 2 : 1);
    }
    buffer_add_char(&out, '\'');
    return text_copy(ctx, buffer_text(&out) + !has_escapes);
}

const char *sql_array(const TALLOC_CTX *ctx, const TextList *elements)
{
    Buffer out = buffer_new(ctx);
    buffer_add_char(&out, '{');
    for (size_t i = 0; i < elements->count; i++) {
        buffer_add(&out, i ? "," : "");
        if (elements->items[i])
            add_quoted(&out, elements->items[i], '"', "\"\\", '\\');
        else
            buffer_add(&out, "NULL");
    }
    buffer_add_char(&out, '}');
    return buffer_text(&out);
}

TextList sql_array_elements(const TALLOC_CTX *ctx, const char *array)
{
    TextList elements = {0};
    const char *at = array ? strchr(array, '{') : NULL;
    if (!at || at[1] == '}')
        return elements;
    /* Unquoting only shortens, so the elements are written over one copy of the text. */
    char *out = text_copy(ctx, at);
    while (*at == '{' || *at == ',') {
        const char *element = out;
        bool is_quoted = *++at == '"';
        for (at += is_quoted; *at && (is_quoted ? *at != '"' : *at != ',' && *at != '}'); at++) {
            at += *at == '\\' && at[1];
            *out++ = *at;
        }
        *out++ = '\0';
        at += is_quoted && *at;
        *LIST_ADD(ctx, &elements) = !is_quoted && text_equal(element, "NULL") ? NULL : element;
    }
    return elements;
}
