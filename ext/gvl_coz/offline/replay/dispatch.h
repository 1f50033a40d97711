/* Sends the jobs to the workers, round and round, and counts what comes of them. */
#ifndef GVL_COZ_DISPATCH_H
#define GVL_COZ_DISPATCH_H

#include "offline/replay/simulation.h"

/* Whether a poller hands out the jobs. Otherwise each worker takes its own. */
static inline bool is_polled(const simulation *sim) { return sim->program->poller.found.count; }

void dispatch_begin(simulation *sim);
void dispatch_arrival(simulation *sim);
void dispatch_send(simulation *sim, uint32_t job, double arrival);
void dispatch_unit_ended(simulation *sim, runner *own, const step *end);

/* For a worker whose job is done. If it gets no other, it joins the idle ones. */
bool dispatch_next_job(simulation *sim, uint32_t number);
void dispatch_pick_up(simulation *sim, work_queue *queue, runner *worker);
work_queue *dispatch_queue_of(simulation *sim, const runner *worker);

#endif
