/* query: the rows of one read. */

#include "sql/names.h"
#include "tools/call.h"
#include "tools/rows/read_rows.h"

static bool has_order(const GuardedSql *sql)
{
    const Tokens *tokens = guarded_tokens(sql);
    size_t outer_depth = 0;
    while (token_is(&tokens->items[outer_depth], "(") &&
           tokens->items[outer_depth].partner == tokens->count - 1 - outer_depth)
        outer_depth++;
    FOR_EACH (token, tokens)
        if (token->depth == outer_depth && token_is(token, "order") && token_is(token + 1, "by"))
            return true;
    return false;
}

static Error *run(Call *call, Report *report)
{
    RowRequest request = {.params = arg_list(call, "params"),
                          .offset = call->print.offset,
                          .limit = call->settings->row_limit,
                          .max_bytes = call->print.max_bytes,
                          .wants_types = call->print.format == FORMAT_JSON,
                          .filtered = &(TextList){0}};
    if (arg_is_set(call, "limit"))
        request.limit = MIN(request.limit, arg_count(call, "limit"));
    TRY(guard_check(call, arg_text(call, "sql"), &request.sql));
    if (request.params.count != guarded_parameter_count(request.sql))
        return error_new(call, ERROR_USAGE, "The SQL takes %zu parameters, and params has %zu values.",
                         guarded_parameter_count(request.sql), request.params.count);

    Table *table = report_table(report, "rows", "");
    TRY(read_rows(call->db, &request, table));
    if (request.filtered->count > 0)
        report_note(report, "Row security may hide rows of %s from this role.", sql_name_list(call, request.filtered));
    if ((table->has_more || request.offset > 0) && guarded_kind(request.sql) == READ_ROWS && !has_order(request.sql))
        report_note(report, "Without ORDER BY, pages may repeat or miss rows.");
    return NULL;
}

const Tool tool_query = {
    .name = "query",
    .group = TOOLS_DATA,
    .description = "Run one read-only statement: SELECT, WITH, VALUES, TABLE, EXPLAIN or SHOW. Aggregate in SQL "
                   "rather than paging.",
    .args = (const Arg[]){{"sql", ARG_SQL, .is_required = true},
                          {"params", ARG_VALUES, "Values for $1, $2..."},
                          {"limit", ARG_INTEGER, "Rows to return", .minimum = 1},
                          {"primary", ARG_BOOL, "Skip the replicas"},
                          {0}},
    .prefers_replica = true,
    .run = run,
};
