#include "vm/attribution.h"

#include "vm/clock.h"
#include "vm/experiment.h"
#include "vm/hook.h"
#include "vm/sampler.h"
#include "vm/stacks.h"

#define GC_EVENTS (RUBY_INTERNAL_EVENT_GC_ENTER | RUBY_INTERNAL_EVENT_GC_EXIT)

/* The ends of slices are nodes, or come after all nodes: these. */
#define AT_WAKEUP CALL_TREE_NODES
#define AT_MARK(mark) (CALL_TREE_NODES + 1 + (mark))

/* With fewer, cutting a slice short where it has samples would favour the sampled parts. */
#define SAMPLES_TO_CUT 3

static bool tracing;

/* The slice in progress. Under the experiment's lock. */
static participant *runner;
static uint32_t slice_from;
static int64_t slice_began;

/* Times measured among delays would show our own doing. */
static bool counting(void) { return experiment.clock.speedup == 0; }

static void end_slice(uint32_t at, int64_t now) {
    slice ended = {slice_from, at, now - slice_began, now, counting()};
    int64_t in_target = slices_close(&stacks->running, &stacks->tree, &ended);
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
    return stacks && part->clock.phase == VIRTUAL_BLOCKED &&
           stacks->tree.nodes[part->released_in].in_target;
}

/* A woken thread takes the runner's clock, so that had better be up to date. */
void attribution_wants(const gvl_coz_event *event) {
    if (runner && ((event->flags & GVL_COZ_FLAG_WOKEN) ||
                   slices_pending(&stacks->running) >= SAMPLES_TO_CUT)) {
        end_slice(AT_WAKEUP, later(event->time_ns, slice_began));
    }
}

static void count_wait(const participant *part, const gvl_coz_event *event, bool signalled) {
    if (part->clock.idle || !part->released_at) return;

    int64_t began = later(part->released_at, experiment.undelayed_since);
    int64_t blocked = counting() ? later(event->since_ns - began, 0) : 0;
    int64_t waited = counting() ? event->time_ns - later(event->since_ns, began) : 0;
    call_tree_spend(&stacks->tree, part->released_in, signalled ? SPENT_QUEUED : SPENT_OUTSIDE,
                    blocked, event->time_ns);
    call_tree_spend(&stacks->tree, part->released_in, SPENT_QUEUED, later(waited, 0),
                    event->time_ns);
}

void attribution_acquired(participant *part, const gvl_coz_event *event, bool signalled) {
    if (!stacks) return;

    count_wait(part, event, signalled);
    part->released_at = 0;
    part->ran_at = event->time_ns;
    if (experiment.aim != AIM_REGION) part->clock.in_target = false;
    runner = part;
    slice_from = part->released_in;
    slice_began = event->time_ns;
    if (!part->ending) sampler_follow_this_thread();
}

void attribution_mark(participant *part, uint32_t mark, int64_t now) {
    if (runner == part) {
        end_slice(AT_MARK(mark), now);
    } else if (stacks && !runner) {
        /* It was already running when the sampling began. */
        runner = part;
        slice_began = now;
        sampler_follow_this_thread();
    }
}

void attribution_releasing(participant *part, int64_t now) {
    if (!stacks) return;

    sampler_leave_this_thread();
    if (part->clock.phase != VIRTUAL_DELAYED) {
        part->released_in = part->ending ? ROOT_NODE : stacks_capture(NULL);
        part->released_at = now;
        if (runner == part) end_slice(part->released_in, now);
    }
    stacks->running.read = stacks->running.written;
    runner = NULL;
}

static participant *current_participant(void) {
    thread_record *record = experiment.profiling && in_main_ractor() ? hook_current_thread() : NULL;
    return record && record->part.joined ? &record->part : NULL;
}

/* Inside the GC: nothing here may allocate from Ruby. */
static void on_gc(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    static int64_t entered_at;
    participant *part = current_participant();
    if (!part || !take(&experiment.lock)) return;

    int64_t now = clock_now();
    bool entering = event == RUBY_INTERNAL_EVENT_GC_ENTER;
    if (entering) {
        entered_at = now;
        stacks_enter_gc();
    } else {
        experiment.window.gc += now - later(entered_at, experiment.opened_at);
        stacks_exit_gc();
    }
    if (experiment.aim == AIM_GC) {
        virtual_clock_set_in_target(&experiment.clock, &part->clock, entering, now);
    }
    give(&experiment.lock);
}

/* Ruby is about to take this thread's stack apart, and a sample in the midst of that can crash. */
static void on_thread_end(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    participant *part = current_participant();
    if (!part) return;

    part->ending = true;
    sampler_leave_this_thread();
}

void attribution_begin_profile(void) {
    if (tracing) return;

    tracing = true;
    rb_add_event_hook(on_gc, GC_EVENTS, Qnil);
    rb_add_event_hook(on_thread_end, RUBY_EVENT_THREAD_END, Qnil);
}

/* Returns the store that is now unused. */
static stack_store *swap_store(stack_store *store) {
    if (!take(&experiment.lock)) return store;

    stack_store *old = stacks;
    stacks = store;
    runner = NULL;
    stacks_exit_gc();
    give(&experiment.lock);
    return old;
}

void attribution_end_profile(void) {
    sampler_stop();
    free(swap_store(NULL));
    tracing = false;
    rb_remove_event_hook(on_gc);
    rb_remove_event_hook(on_thread_end);
}

const char *attribution_start_sampling(bool native) {
    stack_store *store = calloc(1, sizeof *store);
    const char *problem = store ? sampler_start_signalling() : "out of memory";
    if (problem) {
        free(store);
        return problem;
    }
    store->native = native;
    free(swap_store(store));
    return NULL;
}

/* The store is left for the child to forget: freeing is not safe after every kind of fork. */
void attribution_after_fork(void) {
    sampler_after_fork();
    stacks = NULL;
    runner = NULL;
}
