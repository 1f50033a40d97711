/* What a replay changes from the recording. */
#ifndef GVL_COZ_SCENARIO_H
#define GVL_COZ_SCENARIO_H

#include "offline/replay/costs.h"

#define MAX_PROCESSES 64
#define MAX_WORKERS 1024

/* Arrivals in place of the recorded traffic. The first `warmup` are not counted, and the last one's
 * pick-up ends the replay. */
typedef struct {
    const double *times;
    uint64_t count, warmup;
} timetable;

typedef struct {
    speedups faster;
    timetable given;        /* or none */
    int workers, processes; /* workers: in each process */
    double cores;           /* that other programs leave free */
    int all_cores;          /* with so many busy, a thread that wakes must wait for one; or 0 */
    double quota;           /* the cores' worth of CPU time that all may use; or 0 */
    int64_t timeslice;
    double load;  /* arrivals, or clients, as a multiple of those recorded */
    bool backlog; /* there is always another job, whatever the traffic was */
    bool no_gvl;
    bool jumps_queue;         /* a thread may take the GVL back until its successor has woken */
    bool wary;                /* suspects are shared, and bounded channels short */
    bool late_replies;        /* each one that may be hidden is, and takes as long as it can have */
    bool quick_replies;       /* a service on this host no longer waits for a core */
    bool uncrowded;           /* a thread that wakes no longer waits for a core */
    bool recorded;            /* the recorder runs too */
    double spared;            /* the part of each run that is gone, for having a core to itself */
    double more_sleep;        /* by what part of themselves the holders' sleeps grow */
    double hastened;          /* the part of each outside wait that was a quota's doing */
    int sizes[MAX_RESOURCES]; /* by resource: 0 leaves it as it was */
    int isolated;             /* a label whose units get one more process, or NO_NAME */
    int label;                /* the one whose latency counts, or NO_NAME for all */
} scenario;

#endif
