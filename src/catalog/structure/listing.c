#include "catalog/structure/listing.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"
#include "catalog/structure/schema.h"
#include "db/pools.h"
#include "sql/names.h"
#include "statements.h"

enum { USUAL_ROW_BYTES = 40, USUAL_COLUMN_BYTES = 18 };
/* Long enough to read a page and ask for the next. */
enum { ORDER_KEPT_MS = 60000 };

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

typedef struct {
    uint32_t oid;
    uint32_t column_count;
} Place;

typedef LIST(Place) Order;

static Error *read_order(const TALLOC_CTX *ctx, const Db *db, const char *like, Listing *listing, Order *order)
{
    Batch *batch = batch_new(ctx, db);
    const Step *step = catalog_add_scoped(batch, db, &(SchemaRequest){0}, &statement_schema_order, PARAMS(like));
    TRY(batch_run(batch));
    Row row = rows_at(step->rows, 0);
    listing->schemas = row_array(ctx, row, "schemas");
    listing->prefixes = row_array(ctx, row, "prefixes");
    TextList oids = row_array(ctx, row, "oids");
    TextList column_counts = row_array(ctx, row, "column_counts");
    *order = (Order){NEW_ARRAY(ctx, Place, oids.count), oids.count};
    for (size_t i = 0; i < oids.count; i++)
        order->items[i] =
            (Place){(uint32_t)strtoul(oids.items[i], NULL, 10), (uint32_t)strtoul(column_counts.items[i], NULL, 10)};
    return NULL;
}

/* The page ends about where the reply will be full, so that few columns are read in vain. */
static OidList page_oids(const TALLOC_CTX *ctx, const ListingRequest *request, const Order *order)
{
    OidList oids = {0};
    size_t bytes = 0;
    for (size_t i = request->offset; i < order->count && oids.count < request->limit; i++) {
        bytes += USUAL_ROW_BYTES + USUAL_COLUMN_BYTES * (size_t)order->items[i].column_count;
        if (oids.count > 0 && bytes > request->max_bytes)
            break;
        *LIST_ADD(ctx, &oids) = order->items[i].oid;
    }
    return oids;
}

static Error *read_page(const TALLOC_CTX *ctx, const Db *db, const ListingRequest *request, const Order *order,
                        Listing *listing)
{
    SchemaPart sizes = order->count <= request->max_measured / 4 ? SCHEMA_SIZES : SCHEMA_ROUGH_SIZES;
    SchemaRequest details = {SCHEMA_CONSTRAINTS | SCHEMA_COMMENTS | sizes, page_oids(ctx, request, order),
                             .max_measured = request->max_measured};
    listing->total = order->count;
    if (details.oids.count == 0)
        return NULL;
    Batch *batch = batch_new(ctx, db);
    const Step *columns =
        batch_add(batch, &statement_schema_column_types, PARAMS(catalog_oid_array(ctx, &details.oids)));
    SchemaSteps *steps = catalog_schema_add(batch, db, &details);
    TRY(batch_run(batch));
    listing->schema = catalog_schema_read(steps);
    FOR_EACH_ROW (row, columns->rows)
        *LIST_ADD(ctx, &listing->page) =
            (ListedRelation){row_oid(row, "oid"), row_array(ctx, row, "names"), row_array(ctx, row, "types")};
    return NULL;
}

/* Sorting every name again for each page would make a walk through all pages quadratic. */
Error *catalog_listing(const TALLOC_CTX *ctx, const Db *db, const ListingRequest *request, Listing *listing)
{
    const char *like = like_pattern(ctx, request->pattern);
    const char *key = like ? like : "%";
    size_t bytes = 0;
    Order order = {request->offset > 0 ? pool_recall(ctx, db->pool, key, &bytes) : NULL};
    order.count = bytes / sizeof(Place);
    if (request->offset < order.count) {
        *listing = (Listing){0};
        TRY(read_page(ctx, db, request, &order, listing));
        /* A table that has gone would shift the offsets of those after it. */
        if (listing->schema.relations.count == listing->page.count)
            return NULL;
    }
    *listing = (Listing){0};
    TRY(read_order(ctx, db, like, listing, &order));
    pool_keep(db->pool, key, order.items, order.count * sizeof(Place), ORDER_KEPT_MS);
    return read_page(ctx, db, request, &order, listing);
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
