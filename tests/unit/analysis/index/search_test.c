#include <math.h>

#include "analysis/index/search.h"
#include "unit.h"

enum { INDEXES = 10, STATEMENTS = 6, PLANS = 5, SEEDS = 200 };

/* A planner in which each statement has a few plans, and each plan needs one or two indexes. */
typedef struct {
    SearchIndex indexes[INDEXES];
    SearchStatement statements[STATEMENTS];
    KnownPlan plans[STATEMENTS][PLANS];
    SearchProblem problem;
    Deadline deadline;
    size_t calls_left;
    const Error *failure;
} World;

static unsigned next_random(uint64_t *seed, unsigned limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % limit;
}

static KnownPlan best_plan(const World *world, size_t statement, IndexSet offered)
{
    KnownPlan best = {offered, .cost = world->statements[statement].cost};
    for (const KnownPlan *plan = world->plans[statement]; plan < world->plans[statement] + PLANS; plan++)
        if (plan->cost < best.cost && set_is_within(&plan->used, &offered))
            best = (KnownPlan){offered, plan->used, plan->cost};
    return best;
}

static Error *answer(void *context, CostQuestion *questions, size_t count)
{
    World *world = context;
    if (world->calls_left == 0)
        return error_new(world, world->failure->kind, "stopped");
    world->calls_left--;
    for (size_t i = 0; i < count; i++)
        questions[i].plan = best_plan(world, questions[i].statement, questions[i].plan.offered);
    return NULL;
}

static World *world_new(const TALLOC_CTX *ctx, uint64_t seed)
{
    World *world = NEW(ctx, World);
    for (size_t id = 0; id < INDEXES; id++)
        world->indexes[id] = (SearchIndex){.size_bytes = 1 + next_random(&seed, 9), .table = id % 3};
    for (size_t i = 0; i < STATEMENTS; i++) {
        SearchStatement *statement = &world->statements[i];
        *statement = (SearchStatement){.weight = 1 + next_random(&seed, 3), .cost = 1000};
        for (KnownPlan *plan = world->plans[i]; plan < world->plans[i] + PLANS; plan++) {
            *plan = (KnownPlan){.used = set_of(next_random(&seed, INDEXES)), .cost = 10 + next_random(&seed, 900)};
            if (next_random(&seed, 4) == 0)
                set_add(&plan->used, next_random(&seed, INDEXES));
            statement->relevant = statement->own = set_union(&statement->own, &plan->used);
        }
    }
    world->deadline = deadline_after(60000, NULL);
    world->calls_left = SIZE_MAX;
    world->problem = (SearchProblem){.indexes = world->indexes,
                                     .index_count = INDEXES,
                                     .statements = world->statements,
                                     .statement_count = STATEMENTS,
                                     .budget_bytes = 5 + next_random(&seed, 15),
                                     .max_indexes = INDEXES,
                                     .deadline = &world->deadline,
                                     .cost = answer,
                                     .context = world};
    return world;
}

static double size_of(const World *world, const IndexSet *set)
{
    double size = 0;
    FOR_EACH_MEMBER (id, set)
        size += world->indexes[id].size_bytes;
    return size;
}

static double gain_of(const World *world, IndexSet set)
{
    double gain = 0;
    for (size_t i = 0; i < STATEMENTS; i++)
        gain += world->statements[i].weight * (world->statements[i].cost - best_plan(world, i, set).cost);
    return gain;
}

static void comes_near_exhaustive_search_within_the_budget(void **state)
{
    double found = 0, possible = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        World *world = world_new(*state, seed);
        SearchResult result;
        assert_ok(index_search(world, &world->problem, &result));
        assert_true(size_of(world, &result.chosen) <= world->problem.budget_bytes);
        assert_false(result.is_cut_short);
        double best = 0;
        for (uint64_t bits = 0; bits < 1 << INDEXES; bits++)
            if (size_of(world, &(IndexSet){{bits}}) <= world->problem.budget_bytes)
                best = fmax(best, gain_of(world, (IndexSet){{bits}}));
        found += gain_of(world, result.chosen);
        possible += best;
        talloc_free(world);
    }
    assert_true(found > 0.99 * possible);
}

static void an_index_must_repay_its_upkeep(void **state)
{
    World *world = world_new(*state, 1);
    for (size_t id = 0; id < INDEXES; id++)
        world->indexes[id].upkeep = 1e6;
    SearchResult result;
    assert_ok(index_search(world, &world->problem, &result));
    assert_int_equal(set_count(&result.chosen), 0);
}

static bool double_each_size_once(void *context, const IndexSet *chosen)
{
    World *world = context;
    bool has_changed = false;
    FOR_EACH_MEMBER (id, chosen)
        if (world->indexes[id].upkeep == 0) {
            world->indexes[id].size_bytes *= 2;
            world->indexes[id].upkeep = 0.001;
            has_changed = true;
        }
    return has_changed;
}

static void measured_sizes_still_fit(void **state)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        World *world = world_new(*state, seed);
        world->problem.measure = double_each_size_once;
        SearchResult result;
        assert_ok(index_search(world, &world->problem, &result));
        assert_false(double_each_size_once(world, &result.chosen));
        assert_true(size_of(world, &result.chosen) <= world->problem.budget_bytes);
    }
}

static void a_timeout_gives_the_best_so_far_and_other_errors_fail(void **state)
{
    World *world = world_new(*state, 3);
    world->calls_left = 2;
    world->failure = error_new(world, ERROR_TIMEOUT, "late");
    SearchResult result;
    assert_ok(index_search(world, &world->problem, &result));
    assert_true(result.is_cut_short);
    assert_true(gain_of(world, result.chosen) > 0);

    world = world_new(*state, 3);
    world->calls_left = 2;
    world->failure = error_new(world, ERROR_CANCELLED, "cancelled");
    assert_int_equal(index_search(world, &world->problem, &result)->kind, ERROR_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(comes_near_exhaustive_search_within_the_budget),
        TEST(an_index_must_repay_its_upkeep),
        TEST(measured_sizes_still_fit),
        TEST(a_timeout_gives_the_best_so_far_and_other_errors_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
