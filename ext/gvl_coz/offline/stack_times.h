/* A timeline's time, summed by stack, point and label. */
#ifndef GVL_COZ_STACK_TIMES_H
#define GVL_COZ_STACK_TIMES_H

#include "offline/timeline.h"

typedef enum {
    ROW_RELEASED, /* waited and blocked, where the thread gave up the GVL */
    ROW_RUNNING,  /* held, with no stack: only the samples say where */
    ROW_SAMPLES,  /* not times: `held` counts them, and `caused` the threads that waited at each */
    ROW_GC,
    ROW_ASLEEP,   /* held by a thread that slept */
    ROW_HANDOVER, /* caused while nobody held the GVL */
    ROW_OURS      /* caused by the threads of gvl_coz */
} stack_row_kind;

typedef struct {
    stack_row_kind kind;
    uint32_t stack;
    int point, label;
    int64_t held, waited, blocked, caused;
} stack_row;

typedef struct {
    ARRAY_OF(stack_row) rows;
    number_map numbers;
} stack_times;

/* `ours` has a flag for each thread. `times` starts zeroed. False if out of memory. */
bool timeline_stack_times(const timeline *line, time_range range, const bool *ours,
                          stack_times *times);
void stack_times_free(stack_times *times);

#endif
