/* For libFuzzer: any bytes, as a recording's events, through the decoder, blame and replay. */
#include <string.h>

#include "../core/timeline_checks.h"
#include "offline/replay/model_build.h"
#include "offline/replay/replay.h"
#include "offline/stack_times.h"

#define BLOCKS 3
#define AIM_KINDS (AT_CALLS_OF_FRAME + 1)

/* An input begins with these, and the rest is split into blocks of events. */
typedef struct {
    uint8_t roles[3], traffic, workers, processes, switches, speedup, aim, start, priority, split;
} knobs;

static const recorded_call calls[] = {{0, 0, 0}, {0, 0, 1}, {1, 1, 1}, {2, 2, 1}};

static void decode(timeline *line, const knobs *set, const uint8_t *bytes, size_t size) {
    timeline_begin(line, set->start * MICROSECOND);
    for (size_t left = 1 + set->split % BLOCKS; left; left--) {
        size_t part = size / left;
        timeline_add_block(line, bytes, part);
        bytes += part;
        size -= part;
    }
    timeline_finish(line);
}

static void replay_with(const model *program, const knobs *set) {
    aim target = {(aim_kind)(set->aim % AIM_KINDS), set->aim / AIM_KINDS % 4, 0, EVERY_LINE};
    scenario change = {.faster = {&target, 1, {set->speedup / 255.0}},
                       .workers = 1 + set->workers % 8,
                       .processes = 1 + set->processes % 3,
                       .cores = 1 + set->processes / 3 % 3,
                       .timeslice = 10 * MILLISECOND,
                       .load = 0.5 * (1 + (set->switches >> 6)),
                       .backlog = set->switches & 1,
                       .no_gvl = set->switches & 2,
                       .sizes = {set->workers / 64},
                       .wary = set->switches & 4,
                       .isolated = set->switches & 8 ? 0 : NO_NAME,
                       .label = set->switches & 16 ? 0 : NO_NAME};
    CHECK(time_saved(program, &change.faster, change.label, &(saving){0}));
    outcome changed = {0};
    outcome recorded = {0};
    double values[METRICS];
    log_change changes[METRICS];
    CHECK(replay(program, &change, &changed) != REPLAY_OUT_OF_MEMORY);
    replay_recorded(program, change.label, &recorded);
    outcome_values(&changed, values);
    if (set->switches == UINT8_MAX) outcome_compare(&changed, &recorded, 1, changes);
    outcome_free(&changed);
    outcome_free(&recorded);
}

static void model_and_replay(const timeline *line, const knobs *set) {
    uint8_t roles[sizeof set->roles];
    for (size_t i = 0; i < sizeof roles; i++) roles[i] = set->roles[i] % (ROLE_SCHEDULER + 1);
    int8_t *priorities = malloc(line->threads.count + 1);
    memset(priorities, set->priority % 7 - 3, line->threads.count + 1);

    model program;
    model_build(&program, line,
                &(model_input){.calls = calls,
                               .roles = roles,
                               .priorities = priorities,
                               .call_count = 4,
                               .frame_count = sizeof roles,
                               .cores = 2,
                               .timeslice = 10 * MILLISECOND,
                               .has_fibers = set->traffic & 64,
                               .served = set->traffic & 128,
                               .traffic = (traffic_kind)(set->traffic % (TRAFFIC_ARRIVALS + 1))});
    if (program.jobs.count && !program.failed) replay_with(&program, set);
    model_free(&program);
    free(priorities);
}

/* Whatever was waited was caused by something. */
static void sum_by_stack(const timeline *line, const knobs *set) {
    bool *ours = calloc(line->threads.count + 1, sizeof *ours);
    ours[0] = set->priority & 1;
    stack_times times = {0};
    CHECK(timeline_stack_times(line, (time_range){set->split, line->end}, ours, &times));
    uint64_t unexplained = 0;
    for (uint32_t i = 0; i < times.rows.count; i++) {
        const stack_row *row = &times.rows.items[i];
        if (row->kind != ROW_SAMPLES) unexplained += (uint64_t)row->waited - (uint64_t)row->caused;
    }
    CHECK(unexplained == 0);
    stack_times_free(&times);
    free(ours);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    knobs set;
    if (size < sizeof set) return 0;

    timeline line;
    memcpy(&set, bytes, sizeof set);
    decode(&line, &set, bytes + sizeof set, size - sizeof set);
    check_consistent(&line);
    if (set.switches & 32) total_blame(&line); /* Not always, since a ledger is megabytes. */
    sum_by_stack(&line, &set);
    model_and_replay(&line, &set);
    timeline_free(&line);
    return 0;
}
