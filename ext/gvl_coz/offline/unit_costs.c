#include "offline/unit_costs.h"

int timeline_units_around(const timeline *line, const span *part,
                          uint32_t numbers[MAX_OPEN_UNITS]) {
    int count = 0;
    uint32_t number = part->unit;
    for (int depth = 0; number != NONE && depth < MAX_OPEN_UNITS; depth++) {
        const timeline_unit *unit = &line->units.items[number];
        if (unit_is_whole(unit) && part->end <= unit->end) numbers[count++] = number;
        number = unit->parent;
    }
    return count;
}

static void add_span(unit_cost *cost, const span *part) {
    if (part->kind == SPAN_HELD) {
        int64_t coreless = part->asleep ? 0 : earlier(span_stall(part), span_length(part));
        cost->coreless += coreless;
        cost->held += span_length(part) - coreless;
        cost->open_hold += span_length(part) - coreless;
        cost->longest_hold = later(cost->longest_hold, cost->open_hold);
    } else if (part->kind == SPAN_BLOCKED) {
        cost->blocked += span_length(part);
        cost->open_hold = 0;
        cost->releases += span_is_release(part);
        cost->queries += part->query == QUERY_FIRST;
    }
}

void timeline_unit_costs(const timeline *line, unit_cost *costs) {
    uint32_t numbers[MAX_OPEN_UNITS];
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        int count = timeline_units_around(line, part, numbers);
        while (count--) add_span(&costs[numbers[count]], part);
    }
}
