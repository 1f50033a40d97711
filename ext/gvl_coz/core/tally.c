#include "core/tally.h"

#include <stdlib.h>

void occupancy_change(occupancy *place, int64_t arrivals, int64_t now) {
    now = later(now, place->counted_to);
    place->total += place->inside * (now - place->counted_to);
    place->counted_to = now;
    place->inside += arrivals;
}

static int count_visits(tally *counts, const short_name *name, int64_t visits) {
    int point = name_table_number(&counts->point_names, 0, name);
    if (point != NO_NAME) {
        counts->points[point].visits += visits;
        counts->points[point].all_visits += visits;
    }
    return point;
}

void tally_visits(tally *counts, const short_name *point, int64_t visits, int64_t total_latency) {
    int number = count_visits(counts, point, visits);
    if (number == NO_NAME || total_latency == NO_LATENCY) return;

    counts->points[number].latency.count += visits;
    counts->points[number].latency.sum += total_latency;
}

static void count_latency(latencies *series, int64_t latency) {
    if (latency == STRADDLED) {
        series->straddled++;
    } else {
        latencies_add(series, latency);
    }
}

void tally_unit(tally *counts, const short_name *point, const short_name *label, int64_t latency) {
    int number = count_visits(counts, point, 1);
    if (number == NO_NAME) return;

    count_latency(&counts->points[number].latency, latency);
    int series = label ? name_table_number(&counts->label_names, number, label) : NO_NAME;
    if (series != NO_NAME) count_latency(&counts->labels[series], latency);
}

static void count_times(latencies *series, const thread_times *times) {
    series->timed++;
    thread_times_add(&series->times, times);
}

void tally_unit_times(tally *counts, const short_name *point, const short_name *label,
                      const thread_times *times) {
    int number = name_table_find(&counts->point_names, 0, point);
    if (number == NO_NAME) return;

    count_times(&counts->points[number].latency, times);
    int series = label ? name_table_find(&counts->label_names, number, label) : NO_NAME;
    if (series != NO_NAME) count_times(&counts->labels[series], times);
}

static int position(const open_regions *thread, int region) {
    int at = 0;
    while (at < thread->count && thread->open[at].region != region) at++;
    return at;
}

bool open_regions_include(const open_regions *thread, int region) {
    return position(thread, region) < thread->count;
}

int tally_enter(tally *counts, open_regions *thread, const short_name *name, int64_t now) {
    int region = name_table_number(&counts->region_names, 0, name);
    if (region == NO_NAME) return NO_NAME;

    int at = position(thread, region);
    if (at == MAX_OPEN_REGIONS) {
        counts->region_names.overflowed = true;
        return NO_NAME;
    }
    if (at == thread->count) {
        thread->count++;
        thread->open[at].region = region;
        thread->open[at].depth = 0;
        counts->regions[region].entries++;
        occupancy_change(&counts->regions[region].time, 1, now);
    }
    thread->open[at].depth++;
    return region;
}

void tally_leave(tally *counts, open_regions *thread, int region, int64_t now) {
    int at = position(thread, region);
    if (at == thread->count || --thread->open[at].depth > 0) return;

    thread->open[at] = thread->open[--thread->count];
    occupancy_change(&counts->regions[region].time, -1, now);
}

void tally_leave_all(tally *counts, open_regions *thread, int64_t now) {
    while (thread->count) tally_leave(counts, thread, thread->open[0].region, now);
}

void tally_wait(tally *counts, const open_regions *thread, int64_t waited) {
    for (int i = 0; i < thread->count; i++)
        counts->regions[thread->open[i].region].waited += waited;
}

void tally_catch_up(tally *counts, int64_t now) {
    for (int i = 0; i < counts->region_names.count; i++) {
        occupancy_change(&counts->regions[i].time, 0, now);
    }
}

void tally_start_window(tally *counts, int64_t now) {
    tally_catch_up(counts, now);
    for (int i = 0; i < counts->region_names.count; i++) {
        counts->regions[i].entries = counts->regions[i].time.total = counts->regions[i].waited = 0;
    }
    for (int i = 0; i < counts->point_names.count; i++) {
        counts->points[i].visits = 0;
        latencies_clear(&counts->points[i].latency);
    }
    for (int i = 0; i < counts->label_names.count; i++) latencies_clear(&counts->labels[i]);
}

void tally_forget_visits(tally *counts) {
    for (int i = 0; i < counts->point_names.count; i++) counts->points[i].all_visits = 0;
}

void tally_free(tally *counts) {
    if (!counts) return;
    for (int i = 0; i < counts->point_names.count; i++) latencies_free(&counts->points[i].latency);
    for (int i = 0; i < counts->label_names.count; i++) latencies_free(&counts->labels[i]);
    free(counts);
}
