#include "offline/timeline_summary.h"

static unit_times *sum_for(const timeline_unit *unit, unit_times *sums) {
    size_t label = unit->label == NO_NAME ? 0 : (size_t)unit->label + 1;
    return &sums[(size_t)unit->point * UNIT_LABELS + label];
}

void timeline_unit_times(const timeline *line, unit_times *sums) {
    for (uint32_t i = 0; i < line->units.count; i++) {
        const timeline_unit *unit = &line->units.items[i];
        if (unit_is_whole(unit)) sum_for(unit, sums)->count++;
    }
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        uint32_t number = part->unit;
        for (int depth = 0; number != NONE && depth < MAX_OPEN_UNITS; depth++) {
            const timeline_unit *unit = &line->units.items[number];
            int64_t inside = earlier(part->end, unit->end) - later(part->start, unit->start);
            if (unit_is_whole(unit) && inside > 0)
                sum_for(unit, sums)->by_kind[part->kind] += inside;
            number = unit->parent;
        }
    }
}

static void rank_wait(timeline_lengths *lengths, long_wait wait) {
    int place = lengths->worst_count;
    if (place < WORST_WAITS) lengths->worst_count++;
    for (; place && lengths->worst[place - 1].length < wait.length; place--) {
        if (place < WORST_WAITS) lengths->worst[place] = lengths->worst[place - 1];
    }
    if (place < WORST_WAITS) lengths->worst[place] = wait;
}

/* With the spans that continue it. */
static int64_t whole_length(const timeline *line, const span *part) {
    int64_t length = span_length(part);
    bool holds = span_holds(part);
    while (part->next != NONE) {
        part = &line->spans.items[part->next];
        if (!part->continues || span_holds(part) != holds) break;
        length += span_length(part);
    }
    return length;
}

void timeline_measure_lengths(const timeline *line, uint32_t except, timeline_lengths *lengths) {
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        if (part->continues || part->kind == SPAN_BLOCKED || part->thread == except) continue;

        int64_t length = whole_length(line, part);
        if (length <= 0 || line->threads.items[part->thread].foreign) continue;

        histogram_add(span_holds(part) ? &lengths->holds : &lengths->waits, length);
        if (!span_holds(part)) rank_wait(lengths, (long_wait){i, length});
    }
}

timeline_losses timeline_measure_losses(const timeline *line) {
    timeline_losses losses = {0};
    int64_t free_since = line->start;
    int64_t counted_to = line->start;
    int64_t wanted_until = 0;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        if (line->threads.items[part->thread].foreign || part->kind == SPAN_BLOCKED) continue;

        int64_t from = later(free_since, counted_to);
        losses.handover += later(earlier(part->start, wanted_until) - from, 0);
        counted_to = later(counted_to, part->start);
        if (span_holds(part)) free_since = later(free_since, part->end);
        if (!span_holds(part)) wanted_until = later(wanted_until, part->end);
        *(part->asleep ? &losses.asleep : &losses.coreless) += span_stall(part);
    }
    return losses;
}
