/* What stands in the way of dropping something or changing its type, and what CASCADE takes along. */
#pragma once

#include "analysis/migration/run.h"

/* The first few labels of what a change reaches, and their number. */
typedef struct {
    TextList labels;
    size_t count;
} Victims;

void add_victim(Run *run, Victims *victims, const char *label);
/* Adds the views, triggers and the like that use the entity, or one column of it. With `cascades` they are dropped. */
void collect_dependents(Run *run, ModelObject *entity, const ModelColumn *column, bool cascades, Victims *victims);
void report_dropped_victims(Run *run, const Victims *victims, const char *object, bool cascades);

/* Collects and reports them, with the foreign keys. */
void drop_dependents(Run *run, ModelObject *entity, const ModelColumn *column, bool cascades);
/* Whether there were any. */
bool drop_referring_keys(Run *run, ModelObject *table, const ModelObject *index, const char *object, bool cascades);
void drop_constraint(Run *run, ModelConstraint *constraint);
void drop_index(Run *run, ModelObject *index);
void refuse_type_change(Run *run, ModelObject *table, const ModelColumn *column);
bool column_has_dependents(const ModelObject *table, const ModelColumn *column);
