#include "catalog/profile/counts.h"

#include "base/text.h"
#include "catalog/profile/source.h"

/* A statement can have 1,664 outputs. */
enum { CHECKS_PER_STATEMENT = 1000 };

typedef struct {
    Step *step;
    size_t output;
} CountPlace;

/* Plain conditions share a pass over the rows, whose first output is their number. */
static Error *add_plain(Batch *batch, const Checks *checks, size_t first, CountPlace *places, Step **step)
{
    size_t end = MIN(first + CHECKS_PER_STATEMENT, checks->list.count);
    Buffer sql = buffer_new(batch);
    buffer_add(&sql, "SELECT count(*)");
    for (size_t i = first, output = 1; i < end; i++) {
        if (checks->list.items[i].has_subquery)
            continue;
        buffer_format(&sql, ", count(*) FILTER (WHERE %s)", checks->list.items[i].condition);
        places[i].output = output++;
    }
    buffer_format(&sql, " FROM %s", checks->examined->from);
    TRY(batch_add_composed(batch, buffer_text(&sql), step));
    for (size_t i = first; i < end; i++)
        places[i].step = *step;
    return NULL;
}

static int64_t count_at(CountPlace place)
{
    int64_t count = -1;
    if (place.step->rows.count)
        text_to_integer(row_value(rows_at(place.step->rows, 0), place.output), &count);
    return count;
}

Error *catalog_count_checks(const Db *db, Checks *checks, int64_t *rows)
{
    size_t count = checks->list.count;
    if (!count)
        return NULL;
    Batch *batch = batch_new(checks, db);
    CountPlace *places = NEW_ARRAY(batch, CountPlace, count);
    CountPlace total = {0};
    for (size_t first = 0; first < count; first += CHECKS_PER_STATEMENT)
        TRY(add_plain(batch, checks, first, places, &total.step));
    for (size_t i = 0; i < count; i++) {
        const AnomalyCheck *check = &checks->list.items[i];
        if (!check->has_subquery)
            continue;
        const char *sql =
            check->count_sql ? check->count_sql : text_format(batch, "SELECT count(*) %s", check_rows(checks, check));
        TRY(batch_add_composed(batch, sql, &places[i].step));
        places[i].step->is_optional = true;
    }

    Error *error = batch_run(batch);
    *rows = count_at(total);
    for (size_t i = 0; i < count; i++) {
        checks->list.items[i].count = *rows < 0 ? -1 : count_at(places[i]);
        error = error ? error : places[i].step->error;
    }
    return error;
}
