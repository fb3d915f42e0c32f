/* What the files behind redaction.h share. redaction.c finds the sources and follows them, values_by_key.c judges
 * values that only their keys make secret, and result_columns.c gives each column of a result its mask. */
#pragma once

#include "analysis/privacy/lineage.h"
#include "services/privacy/redaction.h"

struct Redaction {
    const Db *db;
    const GuardedSql *sql;
    MaskPolicy policy;
    Exposure exposure;
    TextList relations; /* as the statement names them */
    const Step *lookup; /* NULL if the statement reads from nothing */
    NamedSourceList sources;
    size_t depth;
    bool knows_namesakes;
};

/* redaction.c */
bool redaction_can_reach_secrets(const Redaction *redaction);
Error *redaction_mark_by_lineage(Redaction *redaction, const ResultColumnList *columns, ColumnMask *masks,
                                 size_t count);

/* values_by_key.c */
bool redaction_has_keyed_values(const Redaction *redaction);
Error *redaction_mark_keyed_values(Redaction *redaction, NamedSource *source);
Error *redaction_mark_all_keyed_values(Redaction *redaction);
Error *redaction_mark_parted_values(Redaction *redaction, LineageInput input, const ResultColumnList *columns,
                                    ColumnMask *masks, size_t count);

/* result_columns.c */
Error *redaction_mark_columns(Redaction *redaction, const ResultColumnList *columns, ColumnMask *masks);
