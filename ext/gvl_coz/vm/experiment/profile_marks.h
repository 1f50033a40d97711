/*
 * A profile's part of each mark: it counts, in virtual time. With the GVL, in any Ractor. Each
 * first pays the thread's open delay, so may switch threads; none raises.
 */
#ifndef GVL_COZ_PROFILE_MARKS_H
#define GVL_COZ_PROFILE_MARKS_H

#include "core/name_table.h"
#include "core/stopwatch.h"

/* Pairs the end of a mark with its beginning, which a later profile must not take for its own. */
typedef struct {
    uint64_t profile_number;
    int region;
    bool idle;
} region_token;

typedef struct {
    uint64_t experiment_number;
    int64_t time;
    uint64_t thread_id;
    thread_times times;
} unit_stamp;

void profile_marks_progress(const short_name *point);

unit_stamp profile_marks_begin_unit(void);
void profile_marks_finish_unit(unit_stamp began, const short_name *point, const short_name *label);

/* A NULL name is GvlCoz.idle. */
region_token profile_marks_enter(const short_name *name);
void profile_marks_leave(region_token token);

/* For a region whose token was not kept. Does nothing unless the thread is in it. */
void profile_marks_leave_named(const short_name *name);

#endif
