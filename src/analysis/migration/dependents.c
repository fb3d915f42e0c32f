#include "analysis/migration/dependents.h"

#include <string.h>

#include "analysis/migration/effects.h"
#include "analysis/migration/loss_probes.h"
#include "analysis/migration/safeguards.h"

enum { MAX_NAMED = 10 };

static bool holds(const ModelObject *entity, const Dependent *dependent)
{
    const ModelObject *owner = dependent->owner;
    if (!owner)
        return !dependent->function || !dependent->function->is_dropped;
    if (owner->is_dropped || owner->revision != dependent->revision)
        return false;
    if (text_equal(dependent->kind, "view") || text_equal(dependent->kind, "index"))
        return true;
    if (text_equal(dependent->kind, "constraint"))
        return !owner->knows_constraints || entity_constraint(owner, dependent->name);
    bool is_default = text_equal(dependent->kind, "default");
    if (is_default || text_equal(dependent->kind, "column")) {
        FOR_EACH (column, &owner->columns)
            if (text_equal((*column)->live_name, dependent->name))
                return !(*column)->is_dropped &&
                       (is_default ? !(*column)->has_new_default : (*column)->type.entity == entity);
        return true;
    }
    size_t length = strlen(dependent->kind);
    FOR_EACH (part, &owner->dropped_parts)
        if (text_starts_with(*part, dependent->kind) && text_equal(*part + length + 1, dependent->name))
            return false;
    return true;
}

static const char *label_of(Run *run, const Dependent *dependent)
{
    if (!dependent->owner)
        return text_format(run->scratch, "function %s",
                           dependent->function ? run_name(run, dependent->function)
                                               : sql_name(run->scratch, dependent->name));
    const char *owner = run_name(run, dependent->owner);
    if (text_equal(dependent->kind, "publication"))
        return text_format(run->scratch, "publication %s", sql_name(run->scratch, dependent->name));
    if (text_equal(dependent->kind, "view") || text_equal(dependent->kind, "index"))
        return text_format(run->scratch, "%s %s", dependent->kind, owner);
    return text_format(run->scratch, "%s %s of %s", dependent->kind, sql_name(run->scratch, dependent->name), owner);
}

void add_victim(Run *run, Victims *victims, const char *label)
{
    if (text_list_has(&victims->labels, label))
        return;
    if (++victims->count <= MAX_NAMED)
        *LIST_ADD(run->scratch, &victims->labels) = label;
}

static void report_victims(Run *run, const Victims *victims, const char *object, bool cascades, const char *remedy)
{
    if (victims->count == 0)
        return;
    const char *list = text_format(run->scratch, "%s%s", text_join(run->scratch, &victims->labels, ", "),
                                   victims->count > MAX_NAMED ? " and more" : "");
    Finding *finding =
        run_finding(run, SEVERITY_HIGH, "BREAKS_DEPENDENTS", object,
                    cascades ? "Line %zu cascades to %s. %s" : "Line %zu cannot change it while it is used by %s. %s",
                    run->ddl->line, list, remedy);
    finding->count = (int64_t)victims->count;
    if (!cascades)
        run_clashes(run, object, "other objects depend on it.");
}

static bool applies_to(const ModelObject *entity, const Dependent *dependent, const ModelColumn *column)
{
    /* A table's own triggers and policies go with it. */
    return (column ? dependent->column == column : dependent->owner != entity) && holds(entity, dependent);
}

/* For what CASCADE takes from a table that stays. */
static void drop_part(Run *run, ModelObject *table, const Dependent *dependent)
{
    *LIST_ADD(table, &table->dropped_parts) = text_format(table, "%s %s", dependent->kind, dependent->name);
    FOR_EACH (trigger, &table->triggers)
        trigger->is_dropped |= text_equal(dependent->kind, "trigger") && text_equal(trigger->name, dependent->name);
    if (!text_equal(dependent->kind, "column"))
        return;
    ModelColumn *column = entity_assume_column(table, dependent->name);
    column->live_name = dependent->name;
    probe_lost_column(run, table, column);
    run_removes(run, table, column, "drops");
    column->is_dropped = true;
}

void collect_dependents(Run *run, ModelObject *entity, const ModelColumn *column, bool cascades, Victims *victims)
{
    ModelObjectList views = {0};
    for (size_t next = 0; entity; entity = next < views.count ? views.items[next++] : NULL, column = NULL) {
        FOR_EACH (dependent, &entity->dependents) {
            if (!applies_to(entity, dependent, column))
                continue;
            add_victim(run, victims, label_of(run, dependent));
            ModelObject *owner = dependent->owner;
            if (!cascades || !owner)
                continue;
            ModelObject *locked = owner->kind == KIND_INDEX ? owner->parent : owner;
            if (locked)
                run_touch(run, locked, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
            owner->is_dropped = text_equal(dependent->kind, "view") || owner->kind == KIND_INDEX;
            if (owner->is_dropped) {
                run_removes(run, owner, NULL, "drops");
                *LIST_ADD(run->scratch, &views) = owner;
            } else {
                drop_part(run, owner, dependent);
            }
        }
    }
}

void drop_index(Run *run, ModelObject *index)
{
    ModelObject *table = index->parent;
    index->is_dropped = false;
    if (table && table->replication.index == index)
        note_identity_change(run, table);
    if (table && index->index.is_unique) {
        table->rekeyed_by = run->ddl;
        note_uniqueness_drop(run, index);
    }
    index->is_dropped = true;
    index->altered_by = run->ddl;
}

void drop_constraint(Run *run, ModelConstraint *constraint)
{
    ModelObjectList descendants = entity_descendants(run->scratch, constraint->table);
    FOR_EACH (descendant, &descendants) {
        ModelConstraint *copy = constraint->kind == DDL_PRIMARY_KEY ? entity_primary_key(*descendant)
                                                                    : entity_constraint(*descendant, constraint->name);
        if (copy && copy->is_inherited) {
            if (copy->kind == DDL_PRIMARY_KEY)
                note_identity_change(run, *descendant);
            copy->is_dropped = true;
        }
    }
    if (constraint->kind == DDL_PRIMARY_KEY)
        note_primary_key_drop(run, constraint->table);
    constraint->is_dropped = true;
    if (constraint->target)
        run_touch_tree(run, constraint->target, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
    else if (constraint->index)
        drop_index(run, constraint->index);
}

static void collect_keys(Run *run, ModelObject *table, const ModelColumn *column, const ModelObject *index,
                         bool cascades, Victims *victims)
{
    FOR_EACH (entry, &table->referenced_by) {
        ModelConstraint *key = *entry;
        if (!constraint_exists(key) || (column && !columns_include(&key->target_columns, column)) ||
            (index && key->index != index))
            continue;
        add_victim(run, victims,
                   text_format(run->scratch, "foreign key %s of %s", sql_name(run->scratch, key->name),
                               run_name(run, key->table)));
        if (cascades) {
            run_touch_tree(run, key->table, LOCK_ACCESS_EXCLUSIVE, WORK_NONE);
            key->is_dropped = true;
        }
    }
}

static bool is_computed_from(const ModelColumn *generated, const ModelColumn *column)
{
    if (!generated->is_generated || generated->is_dropped)
        return false;
    const char *name = generated->live_name ? column->live_name : column->name;
    FOR_EACH_WITHIN (node, generated->default_value)
        if (node->kind == SQL_COLUMN && text_equal(node->name, name))
            return true;
    return false;
}

static void collect_generated(Run *run, const ModelObject *table, const ModelColumn *column, Victims *victims)
{
    FOR_EACH (other, &table->columns)
        if (is_computed_from(*other, column))
            add_victim(run, victims,
                       text_format(run->scratch, "generated column %s", sql_name(run->scratch, (*other)->name)));
}

void report_dropped_victims(Run *run, const Victims *victims, const char *object, bool cascades)
{
    report_victims(run, victims, object, cascades,
                   cascades ? "Recreate what is still needed." : "Change or drop that first.");
}

void drop_dependents(Run *run, ModelObject *entity, const ModelColumn *column, bool cascades)
{
    Victims victims = {0};
    collect_dependents(run, entity, column, cascades, &victims);
    collect_keys(run, entity, column, NULL, cascades, &victims);
    if (column)
        collect_generated(run, entity, column, &victims);
    report_dropped_victims(run, &victims, column ? run_column_name(run, entity, column->name) : run_name(run, entity),
                           cascades);
}

bool drop_referring_keys(Run *run, ModelObject *table, const ModelObject *index, const char *object, bool cascades)
{
    Victims victims = {0};
    collect_keys(run, table, NULL, index, cascades, &victims);
    report_dropped_victims(run, &victims, object, cascades);
    return victims.count > 0;
}

void refuse_type_change(Run *run, ModelObject *table, const ModelColumn *column)
{
    Victims victims = {0};
    collect_dependents(run, table, column, false, &victims);
    collect_generated(run, table, column, &victims);
    report_victims(run, &victims, run_column_name(run, table, column->name), false,
                   "Drop that first, and create it again after the type has changed.");
}

bool column_has_dependents(const ModelObject *table, const ModelColumn *column)
{
    FOR_EACH (dependent, &table->dependents)
        if (applies_to(table, dependent, column))
            return true;
    FOR_EACH (other, &table->columns)
        if (is_computed_from(*other, column))
            return true;
    return false;
}
