#include "vm/base/tracepoints.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/identity.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/blame/blame.h"
#include "vm/experiment/attribution.h"
#include "vm/recorder/recorder.h"
#include "vm/timers/timers.h"

#define GC_EVENTS (RUBY_INTERNAL_EVENT_GC_ENTER | RUBY_INTERNAL_EVENT_GC_EXIT)

static bool tracing;

static thread_record *timed_thread(void) {
    return timers_running() && in_main_ractor() ? hook_current_thread() : NULL;
}

/* Inside the GC: nothing here may allocate from Ruby. */
static void on_gc(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    thread_record *record = timed_thread();
    if (!record) return;

    bool entering = event == RUBY_INTERNAL_EVENT_GC_ENTER;
    uint32_t stack = stacks_gc(entering);
    int64_t now = clock_now();
    int64_t length = timers_gc(record, entering, now);
    blame_gc(record, entering, now);
    attribution_gc(&record->part, entering, length, now);
    recorder_log(entering ? EVENT_GC_ENTER : EVENT_GC_EXIT, record, now, stack, 0);
}

static void on_thread_end(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    thread_record *record = timed_thread();
    if (!record) return;

    /* Ruby is about to take this thread's stack apart, and reading it meanwhile can crash. */
    record->ending = true;
    sampler_leave_this_thread();
    identity_thread_ending();
    blame_name_finished_threads();
}

void tracepoints_switch(bool wanted) {
    if (wanted == tracing) return;

    tracing = wanted;
    if (wanted) {
        rb_add_event_hook(on_gc, GC_EVENTS, Qnil);
        rb_add_event_hook(on_thread_end, RUBY_EVENT_THREAD_END, Qnil);
    } else {
        rb_remove_event_hook(on_gc);
        rb_remove_event_hook(on_thread_end);
    }
}
