/* What a profile keeps for each thread. Guarded by the experiment's lock. */
#ifndef GVL_COZ_PARTICIPANT_H
#define GVL_COZ_PARTICIPANT_H

#include "core/tally.h"
#include "core/virtual_clock.h"

struct sleeper;

typedef struct {
    virtual_thread clock; /* first, so that the clock's list is also the list of participants */
    bool joined;
    bool exempt;             /* runs the experiments, so is never delayed */
    struct sleeper *sleeper; /* set while it sleeps in a delay */
    int64_t marked_at;       /* the real time of its last mark, or 0 */
    int64_t last_hold;
    int64_t wanted_at;    /* when it last asked for the GVL, other than after a delay */
    int64_t unit_delay;   /* real time spent in delays since its last unit ended */
    bool began_unit;      /* and has not finished one since */
    bool counts_progress; /* outside every unit, so it is no server's thread */
    int idle_depth;
    occupancy work; /* its time when not idle */
    open_regions regions;

    /* While sampling. */
    uint32_t released_in; /* its stack at its last release */
    int64_t released_at, ran_at;
} participant;

#endif
