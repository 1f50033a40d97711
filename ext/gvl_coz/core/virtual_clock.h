/*
 * The time that would have passed if the target were faster. See docs/method.md.
 *
 * Each thread has a clock. It runs at real speed outside the target and slower inside, and stands
 * still while the thread wants the GVL. Threads take the GVL in the order of their clocks, so one
 * whose clock is ahead of another's is early, and must be delayed.
 *
 * Only a switch visits every thread. The other calls visit those that want or have the GVL, and of
 * the blocked ones only the two that are furthest behind.
 *
 * Callers serialise all calls on one clock. `now` is always real time.
 */
#ifndef GVL_COZ_VIRTUAL_CLOCK_H
#define GVL_COZ_VIRTUAL_CLOCK_H

#include <stdbool.h>

#include "core/linked_heap.h"
#include "core/nanoseconds.h"

/* Being early by less than this is not worth a delay. */
#define VIRTUAL_TOLERANCE (10 * MICROSECOND)

typedef enum {
    VIRTUAL_BLOCKED,
    VIRTUAL_QUEUED,  /* wants the GVL */
    VIRTUAL_UNPAID,  /* really has it, but may be early */
    VIRTUAL_DELAYED, /* was early and gave it back */
    VIRTUAL_RUNNING
} virtual_phase;

typedef struct virtual_thread {
    struct virtual_thread *next, *previous;
    struct virtual_thread *next_active, *previous_active; /* unless it is blocked... */
    heap_node among_blocked;                              /* ...and if it is */
    virtual_phase phase;
    bool in_target; /* while it is blocked, only virtual_clock_set_in_target may change this */
    bool idle;
    int64_t time;   /* its clock... */
    int64_t anchor; /* ...as of this real time */
    int64_t time_if_woken, time_if_outside;
    int64_t handover;                 /* of its last real acquire; negative if the GVL was free */
    int64_t ran;                      /* virtual time that it has run while unpaid */
    int64_t acquired_at, released_at; /* in real time, but for delays */
    int64_t sent_at,
        sent_time; /* of a release that may have sent a request, or 0: real, and its clock */
} virtual_thread;

typedef enum {
    VIRTUAL_SPEEDUP,
    VIRTUAL_PLACEBO, /* every clock is held back to the rate of one in the target */
    VIRTUAL_NO_GVL   /* threads still take turns, but no clock is charged for the wait */
} virtual_mode;

typedef struct {
    virtual_thread *threads;
    virtual_thread *active; /* those that are not blocked */
    linked_heap blocked[2]; /* by in_target: clocks that run at one rate keep their order */
    virtual_thread *runner;
    double speedup;
    virtual_mode mode;
    int64_t switched_at;
    int64_t gvl_time;   /* the clock of the last runner at its release... */
    int64_t gvl_anchor; /* ...and the real time of that release */
    int64_t last_real_release;
    int64_t usual_handover, handovers, undelayed_handovers;
} virtual_clock;

/* Starts an experiment: sets every clock to real time, which forgives all debts. */
void virtual_clock_switch(virtual_clock *clock, double speedup, virtual_mode mode, int64_t now);

void virtual_clock_add(virtual_clock *clock, virtual_thread *thread, virtual_phase phase,
                       int64_t now);
void virtual_clock_remove(virtual_clock *clock, virtual_thread *thread);

/* `woken`: another Ruby thread is known to have ended the wait. */
void virtual_clock_wants(virtual_clock *clock, virtual_thread *thread, bool woken, int64_t now);

/* `signalled`: the wait turns out to have been ended by another Ruby thread after all. */
void virtual_clock_acquired(virtual_clock *clock, virtual_thread *thread, bool signalled,
                            int64_t wanted_at, int64_t now);

/* `thread` is NULL for a holder that takes no part in the experiment. */
void virtual_clock_released(virtual_clock *clock, virtual_thread *thread, int64_t now);

/*
 * The real time at which the thread stops being early; NEVER while another is ahead in line.
 * Without a speedup nobody is early, even where the VM's queue and the clocks disagree by a hair.
 */
int64_t virtual_clock_due(const virtual_clock *clock, const virtual_thread *thread, int64_t now);

/*
 * When a delayed thread should ask for the GVL again: once it is due, or virtually waiting behind
 * the runner. The VM treats a holder differently while another is queued: it counts its timeslice,
 * with interrupts that throw a running loop out of YJIT.
 */
int64_t virtual_clock_queues_at(const virtual_clock *clock, const virtual_thread *thread,
                                int64_t now);

/* An unpaid thread is about to give the GVL back, and keeps its place in line. */
void virtual_clock_step_aside(virtual_clock *clock, virtual_thread *thread, int64_t now);

/* An unpaid thread starts to run. If it is still early, the rest of its debt is forgiven. */
void virtual_clock_settle(virtual_clock *clock, virtual_thread *thread, int64_t now);

void virtual_clock_set_in_target(virtual_clock *clock, virtual_thread *thread, bool in_target,
                                 int64_t now);

/* So much of the time that it has just run turns out to have been in the target. */
void virtual_clock_credit(virtual_clock *clock, virtual_thread *thread, int64_t in_target);

int64_t virtual_clock_read(const virtual_clock *clock, const virtual_thread *thread, int64_t now);

/* The time that the whole process has reached. */
int64_t virtual_clock_now(const virtual_clock *clock, int64_t now);

#endif
