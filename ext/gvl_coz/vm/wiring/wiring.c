#include "vm/wiring/wiring.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/hurry.h"
#include "vm/base/identity.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/base/tracepoints.h"
#include "vm/blame/blame.h"
#include "vm/experiment/attribution.h"
#include "vm/experiment/coz_counters.h"
#include "vm/experiment/experiment.h"
#include "vm/recorder/recorder.h"
#include "vm/timers/timers.h"

/* Inside the GC: nothing here may allocate from Ruby. */
static void on_gc(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    thread_record *record = timers_current_thread();
    if (!record) return;

    bool entering = event == RUBY_INTERNAL_EVENT_GC_ENTER;
    uint32_t stack = stacks_gc(entering && !record->ending);
    int64_t now = clock_now();
    int64_t length = timers_gc(record, entering, now);
    blame_gc(record, entering, now);
    attribution_gc(&record->part, entering, length, now);
    recorder_log(entering ? EVENT_GC_ENTER : EVENT_GC_EXIT, record, now, stack, 0);
}

static void on_thread_end(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    thread_record *record = timers_current_thread();
    if (!record) return;

    /* Ruby is about to take this thread's stack apart, and reading it meanwhile can crash. */
    record->ending = true;
    sampler_leave_this_thread();
    identity_thread_ending();
    blame_name_finished_threads();
}

/* In the signal handler. */
static void on_sample(uint32_t stack) {
    attribution_sampled(stack);
    recorder_sampled(stack);
}

static void prepare_to_fork(void) {
    sampler_before_fork();
    hook_before_fork();
}

static void resume_in_parent(void) {
    hook_resume_after_fork();
    sampler_resume_after_fork();
}

/* Through pthread_atfork, because Process.daemon bypasses Process._fork. Locks come first. */
static void start_clean_in_child(void) {
    clock_after_fork();
    registry_after_fork();
    hook_after_fork();
    hurry_after_fork();
    sampler_after_fork();
    stacks_after_fork();
    experiment_after_fork();
    recorder_after_fork();
    blame_after_fork();
    timers_after_fork();
}

void wiring_init(void) {
    registry_init();
    hook_init();
    identity_init();
    stacks_init();
    sampler_init((sampler_listener){
        .on_sample = on_sample, .on_slept = recorder_slept, .on_tick = coz_counters_tick});
    tracepoints_init((tracepoint_listener){.on_gc = on_gc, .on_thread_end = on_thread_end});
    blame_init();
    if (pthread_atfork(prepare_to_fork, resume_in_parent, start_clean_in_child) != 0) {
        fault("out of memory");
    }
}
