/*
 * The objects that each thread allocates during a recording. Ruby counts them only for the whole
 * process, but what that count gains during a hold is the holder's.
 *
 * Ruby adds to its count about a thousand objects at a time, so only a mean of many units is exact.
 */
#ifndef GVL_COZ_ALLOCATIONS_H
#define GVL_COZ_ALLOCATIONS_H

#include "vm/base/registry.h"

/* With the GVL, and outside the hook. */
void allocations_start(void);

/* On the holder itself, which may be in the hook. Returns its count so far plus one, or 0 if there
 * is no count. */
uint64_t allocations_settle(thread_record *holder);

#endif
