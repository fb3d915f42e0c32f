/* Values that are secret only by their keys: those of a key/value table, and those taken out of a document. */

#include <string.h>

#include "analysis/privacy/parted_values.h"
#include "base/text.h"
#include "catalog/privacy/sources.h"
#include "services/privacy/redaction_parts.h"
#include "services/privacy/stored_keys.h"

static bool may_read(const Redaction *redaction, const SourceColumn *column)
{
    return exposure_names_column(&redaction->exposure, column->name) ||
           exposure_reads_unnamed(&redaction->exposure, &redaction->sources);
}

static Error *find_namesakes(Redaction *redaction)
{
    if (redaction->knows_namesakes)
        return NULL;
    redaction->knows_namesakes = true;
    return sources_mark_namesakes(redaction, redaction->db, redaction->exposure.statement, &redaction->sources);
}

static bool names_a_secret(const Redaction *redaction, const TextList *keys)
{
    FOR_EACH (key, keys)
        if (key_secrecy(&redaction->policy, *key, strlen(*key)) >= SECRECY_OF_VALUE)
            return true;
    return false;
}

/* Apart from its key, the value of a key/value table is secret if any key that the statement can reach names a secret.
 */
Error *redaction_mark_keyed_values(Redaction *redaction, NamedSource *source)
{
    FOR_EACH (value, &source->columns) {
        const SourceColumn *key = source_key_of(source, value);
        if (!key || value->is_secret || !may_read(redaction, value))
            continue;
        /* Behind a view, the table is read where the statement does not name it. */
        const char *table = sources_have_kind(&redaction->sources, SOURCE_VIEW) ? NULL : source->name;
        TextList keys = exposure_confined_values(redaction, &redaction->exposure, table, key->name);
        value->is_secret = names_a_secret(redaction, &keys);
        if (keys.count > 0 || (source->kind != SOURCE_TABLE && source->kind != SOURCE_MATVIEW))
            continue;
        TRY(find_namesakes(redaction));
        if (!source->is_namesake)
            TRY(stored_keys_may_be_secret(redaction, redaction->db, source, key->name, &value->is_secret));
    }
    return NULL;
}

Error *redaction_mark_all_keyed_values(Redaction *redaction)
{
    FOR_EACH (source, &redaction->sources)
        TRY(redaction_mark_keyed_values(redaction, source));
    return NULL;
}

bool redaction_has_keyed_values(const Redaction *redaction)
{
    FOR_EACH (source, &redaction->sources)
        FOR_EACH (column, &source->columns)
            if (source_key_of(source, column) && may_read(redaction, column))
                return true;
    return false;
}

/* From 1: the column of the result that shows the key of these pairs; 0 if there is none. */
static size_t key_column_of_pairs(const Redaction *redaction, const SqlNode *call, const ResultColumnList *columns)
{
    const SqlNode *targets = sql_child(redaction->exposure.statement, SQL_TARGETS);
    const SqlNode *target = targets && targets->child_count == columns->count ? targets->child : NULL;
    for (size_t i = 0; i < columns->count; i++) {
        bool is_key = target ? sql_is_named(target->child, SQL_COLUMN, pairs_key_name(call))
                             : text_equal(columns->items[i].name, pairs_key_name(call));
        if (is_key && !columns->items[i].relation)
            return i + 1;
        target = target ? target->next : NULL;
    }
    return 0;
}

/* Whether any key that the statement can reach in a document names a secret. `call` is only_call_of_pairs(). */
static Error *may_part_secrets(Redaction *redaction, const SqlNode *call, bool *may)
{
    const Exposure *exposure = &redaction->exposure;
    TextList keys = {0};
    if (call && sql_is(call->parent, SQL_FUNCTION_TABLE))
        keys = exposure_values_in(redaction, exposure, call->parent, pairs_key_name(call));
    *may = names_a_secret(redaction, &keys);
    if (keys.count > 0)
        return NULL;
    TRY(find_namesakes(redaction));
    const char *part = NULL;
    if (call && !sources_have_kind(&redaction->sources, SOURCE_VIEW))
        part = pairs_document_part(redaction, exposure, call);
    FOR_EACH (source, &redaction->sources) {
        if (source->kind == SOURCE_VIEW || source->kind == SOURCE_ROUTINE || source->is_namesake)
            continue;
        FOR_EACH (column, &source->columns) {
            bool is_read =
                column->name && (column_may_be_document(column) ? may_read(redaction, column)
                                                                : statement_reads_as_document(exposure, column->name));
            if (part)
                is_read = sql_is_named(sql_find(call, SQL_COLUMN), SQL_COLUMN, column->name ? column->name : "");
            if (is_read && !column->is_secret && !*may)
                TRY(stored_documents_may_be_secret(redaction, redaction->db, source, column->name, part, may));
        }
    }
    return NULL;
}

/* A value that is parted from its key is judged by that key if the result shows it, and otherwise by all the keys. */
Error *redaction_mark_parted_values(Redaction *redaction, LineageInput input, const ResultColumnList *columns,
                                    ColumnMask *masks, size_t count)
{
    bool *is_fed = NEW_ARRAY(redaction, bool, count);
    input.hides_parted = true;
    lineage_mark(&input, is_fed, count);
    bool shows_some = false;
    for (size_t i = 0; i < count; i++)
        shows_some |= is_fed[i] && !masks[i].is_hidden;
    if (!shows_some)
        return NULL;

    const SqlNode *call = only_call_of_pairs(&redaction->exposure);
    size_t key_column = call && columns ? key_column_of_pairs(redaction, call, columns) : 0;
    bool may_be_secret = false;
    if (!key_column)
        TRY(may_part_secrets(redaction, call, &may_be_secret));
    for (size_t i = 0; i < count; i++) {
        if (!is_fed[i] || i + 1 == key_column)
            continue;
        masks[i].key_column = key_column;
        masks[i].is_hidden |= may_be_secret;
    }
    return NULL;
}
