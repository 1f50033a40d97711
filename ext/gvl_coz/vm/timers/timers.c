#include "vm/timers/timers.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/identity.h"
#include "vm/base/tracepoints.h"

#define TIMED_EVENTS                                                                               \
    (GVL_COZ_THREAD_START | HOOK_LIST_WAIT_ENDED | GVL_COZ_RELEASE | GVL_COZ_THREAD_EXIT |         \
     HOOK_LIST_TRUSTED)

static hold_set held_for;
static size_t open_measures;
static gvl_coz_subscription subscription;
static uint64_t epoch;
static int64_t started_at;

/* Written only by the GVL's holder, so they need no atomics. */
static histogram wait_lengths, hold_lengths;
static int64_t gc_entered_at, released_at, handover;

/* Under the registry's lock. */
static thread_times finished_totals;

static void catch_up(thread_record *record, int64_t now) {
    if (record->finished) return;

    thread_phase phase = thread_state_phase(&record->state);
    stopwatch_catch_up(&record->watch, phase, thread_state_since(&record->state), now);
}

/* Hook context. An uncontended cycle comes here once, at its release. */
static void on_event(const gvl_coz_event *event, void *unused) {
    thread_record *record = event_record(event);
    if (event->type == GVL_COZ_RELEASE) {
        stopwatch_released(&record->watch, event->since_ns, event->time_ns);
        released_at = event->time_ns;
        histogram_add(&hold_lengths, event->time_ns - event->since_ns);
    } else if (event->type == GVL_COZ_ACQUIRE_EXIT) {
        stopwatch_acquired(&record->watch, event->since_ns, event->time_ns,
                           event->flags & GVL_COZ_FLAG_PREEMPTED);
        handover += later(event->time_ns - later(released_at, event->since_ns), 0);
        histogram_add(&wait_lengths, event->time_ns - event->since_ns);
    } else if (event->type == GVL_COZ_THREAD_START) {
        record->watch.counted_to = later(event->time_ns, started_at);
    } else if (record->ractor == RACTOR_MAIN) {
        catch_up(record, event->time_ns);
        thread_times_add(&finished_totals, &record->watch.times);
    }
}

int64_t timers_gc(thread_record *record, bool entering, int64_t now) {
    int64_t length = !entering && gc_entered_at ? later(now - gc_entered_at, 0) : 0;
    gc_entered_at = entering ? now : 0;
    record->watch.times.gc += length;
    return length;
}

static void restart_watches(const record_list *list) {
    for (thread_record *each = list->first; each; each = each->next) {
        each->watch = (stopwatch){.counted_to = started_at};
    }
}

static void restart_counts(void) {
    if (!take(&registry.lock)) return;

    epoch++;
    started_at = clock_now();
    gc_entered_at = 0;
    wait_lengths = hold_lengths = (histogram){0};
    finished_totals = (thread_times){0};
    restart_watches(&registry.live);
    restart_watches(&registry.finished);
    give(&registry.lock);
}

gvl_coz_status timers_hold(hold_reason reason) {
    if (!subscription) {
        gvl_coz_status status = hook_subscribe(TIMED_EVENTS, on_event, NULL, &subscription);
        if (status != GVL_COZ_OK) return status;
        restart_counts();
        tracepoints_switch(true);
    }
    held_for |= reason;
    return GVL_COZ_OK;
}

static void unsubscribe_unless_held(void) {
    if (held_for) return;

    if (subscription) hook_unsubscribe(subscription);
    subscription = 0;
}

void timers_release(hold_reason reason) {
    if (!timers_held(reason)) return;

    held_for &= ~(hold_set)reason;
    unsubscribe_unless_held();
    tracepoints_switch(subscription != 0);
}

bool timers_held(hold_reason reason) { return held_for & reason; }

gvl_coz_status timers_begin_measure(void) {
    gvl_coz_status status = timers_hold(HOLD_MEASURE);
    if (status == GVL_COZ_OK) open_measures++;
    return status;
}

void timers_end_measure(void) {
    if (--open_measures == 0) timers_release(HOLD_MEASURE);
}

thread_record *timers_current_thread(void) {
    return subscription && in_main_ractor() ? hook_current_thread() : NULL;
}

int64_t timers_handover(void) { return handover; }

const histogram *timers_wait_lengths(void) { return &wait_lengths; }

uint64_t timers_epoch(void) { return epoch; }

thread_times timers_catch_up(thread_record *record, int64_t now) {
    catch_up(record, now);
    return record->watch.times;
}

bool timers_read_current(thread_times *times) {
    thread_record *record = subscription ? hook_current_thread() : NULL;
    if (!record) return false;

    *times = timers_catch_up(record, clock_now());
    return true;
}

static bool lock_for_reading(void) {
    return subscription && hook_current_thread() && take(&registry.lock);
}

bool timers_read_thread(VALUE thread, thread_reading *reading) {
    uint64_t id = identity_of(thread);
    if (!lock_for_reading()) return false;

    thread_record *record = registry_find(thread);
    if (!record) {
        record = registry.finished.last;
        while (record && record->id != id) record = record->previous;
    }
    bool known = record && record->ractor == RACTOR_MAIN;
    if (known) *reading = timers_reading(record, timers_catch_up(record, clock_now()));
    give(&registry.lock);
    return known;
}

static void add_live_threads(process_reading *reading) {
    for (thread_record *each = registry.live.first; each; each = each->next) {
        if (each->ractor != RACTOR_MAIN) continue;
        catch_up(each, reading->time);
        reading->waiting += thread_state_phase(&each->state) == PHASE_WAITING;
        thread_times_add(&reading->totals, &each->watch.times);
    }
}

bool timers_read_totals(thread_lister list, size_t choice, process_reading *reading) {
    if (!lock_for_reading()) return false;

    *reading = (process_reading){finished_totals, wait_lengths, hold_lengths, .time = clock_now()};
    reading->threads =
        malloc((registry.live.count + registry.finished.count) * sizeof(thread_reading));
    if (reading->threads) {
        add_live_threads(reading);
        list(choice, reading);
    }
    give(&registry.lock);
    return reading->threads != NULL;
}

static void list_threads(size_t finished_wanted, process_reading *reading) {
    for (const thread_record *each = registry.live.first; each; each = each->next) {
        if (each->ractor != RACTOR_MAIN) continue;
        reading->threads[reading->count++] = timers_reading(each, each->watch.times);
    }
    const thread_record *each = registry.finished.last;
    for (; each && finished_wanted; each = each->previous, finished_wanted--) {
        reading->threads[reading->count++] = timers_reading(each, each->watch.times);
    }
}

bool timers_read_process(size_t finished_wanted, process_reading *reading) {
    identity_refresh_all();
    return timers_read_totals(list_threads, finished_wanted, reading);
}

/* The VM is not ready for calls here, so the tracepoints stay, idle, until the next release. */
void timers_after_fork(void) {
    held_for &= HOLDS_KEPT_BY_A_FORK;
    open_measures = 0;
    unsubscribe_unless_held();
    restart_counts();
}
