#include "vm/experiment/attribution.h"

#include "core/slices.h"
#include "vm/base/hook.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/experiment/experiment_state.h"

/* The ends of slices are nodes, or come after all nodes: these. */
#define AT_WAKEUP CALL_TREE_NODES
#define AT_MARK(mark) (CALL_TREE_NODES + 1 + (mark))

/* With fewer, cutting a slice short where it has samples would favour the sampled parts. */
#define SAMPLES_TO_CUT 3

/* NULL unless the profile samples. Set and cleared with the GVL and the experiment's lock. */
static slices *running;

/* The slice in progress. Under the experiment's lock. */
static participant *_Atomic runner;
static uint32_t slice_from;
static int64_t slice_began;

/* They are part of the threads' time, but of no stack's. */
static _Atomic int64_t gvl_waits;

/* Times measured among delays would show our own doing. */
static bool counting(void) { return experiment.clock.speedup == 0; }

static bool is_ending(participant *part) { return participant_record(part)->ending; }

static void end_slice(uint32_t at, int64_t now) {
    slice ended = {slice_from, at, now - slice_began, now, counting()};
    int64_t in_target = slices_close(running, stacks, &ended);
    if (experiment.aim == AIM_STACK) {
        virtual_clock_credit(&experiment.clock, &runner->clock, in_target);
    }
    slice_from = at;
    slice_began = now;
}

bool attribution_in_target(const participant *part) {
    if (experiment.aim == AIM_REGION)
        return open_regions_include(&part->regions, experiment.region);
    if (experiment.aim != AIM_STACK && experiment.aim != AIM_WAITS) return false;

    /* A running thread is credited slice by slice instead. */
    return running && part->clock.phase == VIRTUAL_BLOCKED &&
           stacks->nodes[part->released_in].in_target;
}

/* A woken thread takes the runner's clock, so that had better be up to date. */
void attribution_wants(const gvl_coz_event *event) {
    if (runner &&
        ((event->flags & GVL_COZ_FLAG_WOKEN) || slices_pending(running) >= SAMPLES_TO_CUT)) {
        end_slice(AT_WAKEUP, later(event->time_ns, slice_began));
    }
}

static void count_wait(const participant *part, const gvl_coz_event *event, bool signalled) {
    if (part->clock.idle || !part->released_at) return;

    int64_t began = later(part->released_at, experiment.undelayed_since);
    int64_t blocked = counting() ? later(event->since_ns - began, 0) : 0;
    int64_t waited = counting() ? event->time_ns - later(event->since_ns, began) : 0;
    call_tree_spend(stacks, part->released_in, signalled ? SPENT_QUEUED : SPENT_OUTSIDE, blocked,
                    event->time_ns);
    gvl_waits += later(waited, 0);
}

void attribution_acquired(participant *part, const gvl_coz_event *event, bool signalled) {
    if (!running) return;

    count_wait(part, event, signalled);
    part->released_at = 0;
    part->ran_at = event->time_ns;
    if (experiment.aim != AIM_REGION) part->clock.in_target = false;
    runner = part;
    slice_from = part->released_in;
    slice_began = event->time_ns;
    if (!is_ending(part)) sampler_follow_this_thread();
}

void attribution_mark(participant *part, uint32_t mark, int64_t now) {
    if (runner == part) {
        end_slice(AT_MARK(mark), now);
    } else if (running && !runner) {
        /* It was already running when the sampling began. */
        runner = part;
        slice_began = now;
        if (!is_ending(part)) sampler_follow_this_thread();
    }
}

void attribution_releasing(participant *part, int64_t now) {
    if (!running) return;

    sampler_leave_this_thread();
    if (part->clock.phase != VIRTUAL_DELAYED) {
        part->released_in = is_ending(part) ? ROOT_NODE : stacks_capture();
        part->released_at = now;
        if (runner == part) end_slice(part->released_in, now);
    }
    running->read = running->written;
    runner = NULL;
}

void attribution_sampled(uint32_t stack) {
    if (runner) slices_add_sample(running, stack);
}

void attribution_gc(participant *part, bool entering, int64_t length, int64_t now) {
    if (!experiment.profiling || !part->joined || !take(&experiment.lock)) return;

    experiment.window.gc += earlier(length, later(now - experiment.opened_at, 0));
    if (experiment.aim == AIM_GC) {
        virtual_clock_set_in_target(&experiment.clock, &part->clock, entering, now);
    }
    give(&experiment.lock);
}

/* Returns the slices that are now unused. */
static slices *swap_slices(slices *fresh) {
    if (!take(&experiment.lock)) return fresh;

    slices *old = running;
    runner = NULL;
    running = fresh;
    give(&experiment.lock);
    return old;
}

void attribution_stop_sampling(void) {
    sampler_stop(HOLD_PROFILE);
    free(swap_slices(NULL));
    stacks_release(HOLD_PROFILE);
}

/* A recording may have kept the tree since an earlier profile. */
static void forget_earlier_profile(void) {
    for (uint32_t i = 0; i < stacks->frame_count; i++) stacks->frames[i].aim = AIM_NOWHERE;
    call_tree_retarget(stacks);
    memset(stacks->times, 0, (stacks->node_count + 1) * sizeof(call_times));
    gvl_waits = 0;
}

const char *attribution_start_sampling(bool native) {
    slices *fresh = calloc(1, sizeof *fresh);
    bool held = fresh && stacks_hold(HOLD_PROFILE, native);
    const char *problem = held ? sampler_start_signalling(HOLD_PROFILE) : "out of memory";
    if (problem) {
        free(fresh);
        stacks_release(HOLD_PROFILE);
        return problem;
    }
    forget_earlier_profile();
    free(swap_slices(fresh));
    return NULL;
}

bool attribution_sampling(void) { return running != NULL; }

int64_t attribution_gvl_waits(void) { return gvl_waits; }

void attribution_after_fork(void) {
    runner = NULL;
    running = NULL;
}
