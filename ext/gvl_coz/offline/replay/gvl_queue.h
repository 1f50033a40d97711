/* Each simulated process's GVL, and its queue. Inline, for the main loop. */
#ifndef GVL_COZ_GVL_QUEUE_H
#define GVL_COZ_GVL_QUEUE_H

#include "offline/replay/simulation.h"
#include "offline/replay/timeslice.h"

static inline runner *runner_at(simulation *sim, uint32_t number) {
    return &sim->runners.items[number];
}

static inline void occupy(simulation *sim, process *own, double length, bool preemptible) {
    own->busy_until = sim->progress + length;
    own->preemptible = preemptible;
}

/* The holder goes on with its steps as soon as the main loop next comes round. */
static inline void grant(simulation *sim, process *own, uint32_t number, double handover) {
    own->holder = number;
    own->ticks = 0;
    occupy(sim, own, handover, false);
}

/* The successor goes back to the head of the queue, and the timeslice goes on where it was. */
static inline void take_back(simulation *sim, process *own) {
    runner_at(sim, own->holder)->next = own->queue.first;
    if (own->queue.first == NONE) own->queue.last = own->holder;
    own->queue.first = own->holder;
    grant(sim, own, own->releaser, 0);
    own->ticks = own->releaser_ticks;
    own->releaser = NONE;
}

static inline void want_gvl(simulation *sim, uint32_t number) {
    process *own = &sim->processes[runner_at(sim, number)->process];
    if (own->holder == NONE) {
        sim->busy++;
        grant(sim, own, number, 0);
        return;
    }
    if (own->releaser == number && sim->change->jumps_queue) {
        take_back(sim, own);
    } else {
        line_join(sim, &own->queue, number);
    }
    if (own->next_tick == INFINITY) own->next_tick = sim->now + (double)REAL_TICK;
}

static inline void release_gvl(simulation *sim, process *own) {
    uint32_t next = line_leave(sim, &own->queue);
    if (next != NONE) {
        int kind = handover_kind(sim->now - own->last_handover);
        int64_t waking =
            sim->change->uncrowded ? sim->program->brisk_handover : sim->program->handovers[kind];
        double handover = (double)waking + sim->recorder_cost;
        own->last_handover = sim->now + handover;
        own->releaser = own->holder;
        own->releaser_ticks = own->ticks;
        grant(sim, own, next, sim->change->no_gvl ? 0 : handover);
        return;
    }
    sim->busy--;
    own->holder = NONE;
    own->busy_until = INFINITY;
}

static inline void yield_gvl(simulation *sim, process *own) {
    line_join(sim, &own->queue, own->holder);
    release_gvl(sim, own);
}

#endif
