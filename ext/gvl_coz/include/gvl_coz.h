/*
 * Subscribe to gvl_coz's GVL events from another C extension.
 *
 * Add GvlCoz.include_dir to the include path, and `require "gvl_coz"` before loading your
 * extension, so that the two functions below resolve.
 */
#ifndef GVL_COZ_H
#define GVL_COZ_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A gvl_coz accepts every ABI version up to its own. */
#define GVL_COZ_ABI_VERSION 1

#define GVL_COZ_MAX_SUBSCRIBERS 32

/*
 * A thread's acquire-enter, acquire-exit and release always alternate in that order, though a new
 * subscriber may join at any of them. Its exit may follow any of them.
 */
enum {
    GVL_COZ_THREAD_START = 1 << 0,  /* a new thread, or the first sight of an older one */
    GVL_COZ_ACQUIRE_ENTER = 1 << 1, /* it wants the GVL */
    GVL_COZ_ACQUIRE_EXIT = 1 << 2,  /* it has the GVL */
    GVL_COZ_RELEASE = 1 << 3,       /* it is giving the GVL up */
    GVL_COZ_THREAD_EXIT = 1 << 4,   /* it ended, or turned out to belong to another Ractor */
    GVL_COZ_ALL_EVENTS = (1 << 5) - 1
};

enum {
    GVL_COZ_FLAG_WOKEN = 1 << 0,    /* acquire-enter: another thread ended its wait */
    GVL_COZ_FLAG_PREEMPTED = 1 << 1 /* acquire-exit: it had lost the GVL without blocking */
};

/* Fields are only ever appended. Check `size` before reading one that a later ABI added. */
typedef struct gvl_coz_event {
    uint32_t size;
    uint32_t type;
    uint32_t flags;
    int64_t time_ns;    /* on CLOCK_MONOTONIC; never decreases within a thread */
    int64_t since_ns;   /* when the state that this event ends began */
    uint64_t thread_id; /* never reused within a process */
    uintptr_t thread;   /* the Thread's VALUE, for comparison only */
} gvl_coz_event;

/*
 * A callback runs inside the VM's scheduler lock, on any native thread, often without the GVL and
 * at the same time as other callbacks. It may read clocks, use atomics and take a lock that is
 * never held for long or around a call into Ruby. It must not sleep, raise, call Ruby, allocate
 * from Ruby (ruby_xmalloc included), fork, change errno or keep the `event` pointer.
 */
typedef void (*gvl_coz_callback)(const gvl_coz_event *event, void *data);

typedef uint64_t gvl_coz_subscription;

typedef enum gvl_coz_status {
    GVL_COZ_OK = 0,
    GVL_COZ_ERROR_ABI,         /* built against a newer header than the loaded gem */
    GVL_COZ_ERROR_ARGUMENT,    /* a NULL pointer, a bad mask or an unknown subscription */
    GVL_COZ_ERROR_IN_CALLBACK, /* called from inside a callback */
    GVL_COZ_ERROR_NO_GVL,      /* called without the main Ractor's GVL */
    GVL_COZ_ERROR_FULL,        /* GVL_COZ_MAX_SUBSCRIBERS reached */
    GVL_COZ_ERROR_FAULT        /* a lock failed, and gvl_coz has stopped measuring */
} gvl_coz_status;

#if defined(__GNUC__)
#define GVL_COZ_EXPORT __attribute__((visibility("default")))
#else
#define GVL_COZ_EXPORT
#endif

/* Call with the GVL, passing GVL_COZ_ABI_VERSION. A forked child inherits the subscription. */
GVL_COZ_EXPORT gvl_coz_status gvl_coz_subscribe(uint32_t abi_version, uint32_t events,
                                                gvl_coz_callback callback, void *data,
                                                gvl_coz_subscription *subscription);

/* Call with the GVL. After GVL_COZ_OK the callback is not running and never runs again. */
GVL_COZ_EXPORT gvl_coz_status gvl_coz_unsubscribe(gvl_coz_subscription subscription);

#ifdef __cplusplus
}
#endif

#endif
