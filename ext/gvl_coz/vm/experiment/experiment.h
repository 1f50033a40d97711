/*
 * The subscriber that keeps the virtual clock while a profile runs.
 *
 * A profile is a run of experiments. Each begins with a switch, and counts marks during a window.
 * The functions need the main Ractor's GVL.
 */
#ifndef GVL_COZ_EXPERIMENT_H
#define GVL_COZ_EXPERIMENT_H

#include "vm/experiment/experiment_state.h"

typedef struct {
    experiment_aim aim;
    short_name region;
    double speedup;
    bool pays; /* false: trigger no job, to show what the machinery itself costs */
    int64_t time_limit;
} experiment_plan;

gvl_coz_status experiment_begin_profile(void);
void experiment_end_profile(void);

/* The calling thread runs the experiments: it is never delayed, and its time does not count. */
void experiment_exempt_current_thread(void);

void experiment_switch(const experiment_plan *plan);

/* After the aims in the call tree have changed. */
void experiment_retarget(void);

void experiment_open_window(void);

/* Both also bring the tally up to date, which stays so until the caller gives up the GVL. */
window_totals experiment_read_window(void);
int64_t experiment_glance(void); /* only the window's `elapsed`, for which no idle thread is read */

void experiment_after_fork(void);

#endif
