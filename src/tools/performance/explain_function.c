/* explain_function: runs a query once and shows where the time goes inside the functions that it calls. */

#include <math.h>

#include "analysis/plan/function_trace.h"
#include "analysis/plan/node_text.h"
#include "base/text.h"
#include "catalog/plan/functions.h"
#include "catalog/plan/plan_tables.h"
#include "catalog/plan/tracing.h"
#include "catalog/workload/workload.h"
#include "services/plan/measuring.h"
#include "services/plan/planning.h"
#include "sql/traits.h"

enum {
    FUNCTIONS_WITH_SOURCE = 5,
    PLANS_REVIEWED = 5,
    NODES_OF_EACH = 3,
    MAX_SOURCE_BYTES = 2000,
    MAX_QUERY_BYTES = 600
};

/* The server writes out a plan for each inner statement, which takes up to this long on a busy machine. */
static const double TRACING_MS_PER_RUN = 0.2;
static const double NOTABLE_OVERHEAD = 0.1;
static const double LEAST_TRACED_RUNS = 100;

typedef struct {
    const StatementRuns *runs;
    FunctionLine origin;
    Function *function; /* NULL if unknown */
    LiteralStyle style;
} Inner;

typedef struct {
    Call *call;
    Tracing tracing;
    Runs *runs;
    double query_ms;
    FunctionList calls;
    Functions known;
    LIST(Inner) statements;
} TracedCall;

static void take_notice(void *context, const char *message, const char *where)
{
    TracedCall *trace = context;
    LoggedRun run;
    if (!runs_read(trace->runs, message, &run) || strstr(run.query, STATEMENT_MARKER))
        return;
    TALLOC_CTX *scratch = memory_context(trace->call);
    run.origin = trace_origin(scratch, where, run.query);
    runs_add(trace->runs, &run);
    talloc_free(scratch);
}

static Error *execute(TracedCall *trace, const GuardedSql *sql)
{
    Call *call = trace->call;
    Batch *batch = batch_new(call, call->db);
    tracing_begin(batch, &trace->tracing);
    batch_on_notice(batch, take_notice, trace);
    const Step *before = tracing_add_counters(batch);
    Measurement measurement = measuring_add(call, batch, sql, NO_PARAMS);
    const Step *after = tracing_add_counters(batch);
    TRY(batch_run(batch));
    Plan *plan;
    TRY(measuring_result(call, &measurement, &plan));
    trace->calls = tracing_calls(call, before, after);
    /* A function with constant arguments can run while the query is planned. */
    trace->query_ms = plan ? plan->planning_ms + plan->execution_ms : (double)measurement.timeout_ms;
    report_fact(call->report, "planning_ms", cell_real(call, plan ? plan->planning_ms : NAN, 3));
    report_fact(call->report, "execution_ms", cell_real(call, plan ? plan->execution_ms : NAN, 3));
    if (!plan)
        report_note(call->report,
                    "It timed out after %s (analyze_timeout); the figures are of what had finished by then.",
                    text_duration(call, trace->query_ms));
    for (size_t i = 0; plan && i < plan->count; i++)
        if (node_count(&plan->nodes[i], "Workers Launched") > 0)
            report_note(call->report, "Calls made in parallel workers are not counted.");
    return NULL;
}

/* Without auto_explain, pg_stat_statements still has the calls and times, though no plans and no origins. */
static Error *execute_with_recording(TracedCall *trace, const GuardedSql *sql)
{
    Call *call = trace->call;
    const WorkloadSource *source = NULL;
    Workload before;
    Workload after;
    if (trace->tracing.has_plans || !trace->tracing.has_statements || workload_source_find(call, call->db, &source) ||
        workload_read_counters(call, source, &before))
        return execute(trace, sql);
    TRY(execute(trace, sql));
    TRY(workload_read_counters(call, source, &after));
    workload_subtract(&after, &before);
    RecordedStatementList ran = workload_top(call, &after, MEASURE_TOTAL_TIME, call->settings->row_limit, true);
    TRY(workload_read_texts(call, source, &ran));
    FOR_EACH (recorded, &ran) {
        if (!recorded->is_nested)
            continue;
        StatementRuns *runs = NEW(call, StatementRuns);
        *runs =
            (StatementRuns){.query = recorded->query, .runs = (size_t)recorded->calls, .total_ms = recorded->total_ms};
        LIST_ADD(call, &trace->statements)->runs = runs;
        report_note(call->report, "Statements are from pg_stat_statements, and may include other sessions' calls.");
    }
    return NULL;
}

static int slowest_first(const void *a, const void *b)
{
    const Function *left = a;
    const Function *right = b;
    int order = COMPARE(right->total_ms, left->total_ms);
    return order ? order : COMPARE(left->oid, right->oid);
}

static int by_oid(const void *a, const void *b)
{
    uint32_t left = ((const Function *)a)->oid;
    uint32_t right = ((const Function *)b)->oid;
    return COMPARE(left, right);
}

/* Their counters become those of this run. */
static Error *read_functions(TracedCall *trace)
{
    Call *call = trace->call;
    OidList oids = {0};
    TextList names = {0};
    FOR_EACH (called, &trace->calls)
        *LIST_ADD(call, &oids) = called->oid;
    StatementRunsList ranked = runs_ranked(call, trace->runs);
    FOR_EACH (runs, &ranked) {
        Inner *inner = LIST_ADD(call, &trace->statements);
        *inner = (Inner){*runs, origin_read(call, (*runs)->origin)};
        *LIST_ADD(call, &names) = inner->origin.name;
    }
    TRY(catalog_named_functions(call, call->db, &oids, &names, &trace->known));
    FOR_EACH (function, &trace->known.functions) {
        const Function *called = LIST_SEARCH(&trace->calls, function, by_oid);
        function->calls = called ? called->calls : 0;
        function->total_ms = called ? called->total_ms : 0;
        function->self_ms = called ? called->self_ms : NAN;
    }
    return NULL;
}

static void attribute_statements(TracedCall *trace)
{
    Call *call = trace->call;
    const FunctionList *functions = &trace->known.functions;
    FOR_EACH (inner, &trace->statements) {
        const StatementRuns *runs = inner->runs;
        bool is_recorded = runs->plans.count == 0;
        Function *function = inner->function = is_recorded && functions->count == 1
                                                   ? functions->items
                                                   : origin_function(&inner->origin, functions, runs->query);
        inner->style = !is_recorded && statement_may_hold_data(call, runs, function) ? LITERALS_ERASED : LITERALS_KEPT;
        if (!function || !isnan(function->self_ms))
            continue;
        function->calls = function->calls > 0 ? fmin(function->calls, (double)runs->runs) : (double)runs->runs;
        function->total_ms += runs->total_ms;
        function->has_unknown_calls = function_has_loop(call, function);
        report_note(call->report, "Where self_ms is NULL, calls and total_ms are estimated from the statements.");
    }
}

static void note_overhead(const TracedCall *trace)
{
    double runs = 0;
    FOR_EACH (inner, &trace->statements)
        runs += inner->runs->plans.count > 0 ? (double)inner->runs->runs : 0;
    if (runs * TRACING_MS_PER_RUN >= NOTABLE_OVERHEAD * trace->query_ms && runs >= LEAST_TRACED_RUNS)
        report_note(trace->call->report,
                    "Tracing %s inner statements made it slower, perhaps several times: explain_query with analyze "
                    "gives its true time.",
                    text_count(trace->call, runs));
}

static Cell share_cell(const TracedCall *trace, double ms)
{
    return cell_real(trace->call, 100 * fmin(ms / trace->query_ms, 1), 1);
}

static void add_functions(const TracedCall *trace)
{
    Call *call = trace->call;
    FunctionList ran = {0};
    FOR_EACH (function, &trace->known.functions)
        if (function->calls > 0)
            *LIST_ADD(call, &ran) = *function;
    LIST_SORT(&ran, slowest_first);
    ReportTable *table = report_table(call->report, "functions", "function,calls,total_ms,self_ms,share_pct,source");
    FOR_EACH (function, &ran) {
        bool is_leading = table->row_count < FUNCTIONS_WITH_SOURCE;
        const char *source = is_leading && function->source ? text_trim(call, function->source) : NULL;
        TABLE_ROW(table, cell_text(function->qualified),
                  cell_real(call, function->has_unknown_calls ? NAN : function->calls, 0),
                  cell_ms(call, function->total_ms), cell_ms(call, function->self_ms),
                  share_cell(trace, function->total_ms), source ? cell_clipped(source, MAX_SOURCE_BYTES) : cell_null());
        if (!is_leading) {
            report_note(call->report, "Source and findings are given for the %d slowest functions.",
                        FUNCTIONS_WITH_SOURCE);
            continue;
        }
        function_check_run(call->report, function, trace->query_ms);
        function_check_volatility(call->report, function, &trace->known.volatile_names);
    }
    if (ran.count == 0 && trace->tracing.has_counters)
        report_note(call->report,
                    "No stored function ran. Simple SQL functions are inlined: explain_query shows them.");
}

static void add_statements(const TracedCall *trace)
{
    Call *call = trace->call;
    ReportTable *table = report_table(call->report, "statements", "function,query,calls,total_ms,share_pct,line");
    FOR_EACH (inner, &trace->statements)
        TABLE_ROW(table, cell_text(inner->function ? inner->function->qualified : NULL),
                  cell_clipped(sql_one_line(call, statement_text(call, inner->runs), inner->style), MAX_QUERY_BYTES),
                  cell_integer(call, (int64_t)inner->runs->runs), cell_ms(call, inner->runs->total_ms),
                  share_cell(trace, inner->runs->total_ms),
                  inner->origin.line ? cell_integer(call, inner->origin.line) : cell_null());
}

static Error *review_plans(const TracedCall *trace)
{
    Call *call = trace->call;
    bool may_show_values = false;
    FOR_EACH (function, &trace->known.functions)
        may_show_values |= function->sets_plan_cache_mode;
    const Plan *plans[PLANS_REVIEWED];
    size_t count = 0;
    FOR_EACH (inner, &trace->statements) {
        const char *message = statement_slowest(inner->runs);
        if (!message || inner->runs->total_ms < (double)call->settings->nested_plan_threshold_ms)
            break;
        if (count == PLANS_REVIEWED) {
            report_note(call->report, "Plans are given for the %d slowest statements.", PLANS_REVIEWED);
            break;
        }
        Plan *plan;
        TRY(run_plan(call, message, &plan));
        plan_mask_literals(plan, may_show_values ? LITERALS_ERASED : inner->style);
        plans[count++] = plan;
    }
    ScannedRelationList tables;
    TRY(catalog_plan_tables(call, call->db, plans, count, &tables));
    ReportTable *nodes = report_table(call->report, "nodes", "statement," NODE_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        const Inner *inner = &trace->statements.items[i];
        const char *subject = text_format(call, "Statement %zu%s%s", i + 1, inner->function ? ", in " : "",
                                          inner->function ? inner->function->qualified : "");
        plan_review(call->report, &(PlanReview){plans[i], &tables, true, subject, inner->runs->total_ms});
        plan_add_costliest(nodes, plans[i], NODES_OF_EACH, cell_integer(call, (int64_t)i + 1));
    }
    return NULL;
}

/* slow_functions gives a name, so that is what often arrives: alone, or with its arguments but no SELECT. */
static Error *read_query(Call *call, const char **sql)
{
    *sql = arg_text(call, "sql");
    FunctionText given = sql_function_text(call, *sql);
    if (given.has_arguments)
        *sql = text_format(call, "SELECT %s", *sql);
    if (!given.name || given.has_arguments)
        return NULL;
    TextList names = {0};
    *LIST_ADD(call, &names) = given.name;
    Functions found;
    TRY(catalog_named_functions(call, call->db, &(OidList){0}, &names, &found));
    const Function *function = found.functions.count > 0 ? found.functions.items : NULL;
    FOR_EACH (other, &found.functions)
        if (text_equal(other->schema, given.schema))
            function = other;
    if (!function)
        return error_hint(error_new(call, ERROR_USAGE, "No function is named %s.", given.name),
                          "slow_functions lists those that ran. Give a SELECT that calls one.");
    if (*function->arguments)
        return error_hint(error_new(call, ERROR_USAGE, "The function has to run, so it needs values."),
                          "Give SELECT %s(%s), with a real value for each argument.", function->qualified,
                          function->arguments);
    *sql = text_format(call, "SELECT %s()", function->qualified);
    return NULL;
}

static Error *with_other_ways(Error *error)
{
    return error_hint(error, "Nothing was changed. Without running it, suggest_indexes plans the statements inside its "
                             "functions, and top_slow_queries with nested shows their recorded times.");
}

static Error *run(Call *call, Report *report)
{
    Planned statement = {.refuses_writes = true};
    TRY(read_query(call, &statement.text));
    TRY(planning_run(call, call->db, &statement, 1));
    TRY(statement.error);
    if (statement.is_generic)
        return with_other_ways(
            error_new(call, ERROR_USAGE, "The query has to run: put a real value in place of each $n."));
    if (measuring_ask(call, statement.sql, statement.plan->total_cost) != MEASURING_ALLOWED)
        return NULL;

    TracedCall trace = {.call = call, .runs = runs_new(call)};
    TRY(tracing_probe(call, call->db, &trace.tracing));
    if (trace.tracing.missing) {
        report_note(report,
                    "Left out: %s. A superuser can run enable_sql; a newly loaded module needs a new connection.",
                    trace.tracing.missing);
        report_fact(report, "enable_sql", cell_text(trace.tracing.enabling_sql));
    }
    Error *error = execute_with_recording(&trace, statement.sql);
    if (error)
        return error_has_sqlstate(error, "25006") ? with_other_ways(error) : error;
    TRY(read_functions(&trace));
    attribute_statements(&trace);
    note_overhead(&trace);
    add_functions(&trace);
    add_statements(&trace);
    return review_plans(&trace);
}

const Tool tool_explain_function = {
    .name = "explain_function",
    .group = TOOLS_PERFORMANCE,
    .description = "Run a SELECT that calls stored functions; show the time, statements and plans inside them.",
    .args = (const Arg[]){{"sql", ARG_SQL, .is_required = true}, {0}},
    .prefers_replica = true,
    .run = run,
};
