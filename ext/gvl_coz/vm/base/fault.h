/* What happens when gvl_coz itself fails: it stops measuring for good, and warns once. */
#ifndef GVL_COZ_FAULT_H
#define GVL_COZ_FAULT_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

extern __attribute__((visibility("hidden"))) const char *_Atomic fault_cause;

/* Any context. `cause` must be a literal. */
__attribute__((cold)) void fault(const char *cause);

/* Gives the warning, if there is a fault and its own thread had no standard error. */
void fault_warn(void);

static inline bool faulted(void) {
    return atomic_load_explicit(&fault_cause, memory_order_relaxed) != NULL;
}

/* Takes a pthread function's result. */
static inline bool succeeded(int error) {
    if (error) fault("a lock failed");
    return !error;
}

static inline bool take(pthread_mutex_t *mutex) { return succeeded(pthread_mutex_lock(mutex)); }
static inline void give(pthread_mutex_t *mutex) { succeeded(pthread_mutex_unlock(mutex)); }

#endif
