/* What one thread is doing, as far as its marks say: the units and regions that it has open. */
#ifndef GVL_COZ_ACTIVITY_H
#define GVL_COZ_ACTIVITY_H

#include "core/name_table.h"

#define MAX_OPEN_UNITS 8
#define MAX_NESTED_REGIONS 32

/* The number of every name that did not fit its table. */
#define FOLDED_NAME NAME_TABLE_CAPACITY

typedef struct {
    uint64_t serial;
    int label;
} open_unit;

/* Innermost last. Fibers may close them in any order. */
typedef struct {
    int unit_count, region_count;
    open_unit units[MAX_OPEN_UNITS];
    int regions[MAX_NESTED_REGIONS];
} activity;

/* Past the limit the outermost is forgotten, since it was most likely abandoned. */
void activity_begin_unit(activity *doing, uint64_t serial);

/* NULL unless that unit is open. */
open_unit *activity_unit(activity *doing, uint64_t serial);
void activity_finish_unit(activity *doing, uint64_t serial);

/* Each returns whether anything changed. */
bool activity_enter(activity *doing, int region);
bool activity_leave(activity *doing, int region);

/* The innermost, or NO_NAME. */
int activity_label(const activity *doing);
int activity_region(const activity *doing);

#endif
