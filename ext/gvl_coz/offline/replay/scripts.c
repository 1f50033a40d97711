/* Chooses the threads beside the pool that are replayed, and how each is started. */
#include "offline/replay/builder.h"

static void use_spans(builder *build, uint32_t thread) {
    uint32_t number = build->line->threads.items[thread].first_span;
    for (; number != NONE; number = span_of(build, number)->next) {
        const span *part = span_of(build, number);
        build->notes[number].used =
            part->end >= build->window.start && part->start <= build->window.end;
    }
}

/* A short-lived thread starts when its creator gets that far; a lasting one never runs out. */
static void link_to_creator(builder *build, uint32_t thread) {
    uint32_t creator = build->line->threads.items[thread].creator;
    const thread_notes *notes = &build->threads[thread];
    if (creator == NONE || !build->notes[creator].used || is_long_lived(build, notes)) return;

    signal_note spawn = {build->notes[creator].signals, notes->script, STEP_SPAWN};
    if (!build_requires(build, APPEND(build->signals, spawn))) return;

    build->notes[creator].signals = build->signals.count - 1;
    build->out->scripts.items[notes->script].spawned = true;
    build->notes[build->line->threads.items[thread].first_span].used = false;
}

void choose_scripts(builder *build) {
    const timeline *line = build->line;
    for (uint32_t i = 0; i < line->threads.count; i++) {
        thread_notes *thread = &build->threads[i];
        int priority = (int)build->input->priorities[i];
        if (thread->part == THREAD_WORKER || !thread->held || priority == THREAD_IGNORED ||
            line->threads.items[i].foreign) {
            continue;
        }
        if (!build_requires(build,
                            APPEND(build->out->scripts, (thread_script){.priority = priority}))) {
            return;
        }
        thread->part = THREAD_BACKGROUND;
        thread->script = build->out->scripts.count - 1;
        use_spans(build, i);
    }
    for (uint32_t i = 0; i < line->threads.count; i++) {
        if (build->threads[i].part == THREAD_BACKGROUND) link_to_creator(build, i);
    }
}
