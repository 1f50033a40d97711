/* The state of a profile, which its hook, marks, delays and samples share under one lock. */
#ifndef GVL_COZ_EXPERIMENT_STATE_H
#define GVL_COZ_EXPERIMENT_STATE_H

#include "vm/base/registry.h"

typedef enum {
    AIM_NOTHING, /* a baseline; or with a speedup, a placebo */
    AIM_REGION,
    AIM_STACK, /* the frames aimed at in the call tree */
    AIM_WAITS, /* only their outside waits */
    AIM_GC,
    AIM_GVL
} experiment_aim;

typedef struct {
    int64_t real, elapsed; /* its length, in real and in virtual time */
    int64_t work;          /* thread-time of the working threads, idle time apart */
    int64_t held;          /* the GVL's time in use... */
    int64_t preempted;     /* ...and the part of it in holds that ended by preemption */
    int64_t gc, waited;
    int64_t wakeups; /* how often one working thread ended another's wait */
    bool capped;
} window_totals;

typedef struct {
    /* Held around rb_profile_frames, but no call that can allocate from Ruby or switch threads. */
    pthread_mutex_t lock;
    bool profiling;
    uint64_t profile_number, number;
    virtual_clock clock;
    tally *counts;
    experiment_aim aim;
    int region;
    int64_t undelayed_since;
    bool pays;
    int64_t deadline; /* no delay outlasts it, whatever becomes of the controller */
    int64_t unit_delay_cap;
    uint64_t delay_phase; /* counts the starts and ends of delaying, so is odd during it */
    bool paced;           /* virtual time runs at one fixed rate, and so alike in every process */
    bool serving;         /* a server integration is on, so a thread outside every unit is idle */
    bool saw_fiber_scheduler;
    int64_t opened_at, opened_at_virtual;
    window_totals window;
} experiment_state;

extern experiment_state experiment;

static inline thread_record *participant_record(participant *part) {
    return (thread_record *)((char *)part - offsetof(thread_record, part));
}

/* A profile's mark goes before the activities', so this does not yet count the one in hand. */
static inline int open_units(participant *part) {
    return participant_record(part)->doing.unit_count;
}

/* With the lock. `units` is how many the thread has open. */
void experiment_follow_idleness(participant *part, int units, int64_t now);

#endif
