#include "core/virtual_clock.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define MS MILLISECOND
#define START (100 * MS)
#define AT(milliseconds) (START + (milliseconds)*MS)

static virtual_clock process;
static virtual_thread a, b;

/* At time 0 `a` is running and `b` is blocked. */
static void begin(double speedup, virtual_mode mode) {
    process = (virtual_clock){0};
    virtual_clock_add(&process, &a, VIRTUAL_RUNNING, START);
    virtual_clock_add(&process, &b, VIRTUAL_BLOCKED, START);
    virtual_clock_switch(&process, speedup, mode, START);
}

static void acquire_at_once(virtual_thread *thread, int64_t now) {
    virtual_clock_wants(&process, thread, false, now);
    virtual_clock_acquired(&process, thread, false, now, now);
}

static int64_t settle(virtual_thread *thread, int64_t now) {
    virtual_clock_settle(&process, thread, now);
    return virtual_clock_read(&process, thread, now);
}

static void test_cpu_and_waits_in_the_target_shrink(void) {
    begin(0.5, VIRTUAL_SPEEDUP);
    virtual_clock_set_in_target(&process, &a, true, AT(2));
    virtual_clock_released(&process, &a, AT(6));
    acquire_at_once(&a, AT(12));
    CHECK_EQUAL(virtual_clock_due(&process, &a, AT(12)), AT(12));
    CHECK_EQUAL(settle(&a, AT(12)), AT(7));
}

static void test_an_early_thread_waits_for_the_slowest_clock(void) {
    begin(0.5, VIRTUAL_SPEEDUP);
    virtual_clock_set_in_target(&process, &a, true, AT(0));
    virtual_clock_released(&process, &a, AT(0));
    acquire_at_once(&b, AT(4));
    CHECK_EQUAL(virtual_clock_due(&process, &b, AT(4)), AT(8) - 2 * VIRTUAL_TOLERANCE);

    /* `a` wakes at 3 ms on its clock, before `b`'s 4, so it goes first and `b` queues behind it. */
    virtual_clock_step_aside(&process, &b, AT(4));
    virtual_clock_released(&process, &b, AT(4));
    acquire_at_once(&a, AT(6));
    CHECK_EQUAL(virtual_clock_due(&process, &b, AT(6)), NEVER);
    CHECK_EQUAL(settle(&a, AT(6)), AT(3));
    virtual_clock_set_in_target(&process, &a, false, AT(6));
    virtual_clock_released(&process, &a, AT(11));
    acquire_at_once(&b, AT(12));
    CHECK_EQUAL(settle(&b, AT(12)), AT(8));
}

static void test_a_woken_thread_takes_its_wakers_time(bool timed) {
    begin(0.5, VIRTUAL_SPEEDUP);
    virtual_clock_set_in_target(&process, &a, true, AT(0));
    virtual_clock_wants(&process, &b, !timed, AT(10));
    virtual_clock_released(&process, &a, AT(10));
    virtual_clock_acquired(&process, &b, timed, AT(10), AT(10));
    CHECK_EQUAL(virtual_clock_due(&process, &b, AT(10)), AT(10));
    CHECK_EQUAL(settle(&b, AT(10)), AT(5));
}

static void test_an_idle_thread_owes_nothing(void) {
    begin(0.5, VIRTUAL_SPEEDUP);
    b.idle = true;
    virtual_clock_set_in_target(&process, &a, true, AT(0));
    virtual_clock_released(&process, &a, AT(0));
    acquire_at_once(&b, AT(10));
    CHECK_EQUAL(virtual_clock_due(&process, &b, AT(10)), AT(10));
    CHECK_EQUAL(settle(&b, AT(10)), AT(5));
}

static void test_a_placebo_delays_without_changing_any_clock(void) {
    begin(0.5, VIRTUAL_PLACEBO);
    virtual_clock_released(&process, &a, AT(1));
    acquire_at_once(&a, AT(3));
    CHECK_EQUAL(virtual_clock_due(&process, &a, AT(3)), AT(6) - 2 * VIRTUAL_TOLERANCE);
    virtual_clock_step_aside(&process, &a, AT(3));
    virtual_clock_released(&process, &a, AT(3));
    acquire_at_once(&a, AT(6));
    CHECK_EQUAL(settle(&a, AT(6)), AT(3));
}

static void test_a_thread_that_virtually_waits_really_queues(void) {
    begin(0.5, VIRTUAL_PLACEBO);
    virtual_clock_wants(&process, &b, false, AT(4));
    CHECK(virtual_clock_due(&process, &b, AT(4)) > AT(7));
    CHECK_EQUAL(virtual_clock_queues_at(&process, &b, AT(4)), AT(4));

    virtual_clock_released(&process, &a, AT(5));
    CHECK(virtual_clock_queues_at(&process, &b, AT(5)) > AT(7));
}

static void test_debts_never_drag_the_others_forward(bool releases_unpaid) {
    begin(0.5, VIRTUAL_SPEEDUP);
    virtual_clock_set_in_target(&process, &a, true, AT(0));
    virtual_clock_released(&process, &a, AT(0));
    acquire_at_once(&b, AT(10));
    if (!releases_unpaid) CHECK_EQUAL(settle(&b, AT(10)), AT(5));
    virtual_clock_released(&process, &b, AT(10));
    acquire_at_once(&a, AT(12));
    CHECK_EQUAL(settle(&a, AT(12)), AT(6));
}

static void test_without_a_speedup_nobody_is_delayed(void) {
    begin(0, VIRTUAL_SPEEDUP);
    virtual_clock_released(&process, &a, AT(1));
    virtual_clock_wants(&process, &b, false, AT(2));
    acquire_at_once(&a, AT(3));
    CHECK_EQUAL(virtual_clock_due(&process, &a, AT(3)), AT(3));
}

static void test_credit_shrinks_what_was_sampled_in_the_target(void) {
    begin(0.5, VIRTUAL_SPEEDUP);
    virtual_clock_credit(&process, &a, 4 * MS);
    CHECK_EQUAL(virtual_clock_read(&process, &a, AT(10)), AT(8));
}

static void test_without_the_gvl_no_wait_is_charged(void) {
    begin(0.5, VIRTUAL_NO_GVL);
    virtual_clock_wants(&process, &b, false, AT(2));
    virtual_clock_released(&process, &a, AT(10));
    CHECK_EQUAL(virtual_clock_now(&process, AT(10)), AT(2));
    virtual_clock_acquired(&process, &b, false, AT(2), AT(10));
    CHECK_EQUAL(settle(&b, AT(10)), AT(2));
}

/* A first-come, first-served GVL with random holds, waits and hand-over times. */
static void test_without_a_speedup_it_is_real_time(uint64_t seed) {
    enum { THREADS = 5 };
    virtual_thread threads[THREADS];
    int64_t wakes[THREADS];
    process = (virtual_clock){0};
    for (int i = 0; i < THREADS; i++) {
        virtual_clock_add(&process, &threads[i], VIRTUAL_BLOCKED, START);
        wakes[i] = START + 1 + random_below(&seed, 5 * MS);
    }
    virtual_clock_switch(&process, 0, VIRTUAL_SPEEDUP, START);

    for (int64_t now = START, turn = 0; turn < 300; turn++) {
        int next = 0;
        for (int i = 1; i < THREADS; i++) next = wakes[i] < wakes[next] ? i : next;
        now = wakes[next] <= now ? now + random_below(&seed, 80 * MICROSECOND) : wakes[next];
        virtual_clock_wants(&process, &threads[next], false, wakes[next]);
        virtual_clock_acquired(&process, &threads[next], false, wakes[next], now);
        now += random_below(&seed, MICROSECOND);
        CHECK_EQUAL(virtual_clock_due(&process, &threads[next], now), now);
        CHECK_EQUAL(settle(&threads[next], now), now);
        virtual_clock_set_in_target(&process, &threads[next], turn % 2, now);
        now += random_below(&seed, 2 * MS);
        virtual_clock_released(&process, &threads[next], now);
        CHECK_EQUAL(virtual_clock_now(&process, now), now);
        wakes[next] = now + 1 + random_below(&seed, 8 * MS);
    }
}

/* `a` releases for 10 µs, is held back for 3 ms, runs for `work`, and then waits until 5 ms. */
static int64_t end_of_a_call(int64_t work) {
    int64_t back = AT(0) + 10 * MICROSECOND;
    begin(0.5, VIRTUAL_SPEEDUP);
    virtual_clock_released(&process, &a, AT(0));
    virtual_clock_wants(&process, &a, false, back);
    virtual_clock_acquired(&process, &a, false, back, AT(3));
    settle(&a, AT(3));
    virtual_clock_released(&process, &a, AT(3) + work);
    acquire_at_once(&a, AT(5));
    return settle(&a, AT(5));
}

static void test_a_service_works_on_while_its_client_is_held_back(void) {
    CHECK_EQUAL(end_of_a_call(10 * MICROSECOND), AT(5));
    CHECK_EQUAL(end_of_a_call(MS), AT(2) + 10 * MICROSECOND);
}

/* What the clock's answers mean, worked out from every thread. */
static void check_against_every_thread(const virtual_thread *asking, int64_t now) {
    int64_t slowest = process.runner ? virtual_clock_read(&process, process.runner, now)
                                     : process.gvl_time + now - process.gvl_anchor;
    int64_t floor = process.runner ? slowest : process.gvl_time;
    int64_t due = now;
    for (const virtual_thread *each = process.threads; each; each = each->next) {
        int64_t time = virtual_clock_read(&process, each, now);
        bool in_line = each->phase != VIRTUAL_BLOCKED && each->phase != VIRTUAL_RUNNING;
        int64_t behind = asking->time - VIRTUAL_TOLERANCE - time;
        if (!in_line) slowest = earlier(slowest, time);
        if (behind > 0) due = later(due, in_line ? NEVER : now + behind * (each->in_target + 1));
    }
    CHECK_EQUAL(virtual_clock_now(&process, now), later(slowest, floor));
    CHECK_EQUAL(virtual_clock_due(&process, asking, now), due);
}

/* Times are even, so that halving them rounds nothing. */
static void test_it_finds_the_slowest_of_many(uint64_t seed) {
    enum { THREADS = 40 };
    virtual_thread threads[THREADS];
    process = (virtual_clock){0};
    for (int i = 0; i < THREADS; i++) {
        virtual_clock_add(&process, &threads[i], VIRTUAL_BLOCKED, START);
    }
    for (int64_t now = START, turn = 0; turn < 1000; turn++) {
        if (turn % 400 == 0) virtual_clock_switch(&process, 0.5, VIRTUAL_SPEEDUP, now);
        virtual_thread *thread = &threads[random_below(&seed, THREADS)];
        virtual_thread *other = &threads[random_below(&seed, THREADS)];
        now += 2 * random_below(&seed, MS);
        if (turn % 7 == 0) {
            virtual_clock_remove(&process, other);
            virtual_clock_add(&process, other, VIRTUAL_BLOCKED, now);
        }
        virtual_clock_set_in_target(&process, other, random_below(&seed, 2), now);
        if (turn % 5 == 0) virtual_clock_credit(&process, other, 2 * random_below(&seed, MS));
        acquire_at_once(thread, now);
        check_against_every_thread(thread, now);
        if (turn % 3) settle(thread, now);
        now += 2 * random_below(&seed, MS);
        check_against_every_thread(other, now);
        virtual_clock_released(&process, thread, now);
    }
}

/* Each idle thread has a page of its own, which faults when the clock first looks at it. */
static size_t page_size;
static volatile int pages_visited;

static void count_visit(int number, siginfo_t *info, void *context) {
    char *address = info->si_addr;
    char *page = address - (uintptr_t)address % page_size;
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) abort();
    pages_visited++;
}

static int64_t take_turns(int64_t now, int turns) {
    for (int turn = 0; turn < turns; turn++, now += MS) {
        virtual_thread *thread = turn % 2 ? &b : &a;
        virtual_clock_released(&process, process.runner, now);
        virtual_clock_set_in_target(&process, thread, turn % 3 == 0, now);
        acquire_at_once(thread, now);
        virtual_clock_queues_at(&process, thread, now);
        settle(thread, now);
    }
    return now;
}

static void test_idle_threads_are_not_visited(virtual_mode mode) {
    enum { IDLE = 1000, MOST_VISITED = 30 };
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, IDLE * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    begin(0.5, mode);
    for (size_t i = 0; i < IDLE; i++) {
        virtual_thread *idle = (void *)(pages + i * page_size);
        virtual_clock_add(&process, idle, VIRTUAL_BLOCKED, START);
        virtual_clock_set_in_target(&process, idle, i % 2, START);
    }
    int64_t now = take_turns(START, 10);

    struct sigaction counting = {.sa_sigaction = count_visit, .sa_flags = SA_SIGINFO};
    struct sigaction before;
    sigaction(SIGSEGV, &counting, &before);
    pages_visited = 0;
    CHECK_EQUAL(mprotect(pages, IDLE * page_size, PROT_NONE), 0);
    take_turns(now, 1000);
    sigaction(SIGSEGV, &before, NULL);
    CHECK(pages_visited > 0 && pages_visited <= MOST_VISITED);
    munmap(pages, IDLE * page_size);
}

int main(void) {
    for (uint64_t seed = 1; seed <= 20; seed++) test_it_finds_the_slowest_of_many(seed);
    for (virtual_mode mode = VIRTUAL_SPEEDUP; mode <= VIRTUAL_NO_GVL; mode++) {
        test_idle_threads_are_not_visited(mode);
    }
    test_a_service_works_on_while_its_client_is_held_back();
    test_cpu_and_waits_in_the_target_shrink();
    test_an_early_thread_waits_for_the_slowest_clock();
    test_an_idle_thread_owes_nothing();
    test_a_thread_that_virtually_waits_really_queues();
    test_credit_shrinks_what_was_sampled_in_the_target();
    test_without_the_gvl_no_wait_is_charged();
    test_without_a_speedup_nobody_is_delayed();
    test_a_placebo_delays_without_changing_any_clock();
    for (int variant = 0; variant < 2; variant++) {
        test_a_woken_thread_takes_its_wakers_time(variant);
        test_debts_never_drag_the_others_forward(variant);
    }
    for (uint64_t seed = 1; seed <= 100; seed++) test_without_a_speedup_it_is_real_time(seed);
    return 0;
}
