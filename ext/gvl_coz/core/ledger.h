/*
 * Who made whom wait, in nanoseconds for each pair of accounts.
 *
 * An account stands for a unit's label or a thread's name, with a region. Each has a meter that
 * runs while it holds the GVL. A waiter's row is debited with all the meters as its wait begins,
 * and credited with them as it ends. So a release advances one meter, however many threads are
 * waiting. Only a few meters run at once, and the cells in use are listed, so no step takes longer
 * for there being many accounts.
 *
 * Callers serialise all calls on one ledger, which starts zeroed. All but ledger_cells may run in a
 * hook.
 */
#ifndef GVL_COZ_LEDGER_H
#define GVL_COZ_LEDGER_H

#include "core/name_table.h"
#include "core/nanoseconds.h"

/* A provisional account stands for one whose name is not known yet, and is merged into it later. */
#define PROVISIONAL_ACCOUNTS 128
#define MAX_UNNAMED_THREADS 128

/* Who held the GVL matters more than in which region. So once there are many names, regions get no
 * more than this part of the accounts, and the rest are kept for names still to come. */
#define MANY_NAMES 32
#define MAX_REGION_ACCOUNTS 192

enum {
    ACCOUNT_GC = PROVISIONAL_ACCOUNTS,
    ACCOUNT_HANDOVER,
    ACCOUNT_OTHER,
    FIRST_NAMED_ACCOUNT,
    LEDGER_ACCOUNTS = FIRST_NAMED_ACCOUNT + NAME_TABLE_CAPACITY
};

#define MAX_RUNNING_METERS 16

typedef struct {
    uint64_t words[(LEDGER_ACCOUNTS + 63) / 64];
} account_set;

typedef struct {
    int holder;
    int64_t held;
} meter;

typedef struct {
    name_table names; /* a name's scope is its region */
    int unnamed_threads, region_accounts;
    bool knows_every_name; /* so no room need be kept */
    int64_t charged_to;
    int open_waits, running;
    meter meters[MAX_RUNNING_METERS];
    account_set waiting;
    int waiters[LEDGER_ACCOUNTS];

    /* These include every cell that is not zero. */
    account_set holders_of[LEDGER_ACCOUNTS], victims_of[LEDGER_ACCOUNTS];
    int64_t rows[LEDGER_ACCOUNTS][LEDGER_ACCOUNTS]; /* by victim, then holder */
} ledger;

typedef struct {
    int holder, victim;
    int64_t waited;
} ledger_cell;

/* `region` may be NO_NAME. Past the limits it is left out, and then the account is ACCOUNT_OTHER.
 */
int ledger_account(ledger *book, const short_name *name, int region);

/* Threads without names have a limit of their own, so that they cannot crowd out the labels. */
int ledger_unnamed_account(ledger *book, uint64_t thread_id, int region);

static inline int ledger_width(const ledger *book) {
    return FIRST_NAMED_ACCOUNT + book->names.count;
}

/* The GVL was `holder`'s from the last charge until then. */
void ledger_charge(ledger *book, int holder, int64_t until);

/* Before the charge to `holder` that covers `since`. */
void ledger_wait_began(ledger *book, int victim, int holder, int64_t since);

/* As of the last charge. */
void ledger_wait_ended(ledger *book, int victim);

void ledger_add(ledger *book, int holder, int victim, int64_t waited);

/* Moves all that `from` has held and waited so far. Its waits in progress go on from zero. */
void ledger_merge(ledger *book, int from, int into);

/* For a victim that has stopped waiting, and turns out not to count. */
void ledger_forget_waits(ledger *book, int victim);

/* The pairs with any wait, those in progress included. The caller frees them; NULL on failure. */
ledger_cell *ledger_cells(const ledger *book, size_t *count);

#endif
