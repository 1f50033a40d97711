#include "vm/timers/periods.h"

#include "vm/base/identity.h"

/* Of the live threads that have not run in any period. More such rows would tell nothing new. */
#define IDLE_THREADS_LISTED 100

/* While a period is open, a thread's sum is short by all of its times. */
static void pass_edge(thread_record *record, period_edge edge) {
    if (edge == PERIOD_OPEN_FIRST) {
        record->in_periods = (thread_times){0};
        record->listed_as_finished = record->finished;
    }
    if (edge < PERIOD_CLOSE) {
        thread_times_subtract(&record->in_periods, &record->watch.times);
    } else {
        thread_times_add(&record->in_periods, &record->watch.times);
    }
}

static bool is_listed(const thread_record *record, period_edge edge, size_t *idle_threads) {
    if (edge < PERIOD_CLOSE || record->listed_as_finished) return false;

    /* One that was killed has its name only once it is tagged. */
    if (edge == PERIOD_CLOSE) return record->finished && !record->thread;

    bool ran = record->in_periods.held || record->in_periods.waited;
    return ran || record->finished || record->is_main || ++*idle_threads <= IDLE_THREADS_LISTED;
}

static void list_from(thread_record *first, period_edge edge, process_reading *reading) {
    size_t idle_threads = 0;
    for (thread_record *each = first; each; each = each->next) {
        if (each->ractor != RACTOR_MAIN) continue;

        pass_edge(each, edge);
        if (!is_listed(each, edge, &idle_threads)) continue;

        each->listed_as_finished = each->finished;
        reading->threads[reading->count++] = timers_reading(each, each->in_periods);
    }
}

static void list_sums(size_t edge, process_reading *reading) {
    list_from(registry.live.first, (period_edge)edge, reading);
    list_from(registry.finished.first, (period_edge)edge, reading);
}

bool periods_read(period_edge edge, process_reading *reading) {
    /* The first finds the threads that have not run since the hook came on. */
    if (edge == PERIOD_OPEN_FIRST || edge == PERIOD_CLOSE_FOR_SUMMARY) identity_refresh_all();
    return timers_read_totals(list_sums, edge, reading);
}
