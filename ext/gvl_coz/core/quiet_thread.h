/* Native threads of our own, to which none of the program's signals can be delivered. */
#ifndef GVL_COZ_QUIET_THREAD_H
#define GVL_COZ_QUIET_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

static inline bool quiet_thread_start(pthread_t *thread, void *(*run)(void *), void *data) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

#endif
