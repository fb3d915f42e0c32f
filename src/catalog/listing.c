#include "catalog/listing.h"

#include "base/buffer.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "sql/names.h"
#include "statements.h"

/* People who know LIKE type %order%, and those who know SQL quote the name. */
static const char *bare_pattern(const TALLOC_CTX *ctx, const char *typed)
{
    char *pattern = text_trim(ctx, typed);
    size_t start = strspn(pattern, "%\"");
    if (!pattern[start])
        return pattern;
    for (char *last = pattern + strlen(pattern) - 1; *last == '%' || *last == '"'; last--)
        *last = '\0';
    return pattern + start;
}

static const char *like_pattern(const TALLOC_CTX *ctx, const char *typed)
{
    if (!typed)
        return NULL;
    const char *pattern = bare_pattern(ctx, typed);
    const char *margin = strchr(pattern, '*') ? "" : "%";
    Buffer like = buffer_new(ctx);
    buffer_add(&like, margin);
    for (; *pattern; pattern++) {
        if (strchr("\\%_", *pattern))
            buffer_add_char(&like, '\\');
        buffer_add_char(&like, *pattern == '*' ? '%' : *pattern);
    }
    buffer_add(&like, margin);
    return buffer_text(&like);
}

/* None for a pattern such as _id, whose separator at one end is what is being looked for. */
static const char *pattern_words(const TALLOC_CTX *ctx, const char *typed)
{
    const char *pattern = text_lower(ctx, bare_pattern(ctx, typed));
    if (!*pattern || strchr("_-", *pattern) || strchr("_-", pattern[strlen(pattern) - 1]))
        return "{}";
    Buffer joined = buffer_new(ctx);
    for (; *pattern; pattern++)
        if (!strchr("_-", *pattern))
            buffer_add_char(&joined, *pattern);
    TextList words = text_split(ctx, buffer_text(&joined), ' ');
    return sql_array(ctx, &words);
}

Error *catalog_listing(const TALLOC_CTX *ctx, const Db *db, const ListingRequest *request, Listing *listing)
{
    Batch *batch = batch_new(ctx, db);
    const Step *step = catalog_add_scoped(batch, db, &(SchemaRequest){0}, &statement_schema_listing,
                                          PARAMS(like_pattern(ctx, request->pattern),
                                                 text_integer(ctx, request->offset), text_integer(ctx, request->limit),
                                                 text_integer(ctx, MIN(request->max_bytes, INT32_MAX))));
    TRY(batch_run(batch));
    *listing = (Listing){0};
    for (size_t i = 0; i < step->rows.count; i++) {
        Row row = rows_at(step->rows, i);
        *LIST_ADD(ctx, &listing->page) =
            (ListedRelation){row_oid(row, "oid"), row_array(ctx, row, "names"), row_array(ctx, row, "types")};
        if (i > 0)
            continue;
        listing->total = request->offset + (size_t)row_integer(row, request->offset ? "ahead" : "total");
        listing->schemas = row_array(ctx, row, "schemas");
        listing->prefixes = row_array(ctx, row, "prefixes");
    }
    return NULL;
}

Error *catalog_names(const TALLOC_CTX *ctx, const Db *db, RelationNameList *names)
{
    Batch *batch = batch_new(ctx, db);
    const Step *step = catalog_add_scoped(batch, db, &(SchemaRequest){.ignores_configured_schema = true},
                                          &statement_schema_names, NO_PARAMS);
    TRY(batch_run(batch));
    *names = (RelationNameList){0};
    FOR_EACH_ROW (row, step->rows)
        *LIST_ADD(ctx, names) = catalog_read_name(ctx, row, "oid");
    return NULL;
}

Error *catalog_matches(const TALLOC_CTX *ctx, const Db *db, const char *pattern, size_t limit, NameMatchList *matches)
{
    Batch *batch = batch_new(ctx, db);
    const Step *step = catalog_add_scoped(batch, db, &(SchemaRequest){0}, &statement_schema_matches,
                                          PARAMS(like_pattern(ctx, pattern), bare_pattern(ctx, pattern),
                                                 text_integer(ctx, limit), pattern_words(ctx, pattern)));
    TRY(batch_run(batch));
    *matches = (NameMatchList){0};
    FOR_EACH_ROW (row, step->rows)
        *LIST_ADD(ctx, matches) = (NameMatch){sql_qualified(ctx, row_text(row, "nspname"), row_text(row, "relname")),
                                              (RelationKind)row_letter(row, "relkind"), row_text(row, "attname"),
                                              row_text(row, "type_name"), row_text(row, "comment")};
    return NULL;
}
