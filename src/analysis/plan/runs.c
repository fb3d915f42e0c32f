#include "analysis/plan/runs.h"

#include <ctype.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/plan/log_entries.h"
#include "analysis/plan/pasted.h"
#include "base/text.h"
#include "sql/fingerprint.h"

enum { MAX_KEPT_BYTES = 12 << 20, MAX_QUERY_BYTES = 400, MAX_NAME_BYTES = 256 };

struct Runs {
    StatementRuns *statements;
    size_t kept_bytes;
    size_t forgotten;
    Buffer query;
    TALLOC_CTX *scratch;
};

static int free_index(Runs *runs)
{
    HASH_CLEAR(hh, runs->statements);
    return 0;
}

Runs *runs_new(const TALLOC_CTX *ctx)
{
    Runs *runs = NEW(ctx, Runs);
    runs->query = buffer_new(runs);
    runs->scratch = memory_scratch(runs);
    talloc_set_destructor(runs, free_index);
    return runs;
}

/* Digits are left out, so that next month's partition, or one more of them, is no new plan. */
static uint64_t hash_name(const char *text, const char *end, uint64_t seed)
{
    char letters[MAX_NAME_BYTES];
    size_t count = 0;
    for (; text < end && count < sizeof letters; text++)
        if (isalpha((unsigned char)*text) || (unsigned char)*text >= 0x80)
            letters[count++] = *text;
    return XXH3_64bits_withSeed(letters, count, seed);
}

typedef struct {
    uint64_t hash;
    uint64_t recent[2];
} Shape;

/* A bitmap scan of each partition repeats two nodes. */
static void add_to_shape(Shape *shape, uint64_t node)
{
    if (node == shape->recent[0] || node == shape->recent[1])
        return;
    *shape = (Shape){XXH3_64bits_withSeed(&node, sizeof node, shape->hash), {node, shape->recent[0]}};
}

static const char *end_of_line(const char *text)
{
    const char *end = strchr(text, '\n');
    return end ? end : text + strlen(text);
}

static uint64_t text_shape(const char *root)
{
    Shape shape = {0};
    for (const char *node = root; node; node = strstr(node, "->  ")) {
        const char *end = node + strcspn(node, "(\n");
        add_to_shape(&shape, hash_name(node, end, 0));
        node = end;
    }
    return shape.hash;
}

static uint64_t json_shape(const char *plan)
{
    static const char first_figure[] = "\"Startup Cost\"";
    Shape shape = {0};
    for (const char *node = plan; (node = strstr(node, "\"Node Type\""));) {
        const char *end = strstr(node, first_figure);
        if (!end)
            break;
        uint64_t hash = 0;
        for (; node < end; node = end_of_line(node) + 1) {
            node += strspn(node, " ");
            if (node < end && strchr("NRIJS", node[1]))
                hash = hash_name(node, end_of_line(node), hash);
        }
        add_to_shape(&shape, hash);
        node = end;
    }
    return shape.hash;
}

/* Copies the statement to `query`, and returns the plan after it; NULL if the message has none. */
static const char *split_message(const char *message, Buffer *query, bool *is_json)
{
    static const char text_label[] = "Query Text: ";
    static const char json_label[] = "\"Query Text\": \"";
    const char *body = end_of_line(message);
    body += strspn(body, "\n");
    query->length = 0;
    if ((*is_json = *body == '{')) {
        const char *start = body + 1 + strspn(body + 1, " \r\n");
        if (!text_starts_with(start, json_label))
            return body;
        return log_add_json_string(query, start + strlen(json_label), end_of_line(start));
    }
    const char *root = strstr(body, "  (cost=");
    while (root && root > body && root[-1] != '\n')
        root--;
    if (root && root > body && text_starts_with(body, text_label)) {
        const char *parameters = memmem(body, (size_t)(root - body), "\nQuery Parameters: ", 19);
        const char *end = parameters ? parameters : root - 1;
        buffer_add_bytes(query, body + strlen(text_label), (size_t)(end - body) - strlen(text_label));
    }
    return root;
}

bool runs_read(Runs *runs, const char *message, LoggedRun *run)
{
    static const char opening[] = "duration: ";
    static const char identifier[] = "Query Identifier";
    bool is_json;
    const char *plan = text_starts_with(message, opening) ? split_message(message, &runs->query, &is_json) : NULL;
    if (!plan || (is_json && !strstr(plan, "\"Node Type\"")))
        return false;
    const char *queryid = strstr(plan, identifier);
    queryid = queryid ? queryid + strlen(identifier) : "";
    *run = (LoggedRun){.message = message,
                       .query = buffer_text(&runs->query),
                       .ms = strtod(message + strlen(opening), NULL),
                       .fingerprint = sql_run_fingerprint(runs->scratch, buffer_text(&runs->query)),
                       .shape = is_json ? json_shape(plan) : text_shape(plan),
                       .queryid = strtoll(queryid + strspn(queryid, "\": "), NULL, 10)};
    return run->ms >= 0 && run->ms < 1e12;
}

static int costliest_first(const void *a, const void *b)
{
    const StatementRuns *left = *(StatementRuns *const *)a;
    const StatementRuns *right = *(StatementRuns *const *)b;
    if (left->total_ms != right->total_ms)
        return left->total_ms < right->total_ms ? 1 : -1;
    return left->key < right->key ? -1 : 1;
}

StatementRunsList runs_ranked(const TALLOC_CTX *ctx, const Runs *runs)
{
    StatementRunsList ranked = {0};
    for (StatementRuns *statement = runs->statements; statement; statement = statement->hh.next)
        *LIST_ADD(ctx, &ranked) = statement;
    LIST_SORT(&ranked, costliest_first);
    return ranked;
}

static void drop_message(Runs *runs, PlanRuns *plan)
{
    runs->kept_bytes -= talloc_get_size(plan->slowest);
    TALLOC_FREE(plan->slowest);
}

/* Goes down to half of the limit that was reached, so that this is seldom needed. */
static void make_room(Runs *runs)
{
    StatementRunsList ranked = runs_ranked(runs, runs);
    size_t kept_count = ranked.count >= RUNS_MAX_STATEMENTS ? ranked.count / 2 : ranked.count;
    for (size_t i = ranked.count; i-- > 0 && (i >= kept_count || runs->kept_bytes > MAX_KEPT_BYTES / 2);) {
        StatementRuns *statement = ranked.items[i];
        FOR_EACH (plan, &statement->plans)
            drop_message(runs, plan);
        if (i >= kept_count && runs->statements) {
            runs->forgotten += statement->runs;
            HASH_DEL(runs->statements, statement);
            talloc_free(statement);
        }
    }
    talloc_free(ranked.items);
}

static StatementRuns *statement_of(Runs *runs, const LoggedRun *run)
{
    uint64_t key =
        run->origin ? XXH3_64bits_withSeed(run->origin, strlen(run->origin), run->fingerprint) : run->fingerprint;
    uint64_t text = XXH3_64bits(run->query, strlen(run->query));
    StatementRuns *statement;
    HASH_FIND(hh, runs->statements, &key, sizeof key, statement);
    if (!statement) {
        statement = NEW(runs, StatementRuns);
        statement->key = key;
        statement->first_text = text;
        statement->query = text_copy_bytes(statement, run->query, strnlen(run->query, MAX_QUERY_BYTES));
        statement->origin = text_copy(statement, run->origin);
        HASH_ADD(hh, runs->statements, key, sizeof key, statement);
    }
    statement->text_varies |= text != statement->first_text;
    return statement;
}

static PlanRuns *plan_of(StatementRuns *statement, const LoggedRun *run)
{
    FOR_EACH (plan, &statement->plans)
        if (plan->shape == run->shape)
            return plan;
    if (statement->plans.count == RUNS_MAX_PLANS)
        return NULL;
    PlanRuns *plan = LIST_ADD(statement, &statement->plans);
    *plan = (PlanRuns){.shape = run->shape, .first = run->time, .last = run->time};
    return plan;
}

void runs_add(Runs *runs, const LoggedRun *run)
{
    if (runs->kept_bytes > MAX_KEPT_BYTES || HASH_COUNT(runs->statements) >= RUNS_MAX_STATEMENTS)
        make_room(runs);
    StatementRuns *statement = statement_of(runs, run);
    statement->runs++;
    statement->total_ms += run->ms;
    statement->max_ms = MAX(statement->max_ms, run->ms);
    statement->queryid = run->queryid ? run->queryid : statement->queryid;
    PlanRuns *plan = plan_of(statement, run);
    if (!plan)
        return;
    plan->runs++;
    plan->total_ms += run->ms;
    plan->first = log_time_is_before(&run->time, &plan->first) ? run->time : plan->first;
    plan->last = log_time_is_before(&plan->last, &run->time) ? run->time : plan->last;
    if (plan->slowest && run->ms <= plan->slowest_ms)
        return;
    drop_message(runs, plan);
    plan->slowest = text_copy(statement, run->message);
    plan->slowest_ms = run->ms;
    runs->kept_bytes += talloc_get_size(plan->slowest);
}

size_t runs_forgotten(const Runs *runs)
{
    return runs->forgotten;
}

const char *statement_slowest(const StatementRuns *statement)
{
    const PlanRuns *slowest = NULL;
    FOR_EACH (plan, &statement->plans)
        if (plan->slowest && (!slowest || plan->slowest_ms > slowest->slowest_ms))
            slowest = plan;
    return slowest ? slowest->slowest : NULL;
}

const char *statement_text(const TALLOC_CTX *ctx, const StatementRuns *statement)
{
    Buffer query = buffer_new(ctx);
    bool is_json;
    const char *message = statement_slowest(statement);
    return message && split_message(message, &query, &is_json) ? buffer_text(&query) : statement->query;
}

Error *run_plan(const TALLOC_CTX *ctx, const char *message, Plan **plan)
{
    Buffer query = buffer_new(ctx);
    bool is_json;
    const char *text = split_message(message, &query, &is_json);
    return plan_read(ctx, is_json || !text ? end_of_line(message) : text, plan, NULL);
}
