#include "vm/base/tracepoints.h"

#define GC_EVENTS (RUBY_INTERNAL_EVENT_GC_ENTER | RUBY_INTERNAL_EVENT_GC_EXIT)

static tracepoint_listener listener;
static bool tracing;

void tracepoints_init(tracepoint_listener given) { listener = given; }

void tracepoints_switch(bool wanted) {
    if (wanted == tracing) return;

    tracing = wanted;
    if (wanted) {
        rb_add_event_hook(listener.on_gc, GC_EVENTS, Qnil);
        rb_add_event_hook(listener.on_thread_end, RUBY_EVENT_THREAD_END, Qnil);
    } else {
        rb_remove_event_hook(listener.on_gc);
        rb_remove_event_hook(listener.on_thread_end);
    }
}
