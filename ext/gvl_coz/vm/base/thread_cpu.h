/* What a thread's CPU clock adds to its events. Hook context, on the thread itself. */
#ifndef GVL_COZ_THREAD_CPU_H
#define GVL_COZ_THREAD_CPU_H

#include <stdbool.h>

#include "core/nanoseconds.h"

/* Starts zeroed. */
typedef struct {
    int64_t time, read_at;
    int64_t time_before_hold, hold_read_at;
    long sleeps_before_hold;
} thread_cpu;

/* The part of a hold in which the holder did not run: it was asleep, or else it had no core. */
typedef struct {
    int64_t length;
    bool asleep;
} stall;

void thread_cpu_acquired(thread_cpu *own, int64_t wanted_at, int64_t now);
stall thread_cpu_released(thread_cpu *own, int64_t acquired_at, int64_t now, bool outside);

/* After a release for I/O or C code. This tells the two apart. */
int64_t thread_cpu_while_blocked(thread_cpu *own, int64_t released_at, int64_t now);

#endif
