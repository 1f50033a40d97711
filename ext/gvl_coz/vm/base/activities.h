/*
 * Follows each thread's units and regions for blame and the recorder. With the GVL, in any Ractor;
 * none of it raises or switches threads.
 */
#ifndef GVL_COZ_ACTIVITIES_H
#define GVL_COZ_ACTIVITIES_H

#include "vm/base/registry.h"
#include "vm/base/watcher.h"

typedef enum { NAMES_OF_POINTS, NAMES_OF_LABELS, NAMES_OF_REGIONS, NAME_KINDS } name_kind;

/* A serial of zero is a unit that nothing follows. */
typedef struct {
    uint64_t serial, thread_id;
    int64_t began;
} unit_ticket;

typedef struct {
    uint64_t period;
    int region;
} region_ticket;

/* With the timers running. */
void activities_hold(watcher by);
void activities_release(watcher by);
bool activities_followed(void);

const name_table *activities_names(name_kind kind);

/* "(other)" for FOLDED_NAME. */
const short_name *activities_name(name_kind kind, int number);

void activities_progress(const short_name *point);
unit_ticket activities_begin_unit(const short_name *point);
void activities_label_unit(unit_ticket unit, const short_name *label);

/* `label` may be NULL. `arrived_at` is on the monotonic clock, or NEVER if it is not known. */
void activities_finish_unit(unit_ticket unit, const short_name *point, const short_name *label,
                            int64_t arrived_at);

/* A NULL name is GvlCoz.idle. */
region_ticket activities_enter(const short_name *region);
void activities_leave(region_ticket ticket);

/* For a region whose ticket was not kept. Does nothing unless the thread is in it. */
void activities_leave_named(const short_name *region);

#endif
