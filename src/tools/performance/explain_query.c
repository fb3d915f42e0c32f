/* explain_query: what is wrong with the plan of a statement, or with a pasted plan. */

#include <math.h>

#include "analysis/plan/node_text.h"
#include "analysis/plan/pasted.h"
#include "base/text.h"
#include "catalog/index/hypopg.h"
#include "catalog/plan/functions.h"
#include "catalog/plan/plan_tables.h"
#include "catalog/workload/workload.h"
#include "services/index/advisor.h"
#include "services/index/recall.h"
#include "services/plan/measuring.h"
#include "services/plan/planning.h"
#include "services/replica.h"
#include "services/rewrite/pointer.h"
#include "services/workload/recorded_causes.h"
#include "sql/repair_read.h"

enum { NODES_SHOWN = 5, MAX_STATEMENT_BYTES = 400, MAX_FUNCTIONS_NAMED = 5 };
static const double UNEVEN_GATHER_SHARE = 0.4;

/* JSON gets EXPLAIN's own document where it fits the reply; a table is shorter and pages. */
static void add_whole_plan(Call *call, const Plan *plan)
{
    const char *document = call->print.format == FORMAT_JSON ? plan_json_text(call, plan->keys) : NULL;
    if (document && strlen(document) <= call->print.max_bytes / 2)
        report_fact(call->report, "plan", cell_json(document));
    else
        plan_add_outline(call->report, plan, true);
}

static void note_weak_figures(Report *report, const Plan *plan)
{
    FOR_EACH_NODE (node, plan) {
        if (isnan(node->total_cost) && !isnan(node_number(node, "Startup Cost")))
            report_note(report, "Some costs could not be read: paste the plan as EXPLAIN wrote it.");
        const PlanNode *input = node_child(node, ROLE_OUTER);
        bool is_averaged = input && input->processes > node->processes && !json_object_get(input->keys, "Workers");
        if (is_averaged && node->self_ms >= UNEVEN_GATHER_SHARE * plan->nodes->total_ms)
            report_note(report, "Times below a Gather are averages over its processes; if one did most of the work, "
                                "Gather's time is really theirs. VERBOSE shows each.");
    }
}

static void describe(Call *call, const PlanReview *review)
{
    Report *report = call->report;
    const Plan *plan = review->plan;
    const char *planned = review->is_generic ? "generic" : "estimated";
    report_fact(report, "mode", cell_text(plan->is_analyzed ? "analyzed" : planned));
    report_fact(report, "total_cost", cell_real(call, plan->total_cost, 2));
    report_fact(report, "planning_ms", cell_real(call, plan->planning_ms, 3));
    report_fact(report, "execution_ms", cell_real(call, plan->execution_ms, 3));
    report_fact(report, "node_count", cell_integer(call, (int64_t)plan->count));
    note_weak_figures(report, plan);
    if (arg_flag(call, "raw"))
        add_whole_plan(call, plan);
    plan_add_costliest(report_table(report, "nodes", NODE_COLUMNS), plan, NODES_SHOWN, cell_null());
    plan_add_tree(report, plan);
    plan_review(report, review);
}

static Error *explain_pasted(Call *call, const char *text)
{
    if (arg_list(call, "indexes").count > 0 || arg_list(call, "params").count > 0)
        return error_new(call, ERROR_USAGE,
                         "indexes and params need sql or queryid: a pasted plan is not planned again.");
    Plan *plan;
    bool has_more;
    TRY(plan_read(call, text, &plan, &has_more));
    if (has_more)
        report_note(call->report, "The text holds more than one plan; this is the first.");
    if (!plan->is_analyzed)
        report_note(call->report, "Estimates only; a plan from EXPLAIN (ANALYZE, BUFFERS) shows much more.");
    describe(call, &(PlanReview){.plan = plan});
    return NULL;
}

static bool uses_index(const Plan *plan, const char *name)
{
    FOR_EACH_NODE (node, plan)
        if (text_equal(node->index, name))
            return true;
    return false;
}

static Error *pretend_indexes(Call *call, Planned *statement, TextList indexes)
{
    Hypopg hypopg;
    TRY(catalog_hypopg(call, call->db, &hypopg));
    if (!hypopg.schema)
        return error_hint(error_new(call, ERROR_FAILED, "indexes needs the hypopg extension."),
                          "%s CREATE EXTENSION hypopg; and let this role use its schema. suggest_indexes estimates "
                          "without it.",
                          hypopg.is_available ? "Run" : "Install its package, run");
    Batch *batch = batch_new(call, call->db);
    hypopg_begin(batch, &hypopg);
    batch_borrow(batch, planning_settings(statement));
    Step **created = NEW_ARRAY(call, Step *, indexes.count);
    for (size_t i = 0; i < indexes.count; i++)
        created[i] = hypopg_create(batch, &hypopg, sql_undo_reply_escapes(call, indexes.items[i]));
    const Step *planned = planning_add(batch, statement, true);
    TRY(batch_run(batch));

    report_fact(call->report, "cost_without_indexes", cell_real(call, statement->plan->total_cost, 2));
    TRY(planning_result(call, planned, &statement->plan));
    for (size_t i = 0; i < indexes.count; i++) {
        const char *name = NULL;
        TRY(hypopg_created(call, created[i], &name));
        report_note(call->report, "Hypothetical index %zu, %s, is %s.", i + 1, name,
                    uses_index(statement->plan, name) ? "used" : "not used");
    }
    return NULL;
}

static Error *measure(Call *call, Planned *statement)
{
    Batch *batch = batch_new(call, call->db);
    batch_borrow(batch, planning_settings(statement));
    Measurement measurement = measuring_add(call, batch, statement->sql, statement->params);
    TRY(batch_run(batch));
    Plan *plan;
    TRY(measuring_result(call, &measurement, &plan));
    if (plan)
        statement->plan = plan;
    else
        report_note(call->report, "It timed out after %s (analyze_timeout), so this is the estimated plan.",
                    text_duration(call, (double)measurement.timeout_ms));
    return NULL;
}

/* A plan hides what a stored function does, unless the planner has inlined it and so removed its name. */
static Error *note_functions(Call *call, const Planned *statement)
{
    const TextList *names = &guarded_references(statement->sql)->calls;
    Functions called = {0};
    if (names->count > 0)
        TRY(catalog_named_functions(call, call->db, &(OidList){0}, names, &called));
    const char *document = called.functions.count ? plan_json_text(call, statement->plan->keys) : NULL;
    TextList hidden = {0};
    FOR_EACH (function, &called.functions)
        if (function->source && !function->is_in_extension && document && strstr(document, function->name) &&
            hidden.count < MAX_FUNCTIONS_NAMED && !text_list_has(&hidden, function->qualified))
            *LIST_ADD(call, &hidden) = function->qualified;
    if (hidden.count > 0)
        report_note(call->report, "The plan does not show the work inside %s; explain_function does.",
                    text_join(call, &hidden, ", "));
    return NULL;
}

/* Statistics come from the primary, so this goes before a replica is chosen. */
static Error *read_text(Call *call, Planned *statement, RecordedStatement *recorded)
{
    int64_t queryid;
    const char **text = &statement->text;
    *text = arg_text(call, arg_is_set(call, "sql") ? "sql" : "queryid");
    if (arg_is_set(call, "sql") && !workload_parse_queryid(call, *text, &queryid))
        return NULL;
    TRY(catalog_statement_by_id(call, call->db, *text, recorded));
    *text = recorded->query;
    statement->origin = statement_origin(recorded);
    report_fact(call->report, "query", cell_clipped(*text, MAX_STATEMENT_BYTES));
    return NULL;
}

/* Of pgvector and PostGIS. */
static Error *review_searches(Call *call, const Planned *statement, double rows_per_call)
{
    bool is_approximate;
    TRY(advisor_review(call->db, statement, rows_per_call, call->report, &is_approximate));
    return is_approximate && statement->plan->is_analyzed ? recall_measure(call, statement) : NULL;
}

static Error *explain_statement(Call *call)
{
    TextList indexes = arg_list(call, "indexes");
    bool executes = arg_flag(call, "analyze") && indexes.count == 0;
    Planned statement = {.params = arg_list(call, "params"), .refuses_writes = arg_flag(call, "analyze")};
    TRY(call_choose_database(call));
    RecordedStatement recorded = {0};
    TRY(read_text(call, &statement, &recorded));
    if (arg_is_set(call, "role"))
        statement.origin.role = arg_text(call, "role");
    statement.origin.search_path = arg_text(call, "search_path");
    if (executes)
        call_prefer_replica(call);
    TRY(planning_run(call, call->db, &statement, 1));
    TRY(statement.error);
    const char *caveats = planning_caveats(call, &statement);
    if (caveats)
        report_note(call->report, "%s", caveats);
    const char *settings = application_settings_text(call, statement.view);
    if (settings)
        report_note(call->report, "%s", settings);

    executes &= !statement.is_generic;
    if (arg_flag(call, "analyze") && !executes)
        report_note(call->report, "Not run: %s.",
                    indexes.count ? "hypothetical indexes can only be planned"
                                  : "analyze needs params, a value for each $n");
    if (indexes.count > 0)
        TRY(pretend_indexes(call, &statement, indexes));
    MeasuringConsent consent =
        executes ? measuring_ask(call, statement.sql, statement.plan->total_cost) : MEASURING_DECLINED;
    if (consent == MEASURING_PENDING)
        return NULL;
    if (consent == MEASURING_ALLOWED)
        TRY(measure(call, &statement));

    TRY(note_functions(call, &statement));
    ScannedRelationList tables;
    TRY(catalog_plan_tables(call, call->db, (const Plan *[]){statement.plan}, 1, &tables));
    describe(call, &(PlanReview){statement.plan, &tables, statement.is_generic});
    TRY(explain_beyond_plan(call, &statement, recorded.query ? &recorded : NULL));
    if (indexes.count == 0)
        TRY(point_to_optimize_query(call, &statement));
    return review_searches(call, &statement, recorded.query ? recorded.rows / recorded.calls : NAN);
}

/* On the command line the first argument is sql, and people give it a saved plan. */
static bool is_plan(Call *call, const char *text)
{
    const GuardedSql *sql;
    ReadForm read;
    if (!strstr(text, "(cost=") && !strstr(text, "Node Type") && !strstr(text, "(actual "))
        return false;
    return sql_as_read(call, text, &read) || guard_check(call, read.text, &sql);
}

static Error *run(Call *call, Report *report)
{
    (void)report;
    if (arg_is_set(call, "sql") + arg_is_set(call, "queryid") + arg_is_set(call, "plan") != 1)
        return error_new(call, ERROR_USAGE, "Give exactly one of sql, queryid and plan.");
    if (arg_is_set(call, "plan"))
        return explain_pasted(call, arg_text(call, "plan"));
    if (arg_is_set(call, "sql") && is_plan(call, arg_text(call, "sql")))
        return explain_pasted(call, arg_text(call, "sql"));
    return explain_statement(call);
}

const Tool tool_explain_query = {
    .name = "explain_query",
    .group = TOOLS_PERFORMANCE,
    .description = "Why a statement is slow: findings and costliest plan nodes. Give sql ($1 allowed), a queryid or a "
                   "pasted plan.",
    .args = (const Arg[]){{"sql", ARG_SQL},
                          {"queryid", ARG_TEXT},
                          {"plan", ARG_TEXT, "EXPLAIN output, text or JSON"},
                          {"analyze", ARG_BOOL, "Run it, for real times"},
                          {"params", ARG_VALUES},
                          {"indexes", ARG_SQL_LIST, "CREATE INDEX statements to pretend"},
                          {"raw", ARG_BOOL, "Add the whole plan"},
                          {"role", ARG_TEXT, "Plan with its settings"},
                          {"search_path", ARG_TEXT},
                          {0}},
    .database_use = USES_ANY_DATABASE,
    .has_picture = true,
    .run = run,
};
