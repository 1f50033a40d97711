/* One thread's time, each nanosecond counted once: as held, waited or blocked. */
#ifndef GVL_COZ_STOPWATCH_H
#define GVL_COZ_STOPWATCH_H

#include <stdbool.h>

#include "core/query_watch.h"
#include "core/thread_state.h"

typedef struct {
    int64_t held, waited, blocked, gc;
    int64_t releases, preemptions;
} thread_times;

typedef struct {
    thread_times times;
    int64_t counted_to;
    int64_t head_start; /* of its last wait, if preempted: from its release to its acquire-enter */
    query_watch query;
} stopwatch;

static inline int64_t stopwatch_lap(stopwatch *watch, int64_t time) {
    int64_t lap = later(time - watch->counted_to, 0);
    watch->counted_to += lap;
    return lap;
}

static inline void stopwatch_blocked(stopwatch *watch, int64_t length) {
    watch->times.blocked += length;
    query_watch_blocked(&watch->query, length);
}

static inline void stopwatch_acquired(stopwatch *watch, int64_t wanted_at, int64_t now,
                                      bool preempted) {
    int64_t before_wanting = stopwatch_lap(watch, wanted_at);
    watch->head_start = preempted ? before_wanting : 0;
    watch->times.preemptions += preempted;
    stopwatch_blocked(watch, before_wanting - watch->head_start);

    int64_t waited = watch->head_start + stopwatch_lap(watch, now);
    watch->times.waited += waited;
    query_watch_waited(&watch->query, waited, preempted);
}

/* An acquire with no wait need not be reported: the thread was blocked up to the hold. */
static inline void stopwatch_held(stopwatch *watch, int64_t acquired_at, int64_t now) {
    stopwatch_blocked(watch, stopwatch_lap(watch, acquired_at));
    watch->times.held += stopwatch_lap(watch, now);
}

static inline void stopwatch_released(stopwatch *watch, int64_t acquired_at, int64_t now) {
    stopwatch_held(watch, acquired_at, now);
    watch->times.releases++;
}

/* Counts the phase in progress up to now, so that no later reading can be smaller. */
static inline void stopwatch_catch_up(stopwatch *watch, thread_phase phase, int64_t since,
                                      int64_t now) {
    if (phase == PHASE_HOLDING) {
        stopwatch_held(watch, earlier(since, now), now);
    } else if (phase == PHASE_WAITING) {
        stopwatch_acquired(watch, earlier(since, now), now, false);
    } else {
        stopwatch_blocked(watch, stopwatch_lap(watch, now));
    }
}

static inline void thread_times_add(thread_times *sum, const thread_times *times) {
    sum->held += times->held;
    sum->waited += times->waited;
    sum->blocked += times->blocked;
    sum->gc += times->gc;
    sum->releases += times->releases;
    sum->preemptions += times->preemptions;
}

static inline void thread_times_subtract(thread_times *sum, const thread_times *times) {
    thread_times_add(sum, &(thread_times){-times->held, -times->waited, -times->blocked, -times->gc,
                                          -times->releases, -times->preemptions});
}

#endif
