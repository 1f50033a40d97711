/* The stacks of the GVL's holder, while a profile or a recording wants them. */
#ifndef GVL_COZ_STACKS_H
#define GVL_COZ_STACKS_H

#include "core/call_tree.h"
#include "vm/base/frames.h"
#include "vm/base/holds.h"

/* A deeper stack loses its outermost frames. */
#define MAX_STACK_DEPTH 512
#define NO_SAMPLE UINT32_MAX
#define UNGUARDED (UINT32_MAX - 1)

/* NULL unless held. Set and cleared with the GVL. */
extern call_tree *stacks;
extern known_frames *stacks_frames;

/* False on a Ruby that can crash when a stack is read at a bad moment. */
extern bool stacks_readable;

/* True while compiled code may leave its frame at a line that it has long passed. */
extern _Atomic bool stacks_top_line_is_stale;

/* With the GVL. False if out of memory. */
bool stacks_hold(hold_reason reason, bool native);
void stacks_release(hold_reason reason);
bool stacks_are_native(void);

/* On the GVL's holder, in any context but a signal handler. */
uint32_t stacks_capture(void);

/* The frames that it found. Only for a thread that the sampler has stopped following. */
int stacks_last_depth(void);

/*
 * In the signal handler. Without its context, C frames are left out. May be NO_SAMPLE, or UNGUARDED
 * if the stack can only be read at a safe point.
 */
uint32_t stacks_sample(void *signal_context);

/* In a postponed job, for a sample that was UNGUARDED. May be NO_SAMPLE. */
uint32_t stacks_sample_at_safe_point(void);

/* Whether the present tree has any such samples. */
bool stacks_sampled_late(void);

/* The stack cannot be read during GC, so its samples go to the one that set it off: this one. */
uint32_t stacks_gc(bool entering);

void stacks_init(void);
void stacks_after_fork(void);

#endif
