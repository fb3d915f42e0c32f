/* Follows the scripts statement by statement, with the state of their session. */

#include "analysis/migration/migration.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/migration/alter.h"
#include "analysis/migration/create.h"
#include "analysis/migration/drops.h"
#include "analysis/migration/effects.h"
#include "analysis/migration/enum_labels.h"
#include "analysis/migration/expressions.h"
#include "analysis/migration/index_changes.h"
#include "analysis/migration/lock_findings.h"
#include "analysis/migration/lookup.h"
#include "analysis/migration/maintenance.h"
#include "analysis/migration/pending_triggers.h"
#include "analysis/migration/row_changes.h"
#include "analysis/migration/safeguards.h"
#include "analysis/migration/safer_steps.h"
#include "analysis/migration/table_parts.h"
#include "analysis/migration/views.h"

/* Thousands of statements on thousands of partitions would take minutes; this many take about a second. */
enum { MAX_LOCKS = 1000000 };

static const char *timeout_or_none(const char *value)
{
    return value && strtod(value, NULL) > 0 ? value : NULL;
}

static void apply_setting(const Run *run, SessionSettings *settings)
{
    const Ddl *ddl = run->ddl;
    const char *value = ddl->values.count ? ddl->values.items[0] : NULL;
    bool is_all = text_equal(ddl->name.name, "all");
    if (is_all || text_equal(ddl->name.name, "lock_timeout"))
        settings->lock_timeout = timeout_or_none(value ? value : run->model->lock_timeout);
    if (is_all || text_equal(ddl->name.name, "timezone"))
        settings->time_zone = value ? value : run->model->time_zone;
    if (is_all || text_equal(ddl->name.name, "search_path")) {
        settings->has_own_path = value != NULL;
        settings->search_path = value ? (TextList){0} : run->model->search_path;
        FOR_EACH (schema, &ddl->values)
            *LIST_ADD(run->report, &settings->search_path) = text_equal(*schema, "$user") ? run->model->role : *schema;
    }
}

static void follow_set(Run *run)
{
    if (run->ddl->is_local && !run->is_in_transaction) {
        if (text_equal(run->ddl->name.name, "lock_timeout"))
            run->idle_set_local = run->ddl;
        return;
    }
    if (text_equal(run->ddl->name.name, "session_replication_role") && run->ddl->values.count > 0 &&
        text_equal(text_lower(run->scratch, run->ddl->values.items[0]), "replica"))
        run_finding(run, SEVERITY_MEDIUM, "CHECKS_DISABLED", NULL,
                    "Line %zu turns off triggers and the checks of foreign keys for the statements that follow.",
                    run->ddl->line);
    apply_setting(run, &run->settings);
    if (!run->ddl->is_local)
        apply_setting(run, &run->lasting);
}

static void commit(Run *run)
{
    run_release_locks(run);
    fire_pending_triggers(run);
    safeguards_commit(run);
    run->new_labels.count = 0;
    run->checks_immediately = false;
    run->settings = run->lasting;
}

static void end_transaction(Run *run)
{
    const Ddl *ddl = run->ddl;
    if (ddl->is_in_block && !run->block_is_transaction) {
        run_fails(run, NULL, "a DO block cannot commit inside a transaction. Run it on its own.");
        return;
    }
    if (ddl->kind == DDL_ROLLBACK && run->is_in_transaction && !run->doubt)
        run->doubt = ddl; /* the model keeps what the server would undo */
    commit(run);
    run->is_in_transaction = ddl->chains || ddl->is_in_block;
}

static void follow_block(Run *run)
{
    run->block_is_transaction = !run->is_in_transaction;
    run->is_in_transaction = true;
}

static void follow_block_end(Run *run)
{
    if (run->block_is_transaction)
        run->is_in_transaction = run->block_is_transaction = false;
}

static bool check_function(Run *run, const SqlNode *node)
{
    if (run->has_unknown_objects || !expression_lacks_function(run->model, &run->settings.search_path, node))
        return false;
    run_find(run, SPACE_FUNCTION, (DdlName){node->schema, node->name}, false);
    return true;
}

static void check_expressions(Run *run)
{
    FOR_EACH (tree, &run->ddl->trees)
        FOR_EACH_WITHIN (node, *tree)
            if (check_new_label(run, node) || check_function(run, node))
                return;
}

static void check_context(Run *run)
{
    const Ddl *ddl = run->ddl;
    if (ddl->needs_version > run->model->version)
        run_fails(run, NULL, "%s needs PostgreSQL %d, and this server runs %d.", ddl->feature, ddl->needs_version,
                  run->model->version);
    if (!ddl->lone_command || !run->is_in_transaction)
        return;
    bool has_other_fault = run->has_failed;
    Finding *finding = run_fails(run, run->effects.count ? run->effects.items[0].name : NULL,
                                 "%s cannot run inside a %s. Run it on its own.", ddl->lone_command,
                                 ddl->is_in_block ? "DO block" : "transaction");
    if (!has_other_fault) {
        safer_by_committing(run);
        safer_offer_as_cure(run, finding);
    }
}

static void follow_begin(Run *run)
{
    run->is_in_transaction = true;
}

static void follow_grant(Run *run)
{
    FOR_EACH (name, &run->ddl->names) {
        ModelObject *table = run_find_table(run, *name);
        if (table)
            follow_privileges(run, table);
        if (table && table->kind != KIND_SEQUENCE && run->model->version >= 18)
            run_touch(run, table, LOCK_ACCESS_SHARE, WORK_NONE);
    }
}

static void follow_unknown(Run *run)
{
    const Ddl *ddl = run->ddl;
    if (ddl->problem_kind == PROBLEM_SYNTAX)
        run_fails(run, NULL, "it has a syntax error: %s.", ddl->problem);
    else if (ddl->problem_kind == PROBLEM_DESTROYS)
        run_finding(run, SEVERITY_HIGH, "DATA_LOSS", NULL, "Line %zu drops %s.", ddl->line, ddl->problem);
    else
        run_not_understood(run, ddl->problem_kind == PROBLEM_UNREADABLE ? SEVERITY_HIGH : SEVERITY_MEDIUM,
                           ddl->problem);
    if (!run->doubt)
        run->doubt = ddl;
}

/* The block may skip it, so the model may be wrong from here on. */
static bool leaves_doubt(const Ddl *ddl)
{
    return ddl->is_in_block && ddl->is_conditional && ddl->kind != DDL_QUERY;
}

static void follow(Run *run, const Ddl *ddl)
{
    static void (*const rules[])(Run *) = {
        [DDL_UNKNOWN] = follow_unknown,
        [DDL_BEGIN] = follow_begin,
        [DDL_COMMIT] = end_transaction,
        [DDL_ROLLBACK] = end_transaction,
        [DDL_SET] = follow_set,
        [DDL_SET_CONSTRAINTS] = follow_set_constraints,
        [DDL_BLOCK] = follow_block,
        [DDL_BLOCK_END] = follow_block_end,
        [DDL_COPY] = follow_copy,
        [DDL_PUBLISH] = follow_publication,
        [DDL_CREATE_EXTENSION] = follow_create_extension,
        [DDL_RENAME_ENUM_VALUE] = follow_renamed_label,
        [DDL_QUERY] = follow_query,
        [DDL_CREATE_TABLE] = follow_create_table,
        [DDL_CREATE_VIEW] = follow_create_view,
        [DDL_CREATE_INDEX] = follow_create_index,
        [DDL_CREATE_OBJECT] = follow_create_object,
        [DDL_CREATE_PART] = follow_part,
        [DDL_DROP_PART] = follow_part,
        [DDL_ALTER] = follow_alter,
        [DDL_ADD_ENUM_VALUE] = follow_new_label,
        [DDL_DROP] = follow_drop,
        [DDL_LOCK] = follow_maintenance,
        [DDL_GRANT] = follow_grant,
        [DDL_VACUUM] = follow_maintenance,
        [DDL_REWRITE] = follow_maintenance,
        [DDL_TRUNCATE] = follow_maintenance,
        [DDL_REINDEX] = follow_reindex,
        [DDL_REFRESH] = follow_refresh,
    };
    run->ddl = ddl;
    run->scratch = memory_context(run->report);
    memset(&run->effects, 0, sizeof(run->effects));
    run->cause = NULL;
    run->has_failed = false;
    safer_reset(run);
    check_expressions(run);
    if (rules[ddl->kind])
        rules[ddl->kind](run);
    run->has_unknown_objects |= ddl->defines_operations;
    run->has_dropped_extension |= ddl->drops_extension;
    run->has_renamed_part |= ddl->alters_part;
    run->lock_count += run->effects.count;
    check_context(run);
    run_report_effects(run);
    if (!run->doubt && leaves_doubt(ddl))
        run->doubt = ddl;
    if (!run->is_in_transaction)
        commit(run);
    talloc_free(run->scratch);
}

static bool starts_in_transaction(const Run *run, const DdlScript *script)
{
    if (run->options.transaction != TRANSACTION_BY_RUNNER)
        return run->options.transaction == TRANSACTION_ALWAYS;
    if (script->runner)
        report_note(run->report, "A file for %s is read as %s.", script->runner,
                    script->is_one_transaction ? "one transaction" : "statements that each commit");
    if (script->runner_condition)
        report_note(run->report, "%s may be refused: %s.", script->file ? script->file : "The script",
                    script->runner_condition);
    return script->is_one_transaction;
}

/* Pasted text may be only the start of a script; a file is run as it is. */
static void report_missing_commit(Run *run, const DdlScript *script)
{
    static const char harm[] = "psql would roll it back, and a runner that stays connected would keep its locks";
    const Ddl *last = &script->statements.items[script->statements.count - 1];
    if (script->file && last->kind != DDL_BEGIN)
        migration_finding(run->report, last, SEVERITY_MEDIUM, "NOT_UNDERSTOOD", NULL,
                          "The file ends without COMMIT after line %zu: %s.", last->line, harm);
    else
        report_note(run->report, "%s ends without COMMIT: %s.", script->file ? script->file : "The script", harm);
}

/* Each file has a session of its own. */
static void follow_script(Run *run, const DdlScript *script)
{
    const Model *model = run->model;
    const char *timeout = run->options.lock_timeout ? run->options.lock_timeout : model->lock_timeout;
    run->settings = run->lasting =
        (SessionSettings){model->time_zone, model->search_path, .lock_timeout = timeout_or_none(timeout)};
    bool is_wrapped = run->is_in_transaction = starts_in_transaction(run, script);
    FOR_EACH (ddl, &script->statements) {
        if (run->lock_count <= MAX_LOCKS) {
            follow(run, ddl);
            continue;
        }
        migration_finding(
            run->report, ddl, SEVERITY_HIGH, "NOT_UNDERSTOOD", NULL,
            "Line %zu and the rest of its file are not checked: the migration takes over a million locks.", ddl->line);
        break;
    }
    if (run->is_in_transaction && !is_wrapped)
        report_missing_commit(run, script);
    if (script->down_line)
        report_note(run->report, "The down migration, from line %zu on, is not checked.", script->down_line);
    commit(run);
    run_report_lock_timeout(run);
}

static void assume_large(Model *model)
{
    FOR_EACH (entry, &model->entities) {
        ModelObject *table = *entry;
        if (table->space == SPACE_RELATION &&
            (table->kind == RELATION_TABLE || table->kind == RELATION_MATVIEW || entity_is_partitioned(table))) {
            table->is_assumed_large = true;
            table->is_empty = false;
        }
    }
}

Run *migration_check(Report *report, Model *model, const DdlScriptList *scripts, MigrationOptions options)
{
    Run *run = NEW(report, Run);
    *run = (Run){.report = report, .model = model, .scripts = scripts, .options = options};
    bool has_files = scripts->count > 0 && scripts->items[0].file;
    run->rows = report_table(report, "statements",
                             has_files ? "line,statement,table,lock,rewrite,scan,size_bytes,blocks,file"
                                       : "line,statement,table,lock,rewrite,scan,size_bytes,blocks");
    if (options.assumes_large)
        assume_large(model);
    int64_t count = 0;
    FOR_EACH (script, scripts) {
        follow_script(run, script);
        FOR_EACH (ddl, &script->statements)
            count += !ddl->is_in_block;
    }
    report_safeguards(run);
    if (count == 0)
        report_note(report, "The script has no statements.");
    if (run->has_met_empty_table && !run->has_met_rows)
        report_note(
            report,
            "The tables that it changes are empty here. If they are filled where it will run, set assume_large.");
    report_fact(report, "statement_count", cell_integer(report, count));
    return run;
}
