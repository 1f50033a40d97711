/*
 * A record for every thread seen while the hook is on.
 *
 * Records are found by the Thread's address, without reading the object: a hook may run beside a
 * compacting GC that has protected its page. They are reused but never freed, so a stale pointer
 * cannot crash the process.
 */
#ifndef GVL_COZ_REGISTRY_H
#define GVL_COZ_REGISTRY_H

#include <ruby.h>

#include "core/activity.h"
#include "core/stopwatch.h"
#include "vm/base/fault.h"
#include "vm/base/thread_shares.h"

#define FINISHED_THREADS_KEPT 1024
#define REGISTRY_BUCKET_BITS 12

typedef enum { RACTOR_UNKNOWN, RACTOR_MAIN, RACTOR_OTHER } ractor_kind;

typedef struct thread_record {
    _Atomic VALUE thread; /* 0 once it has finished and been tagged */
    uint64_t id;
    _Atomic ractor_kind ractor;
    thread_state state;
    uintptr_t released_on; /* a native thread */
    bool asked_itself, asked_right_after_release;
    bool alone; /* it found the GVL free, and no other thread has had an event since */
    stopwatch watch;
    thread_times in_periods; /* see vm/timers/periods.h */
    bool listed_as_finished;

    bool ending; /* its block has returned */
    bool finished, tagged, is_main, named;
    bool renamed; /* its name or priority has changed since a recording last took them */
    int priority;
    struct thread_record *next, *previous, *next_in_bucket;
    short_name name;
    participant part;
    activity doing;
    blame_share blame;
    recorder_share recorded;
    struct thread_record *next_allocated; /* last; see registry_allocate */
} thread_record;

typedef struct {
    thread_record *first, *last;
    size_t count;
} record_list;

typedef struct {
    pthread_mutex_t lock; /* never held around a call into Ruby */
    record_list live, finished;
    size_t untagged;
    thread_record *_Atomic buckets[1 << REGISTRY_BUCKET_BITS];
} thread_registry;

extern __attribute__((visibility("hidden"))) thread_registry registry;

static inline thread_record *_Atomic *registry_bucket(VALUE thread) {
    return &registry.buckets[((uint64_t)thread * UINT64_C(0x9E3779B97F4A7C15)) >>
                             (64 - REGISTRY_BUCKET_BITS)];
}

/* Any context, no lock. NULL does not mean that there is no record. */
static inline thread_record *registry_peek(VALUE thread) {
    thread_record *record = atomic_load_explicit(registry_bucket(thread), memory_order_acquire);
    return record && atomic_load_explicit(&record->thread, memory_order_relaxed) == thread ? record
                                                                                           : NULL;
}

/* Any context, with the lock. */
thread_record *registry_find(VALUE thread);
thread_record *registry_allocate(VALUE thread);
void registry_publish(thread_record *record);
void registry_retire(thread_record *record);
void registry_clear(void);

void registry_init(void);
void registry_after_fork(void);

#endif
