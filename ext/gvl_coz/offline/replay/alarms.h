/* A binary heap of what is due next. */
#ifndef GVL_COZ_ALARMS_H
#define GVL_COZ_ALARMS_H

#include "offline/replay/simulation.h"

void alarm_set(simulation *sim, alarm_heap *heap, alarm_entry entry);
alarm_entry alarm_take(alarm_heap *heap);

static inline double alarm_next(const alarm_heap *heap) {
    return heap->count ? heap->items[0].time : INFINITY;
}

#endif
