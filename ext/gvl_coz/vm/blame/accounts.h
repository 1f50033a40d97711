/*
 * Which account in the ledger a thread's time goes to: its unit's label, else its name, and then
 * its region.
 *
 * A hook cannot read a thread's name, and a unit may get its label only as it ends. Until then,
 * their time goes to a provisional account. Every call needs blame's lock.
 */
#ifndef GVL_COZ_ACCOUNTS_H
#define GVL_COZ_ACCOUNTS_H

#include "core/ledger.h"
#include "vm/base/frames.h"
#include "vm/base/registry.h"

#define LONG_HOLD_DEPTH 128

typedef struct {
    int depth;
    uint32_t frames[LONG_HOLD_DEPTH];
    int lines[LONG_HOLD_DEPTH];
} kept_stack;

typedef struct {
    thread_record *owner; /* NULL while free. The record may since have been reused */
    uint64_t owner_id;
    int region;
    bool in_unit;
} provisional_account;

typedef struct {
    ledger book;
    provisional_account provisional[PROVISIONAL_ACCOUNTS];
    int provisional_used;              /* none from here on ever had an owner */
    int of_label[NAME_TABLE_CAPACITY]; /* its account outside any region, or 0 until looked up */
    long_holds holds[LEDGER_ACCOUNTS];
    kept_stack stacks[LEDGER_ACCOUNTS];
    known_frames *frames; /* those of the stacks; NULL until there is one */
} accounts;

int accounts_for(accounts *all, thread_record *thread, int region);

/* On the GVL's holder. Its stack becomes the account's. */
void accounts_keep_stack(accounts *all, int account);

/* After one of the thread's units got a label, or finished. */
void accounts_settle_unit(accounts *all, thread_record *thread);

/* Merges provisional accounts into their threads' names, as those are now. */
void accounts_settle(accounts *all, bool finished_only);

#endif
