#include "vm/experiment/delays.h"

#include <errno.h>
#include <ruby.h>
#include <ruby/debug.h>
#include <ruby/thread.h>
#include <sched.h>

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/experiment/experiment_state.h"

/* A thread that makes no marks may be a watchdog or Timeout's, so its debt is soon forgiven. */
#define BYSTANDER_DELAY_CAP (250 * MILLISECOND)
#define WORKER_DELAY_CAP (10 * SECOND)
#define WIPED_STACK_WORDS 256
#define SPIN_SLICE (200 * MICROSECOND)

/* On the delayed thread's stack, so that it outlives a profile that ends meanwhile. */
typedef struct sleeper {
    pthread_cond_t wakeup;
    participant *part; /* NULL once the delay is cancelled */
    int64_t wake_at, give_up_at, charged_to, charged;
    atomic_bool asleep;
    bool slept, interrupted;
} sleeper;

static rb_postponed_job_handle_t job = POSTPONED_JOB_HANDLE_INVALID;

static void wake(sleeper *delay) {
    delay->asleep = false;
    succeeded(pthread_cond_signal(&delay->wakeup));
}

void delays_cancel(participant *part) {
    if (!part->sleeper) return;

    wake(part->sleeper);
    part->sleeper->part = NULL;
    part->sleeper = NULL;
}

/*
 * A core that goes idle comes back slower, with cold caches, and that would be blamed on the
 * program. So where the GVL is idle only because of a delay, the first in line keeps a core busy.
 */
static int64_t start_of_spin(const participant *part, int64_t due) {
    const virtual_clock *clock = &experiment.clock;
    if (due == NEVER || clock->runner) return due;
    return earlier(due, clock->gvl_anchor + later(part->clock.time - clock->gvl_time, 0));
}

/* Only the first in line can be due; whatever lets it go on wakes the one after it. */
void delays_wake_next(int64_t now) {
    if (experiment.clock.speedup == 0) return;

    participant *first = NULL;
    for (virtual_thread *each = experiment.clock.active; each; each = each->next_active) {
        const sleeper *delay = ((participant *)each)->sleeper;
        if (delay && delay->asleep && (!first || each->time < first->clock.time)) {
            first = (participant *)each;
        }
    }
    if (!first) return;

    int64_t due = virtual_clock_queues_at(&experiment.clock, &first->clock, now);
    if (start_of_spin(first, due) < first->sleeper->wake_at - VIRTUAL_TOLERANCE) {
        wake(first->sleeper);
    }
}

static bool create_wakeup(pthread_cond_t *wakeup) {
#ifdef HAVE_PTHREAD_CONDATTR_SETCLOCK
    pthread_condattr_t attributes;
    return succeeded(pthread_condattr_init(&attributes)) &&
           succeeded(pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)) &&
           succeeded(pthread_cond_init(wakeup, &attributes)) &&
           succeeded(pthread_condattr_destroy(&attributes));
#else
    return succeeded(pthread_cond_init(wakeup, NULL));
#endif
}

static void sleep_until(sleeper *delay, int64_t time) {
    delay->wake_at = time;
#ifndef HAVE_PTHREAD_CONDATTR_SETCLOCK
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    time += (int64_t)wall.tv_sec * SECOND + wall.tv_nsec - clock_now();
#endif
    struct timespec until = {.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
    delay->asleep = true;
    int error = pthread_cond_timedwait(&delay->wakeup, &experiment.lock, &until);
    delay->asleep = false;
    if (error != ETIMEDOUT) succeeded(error);
}

static bool spin_until(sleeper *delay, int64_t time) {
    delay->wake_at = time;
    delay->asleep = true;
    give(&experiment.lock);
    while (delay->asleep && clock_now() < time) sched_yield();
    delay->asleep = false;
    return take(&experiment.lock);
}

/* Without the GVL. */
static void *wait_for_turn(void *data) {
    sleeper *delay = data;
    if (!take(&experiment.lock)) return NULL;

    delay->slept = true;
    while (delay->part && !delay->interrupted && !faulted()) {
        int64_t now = clock_now();
        int64_t due = virtual_clock_queues_at(&experiment.clock, &delay->part->clock, now);
        int64_t until = earlier(due, delay->give_up_at);
        if (until <= now) break;

        int64_t spin_from = start_of_spin(delay->part, due);
        if (spin_from > now) {
            sleep_until(delay, earlier(until, spin_from));
        } else if (!spin_until(delay, earlier(until, now + SPIN_SLICE))) {
            return NULL;
        }
    }
    give(&experiment.lock);
    return NULL;
}

/* Ruby calls this for Thread#raise, #kill, #wakeup and signals. */
static void interrupt(void *data) {
    sleeper *delay = data;
    if (!take(&experiment.lock)) return;

    delay->interrupted = true;
    wake(delay);
    give(&experiment.lock);
}

/* With the lock. True if the thread has to sleep; otherwise it has paid. */
static bool step_aside_or_settle(participant *part, sleeper *delay, int64_t now) {
    virtual_clock *clock = &experiment.clock;
    part->sleeper = NULL;
    if (!delay->interrupted && virtual_clock_due(clock, &part->clock, now) > now) {
        if (now < delay->give_up_at) {
            virtual_clock_step_aside(clock, &part->clock, now);
            part->sleeper = delay;
            delay->part = part;
            return true;
        }
        experiment.window.capped |= part->marked_at && !part->clock.idle;
    }
    virtual_clock_settle(clock, &part->clock, now);
    delays_wake_next(now);
    return false;
}

static participant *debtor(void) {
    thread_record *record = experiment.profiling ? hook_current_thread() : NULL;
    if (!record || !record->part.joined) return NULL;

    /* Only this thread takes itself out of these two phases, so no lock is needed to see them. */
    virtual_phase phase = record->part.clock.phase;
    return phase == VIRTUAL_UNPAID || phase == VIRTUAL_DELAYED ? &record->part : NULL;
}

/* Part of a delay only takes the place of a wait for the GVL that the thread would have had anyway.
 */
static void refund(participant *part, const sleeper *delay, int64_t lost) {
    int64_t overcharged = later(delay->charged - later(lost, 0), 0);
    part->unit_delay -= earlier(overcharged, part->unit_delay);
}

static bool must_sleep(sleeper *delay, int64_t began) {
    participant *part = debtor();
    if (!take(&experiment.lock)) return false;

    if (delay->part) delay->part->sleeper = NULL;
    delay->part = NULL;
    bool sleeps = false;
    if (part) {
        int64_t now = clock_now();
        int64_t cap = part->marked_at ? WORKER_DELAY_CAP : BYSTANDER_DELAY_CAP;
        int64_t asleep = delay->slept ? now - delay->charged_to : 0;
        part->unit_delay += asleep;
        delay->charged += asleep;
        delay->charged_to = now;
        int64_t allowed = earlier(began + cap - now, experiment.unit_delay_cap - part->unit_delay);
        delay->give_up_at = earlier(now + allowed, experiment.deadline);
        int64_t place = part->clock.time;
        sleeps = step_aside_or_settle(part, delay, now);
        if (!sleeps) refund(part, delay, now - part->wanted_at - (part->clock.time - place));
    }
    give(&experiment.lock);
    return sleeps;
}

static __attribute__((noinline)) void pay(void) {
    sleeper delay = {0};
    if (!create_wakeup(&delay.wakeup)) return;

    int saved_errno = errno;
    int64_t began = clock_now();
    while (must_sleep(&delay, began)) {
        /* The plain variant would run interrupts here, where a job loses what they raise. */
        delay.slept = false;
        rb_thread_call_without_gvl2(wait_for_turn, &delay, interrupt, &delay);
        if (!delay.slept) delay.interrupted = true;
    }
    succeeded(pthread_cond_destroy(&delay.wakeup));
    errno = saved_errno;
}

/*
 * The GC scans a sleeping thread's stack for anything that looks like a pointer. Leftovers of
 * earlier calls in the gaps of our frames would keep garbage alive, and make delays cost GC time.
 */
static __attribute__((noinline)) void wipe_stack_below(void) {
    volatile uintptr_t words[WIPED_STACK_WORDS];
    for (size_t i = 0; i < WIPED_STACK_WORDS; i++) words[i] = 0;
    (void)words;
}

void delays_pay(void) {
    if (!debtor()) return;
    wipe_stack_below();
    pay();
}

static void pay_in_job(void *unused) {
    if (in_main_ractor()) delays_pay();
}

void delays_request_payment(const participant *holder) {
    /* One that is back from a delay is inside delays_pay already. */
    if (!holder->sleeper) rb_postponed_job_trigger(job);
}

bool delays_prepare(void) {
    if (job == POSTPONED_JOB_HANDLE_INVALID) {
        job = rb_postponed_job_preregister(0, pay_in_job, NULL);
    }
    return job != POSTPONED_JOB_HANDLE_INVALID;
}
