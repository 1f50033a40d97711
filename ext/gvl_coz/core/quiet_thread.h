/* Native threads of our own, to which none of the program's signals can be delivered. */
#ifndef GVL_COZ_QUIET_THREAD_H
#define GVL_COZ_QUIET_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

static inline bool quiet_thread_start(pthread_t *thread, void *(*run)(void *), void *data) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/*
 * Gives the calling thread an empty table of descriptors, which the program cannot close or reuse
 * and no child inherits. The thread then has no standard error. It needs Linux 5.9.
 */
static inline bool quiet_thread_own_descriptors(void) {
#ifdef SYS_close_range
    enum { UNSHARE = 1U << 1 }; /* CLOSE_RANGE_UNSHARE, which older headers lack */
    return syscall(SYS_close_range, 0U, ~0U, UNSHARE) == 0;
#else
    return false;
#endif
}

#endif
