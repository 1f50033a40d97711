/* The subscribers to GVL events, behind a readers-writer lock. */
#ifndef GVL_COZ_HOOK_LIST_H
#define GVL_COZ_HOOK_LIST_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "include/gvl_coz.h"

/* Further bits of a mask, for gvl_coz's own subscribers. */
enum {
    HOOK_LIST_WAIT_ENDED = 1 << 16, /* only those acquire-exits that did not find the GVL free */
    HOOK_LIST_MAY_WAIT = 1 << 18,   /* only those acquire-enters that might not find it free */
    HOOK_LIST_TRUSTED = 1 << 17     /* never changes the list, so needs no guard against that */
};

typedef struct {
    gvl_coz_subscription id;
    uint32_t events;
    gvl_coz_callback callback;
    void *data;
} subscriber;

typedef struct {
    pthread_rwlock_t lock;
    _Atomic uint32_t wanted_events;
    size_t count;
    gvl_coz_subscription last_id;
    subscriber subscribers[GVL_COZ_MAX_SUBSCRIBERS];
} hook_list;

#define HOOK_LIST_INITIALIZER                                                                      \
    { .lock = PTHREAD_RWLOCK_INITIALIZER }

gvl_coz_status hook_list_add(hook_list *list, uint32_t events, gvl_coz_callback callback,
                             void *data, gvl_coz_subscription *id);
gvl_coz_status hook_list_remove(hook_list *list, gvl_coz_subscription id);
bool hook_list_in_callback(void);
void hook_list_call_guarded(const subscriber *untrusted, const gvl_coz_event *event);

/* In a forked child, where the lock may still count readers that no longer exist. */
gvl_coz_status hook_list_reset_lock(hook_list *list);

/* Lets a dispatcher skip the lock for an event that nobody wants. */
static inline bool hook_list_wants(hook_list *list, uint32_t events) {
    return (atomic_load_explicit(&list->wanted_events, memory_order_relaxed) & events) != 0;
}

/*
 * Calls the subscribers whose masks share a bit with `audience`. It takes no lock, so the caller
 * must know that the list cannot change meanwhile.
 */
static inline void hook_list_call(const hook_list *list, uint32_t audience,
                                  const gvl_coz_event *event) {
    const subscriber *end = list->subscribers + list->count;
    for (const subscriber *each = list->subscribers; each < end; each++) {
        if (!(each->events & audience)) continue;
        if (each->events & HOOK_LIST_TRUSTED) {
            each->callback(event, each->data);
        } else {
            hook_list_call_guarded(each, event);
        }
    }
}

/* The same, from any thread at any time. */
static inline gvl_coz_status hook_list_dispatch(hook_list *list, uint32_t audience,
                                                const gvl_coz_event *event) {
    if (pthread_rwlock_rdlock(&list->lock) != 0) return GVL_COZ_ERROR_FAULT;

    hook_list_call(list, audience, event);
    return pthread_rwlock_unlock(&list->lock) == 0 ? GVL_COZ_OK : GVL_COZ_ERROR_FAULT;
}

#endif
