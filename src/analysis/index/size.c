#include "analysis/index/size.h"

#include <math.h>

enum {
    TUPLE_HEADER = 8,
    LINE_POINTER = 4,
    ROW_POINTER = 6,
    LARGEST_POSTING_TUPLE = 812, /* a tenth of a page, while building */
    BRIN_PAGES_PER_RANGE = 128,
    FIRST_VERSION_TO_DEDUPLICATE = 130000,
    GUESSED_EXPRESSION_WIDTH = 24,
};

/* Leaves are filled to 90%; page headers and inner pages make up the rest. */
static const double BTREE_OVERHEAD = 1.128;
/* Keys reach a GIN in order while it is built, so each split leaves half a page empty for good. */
static const double GIN_KEY_OVERHEAD = 2;
static const double GIN_POSTING_OVERHEAD = 1.4;

static double round_up(double bytes, double multiple)
{
    return ceil(bytes / multiple) * multiple;
}

static double leaf_count(const IndexedTable *table)
{
    double count = 0;
    FOR_EACH (partition, &table->partitions)
        count += partition->name.kind == RELATION_TABLE;
    return MAX(count, 1);
}

/* Only where equal values are equal bytes: 1.0 and 1.00 are not. */
static bool deduplicates(const IndexShape *shape, int server_version)
{
    FOR_EACH (key, &shape->keys) {
        uint32_t type = key->column->type;
        bool is_field = key->is_expression && type == COLUMN_JSONB;
        if (!is_field && (type == COLUMN_NUMERIC || type == COLUMN_REAL || type == COLUMN_DOUBLE ||
                          type == COLUMN_JSONB || type == COLUMN_INTERVAL))
            return false;
    }
    return server_version >= FIRST_VERSION_TO_DEDUPLICATE && shape->included.count == 0;
}

static double add_width(double width, const TableColumn *column)
{
    if (column->length > 0)
        return round_up(width, column->alignment) + column->length;
    return width + column->width * (1 - column->null_fraction);
}

static double btree_width(const IndexShape *shape, double expression_width)
{
    double width = 0;
    FOR_EACH (key, &shape->keys)
        width = key->is_expression ? width + MIN(expression_width, key->column->width) : add_width(width, key->column);
    FOR_EACH (column, &shape->included)
        width = add_width(width, *column);
    return round_up(MAX(width, 1), 8);
}

static double btree_size(const IndexShape *shape, int server_version, double rows, double distinct, double width)
{
    double tuple = TUPLE_HEADER + width;
    double leaves = leaf_count(shape->table);
    double bytes = rows * (tuple + LINE_POINTER);
    if (deduplicates(shape, server_version) && distinct >= 1 && tuple + 2 * ROW_POINTER < LARGEST_POSTING_TUPLE) {
        /* A value is stored once in each partition that it falls in. */
        double stored = distinct * leaves * (1 - pow(1 - 1 / leaves, MAX(rows / distinct, 1)));
        double postings = MAX(stored, rows / floor((LARGEST_POSTING_TUPLE - tuple) / ROW_POINTER));
        bytes = MIN(bytes, postings * (tuple + LINE_POINTER + 3) + rows * ROW_POINTER);
    }
    return MAX(BTREE_OVERHEAD * bytes + leaves * 1.5 * PAGE_BYTES, leaves * 2 * PAGE_BYTES);
}

static double gin_size(const IndexShape *shape, double entries, double distinct, double width)
{
    /* A posting is the distance from the row before, at seven bits a byte; one page further on is 2,048. */
    double pages_apart = shape->table->pages * distinct / MAX(entries, 1);
    double posting = pages_apart < 1 ? 1 + pages_apart : 2;
    double key = TUPLE_HEADER + round_up(width + 8, 8) + LINE_POINTER;
    return GIN_KEY_OVERHEAD * distinct * key + GIN_POSTING_OVERHEAD * entries * posting +
           leaf_count(shape->table) * 2 * PAGE_BYTES;
}

static double brin_size(const IndexShape *shape)
{
    double summary = TUPLE_HEADER + 2 * btree_width(shape, GUESSED_EXPRESSION_WIDTH) + LINE_POINTER + ROW_POINTER;
    return shape->table->pages / BRIN_PAGES_PER_RANGE * summary + leaf_count(shape->table) * 3 * PAGE_BYTES;
}

/* Columns together have no fewer values than the most varied one, and no more than if they were independent. */
static SizeRange distinct_range(const IndexShape *shape, double rows)
{
    SizeRange range = {1, 1};
    FOR_EACH (key, &shape->keys) {
        double values = key->column->distinct + (key->column->null_fraction > 0);
        range.least = key->is_expression ? range.least : MAX(range.least, values * shape->row_fraction);
        range.most *= key->is_expression ? rows : values;
    }
    return (SizeRange){MIN(range.least, rows), MIN(range.most, rows)};
}

SizeRange index_size_range(const IndexShape *shape, int server_version)
{
    double rows = shape->table->rows * shape->row_fraction;
    if (shape->method == METHOD_BRIN)
        return (SizeRange){brin_size(shape), brin_size(shape)};
    if (shape->method == METHOD_GIN) {
        double width = shape->keys.items[0].column->width;
        return (SizeRange){gin_size(shape, rows, 1, 4), gin_size(shape, rows * width / 2, rows / 2, 8)};
    }
    SizeRange distinct = distinct_range(shape, rows);
    double least_rows = shape->table->is_analyzed ? distinct.least : 1;
    return (SizeRange){
        btree_size(shape, server_version, rows, least_rows, btree_width(shape, shape->table->is_analyzed ? 4 : 1)),
        btree_size(shape, server_version, rows, shape->table->is_analyzed ? distinct.most : rows,
                   btree_width(shape, 2 * GUESSED_EXPRESSION_WIDTH))};
}

double index_size_sampled(const IndexShape *shape, int server_version, const KeySample *sample)
{
    /* Haas and Stokes's estimator, which ANALYZE uses too. */
    double seen = MAX(sample->entries, 1);
    double distinct = seen * sample->distinct / (seen - sample->seen_once * (1 - sample->fraction));
    if (shape->method == METHOD_GIN)
        return gin_size(shape, sample->entries / sample->fraction, distinct, sample->width);

    double rows = shape->table->is_analyzed ? shape->table->rows * shape->row_fraction : seen / sample->fraction;
    if (shape->table->is_analyzed) {
        SizeRange range = distinct_range(shape, rows);
        distinct = MIN(MAX(distinct, range.least), range.most);
    }
    return btree_size(shape, server_version, rows, MAX(distinct, 1), sample->width);
}
