/*
 * Survives a bad read in the sampler's signal handler.
 *
 * A signal can land while the VM's stack is inconsistent, as when a block's variables are moving to
 * the heap or a thread is being torn down, and rb_profile_frames then follows a wild pointer. No
 * public call tells of those moments, so we need a handler for SIGSEGV and SIGBUS.
 *
 * Handlers belong to the whole process, and libraries save and restore them on any thread. So ours
 * is installed once and never removed, and it passes on every fault that a read did not cause.
 */
#ifndef GVL_COZ_GUARD_H
#define GVL_COZ_GUARD_H

#include <stdbool.h>

/* On one thread at a time. Only the first call does anything. */
void guard_install(void);

/*
 * Whether a fault would come to us. Once another handler has been seen in our place it is false for
 * good, since a library that swaps handlers can do so again in the midst of a read.
 */
bool guard_in_place(void);

/*
 * False if `read` faulted, in which case it was abandoned where it stood. Just after
 * guard_in_place, on one thread at a time, and only in a signal handler, whose return unblocks the
 * fault's signal again.
 */
bool guard_read(void (*read)(void *), void *data);

#endif
