#include <math.h>

#include "offline/replay/model_build.h"
#include "offline/replay/replay.h"
#include "script.h"

enum { WORKER = 1, POINT = 0, JOBS = 100 };

static const int8_t priorities[4] = {0};
static const recorded_call calls[] = {{0, 0, 0}, {0, 0, 1}, {1, 1, 1}, {2, 2, 1}};
static const model_input without_stacks = {.calls = calls,
                                           .priorities = priorities,
                                           .call_count = 1,
                                           .point = POINT,
                                           .cores = 4,
                                           .timeslice = 100 * MS};

static void check_near(double actual, double expected, double tolerance, int line) {
    if (fabs(actual - expected) <= tolerance * expected) return;
    (void)fprintf(stderr, "line %d: %g is not near %g\n", line, actual, expected);
    abort();
}

#define CHECK_NEAR(actual, expected, tolerance) check_near(actual, expected, tolerance, __LINE__)

static scenario with_workers(int workers) {
    return (scenario){.workers = workers,
                      .processes = 1,
                      .cores = 4,
                      .timeslice = 100 * MS,
                      .load = 1,
                      .isolated = NO_NAME,
                      .label = NO_NAME};
}

static double measure(const model *program, scenario change, metric wanted) {
    outcome counted = {0};
    double values[METRICS];
    CHECK_EQUAL(replay(program, &change, &counted), REPLAY_DONE);
    outcome_values(&counted, values);
    outcome_free(&counted);
    return values[wanted];
}

/* One thread's units: 2 ms of Ruby, then 8 ms outside, of which `cpu` is C code. */
static void build(model *program, int64_t cpu) {
    timeline line;
    script events = script_begin(0, 0);
    for (int64_t i = 0, at = 0; i < JOBS; i++, at += 10 * MS) {
        AT(&events, at, WORKER, EVENT_UNIT_BEGIN, (uint64_t)i + 1, POINT + 1);
        AT(&events, at + 2 * MS, WORKER, EVENT_RELEASED, 0);
        AT(&events, at + 10 * MS, WORKER, EVENT_WANTS, (uint64_t)cpu);
        AT(&events, at + 10 * MS, WORKER, EVENT_ACQUIRED, 0);
        AT(&events, at + 10 * MS, WORKER, EVENT_UNIT_END, (uint64_t)i + 1, POINT + 1);
    }
    timeline_begin(&line, 0);
    script_end(&events, &line);
    timeline_finish(&line);
    model_build(program, &line, &without_stacks);
    timeline_free(&line);
}

static void test_threads_add_throughput_until_the_gvl_is_full(void) {
    model program;
    build(&program, 0);
    CHECK(program.traffic == TRAFFIC_BACKLOG && program.workers == 1);
    CHECK_NEAR(measure(&program, with_workers(1), METRIC_THROUGHPUT), 100, 1e-9);
    CHECK_NEAR(measure(&program, with_workers(3), METRIC_THROUGHPUT), 300, 0.01);
    CHECK_NEAR(measure(&program, with_workers(20), METRIC_THROUGHPUT), 500, 0.02);

    /* Work is conserved: by Little's law, twenty busy workers make each unit take 20 / 500 s. */
    CHECK_NEAR(measure(&program, with_workers(20), METRIC_MEAN), 0.04, 0.02);

    scenario two = with_workers(20);
    two.processes = 2;
    CHECK_NEAR(measure(&program, two, METRIC_THROUGHPUT), 1000, 0.02);
    two.cores = 1;
    CHECK_NEAR(measure(&program, two, METRIC_THROUGHPUT), 500, 0.02);
    model_free(&program);
}

static void test_c_code_without_the_gvl_still_needs_a_core(void) {
    model program;
    build(&program, 8 * MS);
    scenario change = with_workers(8);
    change.cores = 2;
    CHECK_NEAR(measure(&program, change, METRIC_THROUGHPUT), 200, 0.02);
    model_free(&program);
}

static double latency_beside_a_hog(int priority, int64_t timeslice) {
    model program;
    build(&program, 0);
    uint32_t first = program.steps.count;
    CHECK(APPEND(program.scripts,
                 (thread_script){.first = first, .end = first + 1, .priority = priority}));
    CHECK(APPEND(program.steps, (step){.length = SECOND, .kind = STEP_RUN, .label = NO_NAME}));
    scenario change = with_workers(1);
    change.timeslice = timeslice;
    double latency = measure(&program, change, METRIC_MEAN);
    model_free(&program);
    return latency;
}

/* Each unit waits out the hog once. The timer ticks on regardless, so up to a tick is spared. */
static void test_a_hog_keeps_the_gvl_for_its_timeslice(void) {
    CHECK_NEAR(latency_beside_a_hog(0, 100 * MS), 0.106, 0.05);
    CHECK_NEAR(latency_beside_a_hog(1, 100 * MS), 0.207, 0.03);
    CHECK_NEAR(latency_beside_a_hog(-3, 100 * MS), 0.025, 0.25);
    CHECK_NEAR(latency_beside_a_hog(0, 10 * MS), 0.015, 0.4);
}

/* Each unit gives back and asks again at once, so a thread that can overtake never waits. */
static double latency_in_a_pool_of_one(resource_kind kind, metric wanted) {
    model program;
    build(&program, 0);
    program.resource_count = 1;
    program.resources[0] = (resource){.capacity = 1, .kind = kind};
    program.steps.count = 0;
    static const step unit[] = {{.kind = STEP_BEGIN},
                                {.kind = STEP_ACQUIRE},
                                {.kind = STEP_OUTSIDE, .length = 10 * MS},
                                {.kind = STEP_RELEASE},
                                {.kind = STEP_END, .subject = END_TIMED | END_OF_JOB}};
    for (size_t i = 0; i < sizeof unit / sizeof *unit; i++) CHECK(APPEND(program.steps, unit[i]));
    for (uint32_t i = 0; i < program.jobs.count; i++) {
        program.jobs.items[i] = (job){.first = 0, .end = program.steps.count, .label = NO_NAME};
    }
    double value = measure(&program, with_workers(4), wanted);
    model_free(&program);
    return value;
}

static void test_only_a_fair_pool_makes_each_thread_wait_its_turn(void) {
    CHECK_NEAR(latency_in_a_pool_of_one(RESOURCE_FAIR_POOL, METRIC_P50), 0.04, 0.02);
    CHECK_NEAR(latency_in_a_pool_of_one(RESOURCE_UNFAIR_POOL, METRIC_P50), 0.01, 0.02);
    CHECK_NEAR(latency_in_a_pool_of_one(RESOURCE_FAIR_POOL, METRIC_THROUGHPUT), 100, 0.01);
}

/* However the threads interleave, every job does the work that it was recorded doing, once. */
static void test_replay_conserves_work(uint64_t seed) {
    enum { MANY_JOBS = 1000 };
    timeline line;
    model program;
    script events = script_begin(0, 0);
    int64_t at = 0;
    int64_t held = 0;
    int64_t longest_wait = (1 + random_below(&seed, 20)) * MS;
    for (uint64_t job = 1; job <= MANY_JOBS; job++) {
        AT(&events, at, WORKER, EVENT_UNIT_BEGIN, job, POINT + 1);
        int64_t running = MS + random_below(&seed, 2 * MS);
        held += running;
        AT(&events, at += running, WORKER, EVENT_RELEASED, 0);
        AT(&events, at += MS + random_below(&seed, longest_wait), WORKER, EVENT_WANTS, 0);
        AT(&events, at, WORKER, EVENT_ACQUIRED, 0);
        AT(&events, at, WORKER, EVENT_UNIT_END, job, POINT + 1);
    }
    timeline_begin(&line, 0);
    script_end(&events, &line);
    timeline_finish(&line);
    model_build(&program, &line, &without_stacks);

    double alone = MANY_JOBS * (double)SECOND / (double)at;
    double gvl_full = MANY_JOBS * (double)SECOND / (double)held;
    CHECK_NEAR(measure(&program, with_workers(1), METRIC_THROUGHPUT), alone, 0.02);
    CHECK_NEAR(measure(&program, with_workers(30), METRIC_THROUGHPUT), gvl_full, 0.02);
    int workers = 2 + (int)random_below(&seed, 8);
    double throughput = measure(&program, with_workers(workers), METRIC_THROUGHPUT);
    CHECK(throughput <= 1.02 * gvl_full && throughput <= 1.02 * workers * alone);
    CHECK_NEAR(throughput * measure(&program, with_workers(workers), METRIC_MEAN), workers, 0.02);
    model_free(&program);
    timeline_free(&line);
}

/* A damaged time makes one wait last for years, while another thread ticks on beside it. */
static void test_a_wait_of_years_gets_stuck_at_once(void) {
    model program;
    outcome counted = {0};
    build(&program, 0);
    uint32_t wait = 0;
    while (program.steps.items[wait].length != 8 * MS) wait++;
    program.steps.items[wait].length = program.duration = 100000000 * SECOND;
    CHECK(APPEND(program.scripts,
                 (thread_script){program.steps.count, program.steps.count + 1, 0, false, false}));
    CHECK(APPEND(program.steps, (step){.length = MS, .kind = STEP_RUN, .label = NO_NAME}));
    scenario change = with_workers(1);
    CHECK_EQUAL(replay(&program, &change, &counted), REPLAY_STUCK);
    outcome_free(&counted);
    model_free(&program);
}

static void test_any_timeline_replays_or_gets_stuck_in_bounded_time(void) {
    uint64_t seed = 11;
    int replayed = 0;
    for (int round = 0; round < 150; round++) {
        timeline line;
        model program;
        uint8_t roles[3];
        script_at_random(&line, &seed, 1800);
        for (int i = 0; i < 3; i++) roles[i] = (uint8_t)random_below(&seed, ROLE_LOG + 1);
        model_build(&program, &line,
                    &(model_input){.calls = calls,
                                   .roles = roles,
                                   .priorities = priorities,
                                   .call_count = 4,
                                   .frame_count = 3,
                                   .point = POINT,
                                   .cores = 2,
                                   .timeslice = 10 * MS,
                                   .served = random_below(&seed, 2),
                                   .traffic = (traffic_kind)random_below(&seed, 4)});
        scenario change = with_workers(1 + (int)random_below(&seed, 4));
        change.isolated = (int)random_below(&seed, 3) - 1;
        change.wary = random_below(&seed, 2);
        change.late_replies = random_below(&seed, 2);
        outcome counted = {0};
        log_change changes[METRICS];
        if (program.jobs.count) replayed += replay(&program, &change, &counted) == REPLAY_DONE;
        outcome_compare(&counted, &counted, seed, changes);
        CHECK(changes[METRIC_THROUGHPUT].centre == 0);
        outcome_free(&counted);
        model_free(&program);
        timeline_free(&line);
    }
    CHECK(replayed > 20);
}

int main(void) {
    test_threads_add_throughput_until_the_gvl_is_full();
    test_c_code_without_the_gvl_still_needs_a_core();
    test_a_hog_keeps_the_gvl_for_its_timeslice();
    test_only_a_fair_pool_makes_each_thread_wait_its_turn();
    test_a_wait_of_years_gets_stuck_at_once();
    test_any_timeline_replays_or_gets_stuck_in_bounded_time();
    for (uint64_t seed = 1; seed <= 10; seed++) test_replay_conserves_work(seed);
    return 0;
}
