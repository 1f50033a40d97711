/*
 * Survives a bad read in the sampler's signal handler.
 *
 * A signal can land while the VM's stack is inconsistent, as when a block's variables are moving to
 * the heap or a thread is being torn down, and rb_profile_frames then follows a wild pointer. No
 * public call tells of those moments. So SIGSEGV and SIGBUS are ours for the microseconds that a
 * read takes, and any that the read did not cause goes on to the program's handler.
 */
#ifndef GVL_COZ_GUARD_H
#define GVL_COZ_GUARD_H

#include <stdbool.h>

/*
 * False if `read` faulted, in which case it was abandoned where it stood. On one thread at a time,
 * and only in a signal handler, whose return unblocks the fault's signal again.
 */
bool guard_read(void (*read)(void *), void *data);

#endif
