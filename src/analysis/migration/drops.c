#include "analysis/migration/drops.h"

#include <string.h>

#include "analysis/migration/dependents.h"
#include "analysis/migration/effects.h"
#include "analysis/migration/function_changes.h"
#include "analysis/migration/lookup.h"
#include "analysis/migration/loss_probes.h"
#include "analysis/migration/pending_triggers.h"
#include "analysis/migration/safer_steps.h"

static void mark_dropped(ModelObject *entity)
{
    entity->is_dropped = true;
    FOR_EACH (index, &entity->indexes)
        (*index)->is_dropped = true;
    FOR_EACH (sequence, &entity->sequences)
        (*sequence)->is_dropped = true;
}

static void drop_relation(Run *run, ModelObject *table)
{
    if (table->kind == KIND_SEQUENCE || table->kind == KIND_INDEX)
        return;
    require_no_pending_triggers(run, table, "DROP TABLE");
    probe_lost_rows(run, table, "drops");
    run_touch_tree(run, table, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
    bool is_partition = entity_is_partition(table);
    if (is_partition) {
        ModelObject *fallback = entity_default_partition(table->parent);
        run_touch(run, table->parent, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
        if (fallback)
            run_touch(run, fallback, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
    }
    FOR_EACH (constraint, &table->constraints)
        if (!(*constraint)->is_dropped && !is_partition)
            drop_constraint(run, *constraint);
    ModelObjectList descendants = entity_descendants(run->scratch, table);
    Victims heirs = {0};
    FOR_EACH (descendant, &descendants) {
        if (!entity_is_partitioned(table))
            add_victim(run, &heirs, text_format(run->scratch, "table %s", run_name(run, *descendant)));
        mark_dropped(*descendant);
        (*descendant)->altered_by = run->ddl;
    }
    report_dropped_victims(run, &heirs, run_name(run, table), run->ddl->cascades);
}

static void drop_schema(Run *run, const ModelObject *schema)
{
    Victims victims = {0};
    FOR_EACH (entry, &run->model->entities) {
        ModelObject *member = *entry;
        if (member->is_dropped || !text_equal(member->schema, schema->name) ||
            (member->space == SPACE_TYPE && member->parent))
            continue;
        bool is_part = member->space == SPACE_RELATION && (member->kind == KIND_INDEX || member->kind == KIND_SEQUENCE);
        if (!is_part)
            add_victim(run, &victims, run_name(run, member));
        if (run->ddl->cascades && member->space == SPACE_RELATION && !is_part) {
            if (!entity_is_partition(member))
                probe_lost_rows(run, member, "drops");
            run_touch_tree(run, member, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
            collect_dependents(run, member, NULL, true, &victims);
        }
        member->is_dropped = run->ddl->cascades;
        member->altered_by = run->ddl;
    }
    report_dropped_victims(run, &victims, run_name(run, schema), run->ddl->cascades);
}

static void follow_drop_index(Run *run, ModelObject *index)
{
    const Ddl *ddl = run->ddl;
    ModelObject *table = index->parent;
    if (!table)
        return;
    LockMode lock = ddl->is_concurrent ? LOCK_SHARE_UPDATE_EXCLUSIVE : LOCK_ACCESS_EXCLUSIVE;
    run_touch(run, table, lock, WORK_NONE);
    if (entity_is_partitioned(table))
        run_touch_descendants(run, table, lock, WORK_NONE);
    const ModelConstraint *key = entity_constraint(table, index->name);
    if (key && key->index == index) {
        run_fails(run, run_name(run, index), "a constraint owns the index. Use ALTER TABLE DROP CONSTRAINT.");
        index->is_dropped = false;
        return;
    }
    if (index->index.is_attached && entity_is_partition(table) && ddl->names.count == 1) {
        run_clashes(run, run_name(run, index), "it is part of an index of %s. Drop that one.",
                    run_name(run, table->parent));
        index->is_dropped = false;
        return;
    }
    drop_index(run, index);
    bool has_dependents = drop_referring_keys(run, table, index, run_name(run, index), ddl->cascades);
    if (ddl->is_concurrent) {
        if (entity_is_partitioned(table) || ddl->cascades || ddl->names.count > 1)
            run_fails(run, run_name(run, index),
                      "CONCURRENTLY drops one index of an unpartitioned table, without CASCADE.");
    } else if (entity_is_partitioned(table) || (ddl->cascades && has_dependents)) {
        safer_is_impossible(run, NULL); /* a fix for the others of its list would leave this one out */
    } else {
        safer_add(run, step_gentle(RUNS_CONCURRENTLY), "DROP INDEX CONCURRENTLY %s%s",
                  ddl->is_optional ? "IF EXISTS " : "", run_name(run, index));
    }
}

static bool is_of_kind(const ModelObject *entity, DdlObject object)
{
    static const char *const kinds[] = {[OBJECT_TABLE] = "rpf",
                                        [OBJECT_VIEW] = "v",
                                        [OBJECT_MATVIEW] = "m",
                                        [OBJECT_INDEX] = "i",
                                        [OBJECT_SEQUENCE] = "S"};
    return object > OBJECT_SEQUENCE || strchr(kinds[object], entity->kind);
}

void follow_drop(Run *run)
{
    const Ddl *ddl = run->ddl;
    ModelObjectList doomed = {0};
    /* Those of one statement may depend on each other, so all go before any is looked at. */
    FOR_EACH (name, &ddl->names) {
        ModelObject *entity = run_find(run, space_of(ddl->object), *name, ddl->is_optional);
        if (entity && !is_of_kind(entity, ddl->object)) {
            run_fails(run, run_name(run, entity), "it is another kind of object than the statement says.");
        } else if (entity && (entity->space != SPACE_FUNCTION ||
                              drop_overload(run, entity, &ddl->signatures.items[name - ddl->names.items]))) {
            run_removes(run, entity, NULL, "drops");
            *LIST_ADD(run->scratch, &doomed) = entity;
            mark_dropped(entity);
        }
    }
    FOR_EACH (entity, &doomed) {
        if (ddl->object == OBJECT_INDEX)
            follow_drop_index(run, *entity);
        else if (ddl->object == OBJECT_SCHEMA)
            drop_schema(run, *entity);
        else if ((*entity)->space == SPACE_RELATION)
            drop_relation(run, *entity);
        drop_dependents(run, *entity, NULL, ddl->cascades);
    }
}
