#include "tools/read_rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "catalog/types.h"
#include "sql/secrets.h"

/* The command line has no reply budget, yet a page must fit in memory several times over. */
enum { MAX_PAGE_BYTES = 4 << 20, MIN_CUT_CHARACTERS = 32 };

typedef struct {
    const RowRequest *request;
    Table *table;
    Rows shape;     /* the columns, if they are not those of the rows received */
    bool is_cut;    /* values arrive as "length:text" */
    size_t to_skip; /* EXPLAIN and SHOW cannot be given an OFFSET */
    size_t max_bytes;
    size_t bytes;
    Cell *cells;
    uint32_t *types;
} Reader;

Cell cell_of_type(uint32_t type, const char *text, size_t length)
{
    if (!text)
        return cell_null();
    Cell cell = {.text = text, .length = (uint32_t)length, .kind = CELL_TEXT};
    switch (type) {
    case TYPE_BOOL:
        return cell_bool(text[0] == 't');
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8:
    case TYPE_OID:
    case TYPE_FLOAT4:
    case TYPE_FLOAT8:
    case TYPE_NUMERIC:
        return cell_digits(text);
    case TYPE_JSON:
    case TYPE_JSONB:
        cell.kind = CELL_JSON;
        return cell;
    default:
        return cell;
    }
}

static void take_columns(Reader *reader, Rows shape)
{
    Table *table = reader->table;
    size_t count = rows_column_count(shape);
    reader->cells = NEW_ARRAY(table, Cell, count);
    reader->types = NEW_ARRAY(table, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        ResultColumn column = rows_column(shape, i);
        *LIST_ADD(table, &table->columns) = text_copy(table, column.name);
        reader->types[i] = column.type;
    }
}

static Cell read_cell(const Reader *reader, Row row, size_t column)
{
    const char *text = row_value(row, column);
    size_t length = row_value_length(row, column);
    size_t full_length = 0;
    if (text && reader->is_cut) {
        char *colon;
        full_length = strtoul(text, &colon, 10);
        length -= (size_t)(colon + 1 - text);
        text = colon + 1;
        /* SQL_ASCII counts bytes. */
        if (full_length == length || full_length == utf8_count(text, length))
            full_length = 0;
    }
    if (text && length > reader->max_bytes) {
        full_length = full_length ? full_length : utf8_count(text, length);
        length = utf8_prefix(text, length, reader->max_bytes);
    }
    if (!full_length)
        return cell_of_type(reader->types[column], text, length);
    return (Cell){.text = text, .length = (uint32_t)length, .full_length = (uint32_t)full_length, .kind = CELL_TEXT};
}

/* In a listing of settings, the row of one that can hold a password shows its name alone. */
static void hide_passwords(const Reader *reader)
{
    size_t count = reader->table->columns.count;
    bool is_secret_row = false;
    for (size_t i = 0; i < count; i++)
        is_secret_row |= secret_setting(reader->cells[i].text);
    for (Cell *cell = reader->cells; cell < reader->cells + count; cell++) {
        if ((cell->kind != CELL_TEXT && cell->kind != CELL_JSON) || !cell->length || secret_setting(cell->text))
            continue;
        const char *text = text_copy_bytes(reader->cells, cell->text, cell->length);
        const char *masked = is_secret_row ? "<redacted>" : secret_mask_passwords(reader->cells, text);
        if (masked != text)
            *cell = cell_text(masked);
    }
}

static bool receive_row(void *context, Row row)
{
    Reader *reader = context;
    Table *table = reader->table;
    if (!reader->cells)
        take_columns(reader, reader->is_cut ? reader->shape : (Rows){row.result});
    if (reader->to_skip > 0) {
        reader->to_skip--;
        return true;
    }
    if (table->row_count == reader->request->limit || reader->bytes > reader->max_bytes) {
        table->has_more = true;
        return false;
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        reader->cells[i] = read_cell(reader, row, i);
        reader->bytes += reader->cells[i].length + 1;
    }
    if (guarded_may_show_passwords(reader->request->sql))
        hide_passwords(reader);
    table_add_cells(table, reader->cells, table->columns.count);
    return true;
}

static Error *stream(Reader *reader, Batch *batch, Step *step)
{
    step->on_row = receive_row;
    step->context = reader;
    TRY(batch_run(batch));
    if (!reader->is_cut)
        reader->shape = step->rows;
    if (!reader->cells)
        take_columns(reader, reader->shape);
    return NULL;
}

static Error *describe(Reader *reader, const Db *db)
{
    Batch *batch = batch_new(reader->table, db);
    const Step *step = batch_add_page(batch, reader->request->sql, reader->request->params, 0, 0);
    TRY(batch_run(batch));
    reader->shape = step->rows;
    return NULL;
}

/* Only the server can cut a value that is too large to receive, and for that it must be told the columns. */
static Error *read_cut(Reader *reader, const Db *db)
{
    const RowRequest *request = reader->request;
    Table *table = reader->table;
    table->cells.count = table->row_count = reader->bytes = 0;
    table->has_more = false;
    TRY(describe(reader, db));

    reader->is_cut = true;
    size_t count = rows_column_count(reader->shape);
    size_t characters = MAX(MIN(reader->max_bytes, MAX_PAGE_BYTES / 4 / MAX(count, 1)), MIN_CUT_CHARACTERS);
    Batch *batch = batch_new(table, db);
    return stream(reader, batch,
                  batch_add_cut_page(batch, request->sql, request->params, request->offset, request->limit + 1, count,
                                     characters));
}

Error *read_rows(const Db *db, const RowRequest *request, Table *table)
{
    Reader reader = {.request = request, .table = table, .max_bytes = MIN(request->max_bytes, MAX_PAGE_BYTES)};
    table->is_page = true;
    Batch *batch = batch_new(table, db);
    Step *step;
    if (guarded_kind(request->sql) == READ_ROWS) {
        step = batch_add_page(batch, request->sql, request->params, request->offset, request->limit + 1);
    } else {
        step = batch_add_guarded(batch, request->sql, request->params);
        reader.to_skip = request->offset;
    }
    Error *error = stream(&reader, batch, step);
    TRY(error_is_oversized_row(error) ? read_cut(&reader, db) : error);
    if (!request->wants_types)
        return NULL;
    /* A result that was cancelled half-way never delivered its closing description. */
    if (!reader.shape.result && guarded_kind(request->sql) == READ_ROWS)
        TRY(describe(&reader, db));
    return catalog_type_names(table, db, reader.shape, &table->types);
}
