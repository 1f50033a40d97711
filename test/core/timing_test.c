#include "check.h"
#include "core/histogram.h"
#include "core/stopwatch.h"

#define MS MILLISECOND

typedef struct {
    thread_state state;
    stopwatch watch;
    uint32_t last_type;
    int64_t last_time;
} timed_thread;

static void follow(void *context, uint32_t type, int64_t time, int64_t since) {
    timed_thread *thread = context;
    uint32_t next =
        thread->last_type == GVL_COZ_RELEASE ? GVL_COZ_ACQUIRE_ENTER : thread->last_type << 1;
    CHECK_EQUAL(type, thread->last_type ? next : GVL_COZ_ACQUIRE_ENTER);
    CHECK(since == thread->last_time && time >= since);
    thread->last_type = type;
    thread->last_time = time;
    if (type == GVL_COZ_ACQUIRE_EXIT && time > since)
        stopwatch_acquired(&thread->watch, since, time, false);
    if (type == GVL_COZ_RELEASE) stopwatch_released(&thread->watch, since, time);
}

static thread_times read_at(timed_thread *thread, int64_t now) {
    stopwatch_catch_up(&thread->watch, thread_state_phase(&thread->state),
                       thread_state_since(&thread->state), now);
    return thread->watch.times;
}

static void test_a_scripted_cycle(void) {
    timed_thread thread = {0};
    thread_state_suspended(&thread.state, 2 * MS, follow, &thread);
    thread_state_suspended(&thread.state, 2 * MS + 100, follow, &thread);
    thread_state_ready(&thread.state, 7 * MS, follow, &thread);
    CHECK_EQUAL(read_at(&thread, 8 * MS).waited, 1 * MS);
    thread_state_resumed(&thread.state, 10 * MS, follow, &thread);

    thread_times times = read_at(&thread, 11 * MS);
    CHECK_EQUAL(times.held, 3 * MS);
    CHECK_EQUAL(times.blocked, 5 * MS);
    CHECK_EQUAL(times.waited, 3 * MS);
    CHECK_EQUAL(times.releases, 1);
}

static void test_an_older_thread_that_resumes_was_waiting(void) {
    timed_thread thread = {0};
    thread_state_resumed(&thread.state, 4 * MS, follow, &thread);
    CHECK_EQUAL(read_at(&thread, 4 * MS).waited, 4 * MS);
}

static void test_a_wait_that_the_vm_skipped_was_held_time(void) {
    timed_thread thread = {0};
    thread_state_suspended(&thread.state, 1 * MS, follow, &thread);
    thread_state_suspended(&thread.state, 9 * MS, follow, &thread);
    CHECK_EQUAL(read_at(&thread, 9 * MS).held, 9 * MS);
}

static void test_any_events_alternate_and_add_up(uint64_t seed) {
    timed_thread thread = {0};
    thread_times before = {0};
    int64_t now = 0;
    for (int step = 0; step < 500; step++) {
        now += random_below(&seed, 50 * MICROSECOND);
        int64_t stamp = now - random_below(&seed, 200);
        int64_t choice = random_below(&seed, 5);
        if (choice == 0) thread_state_ready(&thread.state, stamp, follow, &thread);
        if (choice == 1) thread_state_resumed(&thread.state, stamp, follow, &thread);
        if (choice == 2) thread_state_suspended(&thread.state, stamp, follow, &thread);
        if (choice == 3) thread_state_running(&thread.state, follow, &thread);
        if (choice < 4) continue;

        thread_times times = read_at(&thread, now);
        CHECK_EQUAL(times.held + times.waited + times.blocked, now);
        CHECK(times.held >= before.held && times.waited >= before.waited &&
              times.blocked >= before.blocked);
        before = times;
    }
}

static void test_a_bucket_includes_its_bound(void) {
    int one_second = -HISTOGRAM_FIRST_EXPONENT;
    for (int exponent = -20; exponent < 20; exponent++) {
        int64_t bound = exponent < 0 ? SECOND >> -exponent : SECOND << exponent;
        CHECK_EQUAL(histogram_bucket(bound), one_second + exponent);
        CHECK_EQUAL(histogram_bucket(bound + 1), one_second + exponent + 1);
        CHECK_EQUAL(histogram_bucket(bound + bound / 2), one_second + exponent + 1);
    }
    CHECK_EQUAL(histogram_bucket(0), 0);
    CHECK_EQUAL(histogram_bucket(INT64_MAX), HISTOGRAM_BUCKETS - 1);
}

/* A release of `send` and 5 ms in the queue; one of `reply`; and 2 ms more in the queue. */
static void check_query(int64_t send, int64_t reply, int64_t gvl_alone, int64_t doubtful) {
    stopwatch watch = {0};
    int64_t at = send + 5 * MILLISECOND;
    stopwatch_acquired(&watch, send, at, false);
    stopwatch_released(&watch, at, at);
    stopwatch_acquired(&watch, at + reply, at + reply + 2 * MILLISECOND, false);
    CHECK_EQUAL(query_watch_gvl_alone(&watch.query), gvl_alone);
    CHECK_EQUAL(watch.query.doubtful, doubtful);
}

/* The longer send, and the middling reply, are releases that lack of a core drew out. */
static void test_only_waits_after_a_reply_are_surely_no_part_of_its_query(void) {
    for (int64_t send = 10 * MICROSECOND; send <= MILLISECOND; send *= 100) {
        check_query(send, 4 * MILLISECOND, 2 * MILLISECOND, 0);
        check_query(send, 400 * MICROSECOND, 0, 7 * MILLISECOND);
        check_query(send, MICROSECOND, 0, 7 * MILLISECOND);
    }
}

int main(void) {
    test_only_waits_after_a_reply_are_surely_no_part_of_its_query();
    test_a_scripted_cycle();
    test_an_older_thread_that_resumes_was_waiting();
    test_a_wait_that_the_vm_skipped_was_held_time();
    for (uint64_t seed = 1; seed <= 200; seed++) test_any_events_alternate_and_add_up(seed);
    test_a_bucket_includes_its_bound();
    return 0;
}
