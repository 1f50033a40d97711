/*
 * Measures units that share their thread, as fibers do. They make no jobs that could be replayed,
 * but whatever their thread does, all that are open on it have to sit through.
 */
#include "offline/replay/builder.h"

/* A thread that runs for this long with no unit beginning or ending is in one fiber throughout. */
#define LONG_TURN (50 * MILLISECOND)

typedef struct {
    int32_t begun, ended;
} unit_marks;

static void mark_units(const builder *build, unit_marks *marks) {
    for (uint32_t i = 0; i < build->line->units.count; i++) {
        const timeline_unit *unit = &build->line->units.items[i];
        bool whole = unit->first_span != NONE && unit->last_span != NONE &&
                     unit->first_span <= unit->last_span;
        if (unit->point != build->input->point || !whole ||
            span_of(build, unit->first_span)->thread != span_of(build, unit->last_span)->thread) {
            continue;
        }
        marks[unit->first_span].begun++;
        marks[unit->last_span].ended++;
    }
}

static bool awaits_fibers(const builder *build, const span *part) {
    return role_of(build, part) == ROLE_SCHEDULER || !ruby_stack(build, part->stack);
}

static void charge_stall(builder *build, uint32_t number, int64_t open) {
    int64_t cost = span_length(span_of(build, number)) * (open - 1);
    build->out->fibers.stalled += cost;
    if (cost > 0) charge_obstruction(build, number, cost);
}

/* Returns the first span after the turn that begins here, and gives its length. */
static uint32_t end_of_turn(const builder *build, const unit_marks *marks, uint32_t at,
                            int64_t *running) {
    *running = 0;
    for (bool over = false; !over;) {
        const span *part = span_of(build, at);
        *running += part->kind == SPAN_HELD ? span_length(part) : 0;
        over = marks[at].ended || part->kind == SPAN_BLOCKED || part->next == NONE ||
               marks[part->next].begun || span_of(build, part->next)->kind == SPAN_BLOCKED;
        at = part->next;
    }
    return at;
}

static void follow_thread(builder *build, const unit_marks *marks, uint32_t at) {
    fiber_times *times = &build->out->fibers;
    for (int64_t open = 0, running = 0; at != NONE;) {
        for (uint32_t end = end_of_turn(build, marks, at, &running); at != end;) {
            const span *part = span_of(build, at);
            open += marks[at].begun;
            times->open += span_length(part) * open;
            bool blocked = part->kind == SPAN_BLOCKED;
            bool stalls = blocked ? !awaits_fibers(build, part) : running >= LONG_TURN;
            if (stalls && open > 1) {
                charge_stall(build, at, open);
            } else if (!blocked) {
                times->behind_ruby += span_length(part) * open;
            }
            open -= marks[at].ended;
            at = part->next;
        }
    }
}

void measure_fibers(builder *build) {
    unit_marks *marks = build_allocates(build, build->line->spans.count, sizeof *marks);
    if (marks) mark_units(build, marks);
    for (uint32_t i = 0; marks && i < build->line->threads.count; i++) {
        follow_thread(build, marks, build->line->threads.items[i].first_span);
    }
    free(marks);
}
