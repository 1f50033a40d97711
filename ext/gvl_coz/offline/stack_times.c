#include "offline/stack_times.h"

#include <stdlib.h>
#include <string.h>

#include "support/spill.h"

#define NAME_BITS 12
_Static_assert(FOLDED_NAME + 1 < 1 << NAME_BITS, "a name must fit its part of a key");

typedef struct {
    const timeline *line;
    time_range range;
    const bool *ours;
    stack_times *times;
    bool failed;
    stack_row discarded; /* takes the sums once memory has run out */
    int64_t now;
    const span *holder;
    uint32_t sample;
    ARRAY_OF(int64_t) wait_ends; /* in order. Those from `first_wait` on are still to come */
    uint32_t first_wait;
} sweep;

static int64_t in_range(const sweep *state, int64_t start, int64_t end) {
    return later(earlier(end, state->range.end) - later(start, state->range.start), 0);
}

static uint32_t waiting(const sweep *state) { return state->wait_ends.count - state->first_wait; }

static int point_of(const timeline *line, const span *part) {
    uint32_t number = part->unit;
    for (int depth = 0; number != NONE && depth < MAX_OPEN_UNITS; depth++) {
        const timeline_unit *unit = &line->units.items[number];
        if (unit->end >= part->end) return unit->point;
        number = unit->parent;
    }
    return NO_NAME;
}

/* It is good until the next call. `part`, if any, gives the point and the label. */
static stack_row *row_for(sweep *state, stack_row_kind kind, uint32_t stack, const span *part) {
    stack_times *times = state->times;
    int point = part ? point_of(state->line, part) : NO_NAME;
    int label = part ? timeline_label(state->line, part) : NO_NAME;
    uint64_t key = (uint64_t)stack << 32 | (uint64_t)kind << 2 * NAME_BITS |
                   (uint64_t)(point - NO_NAME) << NAME_BITS | (uint64_t)(label - NO_NAME);
    uint32_t number = number_map_get(&times->numbers, key);
    if (number != NONE) return &times->rows.items[number];

    number = times->rows.count;
    stack_row row = {.kind = kind, .stack = stack, .point = point, .label = label};
    state->failed |= !APPEND(times->rows, row) || !number_map_put(&times->numbers, key, number);
    return state->failed ? &state->discarded : &times->rows.items[number];
}

static void add_to(stack_row *row, int64_t held, int64_t caused) {
    row->held += held;
    row->caused += caused;
}

static void add_hold(sweep *state, const span *part, int64_t held, int64_t caused) {
    if (!held && !caused) return;

    if (!part || state->ours[part->thread]) {
        add_to(row_for(state, part ? ROW_OURS : ROW_HANDOVER, 0, NULL), 0, caused);
    } else if (part->kind == SPAN_GC) {
        add_to(row_for(state, ROW_GC, part->stack, part), held, caused);
    } else {
        /* No sample falls in a sleep, so the samples must not share out its time. */
        int64_t slept = part->asleep ? earlier(span_stall(part), span_length(part)) : 0;
        double share = (double)slept / (double)later(span_length(part), 1);
        int64_t held_asleep = (int64_t)(share * (double)held);
        int64_t caused_asleep = (int64_t)(share * (double)caused);
        if (slept) add_to(row_for(state, ROW_ASLEEP, 0, part), held_asleep, caused_asleep);
        add_to(row_for(state, ROW_RUNNING, 0, part), held - held_asleep, caused - caused_asleep);
    }
}

static void add_samples(sweep *state) {
    const timeline *line = state->line;
    for (; state->sample < line->samples.count; state->sample++) {
        const timeline_sample *sample = &line->samples.items[state->sample];
        if (sample->time > state->now) return;

        const span *part = &line->spans.items[sample->span];
        bool counts = part->kind == SPAN_HELD && !state->ours[part->thread] &&
                      !line->threads.items[part->thread].foreign;
        if (counts && in_range(state, sample->time - 1, sample->time)) {
            add_to(row_for(state, ROW_SAMPLES, sample->stack, part), 1, waiting(state));
        }
    }
}

/* When the holder or the number of waiting threads next changes, or a sample comes. */
static int64_t next_stop(const sweep *state, int64_t until) {
    const timeline *line = state->line;
    if (state->holder) until = earlier(until, state->holder->end);
    if (waiting(state)) until = earlier(until, state->wait_ends.items[state->first_wait]);
    if (state->sample < line->samples.count) {
        until = earlier(until, line->samples.items[state->sample].time);
    }
    return later(until, state->now);
}

static void advance(sweep *state, int64_t until) {
    while (state->now < until) {
        int64_t next = next_stop(state, until);
        add_hold(state, state->holder, 0, in_range(state, state->now, next) * waiting(state));
        state->now = next;
        add_samples(state);
        if (state->holder && state->holder->end <= next) state->holder = NULL;
        while (waiting(state) && state->wait_ends.items[state->first_wait] <= next) {
            state->first_wait++;
        }
    }
}

/* Threads get the GVL nearly in the order in which they asked, so few ends have to move. */
static void queue_wait(sweep *state, int64_t end) {
    if (state->first_wait > waiting(state)) {
        int64_t *ends = state->wait_ends.items;
        state->wait_ends.count = waiting(state);
        memmove(ends, ends + state->first_wait, state->wait_ends.count * sizeof *ends);
        state->first_wait = 0;
    }
    if (!APPEND(state->wait_ends, end)) {
        state->failed = true;
        return;
    }
    int64_t *ends = state->wait_ends.items;
    uint32_t place = state->wait_ends.count - 1;
    for (; place > state->first_wait && ends[place - 1] > end; place--) {
        ends[place] = ends[place - 1];
    }
    ends[place] = end;
}

static void visit(sweep *state, const span *part) {
    advance(state, part->start);
    int64_t length = in_range(state, part->start, part->end);
    if (span_holds(part)) {
        state->holder = part;
        add_hold(state, part, length, 0);
    } else if (length && !state->ours[part->thread]) {
        stack_row *row = row_for(state, ROW_RELEASED, part->stack, part);
        *(part->kind == SPAN_WAITED ? &row->waited : &row->blocked) += length;
        if (part->kind != SPAN_WAITED) return;

        /* A thread's first wait may be heard of long after it began. */
        int64_t missed = in_range(state, part->start, earlier(part->end, state->now));
        add_hold(state, state->holder, 0, missed);
        if (part->end > state->now) queue_wait(state, part->end);
    }
}

bool timeline_stack_times(const timeline *line, time_range range, const bool *ours,
                          stack_times *times) {
    sweep state = {.line = line, .range = range, .ours = ours, .times = times, .now = line->start};
    for (uint32_t i = 0; i < line->spans.count && !state.failed; i++) {
        const span *part = &line->spans.items[i];
        spill_pass(i);
        if (!line->threads.items[part->thread].foreign) visit(&state, part);
    }
    advance(&state, line->end);
    free(state.wait_ends.items);
    return !state.failed;
}

void stack_times_free(stack_times *times) {
    free(times->rows.items);
    number_map_free(&times->numbers);
}
