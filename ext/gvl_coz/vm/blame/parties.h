/*
 * Who a thread stands for in the ledger: its unit's label, else its name, and then its region.
 *
 * A hook cannot read a thread's name, and a unit may get its label only as it ends. Until then,
 * their time goes to a provisional party. Every call needs blame's lock.
 */
#ifndef GVL_COZ_PARTIES_H
#define GVL_COZ_PARTIES_H

#include "core/ledger.h"
#include "vm/base/registry.h"

#define LONG_HOLD_DEPTH 128

typedef struct {
    int depth;
    VALUE frames[LONG_HOLD_DEPTH];
    int lines[LONG_HOLD_DEPTH];
} kept_stack;

typedef struct {
    thread_record *owner; /* NULL while free. The record may since have been reused */
    uint64_t owner_id;
    int region;
    bool in_unit;
} provisional_party;

typedef struct {
    ledger book;
    provisional_party provisional[PROVISIONAL_PARTIES];
    long_holds holds[LEDGER_PARTIES];
    kept_stack stacks[LEDGER_PARTIES];
} parties;

int parties_for(parties *all, thread_record *thread, int region);

/* After one of the thread's units got a label, or finished. */
void parties_settle_unit(parties *all, thread_record *thread);

/* Merges provisional parties into their threads' names, as those are now. */
void parties_settle(parties *all, bool finished_only);

#endif
