#include "vm/base/registry.h"

#include <errno.h>

thread_registry registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static thread_record *_Atomic allocated;
static thread_record *spare;
static uint64_t last_id;

static void append(record_list *list, thread_record *record) {
    record->next = NULL;
    record->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = record;
    list->last = record;
    list->count++;
}

static void detach(record_list *list, thread_record *record) {
    *(record->previous ? &record->previous->next : &list->first) = record->next;
    *(record->next ? &record->next->previous : &list->last) = record->previous;
    list->count--;
}

static void recycle(thread_record *record) {
    record->thread = 0;
    record->next = spare;
    spare = record;
}

static void enter_bucket(thread_record *record) {
    thread_record *_Atomic *bucket = registry_bucket(record->thread);
    record->next_in_bucket = *bucket;
    *bucket = record;
}

static void leave_bucket(thread_record *record) {
    thread_record *_Atomic *bucket = registry_bucket(record->thread);
    thread_record *before = *bucket;
    if (before == record) {
        *bucket = record->next_in_bucket;
        return;
    }
    while (before->next_in_bucket != record) before = before->next_in_bucket;
    before->next_in_bucket = record->next_in_bucket;
}

thread_record *registry_find(VALUE thread) {
    thread_record *record = *registry_bucket(thread);
    while (record && record->thread != thread) record = record->next_in_bucket;
    if (record) {
        /* To the front, where registry_peek looks. */
        leave_bucket(record);
        enter_bucket(record);
    }
    return record;
}

static thread_record *allocate(void) {
    int saved_errno = errno;
    thread_record *record = calloc(1, sizeof *record);
    errno = saved_errno;
    if (!record) {
        fault("out of memory");
        return NULL;
    }
    record->next_allocated = allocated;
    allocated = record;
    return record;
}

thread_record *registry_allocate(VALUE thread) {
    thread_record *record = spare ? spare : allocate();
    if (!record) return NULL;

    spare = record->next;
    /* All but the last field, which the GC may be following. */
    memset(record, 0, offsetof(thread_record, next_allocated));
    record->id = ++last_id;
    record->thread = thread;
    return record;
}

void registry_publish(thread_record *record) {
    append(&registry.live, record);
    enter_bucket(record);
}

static void forget_oldest_finished(void) {
    thread_record *oldest = registry.finished.first;
    if (oldest->thread) registry.untagged--;
    detach(&registry.finished, oldest);
    recycle(oldest);
}

static void remove_live(thread_record *record) {
    leave_bucket(record);
    detach(&registry.live, record);
}

void registry_retire(thread_record *record) {
    remove_live(record);
    if (record->ractor != RACTOR_MAIN) {
        recycle(record);
        return;
    }
    record->finished = true;
    if (record->tagged) {
        record->thread = 0;
    } else {
        registry.untagged++;
    }
    append(&registry.finished, record);
    if (registry.finished.count > FINISHED_THREADS_KEPT) forget_oldest_finished();
}

void registry_clear(void) {
    while (registry.finished.first) forget_oldest_finished();
    while (registry.live.first) {
        thread_record *record = registry.live.first;
        remove_live(record);
        recycle(record);
    }
}

/* Another thread may have been changing the lists, so only the chain of allocations is trusted. */
void registry_after_fork(void) {
    if (!allocated) return;

    registry = (thread_registry){.lock = PTHREAD_MUTEX_INITIALIZER};
    spare = NULL;
    for (thread_record *each = allocated; each; each = each->next_allocated) recycle(each);
}

/* Without the lock: under ObjectSpace.dump_all, rb_gc_mark writes a file and switches threads. */
static void pin_threads(void *unused) {
    for (const thread_record *each = allocated; each; each = each->next_allocated) {
        VALUE thread = each->thread;
        if (thread) rb_gc_mark(thread);
    }
}

void registry_init(void) {
    static const rb_data_type_t type = {.wrap_struct_name = "gvl_coz/registry",
                                        .function = {.dmark = pin_threads}};
    rb_gc_register_mark_object(TypedData_Wrap_Struct(0, &type, &registry));
}
