/* What a report says of a timeline: where its units' time went, and how long waits and holds were.
 */
#ifndef GVL_COZ_TIMELINE_SUMMARY_H
#define GVL_COZ_TIMELINE_SUMMARY_H

#include "core/histogram.h"
#include "offline/timeline.h"

#define UNIT_LABELS (FOLDED_NAME + 2) /* the first is for units with none */
#define UNIT_KINDS ((size_t)(FOLDED_NAME + 1) * UNIT_LABELS)
#define WORST_WAITS 16

typedef struct {
    int64_t count;
    int64_t by_kind[SPAN_BLOCKED + 1];
} unit_times;

typedef struct {
    uint32_t first_span;
    int64_t length;
} long_wait;

typedef struct {
    histogram waits, holds;
    long_wait worst[WORST_WAITS]; /* longest first */
    int worst_count;
} timeline_lengths;

/* When the GVL was of no use to anybody. */
typedef struct {
    int64_t handover;         /* nobody held it, and somebody wanted it */
    int64_t asleep, coreless; /* its holder did not run */
} timeline_losses;

timeline_losses timeline_measure_losses(const timeline *line);

/* Of the units that it has from start to end. `sums` has UNIT_KINDS zeroed places, by point and
 * then label. */
void timeline_unit_times(const timeline *line, unit_times *sums);

/* `lengths` starts zeroed. One thread is left out, unless `except` is NONE. */
void timeline_measure_lengths(const timeline *line, uint32_t except, timeline_lengths *lengths);

#endif
