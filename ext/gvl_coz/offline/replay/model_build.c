#include "offline/replay/model_build.h"

#include "offline/replay/builder.h"

/* The longest stretch in which no events were lost. */
static time_range whole_stretch(const timeline *line) {
    time_range best = {line->start, line->start};
    int64_t from = line->start;
    for (uint32_t i = 0; i <= line->gaps.count; i++) {
        int64_t to = i < line->gaps.count ? line->gaps.items[i].start : line->end;
        if (to - from > best.end - best.start) best = (time_range){from, to};
        if (i < line->gaps.count) from = line->gaps.items[i].end;
    }
    return best;
}

/* Until a library's pools were followed, their use is not known. One that came late matters less.
 */
static time_range followed_stretch(const timeline *line) {
    time_range stretch = whole_stretch(line);
    int64_t middle = stretch.start + (stretch.end - stretch.start) / 2;
    for (uint32_t i = 0; i < line->pool_uses.count; i++) {
        const timeline_pool_use *use = &line->pool_uses.items[i];
        int64_t time = line->spans.items[use->span].end;
        if (use->action == POOL_WATCHED && time < middle)
            stretch.start = later(stretch.start, time);
    }
    return stretch;
}

static void copy_trees(builder *build) {
    const model_input *input = build->input;
    model *out = build->out;
    build_requires(build, APPEND(out->calls, (recorded_call){0, NONE, 0}));
    for (uint32_t i = 1; i < input->call_count; i++) {
        recorded_call call = input->calls[i];
        if (call.parent >= i) call.parent = 0;
        if (!build_requires(build, APPEND(out->calls, call))) return;
    }
    for (uint32_t i = 0; i < build->line->paths.count; i++) {
        build_requires(build, APPEND(out->paths, build->line->paths.items[i]));
    }
}

static void prepare(builder *build) {
    const timeline *line = build->line;
    model *out = build->out;
    copy_trees(build);
    build->first_samples = build_allocates(build, line->spans.count, sizeof(uint32_t));
    for (uint32_t i = line->samples.count; build->first_samples && i > 0; i--) {
        build->first_samples[line->samples.items[i - 1].span] = i;
    }
    build->inside = build_allocates(build, out->calls.count, sizeof(uint32_t));
    build->outside = build_allocates(build, out->calls.count, sizeof(uint32_t));
    build->threads = build_allocates(build, line->threads.count, sizeof(thread_notes));
    build->notes = build_allocates(build, line->spans.count, sizeof(span_notes));
    for (uint32_t i = 0; build->notes && i < line->spans.count; i++) {
        build->notes[i] = (span_notes){.ends = NONE, .signals = NONE};
    }
}

void model_build(model *built, const timeline *line, const model_input *input) {
    static void (*const stages[])(builder *) = {
        find_poller,       judge_traffic,  choose_scripts, follow_pools,
        find_unsized_pool, find_couplings, find_sends,     time_replies,
        measure_scheduler, cross_check,    compile_steps,  charge_unfinished_waits};
    *built = (model){.cores = input->cores, .timeslice = input->timeslice, .unsized_pool = NONE};
    builder build = {.line = line, .input = input, .out = built, .window = followed_stretch(line)};
    prepare(&build);
    if (!built->failed) find_jobs(&build);

    bool enough = build.jobs.count > 0 && build.window.end > build.window.start;
    for (size_t i = 0; enough && !built->failed && i < sizeof stages / sizeof *stages; i++) {
        stages[i](&build);
    }
    if (!built->failed && input->has_fibers) measure_fibers(&build);
    if (!built->failed && !input->has_fibers && enough) find_holdups(&build);
    free(build.first_samples);
    number_map_free(&build.expenses);
    free(build.notes);
    free(build.threads);
    free(build.inside);
    free(build.outside);
    free(build.jobs.items);
    free(build.rounds.items);
    free(build.signals.items);
    free(build.edges.items);
    number_map_free(&build.looks);
}
