/* Each thread's times, and who made whom wait, from a timeline. */
#ifndef GVL_COZ_TIMELINE_BLAME_H
#define GVL_COZ_TIMELINE_BLAME_H

#include "core/ledger.h"
#include "core/long_hold.h"
#include "core/stopwatch.h"
#include "offline/timeline.h"

/* By number. An empty name is one that is not known. */
typedef struct {
    const short_name *labels, *threads;
    size_t label_count;
} account_names;

typedef struct {
    ledger book;
    long_holds holds[LEDGER_ACCOUNTS];
    uint32_t stacks[LEDGER_ACCOUNTS];
} recorded_blame;

/* `times` has a zeroed place for each thread. */
void timeline_times(const timeline *line, thread_times *times);

/* `blame` starts zeroed. False if out of memory. */
bool timeline_blame(const timeline *line, const account_names *names, recorded_blame *blame);

#endif
