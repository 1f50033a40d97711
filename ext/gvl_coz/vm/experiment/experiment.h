/*
 * The subscriber that keeps the virtual clock while a profile runs.
 *
 * A profile is a run of experiments. Each begins with a switch, and counts marks during a window.
 * The functions need the main Ractor's GVL.
 */
#ifndef GVL_COZ_EXPERIMENT_H
#define GVL_COZ_EXPERIMENT_H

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
    experiment_aim aim;
    short_name region;
    double speedup;
    bool pays; /* false: trigger no job, to show what the machinery itself costs */
    int64_t time_limit;
} experiment_plan;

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
    pthread_mutex_t lock; /* never held around a call into Ruby */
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

gvl_coz_status experiment_begin_profile(void);
void experiment_end_profile(void);

/* The calling thread runs the experiments: it is never delayed, and its time does not count. */
void experiment_exempt_current_thread(void);

void experiment_switch(const experiment_plan *plan);

/* With the lock. `units` is how many the thread has open. */
void experiment_follow_idleness(participant *part, int units, int64_t now);

/* After the aims in the call tree have changed. */
void experiment_retarget(void);

void experiment_open_window(void);

/* Also brings the tally up to date, which stays so until the caller gives up the GVL. */
window_totals experiment_read_window(void);

void experiment_after_fork(void);

#endif
