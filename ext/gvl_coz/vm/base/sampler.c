#include <ruby.h>

#include "vm/base/sampler.h"

#include <errno.h>
#include <ruby/debug.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "core/quiet_thread.h"
#include "core/sleepiness.h"
#include "vm/base/awake.h"
#include "vm/base/fault.h"
#include "vm/base/guard.h"
#include "vm/base/stacks.h"

#define STACK_FOR_A_READ 2048

typedef enum { NOBODY, FOLLOWING, SIGNALLING } holder_state;

static struct {
    _Atomic holder_state state;
    _Atomic pthread_t thread;
    _Atomic long kernel_id;
} holder;

static sampler_listener listener;
static pthread_t ticker;
static _Atomic hold_set tick_held_for;
static hold_set signal_held_for;
static _Atomic int64_t recording_period = SAMPLER_PERIOD;
static atomic_int ticking; /* a futex, which a fork cannot leave locked */
static atomic_bool signal_pending, lost, beside_ractors;
static _Thread_local bool left_to_fork;
static atomic_int chosen_signal;
static unsigned generation; /* of the sampler: a fork in between changes a thread's kernel id */

/* Samples that the signal handler could not take, and that the holder is to take in a job. */
static atomic_uint postponed;
static atomic_uint slept; /* the ticks that it slept through, which it is to report there */
static rb_postponed_job_handle_t job = POSTPONED_JOB_HANDLE_INVALID;

static sleepiness holders_sleepiness; /* only the ticker uses it */

void sampler_init(sampler_listener given) { listener = given; }

static bool is_holder(void) {
    return holder.state != NOBODY && pthread_equal(holder.thread, pthread_self());
}

/* Any thread can run the job. One long call of C code can be owed many samples. */
static void take_postponed_samples(void *unused) {
    if (!is_holder()) return;

    unsigned ticks = atomic_exchange(&slept, 0);
    if (ticks) listener.on_slept(ticks);

    unsigned count = atomic_exchange(&postponed, 0);
    uint32_t stack = count ? stacks_sample_at_safe_point() : NO_SAMPLE;
    for (; stack != NO_SAMPLE && count; count--) listener.on_sample(stack);
}

static void postpone_sample(void) {
    if (job == POSTPONED_JOB_HANDLE_INVALID) {
        lost = true;
        return;
    }
    postponed++;
    rb_postponed_job_trigger(job);
}

/* Where a fault is blocked, as in a handler of one, a bad read would end the process. */
static bool can_survive_a_fault(const ucontext_t *interrupted) {
    return !sigismember(&interrupted->uc_sigmask, SIGSEGV) &&
           !sigismember(&interrupted->uc_sigmask, SIGBUS);
}

static uint32_t sample(void *context) {
    stack_t alternate;
    if (!can_survive_a_fault(context) || sigaltstack(NULL, &alternate) != 0) return NO_SAMPLE;
    if (!(alternate.ss_flags & SS_ONSTACK)) return stacks_sample(context);

    /* This stack has no guard page. It must fit a fault's frame too, and cannot fit libunwind. */
    size_t room = (uintptr_t)&alternate - (uintptr_t)alternate.ss_sp;
    return room >= alternate.ss_size - room + STACK_FOR_A_READ ? stacks_sample(NULL) : NO_SAMPLE;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (!is_holder()) return;

    int saved_errno = errno;
    signal_pending = false;
    uint32_t stack = sample(context);
    if (stack == UNGUARDED) {
        postpone_sample();
    } else if (stack != NO_SAMPLE) {
        listener.on_sample(stack);
    }
    errno = saved_errno;
}

static bool handler_is_ours(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

#ifdef __linux__
long sampler_kernel_id(void) { return syscall(SYS_gettid); }

static long own_kernel_id(void) {
    static _Thread_local long id;
    static _Thread_local unsigned asked_in;
    if (asked_in != generation) id = sampler_kernel_id();
    asked_in = generation;
    return id;
}

/* The kernel's headers, which name these, are not installed everywhere. */
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

static void pause_ticker(int64_t length) {
    syscall(SYS_futex, &ticking, FUTEX_WAIT_PRIVATE, true, &(struct timespec){.tv_nsec = length});
}

static void wake_ticker(void) { syscall(SYS_futex, &ticking, FUTEX_WAKE_PRIVATE, 1); }
#else
long sampler_kernel_id(void) { return 0; }
static long own_kernel_id(void) { return 0; }
static void pause_ticker(int64_t length) { nanosleep(&(struct timespec){.tv_nsec = length}, NULL); }
static void wake_ticker(void) {}
#endif

/* While the holder cannot leave. From a thread that is not Ruby's, a trigger flags the holder. */
static void follow_sleep(wakefulness found) {
    if (found != ASLEEP && found != AWAKE) return;
    if (!sleepiness_add(&holders_sleepiness, found == ASLEEP)) return;
    if (!(tick_held_for & HOLD_RECORDING) || job == POSTPONED_JOB_HANDLE_INVALID) return;

    slept++;
    rb_postponed_job_trigger(job);
}

static wakefulness signal_if_awake(int number, wakefulness (*look)(pthread_t, long)) {
    holder_state expected = FOLLOWING;
    if (!atomic_compare_exchange_strong(&holder.state, &expected, SIGNALLING))
        return NOT_SEEN_AWAKE;

    if (!handler_is_ours(number)) lost = true;
    wakefulness found = lost ? NOT_SEEN_AWAKE : look(holder.thread, holder.kernel_id);
    if (found == AWAKE) {
        signal_pending = true;
        pthread_kill(holder.thread, number);
    }
    follow_sleep(found);
    holder.state = FOLLOWING;
    return found;
}

static void signal_holder(void) {
    int number = chosen_signal;
    if (!number || signal_if_awake(number, awake_look) != LOOK_AGAIN) return;

    nanosleep(&(struct timespec){.tv_nsec = PAUSE_BEFORE_SECOND_LOOK}, NULL);
    if (chosen_signal == number) signal_if_awake(number, awake_look_again);
}

static void *tick(void *unused) {
    awake_prepare();
    holders_sleepiness = 0;
    /* An uneven beat cannot fall into step with the program's own. */
    for (uint32_t noise = 1; ticking && !faulted(); noise = noise * 1664525U + 1013904223U) {
        int64_t period = tick_held_for == HOLD_RECORDING ? recording_period : SAMPLER_PERIOD;
        int64_t shortest = period * 3 / 4;
        int64_t pause = shortest + (noise >> 8) % (period / 2);
        pause_ticker(pause);
        if (!lost && !beside_ractors && !faulted()) signal_holder();
        listener.on_tick();
    }
    return NULL;
}

void sampler_pace_recording(int64_t period) { recording_period = period; }

const char *sampler_start_ticking(hold_reason reason) {
    tick_held_for |= reason;
    if (!atomic_exchange(&ticking, true) && !quiet_thread_start(&ticker, tick, NULL)) {
        ticking = false;
    }
    return ticking ? NULL : "no thread could be started for the sampler";
}

static bool claim(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0) return false;
    if (action.sa_handler != SIG_DFL && action.sa_sigaction != on_signal) return false;

    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    /* A signal that finds no room on a nearly full stack is a crash, not a SystemStackError. */
    if (!stacks_are_native()) action.sa_flags |= SA_ONSTACK;
    /* Another handler could overrun that small stack, or have its own fault taken for ours. */
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    return sigaction(number, &action, NULL) == 0;
}

const char *sampler_start_signalling(hold_reason reason) {
    if (!frames_understood()) return "this version of gvl_coz cannot read this Ruby's frames";

    int number = handler_is_ours(SIGWINCH) && claim(SIGWINCH) ? SIGWINCH : 0;
    if (!number && claim(SIGURG)) number = SIGURG;
    if (!number && claim(SIGWINCH)) number = SIGWINCH;
    if (!number) return "the program handles both SIGURG and SIGWINCH, and the sampler needs one";

    guard_install();
    if (job == POSTPONED_JOB_HANDLE_INVALID) {
        job = rb_postponed_job_preregister(0, take_postponed_samples, NULL);
    }
    generation++;
    lost = false;
    chosen_signal = number;
    signal_held_for |= reason;
    return sampler_start_ticking(reason);
}

static void give_signal_back(void) {
    int number = atomic_exchange(&chosen_signal, 0);
    if (number && handler_is_ours(number)) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

void sampler_stop(hold_reason reason) {
    sampler_leave_this_thread();
    tick_held_for &= ~(hold_set)reason;
    signal_held_for &= ~(hold_set)reason;
    if (!tick_held_for && atomic_exchange(&ticking, false)) {
        wake_ticker();
        succeeded(pthread_join(ticker, NULL));
    }
    fault_warn(); /* The ticker has no standard error. */
    if (signal_held_for) return;

    give_signal_back();
    lost = beside_ractors = false;
}

bool sampler_lost_signal(void) { return lost; }

void sampler_avoid_ractors(void) {
    if (chosen_signal) beside_ractors = true;
}

bool sampler_avoids_ractors(void) { return beside_ractors; }

void sampler_follow_this_thread(void) {
    if (!chosen_signal || holder.state != NOBODY) return;

    atomic_store_explicit(&postponed, 0, memory_order_relaxed);
    atomic_store_explicit(&slept, 0, memory_order_relaxed);
    atomic_store_explicit(&holder.thread, pthread_self(), memory_order_relaxed);
    atomic_store_explicit(&holder.kernel_id, own_kernel_id(), memory_order_relaxed);
    atomic_store_explicit(&holder.state, FOLLOWING, memory_order_release);
}

void sampler_leave_this_thread(void) {
    holder_state expected = FOLLOWING;
    while (!atomic_compare_exchange_strong(&holder.state, &expected, NOBODY)) {
        if (expected == NOBODY) return;
        expected = FOLLOWING;
        sched_yield();
    }
    /* Returning from any system call delivers a signal that is still on its way. */
    if (signal_pending && atomic_exchange(&signal_pending, false)) sched_yield();
}

/* On older kernels a signal restarts a fork, so one that outlasts a tick would never end. */
void sampler_before_fork(void) {
    left_to_fork = is_holder();
    if (left_to_fork) sampler_leave_this_thread();
}

void sampler_resume_after_fork(void) {
    if (left_to_fork) sampler_follow_this_thread();
}

void sampler_after_fork(void) {
    holder.state = NOBODY;
    ticking = false;
    signal_pending = beside_ractors = false;
    tick_held_for = signal_held_for = 0;
    give_signal_back();
}
