#include "vm/experiment/coz_counters.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/experiment/delays.h"
#include "vm/experiment/experiment_state.h"

enum { COZ_THROUGHPUT = 1, COZ_BEGIN, COZ_END };

typedef struct {
    _Atomic size_t count;
    size_t backoff;
} coz_counter;

typedef struct {
    coz_counter begun, done; /* callers keep pointers to these for ever */
    size_t collected;
    int64_t time_in_flight;
    atomic_bool has_latency;
} coz_point;

static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;
static name_table names;
static coz_point points[NAME_TABLE_CAPACITY];
static atomic_int point_count;
static atomic_bool any_latency;
static _Thread_local bool woken;

/* Under the experiment's lock. */
static uint64_t ticked_in;
static int64_t ticked_at;

/* The names are Coz's, reserved or not. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
GVL_COZ_EXPORT coz_counter *_coz_get_counter(int type, const char *text) {
    if (type < COZ_THROUGHPUT || type > COZ_END || !text || !take(&naming)) return NULL;

    short_name name;
    short_name_set(&name, text, strlen(text));
    int number = name_table_number(&names, 0, &name);
    point_count = names.count;
    give(&naming);
    if (number == NO_NAME) return NULL;

    if (type == COZ_BEGIN) points[number].has_latency = any_latency = true;
    return type == COZ_BEGIN ? &points[number].begun : &points[number].done;
}

/* Without the GVL a thread owes nothing yet: it pays when it next acquires. */
GVL_COZ_EXPORT void _coz_add_delays(void) {
    if (hook_has_main_gvl()) delays_pay();
}

GVL_COZ_EXPORT void _coz_pre_block(void) { woken = false; }

GVL_COZ_EXPORT void _coz_post_block(int skip_delays) {
    woken = skip_delays && !hook_has_main_gvl();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

bool coz_counters_take_woken(void) {
    bool was = woken;
    woken = false;
    return was;
}

bool coz_counters_need_ticks(void) { return any_latency; }

/* By Little's law, the time that units spend in flight over their number is their mean latency. */
void coz_counters_tick(void) {
    if (!any_latency || !take(&experiment.lock)) return;

    int64_t now = virtual_clock_now(&experiment.clock, clock_now());
    int64_t step = ticked_in == experiment.number ? now - ticked_at : 0;
    for (int i = 0; i < point_count; i++) {
        size_t done = points[i].done.count;
        size_t begun = points[i].begun.count;
        if (begun > done) points[i].time_in_flight += (int64_t)(begun - done) * step;
    }
    ticked_in = experiment.number;
    ticked_at = now;
    give(&experiment.lock);
}

void coz_counters_collect(tally *counts) {
    for (int i = 0; i < point_count; i++) {
        coz_point *point = &points[i];
        size_t done = point->done.count;
        int64_t visits = (int64_t)(done - point->collected);
        if (counts && !visits) continue;

        if (counts) {
            tally_visits(counts, &names.names[i], visits,
                         point->has_latency ? later(point->time_in_flight, 0) : NO_LATENCY);
        }
        point->collected = done;
        point->time_in_flight = 0;
    }
}

void coz_counters_after_fork(void) { succeeded(pthread_mutex_init(&naming, NULL)); }
