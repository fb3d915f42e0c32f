#include "services/health/index_usage.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "catalog/health/tables.h"
#include "catalog/workload/workload.h"
#include "services/history/index_idleness.h"
#include "services/plan/planning.h"
#include "sql/mentions.h"

enum {
    /* The largest are proven; once they are gone, the next call proves the next. */
    MAX_PROVEN = 50,
    STATEMENTS_SEARCHED = 5000,
    MAX_PLANNED = 300,
};

typedef LIST(SpareIndex *) Candidates;

void index_usage_complete(Call *call, const ReplicaFactsList *replicas, IndexFacts *facts)
{
    history_date_unused_indexes(call, call->db, &facts->schema);
    facts->replicas_counted_s = INFINITY;
    FOR_EACH (replica, replicas) {
        if (replica->is_silent || !replica->counters.is_counting) {
            facts->silent_replicas++;
            continue;
        }
        facts->replicas++;
        facts->replicas_counted_s = MIN(facts->replicas_counted_s, replica->counters.age_s);
        indexes_add_replica_scans(&facts->schema, &replica->scans);
    }
}

static Error *find_ages(Call *call, const IndexFacts *facts, const Candidates *candidates)
{
    OidList oids = {0};
    FOR_EACH (spare, candidates)
        *LIST_ADD(call, &oids) = (*spare)->index->oid;
    IndexAgeList ages;
    TRY(catalog_index_ages(call, call->db, &oids, facts->counters.age_s, &ages));
    FOR_EACH (spare, candidates)
        FOR_EACH (age, &ages)
            if (age->index == (*spare)->index->oid)
                spare_index_set_age(facts, *spare, age->seconds);
    return NULL;
}

/* The table, and the index, with those of its partitions. */
static void add_names(Call *call, const Relation *table, const Index *index, TextList *tables, TextList *indexes)
{
    *LIST_ADD(call, tables) = table->name.name;
    *LIST_ADD(call, indexes) = index->name;
    FOR_EACH (partition, &table->partitions)
        FOR_EACH (part, &(*partition)->indexes)
            if (part->parent == index->oid)
                add_names(call, *partition, part, tables, indexes);
}

static bool is_planned_with(const Plan *plan, const TextList *indexes)
{
    FOR_EACH_NODE (node, plan)
        if (node_text(node, "Index Name") && text_list_has(indexes, node_text(node, "Index Name")))
            return true;
    return false;
}

/* Why the recorded statements may need the index; NULL if they do not. */
static const char *statements_objection(Call *call, const SpareIndex *spare, const Planned *planned, size_t count)
{
    TextList tables = {0};
    TextList indexes = {0};
    add_names(call, spare->table, spare->index, &tables, &indexes);
    for (const Planned *statement = planned; statement < planned + count; statement++)
        if (statement->plan && is_planned_with(statement->plan, &indexes))
            return "A recorded statement is planned with it.";
    /* One without a plan may need any index on a column that it names. */
    TextList columns = {0};
    FOR_EACH (key, &spare->index->keys)
        if (key->column)
            *LIST_ADD(call, &columns) = key->column;
    for (const Planned *statement = planned; statement < planned + count; statement++)
        if (!statement->plan && sql_mentions(call, statement->text, &tables) &&
            sql_mentions(call, statement->text, &columns))
            return "A recorded statement that names its columns could not be planned.";
    return NULL;
}

static bool finds_rows(const TALLOC_CTX *ctx, const RecordedStatement *statement)
{
    bool is_plain_insert =
        statement_opens_with(statement, "insert") && !strstr(text_lower(ctx, statement->query), "select");
    return statement_has_plan(statement) && !is_plain_insert;
}

/* pg_stat_statements may remember further back than the counters of the index. */
static void ask_statements(Call *call, const Candidates *candidates)
{
    Workload workload = {0};
    Error *error = catalog_top_statements(call, call->db, MEASURE_TOTAL_TIME, STATEMENTS_SEARCHED, true, &workload);
    /* Without the extension nothing is recorded, and the counters are all that there is to know. */
    bool is_unread = error && error->kind != ERROR_FAILED && error->kind != ERROR_SQL;
    TextList tables = {0};
    FOR_EACH (spare, candidates)
        add_names(call, (*spare)->table, (*spare)->index, &tables, &(TextList){0});
    LIST(Planned) planned = {0};
    if (!error)
        FOR_EACH (statement, &workload.statements)
            if (finds_rows(call, statement) && sql_mentions(call, statement->query, &tables))
                *LIST_ADD(call, &planned) = (Planned){.text = statement->query, .origin = statement_origin(statement)};
    /* A failure leaves statements without a plan, which then count against the index. */
    (void)planning_run(call, call->db, planned.items, MIN(planned.count, MAX_PLANNED));
    FOR_EACH (spare, candidates)
        (*spare)->doubt = is_unread ? "The recorded statements could not be read."
                                    : statements_objection(call, *spare, planned.items, planned.count);
}

SpareIndexList index_usage_spare(Call *call, const IndexFacts *facts)
{
    SpareIndexList list = indexes_spare(call, facts);
    Candidates unscanned = {0};
    FOR_EACH (spare, &list)
        if (spare_index_awaits_proof(facts, spare) && unscanned.count < MAX_PROVEN)
            *LIST_ADD(call, &unscanned) = spare;
    if (unscanned.count == 0 || find_ages(call, facts, &unscanned))
        return list;
    Candidates old = {0};
    FOR_EACH (spare, &unscanned)
        if ((*spare)->counted_s >= TRUSTED_COUNTERS_S)
            *LIST_ADD(call, &old) = *spare;
    if (old.count > 0)
        ask_statements(call, &old);
    return list;
}
