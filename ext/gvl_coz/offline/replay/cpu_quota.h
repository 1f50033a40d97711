/* A cgroup's limit on CPU time. Its threads run at full speed until a period's share is spent, and
 * then all stop until there is some again. Inline, for the main loop. */
#ifndef GVL_COZ_CPU_QUOTA_H
#define GVL_COZ_CPU_QUOTA_H

#include "offline/replay/simulation.h"

/* The default of Linux, Docker and Kubernetes. Another would change latencies, not throughput. */
#define QUOTA_PERIOD (100.0 * MILLISECOND)

/* The kernel notices at its next tick that the share is spent. */
#define KERNEL_TICK (4.0 * MILLISECOND)

/* A thread is busy in a hand-over too, or asleep in C code, but only these steps are charged. */
static inline void quota_begin_step(simulation *sim, const step *next, double length) {
    if (next->kind <= STEP_GC || next->kind == STEP_NATIVE) sim->quota.unpaid += length;
}

static inline double quota_next_check(const simulation *sim) {
    return sim->change->quota > 0 && sim->busy ? sim->now + KERNEL_TICK : INFINITY;
}

/* Before each event. What is overspent comes out of the next period. */
static inline void quota_enforce(simulation *sim) {
    double share = sim->change->quota * QUOTA_PERIOD;
    if (share <= 0) return;

    quota_account *own = &sim->quota;
    double used = fmin((sim->progress - own->progress) * own->busy, own->unpaid);
    double period = fmax(floor(sim->now / QUOTA_PERIOD), own->period);
    double spent = fmax(own->spent + used - (period - own->period) * share, 0);
    double stopped = floor(spent / share);
    *own = (quota_account){.unpaid = own->unpaid - used,
                           .spent = spent - stopped * share,
                           .period = period + stopped,
                           .progress = sim->progress,
                           .busy = sim->busy};
    sim->now = fmax(sim->now, own->period * QUOTA_PERIOD);
}

#endif
