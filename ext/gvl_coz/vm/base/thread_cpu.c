#include <ruby.h>

#include "vm/base/thread_cpu.h"

#include <sys/resource.h>

/* Each reading is a system call, so a thread makes none until its last is this old. */
#define READING_PERIOD (100 * MICROSECOND)

#define FRESH_READING (30 * MICROSECOND)
#define SHORTEST_STALL (200 * MICROSECOND)

static int64_t read_clock(thread_cpu *own, int64_t now) {
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    int64_t before = own->time;
    own->time = (int64_t)time.tv_sec * SECOND + time.tv_nsec;
    own->read_at = now;
    return own->time - before;
}

static long count_sleeps(void) {
    struct rusage usage = {0};
#ifdef RUSAGE_THREAD
    getrusage(RUSAGE_THREAD, &usage);
#endif
    return usage.ru_nvcsw;
}

void thread_cpu_acquired(thread_cpu *own, int64_t wanted_at, int64_t now) {
    if (now - own->hold_read_at < READING_PERIOD) return;

    /* Waiting for the GVL takes next to no CPU time, so a reading from just before will do. */
    if (wanted_at - own->read_at > FRESH_READING) read_clock(own, now);
    own->time_before_hold = own->time;
    own->hold_read_at = now;
    own->sleeps_before_hold = count_sleeps();
}

stall thread_cpu_released(thread_cpu *own, int64_t acquired_at, int64_t now, bool outside) {
    bool may_have_stalled = own->hold_read_at && now - acquired_at >= SHORTEST_STALL;
    if (may_have_stalled || (outside && now - own->read_at >= READING_PERIOD)) read_clock(own, now);
    if (!may_have_stalled) return (stall){0};

    int64_t length = (now - acquired_at) - (own->time - own->time_before_hold);
    if (length < SHORTEST_STALL) return (stall){0};
    return (stall){length, count_sleeps() > own->sleeps_before_hold};
}

int64_t thread_cpu_while_blocked(thread_cpu *own, int64_t released_at, int64_t now) {
    if (now - released_at < READING_PERIOD) return 0;

    int64_t before_release = released_at - own->read_at;
    return later(read_clock(own, now) - before_release, 0);
}
