/*
 * Turns the VM's irregular events for one thread into acquire-enter, acquire-exit and release,
 * strictly alternating. Inline, because it runs three times in every GVL cycle.
 */
#ifndef GVL_COZ_THREAD_STATE_H
#define GVL_COZ_THREAD_STATE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "core/nanoseconds.h"
#include "include/gvl_coz.h"

typedef enum {
    PHASE_UNSEEN, /* older than the hook: its first event tells what it was doing */
    PHASE_BLOCKED,
    PHASE_WAITING,
    PHASE_HOLDING
} thread_phase;

/* The VM orders one thread's events. The fields are atomic for readers on other threads. */
typedef struct {
    _Atomic thread_phase phase;
    _Atomic int64_t since;
} thread_state;

typedef void (*thread_state_emit)(void *context, uint32_t type, int64_t time, int64_t since);

/* Two SUSPENDED events closer than this describe one release. */
#define REPEATED_RELEASE_WINDOW (20 * MICROSECOND)

static inline thread_phase thread_state_phase(const thread_state *state) {
    return atomic_load_explicit(&state->phase, memory_order_acquire);
}

static inline int64_t thread_state_since(const thread_state *state) {
    return atomic_load_explicit(&state->since, memory_order_relaxed);
}

static inline void thread_state_set(thread_state *state, thread_phase phase, int64_t since) {
    atomic_store_explicit(&state->since, since, memory_order_relaxed);
    atomic_store_explicit(&state->phase, phase, memory_order_release);
}

static inline void thread_state_step(thread_state *state, thread_phase phase, uint32_t type,
                                     int64_t now, thread_state_emit emit, void *context) {
    int64_t since = thread_state_since(state);
    int64_t time = later(now, since);
    thread_state_set(state, phase, time);
    emit(context, type, time, since);
}

static inline void thread_state_ready(thread_state *state, int64_t now, thread_state_emit emit,
                                      void *context) {
    thread_phase phase = thread_state_phase(state);
    if (phase == PHASE_WAITING) return;
    if (__builtin_expect(phase == PHASE_HOLDING, 0)) {
        thread_state_step(state, PHASE_BLOCKED, GVL_COZ_RELEASE, now, emit, context);
    }
    thread_state_step(state, PHASE_WAITING, GVL_COZ_ACQUIRE_ENTER, now, emit, context);
}

static inline void thread_state_resumed(thread_state *state, int64_t now, thread_state_emit emit,
                                        void *context) {
    thread_phase phase = thread_state_phase(state);
    if (phase == PHASE_HOLDING) return;
    if (__builtin_expect(phase != PHASE_WAITING, 0)) {
        /* An unseen thread's READY came before the hook did, so it has waited all along. */
        int64_t wanted_at = phase == PHASE_UNSEEN ? thread_state_since(state) : now;
        thread_state_step(state, PHASE_WAITING, GVL_COZ_ACQUIRE_ENTER, wanted_at, emit, context);
    }
    thread_state_step(state, PHASE_HOLDING, GVL_COZ_ACQUIRE_EXIT, now, emit, context);
}

/*
 * The thread is seen running. If no RESUMED said so, it has run since its last event: the VM
 * announces an untimed wait and then skips it when an interrupt is already pending.
 */
static inline void thread_state_running(thread_state *state, thread_state_emit emit,
                                        void *context) {
    thread_state_resumed(state, thread_state_since(state), emit, context);
}

static inline void thread_state_suspended(thread_state *state, int64_t now, thread_state_emit emit,
                                          void *context) {
    thread_phase phase = thread_state_phase(state);
    if (__builtin_expect(phase != PHASE_HOLDING, 0)) {
        bool repeated = now - thread_state_since(state) < REPEATED_RELEASE_WINDOW;
        if (phase == PHASE_BLOCKED && repeated) return;
        thread_state_running(state, emit, context);
    }
    thread_state_step(state, PHASE_BLOCKED, GVL_COZ_RELEASE, now, emit, context);
}

#endif
