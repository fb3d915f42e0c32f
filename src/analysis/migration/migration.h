/* What a script would do to a database. migration_check() follows it on the model and lists the reads that can tell
 * whether today's rows allow it; whoever runs those hands them to migration_report_probes(). */
#pragma once

#include "analysis/migration/model.h"
#include "report/report.h"

typedef struct {
    const char *sql;      /* one count. Made of catalog names and fixed words: none of the script's text. */
    const char *evidence; /* lists the rows that it counts */
    const char *object;
    const char *offence; /* what the counted rows have; without a count, a clause */
    size_t line;
    size_t changed_line;   /* an earlier statement that may mend them */
    size_t doubt_line;     /* or one that was not understood */
    bool is_partial;       /* reads the first rows only */
    bool counts_keys;      /* that repeat, rather than rows */
    bool has_no_count;     /* any row is one too many */
    bool fails_on_offence; /* it is a cast, whose data error is the answer */

    int64_t count;
    const char *skipped; /* why it has no answer, as a clause */
} Probe;

typedef LIST(Probe) ProbeList;

typedef struct {
    bool starts_in_transaction; /* as most migration tools run a script */
    size_t max_probe_rows;
} MigrationOptions;

ProbeList migration_check(Report *report, Model *model, const DdlScript *script, MigrationOptions options);
void migration_report_probes(Report *report, const ProbeList *probes, MigrationOptions options);
