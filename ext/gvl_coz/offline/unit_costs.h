/* What each unit of a timeline cost, in the figures that a busy machine changes least. */
#ifndef GVL_COZ_UNIT_COSTS_H
#define GVL_COZ_UNIT_COSTS_H

#include "offline/timeline.h"

typedef struct {
    int64_t held;     /* without GC, or time in which it had no core */
    int64_t coreless; /* that time */
    int64_t blocked;
    int64_t longest_hold, open_hold; /* counted as `held` is; a preemption ends neither */
    uint32_t queries;
    uint32_t releases; /* that it chose to make. All those of one query count as one */
} unit_cost;

/* `costs` has a zeroed place for each unit. A unit's costs include those of the units inside it. */
void timeline_unit_costs(const timeline *line, unit_cost *costs);

/* The numbers of the units that a span is in, innermost first. Returns how many there are. */
int timeline_units_around(const timeline *line, const span *part, uint32_t numbers[MAX_OPEN_UNITS]);

static inline bool span_is_release(const span *part) {
    return part->kind == SPAN_BLOCKED && !part->continues && part->query != QUERY_LATER;
}

#endif
