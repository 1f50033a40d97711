/*
 * What the program's marks do while a profile runs. With the GVL, in any Ractor. Each first pays
 * the thread's open delay, so may switch threads; none raises.
 */
#ifndef GVL_COZ_MARKS_H
#define GVL_COZ_MARKS_H

#include "core/name_table.h"
#include "core/stopwatch.h"

/* Pairs the end of a mark with its beginning, which a later profile must not take for its own. */
typedef struct {
    uint64_t profile_number;
    int region;
} mark_token;

typedef struct {
    uint64_t experiment_number;
    int64_t time;
    uint64_t thread_id;
    thread_times times;
} unit_stamp;

void marks_progress(const short_name *point);

unit_stamp marks_begin_unit(void);
void marks_finish_unit(unit_stamp began, const short_name *point, const short_name *label);

mark_token marks_enter_region(const short_name *name);
void marks_leave_region(mark_token token);

/* For a region whose token was not kept. Does nothing unless the thread is in it. */
void marks_leave_named(const short_name *name);

mark_token marks_enter_idle(void);
void marks_leave_idle(mark_token token);

#endif
