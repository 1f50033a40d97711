/*
 * The subscriber that charges each wait to whoever held the GVL during it. All calls need the main
 * Ractor's GVL. While nobody waits, each returns after one test.
 */
#ifndef GVL_COZ_BLAME_H
#define GVL_COZ_BLAME_H

#include "vm/base/holds.h"
#include "vm/blame/accounts.h"

typedef struct {
    const accounts *all; /* stays as it is, but for its ledger, while the caller has the GVL */
    ledger_cell *cells;  /* the caller frees them */
    size_t count;
} blame_reading;

/* With the timers running. */
gvl_coz_status blame_hold(hold_reason reason);
void blame_release(hold_reason reason);

/* Changes whenever the ledger starts again from zero. */
uint64_t blame_epoch(void);

/* On the holder, just before its region or its unit changes. */
void blame_boundary(thread_record *holder, int64_t now);
void blame_unit_boundary(thread_record *holder, int64_t now);

/* After one of that thread's units got a label, or finished. */
void blame_unit_changed(thread_record *owner);

void blame_gc(thread_record *holder, bool entering, int64_t now);
void blame_name_finished_threads(void);

/* After the threads' names have been refreshed. False while off. */
bool blame_read(int64_t now, blame_reading *reading);

void blame_init(void);
void blame_after_fork(void);

#endif
