/* How Ruby preempts: it counts ticks of its timer, and only while another thread is queued. */
#ifndef GVL_COZ_TIMESLICE_H
#define GVL_COZ_TIMESLICE_H

#include "core/nanoseconds.h"

#define TICK (10 * MILLISECOND)

/* The timer sleeps for a tick, and wakes a little late. */
#define REAL_TICK (TICK + 100 * MICROSECOND)

/* Ruby clamps Thread#priority to this, either way. */
#define MAX_PRIORITY 3

static inline int64_t ticks_allowed(int64_t timeslice, int priority) {
    int steps = (int)later(earlier(priority, MAX_PRIORITY), -MAX_PRIORITY);
    int64_t slice = steps < 0 ? timeslice >> -steps : timeslice << steps;
    return later((slice + TICK - 1) / TICK, 1);
}

#endif
