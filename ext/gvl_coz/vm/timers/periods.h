/*
 * Sums each thread's times over chosen periods, as a profile does for those without delays. The
 * sums stay in the threads' records, so an edge of a period makes no Ruby object for an idle one.
 * With the main Ractor's GVL.
 */
#ifndef GVL_COZ_PERIODS_H
#define GVL_COZ_PERIODS_H

#include "vm/timers/timers.h"

/* An edge that closes a period lists the sums of the threads that ended since they were listed. */
typedef enum {
    PERIOD_OPEN_FIRST, /* the sums start from zero */
    PERIOD_OPEN,
    PERIOD_CLOSE,
    PERIOD_CLOSE_FOR_SUMMARY /* also lists the live threads */
} period_edge;

/* Reads as timers_read_process does, but for the threads that it lists. */
bool periods_read(period_edge edge, process_reading *reading);

#endif
