/*
 * Follows threads into and out of the targets that have no marks: stacks, and the GC.
 * It also adds up where their time goes, from which the candidates are chosen.
 */
#ifndef GVL_COZ_ATTRIBUTION_H
#define GVL_COZ_ATTRIBUTION_H

#include "include/gvl_coz.h"
#include "vm/participant.h"

/* With the GVL. */
void attribution_begin_profile(void);
void attribution_end_profile(void);

/* With the GVL. Returns NULL, or why there can be no samples. */
const char *attribution_start_sampling(bool native);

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
