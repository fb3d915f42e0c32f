#include "catalog/privacy/sources.h"

#include "base/text.h"
#include "sql/names.h"
#include "sql/secrets.h"
#include "statements.h"

const Step *sources_request(Batch *batch, const GuardedSql *sql)
{
    TextList names = {0};
    FOR_EACH (token, guarded_tokens(sql))
        if (token_is_identifier(token))
            *LIST_ADD(batch, &names) = token->text;
    Step *step = batch_add(batch, &statement_sources_of_names,
                           PARAMS(sql_array(batch, &names), sql_array(batch, &guarded_references(sql)->calls)));
    step->is_frequent = true;
    return step;
}

static SourceKind kind_of(char code)
{
    return code == 'F' ? SOURCE_FUNCTION : code == 'v' ? SOURCE_VIEW : code == 'm' ? SOURCE_MATVIEW : SOURCE_TABLE;
}

NamedSourceList sources_read(const TALLOC_CTX *ctx, const Step *step, const TextList *globs)
{
    NamedSourceList sources = {0};
    FOR_EACH_ROW (row, step->rows) {
        NamedSource *source = LIST_ADD(ctx, &sources);
        *source = (NamedSource){row_oid(row, "oid"), kind_of(row_letter(row, "kind")), row_text(row, "name"),
                                row_array(ctx, row, "columns")};
        source->hides_rows = row_bool(row, "hides_rows");
        source->is_secret = NEW_ARRAY(ctx, bool, source->columns.count);
        for (size_t column = 0; column < source->columns.count; column++)
            source->is_secret[column] =
                source->columns.items[column] && secret_column(source->columns.items[column], globs);
    }
    return sources;
}

Error *sources_view_text(const TALLOC_CTX *ctx, const Db *db, uint32_t view, const char **definition)
{
    Rows rows;
    TRY(db_fetch(ctx, db, &statement_view_text, PARAMS(text_integer(ctx, view)), &rows));
    *definition = row_text(rows_at(rows, 0), "definition");
    return *definition ? NULL : error_new(ctx, ERROR_FAILED, "The view was dropped meanwhile.");
}
