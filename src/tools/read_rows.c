#include "tools/read_rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "catalog/types.h"
#include "tools/mask_rows.h"
#include "tools/redaction.h"

/* The command line has no reply budget, yet a page must fit in memory several times over. */
enum { MAX_PAGE_BYTES = 4 << 20, MIN_CUT_CHARACTERS = 32 };

typedef struct {
    const RowRequest *request;
    Table *table;
    ResultColumnList columns;
    bool is_cut;    /* values arrive as "length:text" */
    size_t to_skip; /* EXPLAIN and SHOW cannot be given an OFFSET */
    size_t max_bytes;
    size_t bytes;
    Cell *cells;
    Redaction *redaction;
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

static void take_columns(Reader *reader, Rows rows)
{
    if (reader->cells)
        return;
    Table *table = reader->table;
    reader->columns = rows_columns(table, rows);
    reader->cells = NEW_ARRAY(table, Cell, reader->columns.count);
    FOR_EACH (column, &reader->columns)
        *LIST_ADD(table, &table->columns) = column->name;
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
        return cell_of_type(reader->columns.items[column].type, text, length);
    return (Cell){.text = text, .length = (uint32_t)length, .full_length = (uint32_t)full_length, .kind = CELL_TEXT};
}

static bool receive_row(void *context, Row row)
{
    Reader *reader = context;
    Table *table = reader->table;
    take_columns(reader, (Rows){row.result});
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
    table_add_cells(table, reader->cells, table->columns.count);
    return true;
}

static Error *stream(Reader *reader, Batch *batch, Step *step)
{
    step->on_row = receive_row;
    step->context = reader;
    TRY(batch_run(batch));
    take_columns(reader, step->rows);
    return NULL;
}

/* Only the server can cut a value that is too large to receive, and for that it must be told the columns. */
static Error *read_cut(Reader *reader, const Db *db)
{
    const RowRequest *request = reader->request;
    Table *table = reader->table;
    if (!reader->cells) {
        Batch *batch = batch_new(table, db);
        TRY(stream(reader, batch, batch_add_page(batch, request->sql, request->params, 0, 0)));
    }
    table->cells.count = table->row_count = reader->bytes = 0;
    table->has_more = false;
    reader->is_cut = true;

    size_t count = reader->columns.count;
    size_t characters = MAX(MIN(reader->max_bytes, MAX_PAGE_BYTES / 4 / MAX(count, 1)), MIN_CUT_CHARACTERS);
    Batch *batch = batch_new(table, db);
    return stream(reader, batch,
                  batch_add_cut_page(batch, request->sql, request->params, request->offset, request->limit + 1, count,
                                     characters));
}

static Error *read_page(Reader *reader, const Db *db)
{
    const RowRequest *request = reader->request;
    Batch *batch = batch_new(reader->table, db);
    reader->redaction = redaction_begin(batch, db, request->sql, request->params);
    if (guarded_kind(request->sql) != READ_ROWS) {
        reader->to_skip = request->offset;
        return stream(reader, batch, batch_add_guarded(batch, request->sql, request->params));
    }
    Error *error = stream(reader, batch,
                          batch_add_page(batch, request->sql, request->params, request->offset, request->limit + 1));
    return error_is_oversized_row(error) ? read_cut(reader, db) : error;
}

Error *read_rows(const Db *db, const RowRequest *request, Table *table)
{
    Reader reader = {.request = request, .table = table, .max_bytes = MIN(request->max_bytes, MAX_PAGE_BYTES)};
    table->is_page = true;
    Error *error = read_page(&reader, db);
    const bool *is_secret = NULL;
    if (!error && table->row_count > 0)
        error = redaction_of_result(reader.redaction, &reader.columns, &is_secret);
    if (error) {
        table->cells.count = table->row_count = 0;
        return redaction_of_error(reader.redaction, error);
    }
    mask_rows(table, is_secret, request->sql, db->settings);
    return request->wants_types ? catalog_type_names(table, db, &reader.columns, &table->types) : NULL;
}
