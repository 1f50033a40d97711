/* CLOCK_MONOTONIC in nanoseconds, read through the CPU's counter where that is sound. */
#ifndef GVL_COZ_CLOCK_H
#define GVL_COZ_CLOCK_H

#include "core/nanoseconds.h"

/* Any context. Two readings on different threads can be out of order by some 100 ns. */
int64_t clock_now(void);

/* Before the first reading that needs to be fast. */
void clock_choose_source(void);
void clock_after_fork(void);

#endif
