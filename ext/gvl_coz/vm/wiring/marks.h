/*
 * The one way in for the program's marks. Each goes to the profile, which may delay the thread and
 * so switch threads, and only then to blame and the recorder, which want the time after that.
 * With the GVL, in any Ractor. None raises.
 */
#ifndef GVL_COZ_MARKS_H
#define GVL_COZ_MARKS_H

#include <ruby.h>

#include "vm/experiment/profile_marks.h"

typedef struct {
    unit_stamp profiled;
    uint64_t serial; /* 0 unless blame or the recorder follows it */
    uint64_t thread_id;
    VALUE thread; /* only to look its record up by: it may have been freed */
    int64_t began;
} unit_mark;

typedef struct {
    region_token profiled;
    uint64_t period; /* 0 unless blame or the recorder follows it */
    int region;      /* NO_NAME for GvlCoz.idle */
} region_mark;

/* Whether anything would take note of a mark now. */
bool marks_followed(void);

void marks_progress(const short_name *point);

unit_mark marks_begin_unit(const short_name *point);
void marks_label_unit(const unit_mark *unit, const short_name *label);

/* `label` may be NULL. `arrived_at` is on the monotonic clock, or NEVER if it is not known. */
void marks_finish_unit(const unit_mark *unit, const short_name *point, const short_name *label,
                       int64_t arrived_at);

/* A NULL name is GvlCoz.idle. */
region_mark marks_enter(const short_name *name);
void marks_leave(const region_mark *mark);

/* For a region whose mark was not kept. Does nothing unless the thread is in it. */
void marks_leave_named(const short_name *name);

/* A recording gives the name, which may be empty, to the releases of one that makes `calls`. */
void marks_enter_query(const short_name *name, bool calls);
void marks_leave_query(void);

#endif
