/* The checks of indexes, keys, constraints, sequences and functions. */

#include "analysis/health/harm.h"
#include "catalog/health/tables.h"
#include "catalog/plan/functions.h"
#include "services/health/areas.h"
#include "services/health/diagnosis.h"
#include "services/health/index_usage.h"
#include "services/health/sources.h"

static Error *read_spare(Diagnosis *diagnosis, void *spare)
{
    *(SpareIndexList *)spare = index_usage_spare(diagnosis->call, diagnosis_facts(diagnosis, &source_schema));
    return NULL;
}

static const FactSource source_spare = {"Unused indexes", STAGE_PLANNING, sizeof(SpareIndexList),
                                        .needs = {&source_index_scans}, .read = read_spare};

static void spare_indexes(Diagnosis *diagnosis)
{
    const IndexFacts *facts = diagnosis_facts(diagnosis, &source_schema);
    const SpareIndexList *spare = diagnosis_facts(diagnosis, &source_spare);
    check_spare_indexes(facts, spare, diagnosis->report);
    checklist_skip(&diagnosis->checks, "UNUSED_INDEX", counters_problem(&facts->counters));
    if (spare->count > 0)
        checklist_skip(&diagnosis->checks, "UNUSED_INDEX", indexes_uncounted_note(diagnosis->call, facts));
}

static void index_upkeep(Diagnosis *diagnosis)
{
    const IndexFacts *facts = diagnosis_facts(diagnosis, &source_schema);
    check_index_upkeep(facts, diagnosis->report);
    FOR_EACH (fill, &facts->fills)
        if (fill->is_hidden && schema_relation(&facts->schema, fill->table))
            checklist_skip(&diagnosis->checks, "INDEX_BLOAT", WIDTHS_ARE_HIDDEN);
}

static void unindexed_keys(Diagnosis *diagnosis)
{
    check_unindexed_keys(&diagnosis->unindexed_keys, &diagnosis->tables, diagnosis->report);
}

static void primary_keys(Diagnosis *diagnosis)
{
    check_primary_keys(&diagnosis->schema, &diagnosis->tables, diagnosis->report);
}

static Error *read_unvalidated(Diagnosis *diagnosis, void *facts)
{
    return catalog_unvalidated_constraints(diagnosis->call, diagnosis->call->db, facts);
}

static const FactSource source_unvalidated = {"Constraints", STAGE_CATALOG, sizeof(UnvalidatedConstraintList),
                                              .read = read_unvalidated};

static void constraints(Diagnosis *diagnosis)
{
    check_unvalidated_constraints(diagnosis_facts(diagnosis, &source_unvalidated), diagnosis->report);
}

static Error *read_key_types(const TALLOC_CTX *ctx, const Db *db, void *facts)
{
    return catalog_type_mismatches(ctx, db, facts);
}

static const FactSource source_key_types = {"Key types", STAGE_ASIDE, sizeof(TypeMismatchList),
                                            .read_aside = read_key_types};

static void key_types(Diagnosis *diagnosis)
{
    check_key_types(diagnosis_facts(diagnosis, &source_key_types), diagnosis->report);
}

static Error *read_sequences(const TALLOC_CTX *ctx, const Db *db, void *facts)
{
    return catalog_sequences(ctx, db, facts);
}

static const FactSource source_sequences = {"Sequences", STAGE_ASIDE, sizeof(SequenceFacts),
                                            .read_aside = read_sequences};

static void sequences(Diagnosis *diagnosis)
{
    const SequenceFacts *facts = diagnosis_facts(diagnosis, &source_sequences);
    check_sequences(facts, diagnosis->report);
    diagnosis_saw_part(diagnosis, &source_sequences, sequences_unread_note(diagnosis->report, facts));
}

static Error *read_functions(Diagnosis *diagnosis, void *facts)
{
    return catalog_volatile_functions(diagnosis->call, diagnosis->call->db, facts);
}

static const FactSource source_functions = {"Functions", STAGE_CATALOG, sizeof(Functions), .read = read_functions};

static void volatile_functions(Diagnosis *diagnosis)
{
    Report *report = diagnosis->report;
    const Functions *found = diagnosis_facts(diagnosis, &source_functions);
    size_t first = report->findings.count;
    FOR_EACH (function, &found->functions)
        function_check_volatility(report, function, &found->volatile_names);
    /* The rule weighs by milliseconds. That time is already some statement's, so here it only orders the functions. */
    for (size_t i = first; i < report->findings.count; i++)
        report->findings.items[i].weight = harm_of_size(report->findings.items[i].weight);
}

static const Check checks[] = {
    {"UNUSED_INDEX",
     "index,indices,disk",
     {&source_spare},
     .rule = spare_indexes,
     .means = "An index has had no scan, or five at most, on any partition or configured replica.",
     .severity = "Medium from 1 GB, once it is safe to drop.",
     .remedy = "Drop it, if the counters cover your rarest job."},
    {"DUPLICATE_INDEX",
     "index,indices,disk",
     {&source_spare},
     .rule = spare_indexes,
     .means = "Another index has the same keys or begins with them, in the same order and with the same predicate.",
     .severity = "Medium from 1 GB.",
     .remedy = "Drop it."},
    {"INVALID_INDEX",
     "index,indices",
     {&source_schema},
     .rule = index_upkeep,
     .means = "A build failed, or a partition lacks its part. A build under way is left out.",
     .severity = "Medium.",
     .remedy = "Drop it, and build it again if it is wanted."},
    {"INDEX_BLOAT",
     "index,indices,bloat,disk",
     {&source_schema},
     .rule = index_upkeep,
     .means = "By estimate, 60% of a B-tree is empty space, and at least 4 MB.",
     .severity = "Medium from 1 GB of empty space.",
     .remedy = "`REINDEX CONCURRENTLY`."},
    {"UNINDEXED_FOREIGN_KEY",
     "index,indices,key",
     {&source_unindexed_keys, &source_tables},
     .rule = unindexed_keys,
     .means = "No index begins with the columns of a foreign key, in any order. On PostgreSQL 18 they may follow one "
              "column of up to 100 values.",
     .severity = "Medium from 10,000 rows, if rows are deleted from the referenced table.",
     .remedy = "Create the index."},
    {"FOREIGN_KEY_TYPE_MISMATCH",
     "key",
     {&source_key_types},
     .rule = key_types,
     .means = "The two sides of a foreign key differ in type. A wider integer is fine, and `text` and `varchar` count "
              "as one.",
     .severity = "Medium if it is a narrower integer.",
     .remedy = "Change the type, the way that `check_migration` advises."},
    {"NO_PRIMARY_KEY",
     "key",
     {&source_tables},
     .rule = primary_keys,
     .means = "A table has neither a primary key nor a replica identity index.",
     .severity = "Low.",
     .remedy = "Add one."},
    {"INVALID_CONSTRAINT",
     "constraint",
     {&source_unvalidated},
     .rule = constraints,
     .means = "A constraint is `NOT VALID`.",
     .severity = "Low.",
     .remedy = "Validate it."},
    {"SEQUENCE_NEAR_LIMIT",
     "sequence",
     {&source_sequences},
     .rule = sequences,
     .means = "70% of a sequence is used, or of the integer column that it feeds.",
     .severity = "Medium. High from 90%.",
     .remedy = "Widen the column and the sequence to `bigint`, the way that `check_migration` advises."},
    {"READ_ONLY_FUNCTION_VOLATILE",
     "function,workload",
     {&source_functions},
     .rule = volatile_functions,
     .means = "A function only reads, yet is `VOLATILE`, so its result cannot drive an index scan.",
     .severity = "Medium from 10 recorded calls.",
     .remedy = "Mark it `STABLE`, unless it must see changes made while its caller runs."},
    {0},
};

const CheckArea area_schema = {"Schema", "schema", NULL, checks};
