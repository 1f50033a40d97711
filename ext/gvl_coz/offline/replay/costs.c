#include "offline/replay/costs.h"

#include <stdlib.h>

/* The targets that a stack or a path of regions is in, and what is left of its time. */
typedef struct {
    uint32_t targets, wait_targets, call_targets;
    float running, waiting;
    float calls; /* the part of the calls from here that still happen */
    float owed;  /* calls that should have been made here so far, beyond those that were */
} place;

typedef struct {
    double sum;
    uint32_t count;
} kind_samples;

static double left_by(const speedups *faster, uint32_t targets) {
    double left = 1;
    for (; targets; targets &= targets - 1) left *= 1 - faster->speedups[__builtin_ctz(targets)];
    return left;
}

static void settle(place *own, const speedups *faster) {
    own->calls = (float)left_by(faster, own->call_targets);
    own->running = (float)left_by(faster, own->targets | own->call_targets);
    own->waiting = (float)left_by(faster, own->targets | own->wait_targets);
}

static uint32_t aimed_at(const speedups *faster, aim_kind kind, uint32_t subject, int line) {
    uint32_t targets = 0;
    for (const aim *each = faster->aims; each < faster->aims + faster->aim_count; each++) {
        if (each->kind == kind && each->subject == subject &&
            (each->line == EVERY_LINE || each->line == line)) {
            targets |= 1U << each->target % MAX_TARGETS;
        }
    }
    return targets;
}

/* A parent always comes before its children. */
static void place_stacks(const model *program, const speedups *faster, place *stacks) {
    uint64_t maybe_aimed[64] = {0};
    for (size_t i = 0; i < faster->aim_count; i++) {
        uint32_t frame = faster->aims[i].subject;
        maybe_aimed[frame / 64 % 64] |= UINT64_C(1) << frame % 64;
    }
    settle(&stacks[0], faster);
    for (uint32_t i = 1; i < program->calls.count; i++) {
        const recorded_call *call = &program->calls.items[i];
        stacks[i] = stacks[call->parent];
        if (!(maybe_aimed[call->frame / 64 % 64] >> call->frame % 64 & 1)) continue;

        stacks[i].targets |= aimed_at(faster, AT_FRAME, call->frame, call->line);
        stacks[i].wait_targets |= aimed_at(faster, AT_WAITS_OF_FRAME, call->frame, call->line);
        stacks[i].call_targets |= aimed_at(faster, AT_CALLS_OF_FRAME, call->frame, call->line);
        settle(&stacks[i], faster);
    }
}

static void place_paths(const model *program, const speedups *faster, place *paths) {
    settle(&paths[NO_REGIONS], faster);
    for (uint32_t i = 1; i < program->paths.count; i++) {
        const region_path *path = &program->paths.items[i];
        paths[i].targets =
            paths[path->parent].targets | aimed_at(faster, AT_REGION, (uint32_t)path->region, 0);
        settle(&paths[i], faster);
    }
}

/* Leaves in `lengths`, for each run, the sum of what is left of its own samples. */
static void sum_samples(const model *program, const place *stacks, kind_samples *kinds,
                        double *lengths) {
    for (uint32_t i = 0; i < program->steps.count; i++) {
        const step *run = &program->steps.items[i];
        lengths[i] = 0;
        if (!run->sample_count) continue;

        for (uint32_t k = 0; k < run->sample_count; k++) {
            lengths[i] += stacks[program->samples.items[run->first_sample + k]].running;
        }
        kinds[run->subject].sum += lengths[i];
        kinds[run->subject].count += run->sample_count;
    }
}

static void scale_steps(const model *program, const place *stacks, const place *paths,
                        const kind_samples *kinds, double gc, double *lengths) {
    for (uint32_t i = 0; i < program->steps.count; i++) {
        const step *each = &program->steps.items[i];
        double left = each->kind < STEP_DELAY ? paths[each->regions].running : 1;
        if (each->kind == STEP_RUN) {
            /* All the samples of runs like it weigh as much as one of its own. */
            const kind_samples *kind = &kinds[each->subject];
            double usual = kind->count ? kind->sum / kind->count
                                       : stacks[program->kinds.items[each->subject]].running;
            left *= (lengths[i] + usual) / (each->sample_count + 1);
        } else if (each->kind == STEP_GC) {
            left *= gc * stacks[each->subject].running;
        } else if (each->kind > STEP_ASLEEP && each->kind < STEP_DELAY) {
            const place *own = &stacks[each->subject];
            left *= own->waiting * (each->kind == STEP_NATIVE ? own->calls : 1);
        }
        lengths[i] = (double)each->length * left;
    }
}

static bool is_made(place *own) {
    own->owed += own->calls;
    if (own->owed < 0.5F) return false;

    own->owed--;
    return true;
}

/* Evenly, at each stack. The polls and the reply that follow a send share its fate. */
static void drop_calls(const model *program, place *stacks, double *lengths) {
    bool made = true;
    for (uint32_t i = 0; i < program->steps.count; i++) {
        const step *each = &program->steps.items[i];
        if (each->kind != STEP_OUTSIDE) continue;

        place *own = &stacks[each->subject];
        if (!each->answers && !each->polls) made = !own->call_targets || is_made(own);
        if (!made && own->call_targets) lengths[i] = DROPPED;
    }
}

/* The stacks' places, and after them the paths'. NULL if out of memory. */
static place *places_of(const model *program, const speedups *faster) {
    place *all = calloc((size_t)program->calls.count + program->paths.count, sizeof *all);
    if (all) place_stacks(program, faster, all);
    if (all) place_paths(program, faster, all + program->calls.count);
    return all;
}

static double left_of_gc(const speedups *faster) {
    return left_by(faster, aimed_at(faster, AT_GC, 0, 0));
}

double *costs_of(const model *program, const speedups *faster) {
    double *lengths = allocate_array(program->steps.count, sizeof *lengths);
    place *stacks = places_of(program, faster);
    kind_samples *kinds = allocate_array(program->kinds.count, sizeof *kinds);
    if (lengths && stacks && kinds) {
        sum_samples(program, stacks, kinds, lengths);
        scale_steps(program, stacks, stacks + program->calls.count, kinds, left_of_gc(faster),
                    lengths);
        drop_calls(program, stacks, lengths);
    } else {
        free(lengths);
        lengths = NULL;
    }
    free(stacks);
    free(kinds);
    return lengths;
}

bool time_saved(const model *program, const speedups *faster, int label, saving *sum) {
    place *stacks = places_of(program, faster);
    if (!stacks) return false;

    double gc = left_of_gc(faster);
    double most = 0;
    for (uint32_t i = 0; i < program->expenses.count; i++) {
        const expense *row = &program->expenses.items[i];
        if (!is_spent_on(row, label)) continue;

        const place *own = &stacks[row->stack];
        double region = stacks[program->calls.count + row->regions].running;
        double outside = (double)row->outside * (1 - region * own->waiting * own->calls);
        double all = (double)row->running * (1 - region * own->running) +
                     (double)row->gc * (1 - region * own->running * gc) + outside;
        sum->all += all;
        sum->outside += outside;
        if (all <= most || !row->stack) continue;

        most = all;
        sum->stack = row->stack;
    }
    free(stacks);
    return true;
}
