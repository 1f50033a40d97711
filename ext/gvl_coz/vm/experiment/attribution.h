/*
 * Follows threads into and out of the targets that have no marks: stacks, and the GC.
 * It also adds up where their time goes, from which the candidates are chosen.
 */
#ifndef GVL_COZ_ATTRIBUTION_H
#define GVL_COZ_ATTRIBUTION_H

#include "include/gvl_coz.h"
#include "vm/base/thread_shares.h"

/* With the GVL. Returns NULL, or why there can be no samples. */
const char *attribution_start_sampling(bool native);
void attribution_stop_sampling(void);
bool attribution_sampling(void);

/* Nanoseconds, from the same threads and periods as the stacks' times. */
int64_t attribution_gvl_waits(void);

/* In the signal handler. */
void attribution_sampled(uint32_t stack);

/* Inside the GC. `length` is that of the step that is ending. */
void attribution_gc(participant *part, bool entering, int64_t length, int64_t now);

/* With the experiment's lock. All but attribution_acquired come before the clock hears of the
 * event. */
void attribution_wants(const gvl_coz_event *event);
void attribution_acquired(participant *part, const gvl_coz_event *event, bool signalled);
void attribution_mark(participant *part, uint32_t mark, int64_t now);
void attribution_releasing(participant *part, int64_t now);

/* With the experiment's lock. */
bool attribution_in_target(const participant *part);

void attribution_after_fork(void);

#endif
