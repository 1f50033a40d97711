#include "vm/recorder/recorder.h"

#include <errno.h>
#include <ruby.h>
#include <ruby/fiber/scheduler.h>
#include <ruby/thread.h>

#include "vm/base/activities.h"
#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/recorder/allocations.h"
#include "vm/recorder/release_stacks.h"
#include "vm/recorder/replies.h"
#include "vm/timers/timers.h"

recorder_state recorder;

static gvl_coz_subscription subscription;
static recorder_plan settings;
static bool with_stacks;
static VALUE own_thread; /* only compared */

/* Only the holder sets these. Another thread may read them, to learn that it is not the holder. */
static thread_record *_Atomic holder;
static _Atomic uintptr_t holder_native;

bool recorder_running(void) { return subscription != 0; }

const char *recorder_sampler_problem(void) {
    bool avoids = with_stacks && subscription && sampler_avoids_ractors();
    return avoids ? "the sampler stops once a second Ractor runs" : recorder.sampler_problem;
}

void recorder_set_own_thread(VALUE thread) { own_thread = thread; }

void recorder_add(const recorded_event *event) {
    if (subscription) event_buffer_add(recorder.buffer, event);
}

void recorder_log(event_type type, const thread_record *thread, int64_t time, uint64_t first,
                  uint64_t second) {
    if (subscription) recorder_add(&(recorded_event){type, time, thread->id, {first, second}});
}

void recorder_sampled(uint32_t stack) {
    const thread_record *thread = holder;
    if (!thread || !with_stacks) return;

    event_buffer_try_add(recorder.buffer,
                         &(recorded_event){EVENT_SAMPLE, clock_now(), thread->id, {stack}});
}

static bool can_read_stack(const thread_record *own) {
    return with_stacks && !own->ending && !rb_during_gc();
}

uint32_t recorder_stack(const thread_record *own) {
    return can_read_stack(own) ? stacks_capture() : ROOT_NODE;
}

/* The holder, if this event fired on its native thread. */
static const thread_record *holder_if_current(void) {
    const thread_record *thread = holder;
    return thread && holder_native == native_thread() ? thread : NULL;
}

void recorder_slept(unsigned ticks) {
    const thread_record *thread = holder_if_current();
    if (thread) recorder_log(EVENT_SLEPT, thread, clock_now(), recorder_stack(thread), ticks);
}

static void describe_wants(thread_record *thread, const gvl_coz_event *event, uint64_t *fields) {
    recorder_share *share = &thread->recorded;
    if (!(event->flags & GVL_COZ_FLAG_WOKEN)) {
        if (!share->outside) return;
        fields[0] =
            (uint64_t)thread_cpu_while_blocked(&share->cpu, event->since_ns, event->time_ns);
        fields[4] = replies_end_look(&share->replies, event->time_ns);
        return;
    }
    const thread_record *waker = holder_if_current();
    fields[1] = true;
    fields[2] = waker ? waker->id : 0;
    fields[3] = waker ? recorder_stack(waker) : ROOT_NODE;
}

void recorder_check_for_fibers(void) {
    if (!NIL_P(rb_fiber_scheduler_get())) recorder.saw_fiber_scheduler = true;
}

static void follow(thread_record *thread) {
    atomic_store_explicit(&holder_native, native_thread(), memory_order_relaxed);
    atomic_store_explicit(&holder, thread, memory_order_release);
    if (!thread->recorded.kernel_id) {
        thread->recorded.kernel_id = sampler_kernel_id();
        if (thread->recorded.kernel_id) thread->recorded.described = false;
    }
    if (thread->ending) return;

    if (with_stacks) sampler_follow_this_thread();
    recorder_check_for_fibers();
}

static uint64_t describe_acquired(thread_record *thread, const gvl_coz_event *event) {
    if (event->time_ns - event->since_ns >= settings.long_wait && event->thread != own_thread) {
        recorder.long_wait_at = event->time_ns;
    }
    if (event->flags & GVL_COZ_FLAG_PREEMPTED) return ACQUIRED_PREEMPTED;

    /* A timed wait wakes itself even when signalled, but the signal leaves its interrupt set. */
    bool signalled = !thread->recorded.outside && rb_thread_interrupted(event->thread);
    return signalled ? ACQUIRED_SIGNALLED : 0;
}

static void describe_released(thread_record *thread, const gvl_coz_event *event, uint64_t *fields) {
    recorder_share *share = &thread->recorded;
    if (holder_if_current() != thread) return;

    if (with_stacks) sampler_leave_this_thread();
    atomic_store_explicit(&holder, NULL, memory_order_release);
    allocations_settle(thread);
    share->outside = !ruby_thread_has_gvl_p();
    stall stalled =
        thread_cpu_released(&share->cpu, event->since_ns, event->time_ns, share->outside);
    int64_t reply = replies_take(&share->replies);
    if (reply >= 0) recorder_log(EVENT_REPLY, thread, event->time_ns, (uint64_t)reply, 0);

    int64_t ran = event->time_ns - event->since_ns - stalled.length;
    open_query query = open_queries_release(&share->queries, share->outside);
    share->stack =
        can_read_stack(thread) ? release_stack(recorder.guesses, thread, ran, query) : ROOT_NODE;
    fields[0] = share->stack;
    fields[1] = !share->outside;
    fields[3] = (uint64_t)(stalled.length / MICROSECOND);
    fields[4] = stalled.asleep;
    fields[5] = with_stacks ? query.name : 0;
    fields[6] = query.part;
    if (share->outside) replies_begin_look(&share->replies, event->time_ns);
    if (!with_stacks) return;

    int64_t own_cost = clock_now() - event->time_ns;
    fields[2] = (uint64_t)((own_cost + MICROSECOND / 2) / MICROSECOND);
}

/* Hook context. */
static void on_event(const gvl_coz_event *event, void *unused) {
    thread_record *thread = event_record(event);
    int saved_errno = errno;
    recorded_event logged = {.time = event->time_ns, .thread = thread->id};
    if (event->type == GVL_COZ_RELEASE) {
        logged.type = EVENT_RELEASED;
        describe_released(thread, event, logged.fields);
    } else if (event->type == GVL_COZ_ACQUIRE_ENTER) {
        logged.type = EVENT_WANTS;
        describe_wants(thread, event, logged.fields);
    } else if (event->type == GVL_COZ_ACQUIRE_EXIT) {
        logged.type = EVENT_ACQUIRED;
        logged.fields[0] = describe_acquired(thread, event);
        thread_cpu_acquired(&thread->recorded.cpu, event->since_ns, event->time_ns);
        follow(thread);
    } else if (event->type == GVL_COZ_THREAD_EXIT) {
        logged.type = EVENT_THREAD_EXIT;
        logged.fields[0] = thread->ractor != RACTOR_MAIN;
    } else if (thread_state_phase(&thread->state) == PHASE_UNSEEN) {
        return;
    } else {
        const thread_record *creator = holder_if_current();
        logged.type = EVENT_THREAD_START;
        logged.fields[0] = creator ? creator->id : 0;
    }
    event_buffer_add(recorder.buffer, &logged);
    errno = saved_errno;
}

void recorder_log_states(void) {
    if (!take(&registry.lock)) return;

    int64_t now = clock_now();
    for (const thread_record *each = registry.live.first; each; each = each->next) {
        if (each->ractor != RACTOR_MAIN) continue;
        recorder_log(EVENT_STATE, each, now, thread_state_phase(&each->state), 0);
    }
    give(&registry.lock);
}

static void clear_shares(const record_list *list, bool described) {
    for (thread_record *each = list->first; each; each = each->next) {
        each->recorded = (recorder_share){.described = described};
        each->renamed = false;
    }
}

static gvl_coz_status start_logging(void) {
    thread_record *current = hook_current_thread();
    if (!current || !take(&registry.lock)) return GVL_COZ_ERROR_FAULT;
    clear_shares(&registry.live, false);
    clear_shares(&registry.finished, true);
    give(&registry.lock);

    allocations_start();
    activities_hold(HOLD_RECORDING);
    with_stacks = settings.period && stacks_hold(HOLD_RECORDING, settings.native);
    if (with_stacks) {
        if (!settings.all_stacks) recorder.guesses = stack_guesses_new();
        sampler_pace_recording(settings.period);
        recorder.sampler_problem = sampler_start_signalling(HOLD_RECORDING);
    }
    gvl_coz_status status =
        hook_subscribe(GVL_COZ_ALL_EVENTS | HOOK_LIST_TRUSTED, on_event, NULL, &subscription);
    if (status != GVL_COZ_OK) return status;

    follow(current);
    replies_start(!settings.keep);
    return status;
}

gvl_coz_status recorder_begin(const recorder_plan *plan) {
    gvl_coz_status status = timers_hold(HOLD_RECORDING);
    if (status != GVL_COZ_OK) return status;

    settings = *plan;
    recorder = (recorder_state){.buffer = event_buffer_new(plan->bytes, plan->keep)};
    if (!recorder.buffer) {
        timers_release(HOLD_RECORDING);
        return GVL_COZ_ERROR_ARGUMENT;
    }
    status = start_logging();
    if (status != GVL_COZ_OK) recorder_end();
    return status;
}

static void unsubscribe(void) {
    if (subscription) hook_unsubscribe(subscription);
    subscription = 0;
    holder = NULL;
}

void recorder_stop(void) {
    if (!recorder.buffer) return;

    recorder.sampler_problem = recorder_sampler_problem();
    sampler_stop(HOLD_RECORDING);
    replies_stop();
    recorder_log_states();
    unsubscribe();
}

void recorder_drop_writer(void) {
    if (recorder.writer) chunk_writer_abandon(recorder.writer);
    recorder.writer = NULL;
}

void recorder_end(void) {
    if (!recorder.buffer) return;

    recorder_stop();
    recorder_drop_writer();
    if (!faulted()) event_buffer_release(recorder.buffer);
    if (!faulted()) stack_guesses_free(recorder.guesses);
    recorder.buffer = NULL;
    recorder.guesses = NULL;
    stacks_release(HOLD_RECORDING);
    activities_release(HOLD_RECORDING);
    timers_release(HOLD_RECORDING);
}

/* The events so far are the parent's to write. */
void recorder_after_fork(void) {
    if (!recorder.buffer) return;

    unsubscribe();
    replies_after_fork();
    if (recorder.writer) chunk_writer_after_fork(recorder.writer);
    event_buffer_discard(recorder.buffer);
    stack_guesses_free(recorder.guesses);
    recorder = (recorder_state){0};
    activities_release(HOLD_RECORDING);
}
