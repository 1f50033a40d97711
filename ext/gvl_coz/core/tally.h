/*
 * What the marks counted in one window of time: visits, latencies and time in regions.
 *
 * Callers serialise all calls. tally_unit may allocate, so is not for a hook.
 */
#ifndef GVL_COZ_TALLY_H
#define GVL_COZ_TALLY_H

#include "core/latencies.h"
#include "core/name_table.h"

/* Regions nested deeper than this, not counting repeats, are not seen. */
#define MAX_OPEN_REGIONS 32
#define STRADDLED (-1)
#define NO_LATENCY (-2)

/* Thread-time spent somewhere: two threads inside for a second make two seconds. */
typedef struct {
    int64_t inside, counted_to, total;
} occupancy;

typedef struct {
    int64_t visits, all_visits; /* in this window, and in all of them */
    latencies latency;
} point_tally;

typedef struct {
    int64_t entries;
    int64_t waited; /* the part of its time that was spent waiting for the GVL */
    occupancy time;
} region_tally;

typedef struct {
    name_table point_names, label_names, region_names; /* a label's scope is its point */
    point_tally points[NAME_TABLE_CAPACITY];
    latencies labels[NAME_TABLE_CAPACITY];
    region_tally regions[NAME_TABLE_CAPACITY];
} tally;

/* The regions that one thread is in. Not a stack, since fibers leave them in any order. */
typedef struct {
    int count;
    struct {
        int region, depth;
    } open[MAX_OPEN_REGIONS];
} open_regions;

void occupancy_change(occupancy *place, int64_t arrivals, int64_t now);

/* `total_latency` is that of all the visits together, or NO_LATENCY. */
void tally_visits(tally *counts, const short_name *point, int64_t visits, int64_t total_latency);

/* `label` may be NULL, and `latency` STRADDLED. */
void tally_unit(tally *counts, const short_name *point, const short_name *label, int64_t latency);

/* Where the time of a unit that was just counted went. */
void tally_unit_times(tally *counts, const short_name *point, const short_name *label,
                      const thread_times *times);

/* Returns the region's number, or NO_NAME past a limit. */
int tally_enter(tally *counts, open_regions *thread, const short_name *name, int64_t now);
void tally_leave(tally *counts, open_regions *thread, int region, int64_t now);
void tally_leave_all(tally *counts, open_regions *thread, int64_t now);
void tally_wait(tally *counts, const open_regions *thread, int64_t waited);
bool open_regions_include(const open_regions *thread, int region);

void tally_catch_up(tally *counts, int64_t now);
void tally_start_window(tally *counts, int64_t now);
void tally_forget_visits(tally *counts);
void tally_free(tally *counts);

#endif
