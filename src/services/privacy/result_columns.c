/* The mask of each column of a result: from its name and origin where they tell, and otherwise from what feeds it. */

#include "base/text.h"
#include "services/privacy/redaction_parts.h"

/* A plan shows what is behind a view, and so loses a secret name that only the view gives. */
static bool names_secret_of_a_view(const Redaction *redaction)
{
    FOR_EACH (view, &redaction->sources) {
        for (size_t i = 0; view->kind == SOURCE_VIEW && i < view->columns.count; i++) {
            const SourceColumn *column = &view->columns.items[i];
            bool is_in_table = false;
            FOR_EACH (source, &redaction->sources) {
                const SourceColumn *same = column->is_secret ? source_column(source, column->name) : NULL;
                is_in_table |= source->kind != SOURCE_VIEW && same && same->is_secret;
            }
            if (column->is_secret && !is_in_table && exposure_names_column(&redaction->exposure, column->name))
                return true;
        }
    }
    return false;
}

static const NamedSource *origin_of(const Redaction *redaction, ResultColumn column)
{
    FOR_EACH (source, &redaction->sources)
        if (source->oid == column.relation && source->kind != SOURCE_ROUTINE && column.attribute > 0 &&
            (size_t)column.attribute <= source->columns.count)
            return source;
    return NULL;
}

/* From 1; 0 if the result does not show the key. In a self-join it could be another row's. */
static size_t key_column_of(const Redaction *redaction, const ResultColumnList *columns, const NamedSource *origin,
                            const SourceColumn *value)
{
    const SourceColumn *key = source_key_of(origin, value);
    size_t scans = 0;
    for (size_t i = 0; key && i < redaction->relations.count; i++)
        scans += text_equal(redaction->relations.items[i], origin->name);
    for (size_t i = 0; scans == 1 && i < columns->count; i++)
        if (columns->items[i].relation == origin->oid && columns->items[i].attribute == key - origin->columns.items + 1)
            return i + 1;
    return 0;
}

/* Marks what the catalog and the result's own description can tell. False if the plan has more to say. */
static bool mark_plain_column(const Redaction *redaction, const ResultColumnList *columns, size_t index,
                              ColumnMask *mask)
{
    ResultColumn column = columns->items[index];
    Secrecy by_name = name_secrecy(&redaction->policy, column.name);
    mask->is_hidden = by_name != SECRECY_OF_TEXT && secrecy_hides_type(by_name, column.type);
    mask->hides_text = by_name == SECRECY_OF_TEXT;
    const NamedSource *origin = origin_of(redaction, column);
    if (!origin)
        return mask->is_hidden;
    const SourceColumn *stored = &origin->columns.items[column.attribute - 1];
    mask->shape = stored->shape;
    mask->is_hidden |= stored->is_secret && !stored->shape;
    mask->key_column = key_column_of(redaction, columns, origin, stored);
    if (mask->is_hidden || mask->shape)
        return true;
    return origin->kind != SOURCE_VIEW && (mask->key_column || !source_key_of(origin, stored));
}

/* SELECT name, setting FROM pg_settings: mask_table() judges each row by its key. */
static bool shows_key_beside(const ResultColumnList *columns, size_t index)
{
    for (size_t i = 0; name_is_of_values(columns->items[index].name) && i < columns->count; i++)
        if (i != index && columns->items[i].relation && columns->items[i].relation == columns->items[index].relation &&
            name_is_of_keys(columns->items[i].name))
            return true;
    return false;
}

/* Of the columns that are not known yet: all, or those whose key stands beside them. */
static Error *mark_unknown_columns(Redaction *redaction, const ResultColumnList *columns, bool only_keyed,
                                   ColumnMask *masks, bool *is_known)
{
    bool has_any = false;
    for (size_t i = 0; i < columns->count; i++)
        has_any |= !is_known[i] && (!only_keyed || masks[i].key_column);
    if (!has_any)
        return NULL;
    bool hides_expressions = names_secret_of_a_view(redaction);
    if (!only_keyed)
        TRY(redaction_mark_all_keyed_values(redaction));
    ColumnMask *fed = NEW_ARRAY(redaction, ColumnMask, columns->count);
    bool can_reach = redaction_can_reach_secrets(redaction);
    if (can_reach)
        TRY(redaction_mark_by_lineage(redaction, columns, fed, columns->count));
    for (size_t i = 0; i < columns->count; i++) {
        if (is_known[i] || (only_keyed && !masks[i].key_column))
            continue;
        is_known[i] = true;
        masks[i].is_hidden =
            fed[i].is_hidden || (can_reach && hides_expressions && !origin_of(redaction, columns->items[i]));
        masks[i].hides_text |= fed[i].hides_text;
        if (fed[i].key_column)
            masks[i].key_column = fed[i].key_column;
    }
    return NULL;
}

/* Whether the key of each view is that of the one table behind it. In a join, `name` could be another table's. */
static bool views_keep_their_keys(const NamedSourceList *sources)
{
    const NamedSource *table = NULL;
    FOR_EACH (source, sources) {
        if (source->kind != SOURCE_VIEW && table)
            return false;
        if (source->kind != SOURCE_VIEW)
            table = source;
    }
    FOR_EACH (view, sources) {
        FOR_EACH (value, &view->columns) {
            const SourceColumn *key = source_key_of(view, value);
            const SourceColumn *stored = key && table ? source_column(table, value->name) : NULL;
            const SourceColumn *stored_key = stored ? source_key_of(table, stored) : NULL;
            if (key && (!stored_key || !text_equal(stored_key->name, key->name)))
                return false;
        }
    }
    return true;
}

Error *redaction_mark_columns(Redaction *redaction, const ResultColumnList *columns, ColumnMask *masks)
{
    bool *is_known = NEW_ARRAY(redaction, bool, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        is_known[i] = mark_plain_column(redaction, columns, i, &masks[i]) ||
                      (!origin_of(redaction, columns->items[i]) && shows_key_beside(columns, i));
    if (guarded_kind(redaction->sql) != READ_ROWS)
        return NULL;
    /* A view's value that is judged by the key in its row comes first, before all the keys of its table count. */
    if (sources_have_kind(&redaction->sources, SOURCE_VIEW) && views_keep_their_keys(&redaction->sources))
        TRY(mark_unknown_columns(redaction, columns, true, masks, is_known));
    return mark_unknown_columns(redaction, columns, false, masks, is_known);
}
