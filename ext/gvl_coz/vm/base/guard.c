#include "vm/base/guard.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

/* The handler that ours took the place of. */
typedef struct {
    struct sigaction action;
    atomic_bool used; /* matters if it asked to be called only once */
} earlier_handler;

static earlier_handler before_segv, before_bus;
static _Atomic pid_t installing_in;
static bool installed;
static atomic_bool displaced;

static sigjmp_buf way_out;
static _Atomic pthread_t reader;
static atomic_bool reading;

/* By kill or its like, and not by a bad access. */
static bool was_sent(const siginfo_t *info) {
    return info->si_code <= 0 || info->si_code == SI_USER || info->si_code == SI_QUEUE;
}

/* A bad access happens again on return, so the core dump shows where it was. */
static void end_process(int number, const siginfo_t *info) {
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (was_sent(info)) (void)raise(number);
}

static void pass_on(earlier_handler *earlier, int number, siginfo_t *info, void *context) {
    const struct sigaction *action = &earlier->action;
    bool used_up = (action->sa_flags & SA_RESETHAND) && atomic_exchange(&earlier->used, true);
    if (action->sa_handler == SIG_IGN && was_sent(info)) return;

    if (used_up || action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        end_process(number, info);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

static void on_fault(int number, siginfo_t *info, void *context) {
    if (reading && pthread_equal(reader, pthread_self()) && !was_sent(info)) {
        siglongjmp(way_out, 1);
    }
    /* The kernel installs this handler a moment before it tells us which one it replaced. */
    int saved_errno = errno;
    while (installing_in && installing_in == getpid()) sched_yield();
    errno = saved_errno;
    pass_on(number == SIGSEGV ? &before_segv : &before_bus, number, info, context);
}

/* With the earlier handler's mask and flags, so that it runs on the stack that it expects. */
static void install(int number, earlier_handler *earlier) {
    sigaction(number, NULL, &earlier->action);
    struct sigaction ours = earlier->action;
    ours.sa_sigaction = on_fault;
    ours.sa_flags = (int)((unsigned)ours.sa_flags & ~(unsigned)SA_RESETHAND) | SA_SIGINFO;
    sigaction(number, &ours, &earlier->action);
}

void guard_install(void) {
    if (installed) return;

    /* On this thread, a handler would wait for ever for the installing to end. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    installed = true;
    installing_in = getpid();
    install(SIGSEGV, &before_segv);
    install(SIGBUS, &before_bus);
    installing_in = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A library that restores our handler with signal() drops its flags. */
static bool comes_to_us(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_sigaction == on_fault &&
           (action.sa_flags & SA_SIGINFO);
}

bool guard_in_place(void) {
    if (!displaced) displaced = !comes_to_us(SIGBUS) || !comes_to_us(SIGSEGV);
    return !displaced;
}

static bool completes(void (*read)(void *), void *data) {
    if (sigsetjmp(way_out, 0)) return false;

    reading = true;
    read(data);
    return true;
}

bool guard_read(void (*read)(void *), void *data) {
    reader = pthread_self();
    bool completed = completes(read, data);
    reading = false;
    return completed;
}
