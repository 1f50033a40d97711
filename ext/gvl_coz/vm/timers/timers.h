/* The subscriber that times every thread. All calls need the main Ractor's GVL. */
#ifndef GVL_COZ_TIMERS_H
#define GVL_COZ_TIMERS_H

#include "core/histogram.h"
#include "vm/base/holds.h"
#include "vm/base/registry.h"

typedef struct {
    uint64_t id;
    bool finished, is_main, named;
    thread_times times;
    short_name name;
} thread_reading;

typedef struct {
    thread_times totals;
    histogram waits, holds;
    size_t waiting, count;
    thread_reading *threads; /* the caller frees it */
    int64_t time;
} process_reading;

gvl_coz_status timers_hold(hold_reason reason);
void timers_release(hold_reason reason);
bool timers_held(hold_reason reason);

/* HOLD_MEASURE, from the first block's beginning to the last one's end. */
gvl_coz_status timers_begin_measure(void);
void timers_end_measure(void);

/* The calling thread's record, or NULL unless it is being timed. With the GVL, in any Ractor. */
thread_record *timers_current_thread(void);

/* The time so far in which a thread wanted the GVL and none held it. */
int64_t timers_handover(void);

/* With the GVL. */
const histogram *timers_wait_lengths(void);

/* Returns the length of the step of GC that this ends, if any. */
int64_t timers_gc(thread_record *record, bool entering, int64_t now);

/* Changes whenever the counts start again from zero. */
uint64_t timers_epoch(void);

/* The times of the calling thread, whose record this is. Takes no lock. */
thread_times timers_catch_up(thread_record *record, int64_t now);

/* Each returns false where the answer is not known. */
bool timers_read_current(thread_times *times);
bool timers_read_thread(VALUE thread, thread_reading *reading);
bool timers_read_process(size_t finished_wanted, process_reading *reading);

/* Reads all but the threads, and has `list` add those, with the registry's lock. */
typedef void (*thread_lister)(size_t choice, process_reading *reading);
bool timers_read_totals(thread_lister list, size_t choice, process_reading *reading);

static inline thread_reading timers_reading(const thread_record *record, thread_times times) {
    return (thread_reading){record->id, record->finished, record->is_main, record->named,
                            times,      record->name};
}

void timers_after_fork(void);

#endif
