/* The VM's GC and thread-end events, for all who want them. They are on while the timers are. */
#ifndef GVL_COZ_TRACEPOINTS_H
#define GVL_COZ_TRACEPOINTS_H

#include <ruby.h>
#include <stdbool.h>

typedef struct {
    rb_event_hook_func_t on_gc; /* inside the GC, as each step begins and ends */
    rb_event_hook_func_t on_thread_end;
} tracepoint_listener;

/* Once, before any other call. */
void tracepoints_init(tracepoint_listener given);

/* With the GVL. */
void tracepoints_switch(bool wanted);

#endif
