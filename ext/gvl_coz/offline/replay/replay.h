/* Runs a model through a simulation of Ruby's scheduler. Nothing in it is random. */
#ifndef GVL_COZ_REPLAY_H
#define GVL_COZ_REPLAY_H

#include "offline/replay/costs.h"
#include "offline/replay/outcome.h"

#define MAX_PROCESSES 64
#define MAX_WORKERS 1024

typedef struct {
    speedups faster;
    int workers, processes; /* workers: in each process */
    double cores;           /* that other programs leave free */
    int all_cores;          /* with so many busy, a thread that wakes must wait for one; or 0 */
    int64_t timeslice;
    double load;  /* arrivals, or clients, as a multiple of those recorded */
    bool backlog; /* there is always another job, whatever the traffic was */
    bool no_gvl;
    bool wary;          /* suspects are shared, and bounded channels short */
    bool late_replies;  /* each one that may be hidden is, and takes as long as it can have */
    bool quick_replies; /* a service on this host no longer waits for a core */
    bool recorded;      /* the recorder runs too */
    double spared;      /* the part of each run that is gone, for having a core to itself */
    double more_sleep;  /* by what part of themselves the holders' sleeps grow */
    int isolated;       /* a label whose units get one more process, or NO_NAME */
    int label;          /* the one whose latency counts, or NO_NAME for all */
} scenario;

typedef enum { REPLAY_DONE, REPLAY_STUCK, REPLAY_OUT_OF_MEMORY } replay_status;

/* Adds to `counted`. The model must have jobs. */
replay_status replay(const model *program, const scenario *change, outcome *counted);

/* Adds what really happened, in one batch. */
void replay_recorded(const model *program, int label, outcome *counted);

#endif
