/*
 * A native thread that ticks, and at each tick signals the GVL's holder.
 *
 * A thread never leaves the GVL with a signal on its way, so none of its waits sees EINTR. The
 * signal is one that is ignored by default, so one still pending across an exec is harmless.
 *
 * The handler reads the stack itself while the guard is in place. Otherwise it leaves that to a
 * postponed job, which is safe but runs a little later, and throws a frame out of YJIT's code.
 *
 * A holder that is asleep is never signalled. If that is common in a recording, the job reads its
 * stack once it has woken.
 */
#ifndef GVL_COZ_SAMPLER_H
#define GVL_COZ_SAMPLER_H

#include <stdbool.h>

#include "core/nanoseconds.h"
#include "vm/base/holds.h"

#define SAMPLER_PERIOD MILLISECOND

typedef struct {
    void (*on_sample)(uint32_t stack); /* in the signal handler, or in a postponed job */
    void (*on_slept)(unsigned ticks);  /* in a postponed job, on the holder */
    void (*on_tick)(void);             /* on the sampler's thread */
} sampler_listener;

/* Once, before any other call. */
void sampler_init(sampler_listener given);

/* With the GVL. Each returns NULL, or why it cannot be done. */
const char *sampler_start_ticking(hold_reason reason);
const char *sampler_start_signalling(hold_reason reason);
void sampler_stop(hold_reason reason);

/* The period while only a recording wants ticks. Off Linux, stopping can wait for that long. */
void sampler_pace_recording(int64_t period);

/* The calling thread's id in the kernel, or 0 off Linux. A system call. */
long sampler_kernel_id(void);

/* Whether the program has since taken the signal for itself, which ends the sampling. */
bool sampler_lost_signal(void);

/*
 * Any context. Ends the signals until the sampler next starts: another Ractor's GC could move the
 * frames while the handler reads them.
 */
void sampler_avoid_ractors(void);
bool sampler_avoids_ractors(void);

/* On the thread itself, in any context but a signal handler. */
void sampler_follow_this_thread(void);
void sampler_leave_this_thread(void);

void sampler_before_fork(void);
void sampler_resume_after_fork(void);
void sampler_after_fork(void);

#endif
