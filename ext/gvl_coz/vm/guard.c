#include "vm/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

static sigjmp_buf way_out;
static _Atomic pthread_t reader;
static atomic_bool reading;

/* Any other thread's fault repeats on return, until the program's own handler is back to take it.
 */
static void on_fault(int number, siginfo_t *info, void *context) {
    if (reading && pthread_equal(reader, pthread_self())) siglongjmp(way_out, 1);
}

static bool completes(void (*read)(void *), void *data) {
    if (sigsetjmp(way_out, 0)) return false;

    reading = true;
    read(data);
    return true;
}

bool guard_read(void (*read)(void *), void *data) {
    struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction theirs;
    sigemptyset(&ours.sa_mask);
    reader = pthread_self();
    if (sigaction(SIGSEGV, &ours, &theirs) != 0) return false;

    bool completed = completes(read, data);
    reading = false;
    sigaction(SIGSEGV, &theirs, &ours);
    /* Another thread has set a handler meanwhile. */
    if (ours.sa_sigaction != on_fault) sigaction(SIGSEGV, &ours, NULL);
    return completed;
}
