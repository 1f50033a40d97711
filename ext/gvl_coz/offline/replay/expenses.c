/* Keeps the model's expenses: one row for each place and kind of unit that any time went to. */
#include "offline/replay/builder.h"

/* Wide enough for all that a recording can name. Past that, two rows would only be merged. */
#define RESOURCE_SHIFT 1
#define LABEL_SHIFT 7
#define REGIONS_SHIFT 18
#define STACK_SHIFT 40

static uint64_t key_of(const expense *place) {
    return (uint64_t)place->stack << STACK_SHIFT ^ (uint64_t)place->regions << REGIONS_SHIFT ^
           (uint64_t)(place->label - NO_NAME) << LABEL_SHIFT ^
           (uint64_t)place->resource << RESOURCE_SHIFT ^ place->of_job;
}

expense *expense_at(builder *build, expense place) {
    model *out = build->out;
    uint64_t key = key_of(&place);
    uint32_t number = number_map_get(&build->expenses, key);
    if (number < out->expenses.count) return &out->expenses.items[number];

    number = out->expenses.count;
    bool stored = APPEND(out->expenses, place) && number_map_put(&build->expenses, key, number);
    return build_requires(build, stored) ? &out->expenses.items[number] : &build->lost_expense;
}

expense place_of(const builder *build, const span *part, bool of_job) {
    return (expense){.stack = known_stack(build, part->stack),
                     .regions = part->regions,
                     .label = (int16_t)timeline_label(build->line, part),
                     .resource = NO_RESOURCE,
                     .of_job = of_job};
}

void charge_obstruction(builder *build, uint32_t number, int64_t cost) {
    const timeline *line = build->line;
    expense place = place_of(build, span_of(build, number), false);
    uint32_t first = build->first_samples[number] - 1;
    uint32_t end = first;
    while (end < line->samples.count && line->samples.items[end].span == number) end++;
    if (end == first) expense_at(build, place)->obstructing += cost;
    for (uint32_t i = first; i < end; i++) {
        place.stack = known_stack(build, line->samples.items[i].stack);
        expense_at(build, place)->obstructing += cost / (end - first);
    }
}
