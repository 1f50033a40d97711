#include "core/virtual_clock.h"

#include <stddef.h>

#define HANDOVER_SMOOTHING 1024
#define FEWEST_HANDOVERS 256

/* A driver that sends without the GVL runs this little before it waits. */
#define BEFORE_WAITING (100 * MICROSECOND)

static bool is_in_line(const virtual_thread *thread) {
    return thread->phase != VIRTUAL_BLOCKED && thread->phase != VIRTUAL_RUNNING;
}

static int64_t shrink(const virtual_clock *clock, bool slow, int64_t real) {
    return slow ? real - (int64_t)((double)real * clock->speedup) : real;
}

static int64_t stretch(const virtual_clock *clock, bool slow, int64_t length) {
    return slow ? (int64_t)((double)length / (1 - clock->speedup)) : length;
}

static int64_t since_anchor(const virtual_clock *clock, const virtual_thread *thread, int64_t now) {
    return shrink(clock, thread->in_target, later(now - thread->anchor, 0));
}

int64_t virtual_clock_read(const virtual_clock *clock, const virtual_thread *thread, int64_t now) {
    return is_in_line(thread) ? thread->time : thread->time + since_anchor(clock, thread, now);
}

/* A thread is filed anew whenever its phase changes, or its clock or rate while it is blocked. */
static void file(virtual_clock *clock, virtual_thread *thread) {
    if (thread->phase == VIRTUAL_BLOCKED) {
        int64_t since_switch =
            shrink(clock, thread->in_target, thread->anchor - clock->switched_at);
        linked_heap_add(&clock->blocked[thread->in_target], &thread->among_blocked,
                        thread->time - since_switch);
        return;
    }
    thread->previous_active = NULL;
    thread->next_active = clock->active;
    if (clock->active) clock->active->previous_active = thread;
    clock->active = thread;
}

static void unfile(virtual_clock *clock, virtual_thread *thread) {
    if (thread->phase == VIRTUAL_BLOCKED) {
        linked_heap_remove(&clock->blocked[thread->in_target], &thread->among_blocked);
        return;
    }
    virtual_thread *previous = thread->previous_active;
    if (thread->next_active) thread->next_active->previous_active = previous;
    *(previous ? &previous->next_active : &clock->active) = thread->next_active;
}

static void set_phase(virtual_clock *clock, virtual_thread *thread, virtual_phase phase) {
    unfile(clock, thread);
    thread->phase = phase;
    file(clock, thread);
}

/* The slowest clock of the blocked threads inside or outside the target; NEVER if there are none.
 */
static int64_t slowest_blocked(const virtual_clock *clock, bool in_target, int64_t now) {
    const char *least = (const char *)clock->blocked[in_target].least;
    if (!least) return NEVER;

    const void *thread = least - offsetof(virtual_thread, among_blocked);
    return virtual_clock_read(clock, thread, now);
}

/* A placebo holds everyone back as a thread would that never left the target. */
static int64_t placebo_time(const virtual_clock *clock, int64_t now) {
    return clock->switched_at + shrink(clock, true, now - clock->switched_at);
}

static int64_t runner_time(const virtual_clock *clock, int64_t now) {
    return clock->runner ? virtual_clock_read(clock, clock->runner, now) : clock->gvl_time;
}

/* The clock of whoever woke a thread just now. A timed wait ends a moment after the signal. */
static int64_t waker_time(const virtual_clock *clock, int64_t now) {
    return runner_time(clock, now) + (clock->runner ? 0 : later(now - clock->gvl_anchor, 0));
}

int64_t virtual_clock_now(const virtual_clock *clock, int64_t now) {
    int64_t slowest = waker_time(clock, now);
    if (clock->mode == VIRTUAL_PLACEBO) slowest = earlier(slowest, placebo_time(clock, now));
    slowest = earlier(slowest, slowest_blocked(clock, false, now));
    slowest = earlier(slowest, slowest_blocked(clock, true, now));
    for (const virtual_thread *each = clock->active; each; each = each->next_active) {
        if (is_in_line(each) && clock->mode != VIRTUAL_NO_GVL) continue;
        slowest = earlier(slowest, virtual_clock_read(clock, each, now));
    }
    return clock->mode == VIRTUAL_NO_GVL ? slowest : later(slowest, runner_time(clock, now));
}

static void set_time(virtual_thread *thread, int64_t time, int64_t now) {
    thread->time = thread->time_if_woken = thread->time_if_outside = time;
    thread->anchor = now;
    thread->ran = 0;
}

void virtual_clock_switch(virtual_clock *clock, double speedup, virtual_mode mode, int64_t now) {
    clock->speedup = speedup;
    clock->mode = mode;
    clock->switched_at = clock->gvl_time = clock->gvl_anchor = now;
    clock->active = NULL;
    clock->blocked[false] = clock->blocked[true] = (linked_heap){0};
    for (virtual_thread *each = clock->threads; each; each = each->next) {
        set_time(each, now, now);
        each->sent_at = 0;
        file(clock, each);
    }
}

void virtual_clock_add(virtual_clock *clock, virtual_thread *thread, virtual_phase phase,
                       int64_t now) {
    int64_t time = virtual_clock_now(clock, now);
    *thread = (virtual_thread){.next = clock->threads, .phase = phase, .handover = -1};
    set_time(thread, time, now);
    if (thread->next) thread->next->previous = thread;
    clock->threads = thread;
    file(clock, thread);
    if (phase == VIRTUAL_RUNNING) clock->runner = thread;
}

void virtual_clock_remove(virtual_clock *clock, virtual_thread *thread) {
    if (clock->runner == thread) clock->runner = NULL;
    unfile(clock, thread);
    if (thread->next) thread->next->previous = thread->previous;
    *(thread->previous ? &thread->previous->next : &clock->threads) = thread->next;
}

/* A service works on while its client is delayed, so the wait for its reply runs from the send. */
static int64_t end_of_wait(const virtual_clock *clock, virtual_thread *thread, int64_t now) {
    int64_t time = virtual_clock_read(clock, thread, now);
    if (thread->released_at - thread->acquired_at > BEFORE_WAITING) thread->sent_at = 0;
    int64_t sent_at = thread->sent_at;
    if (now - thread->released_at > SHORTEST_WAIT_FOR_A_REPLY) {
        thread->sent_at = 0;
        if (sent_at)
            return later(time, thread->sent_time + shrink(clock, thread->in_target, now - sent_at));
    } else if (!sent_at) {
        thread->sent_at = now;
        thread->sent_time = time;
    }
    return time;
}

void virtual_clock_wants(virtual_clock *clock, virtual_thread *thread, bool woken, int64_t now) {
    if (thread->phase != VIRTUAL_BLOCKED) return;

    int64_t if_woken = later(thread->time, waker_time(clock, now));
    int64_t if_outside = end_of_wait(clock, thread, now);
    if (woken) {
        if_outside = if_woken;
    } else if (thread->idle && !thread->in_target) {
        if_outside = later(thread->time, virtual_clock_now(clock, now));
    }
    /* Which it was is known only once it has the GVL. Until then nobody may pass either place. */
    set_time(thread, earlier(if_woken, if_outside), now);
    thread->time_if_woken = if_woken;
    thread->time_if_outside = if_outside;
    set_phase(clock, thread, VIRTUAL_QUEUED);
}

/* Among delays, hand-overs are not what they would be: a delayed thread keeps its core awake. */
static void note_handover(virtual_clock *clock, virtual_thread *thread) {
    if (clock->speedup > 0 && clock->undelayed_handovers >= FEWEST_HANDOVERS) {
        thread->handover = -1;
        return;
    }
    clock->undelayed_handovers += clock->speedup == 0;
    clock->handovers++;
    clock->usual_handover +=
        (thread->handover - clock->usual_handover) / earlier(clock->handovers, HANDOVER_SMOOTHING);
}

void virtual_clock_acquired(virtual_clock *clock, virtual_thread *thread, bool signalled,
                            int64_t wanted_at, int64_t now) {
    virtual_clock_wants(clock, thread, false, wanted_at);
    if (thread->phase == VIRTUAL_RUNNING) return;
    if (thread->phase == VIRTUAL_QUEUED) {
        thread->time = signalled ? thread->time_if_woken : thread->time_if_outside;
    }
    set_phase(clock, thread, VIRTUAL_UNPAID);
    thread->anchor = thread->acquired_at = now;
    thread->handover = -1;
    if (wanted_at <= clock->last_real_release) {
        thread->handover = later(now - clock->last_real_release, 0);
        note_handover(clock, thread);
    }
}

int64_t virtual_clock_due(const virtual_clock *clock, const virtual_thread *thread, int64_t now) {
    if (clock->speedup == 0) return now;

    int64_t place = thread->time - VIRTUAL_TOLERANCE;
    int64_t delay =
        clock->mode == VIRTUAL_PLACEBO ? stretch(clock, true, place - placebo_time(clock, now)) : 0;
    for (int in_target = 0; in_target < 2; in_target++) {
        int64_t slowest = slowest_blocked(clock, in_target, now);
        if (slowest < place) delay = later(delay, stretch(clock, in_target, place - slowest));
    }
    for (const virtual_thread *other = clock->active; other; other = other->next_active) {
        int64_t behind = place - virtual_clock_read(clock, other, now);
        if (behind <= 0) continue;
        if (is_in_line(other)) return NEVER;
        delay = later(delay, stretch(clock, other->in_target, behind));
    }
    return now + later(delay, 0);
}

int64_t virtual_clock_queues_at(const virtual_clock *clock, const virtual_thread *thread,
                                int64_t now) {
    int64_t due = virtual_clock_due(clock, thread, now);
    if (due == NEVER || !clock->runner) return due;

    int64_t behind = later(thread->time - runner_time(clock, now), 0);
    return earlier(due, now + stretch(clock, clock->runner->in_target, behind));
}

void virtual_clock_step_aside(virtual_clock *clock, virtual_thread *thread, int64_t now) {
    thread->ran += since_anchor(clock, thread, now);
    set_phase(clock, thread, VIRTUAL_DELAYED);
}

/*
 * Waking the next holder takes time, but only if the GVL was taken when it asked. Delays change
 * who really finds it taken, so the virtual order decides who is charged.
 */
static int64_t start_time(const virtual_clock *clock, const virtual_thread *thread) {
    if (thread->time > clock->gvl_time || clock->mode == VIRTUAL_NO_GVL) return thread->time;
    return clock->gvl_time + (thread->handover < 0 ? clock->usual_handover : thread->handover);
}

static void start_running(virtual_clock *clock, virtual_thread *thread, int64_t now) {
    set_time(thread, start_time(clock, thread) + thread->ran + since_anchor(clock, thread, now),
             now);
    set_phase(clock, thread, VIRTUAL_RUNNING);
    clock->runner = thread;
}

void virtual_clock_settle(virtual_clock *clock, virtual_thread *thread, int64_t now) {
    if (virtual_clock_due(clock, thread, now) > now) {
        thread->time = earlier(thread->time, virtual_clock_now(clock, now));
    }
    start_running(clock, thread, now);
}

void virtual_clock_released(virtual_clock *clock, virtual_thread *thread, int64_t now) {
    clock->last_real_release = now;
    if (!thread || thread->phase == VIRTUAL_DELAYED) return;

    bool out_of_turn = false;
    int64_t ran = since_anchor(clock, thread, now);
    if (thread->phase == VIRTUAL_UNPAID) {
        out_of_turn = virtual_clock_due(clock, thread, now) > now;
        start_running(clock, thread, now);
    }
    set_time(thread, virtual_clock_read(clock, thread, now), now);
    set_phase(clock, thread, VIRTUAL_BLOCKED);
    thread->released_at = now;
    clock->runner = NULL;
    /* One that never got to pay keeps its debt, and must not drag the others forward with it. */
    clock->gvl_time = out_of_turn ? clock->gvl_time + ran : later(clock->gvl_time, thread->time);
    if (clock->mode == VIRTUAL_NO_GVL) clock->gvl_time = thread->time;
    clock->gvl_anchor = now;
}

void virtual_clock_credit(virtual_clock *clock, virtual_thread *thread, int64_t in_target) {
    unfile(clock, thread);
    *(is_in_line(thread) ? &thread->ran : &thread->time) -=
        in_target - shrink(clock, true, in_target);
    file(clock, thread);
}

void virtual_clock_set_in_target(virtual_clock *clock, virtual_thread *thread, bool in_target,
                                 int64_t now) {
    unfile(clock, thread);
    if (!is_in_line(thread)) set_time(thread, virtual_clock_read(clock, thread, now), now);
    thread->in_target = in_target;
    file(clock, thread);
}
