/* Coz's C ABI: the progress and latency points of code built against its coz.h. */
#ifndef GVL_COZ_COZ_COUNTERS_H
#define GVL_COZ_COZ_COUNTERS_H

#include "core/tally.h"

/* With the experiment's lock. Moves what was counted since the last call into `counts`, or with
 * NULL forgets it. */
void coz_counters_collect(tally *counts);

/* Latency points need ticks, since their callers do not say which end belongs to which beginning.
 */
bool coz_counters_need_ticks(void);
void coz_counters_tick(void);

/* On a thread that wants the GVL back: whether it said that another thread ended its wait. */
bool coz_counters_take_woken(void);

void coz_counters_after_fork(void);

#endif
