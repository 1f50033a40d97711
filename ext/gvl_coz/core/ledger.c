#include "core/ledger.h"

#include <stdlib.h>

static int account_of(int number) {
    return number == NO_NAME ? ACCOUNT_OTHER : FIRST_NAMED_ACCOUNT + number;
}

static bool has_room_for_region(const ledger *book) {
    if (book->names.count == NAME_TABLE_CAPACITY) return false;

    bool few_names = book->names.count - book->region_accounts <= MANY_NAMES;
    return few_names || book->knows_every_name || book->region_accounts < MAX_REGION_ACCOUNTS;
}

static int account_without_region(ledger *book, const short_name *name) {
    return account_of(name_table_number(&book->names, NO_NAME, name));
}

int ledger_account(ledger *book, const short_name *name, int region) {
    if (region == NO_NAME) return account_without_region(book, name);

    int known = name_table_find(&book->names, region, name);
    if (known != NO_NAME) return account_of(known);
    if (!has_room_for_region(book)) return account_without_region(book, name);

    book->region_accounts++;
    return account_of(name_table_number(&book->names, region, name));
}

int ledger_unnamed_account(ledger *book, uint64_t thread_id, int region) {
    short_name name;
    short_name_set_numbered(&name, "thread ", thread_id);
    int known = name_table_find(&book->names, region, &name);
    if (known != NO_NAME) return account_of(known);
    if (book->unnamed_threads == MAX_UNNAMED_THREADS) {
        return account_of(name_table_find(&book->names, NO_NAME, &name));
    }

    int before = book->names.count;
    int account = ledger_account(book, &name, region);
    book->unnamed_threads += book->names.count - before;
    return account;
}

static void include(account_set *set, int account) {
    set->words[account / 64] |= UINT64_C(1) << (account % 64);
}

static void exclude(account_set *set, int account) {
    set->words[account / 64] &= ~(UINT64_C(1) << (account % 64));
}

/* The lowest member from `account` on, or LEDGER_ACCOUNTS. */
static int next_in(const account_set *set, int account) {
    for (; account < LEDGER_ACCOUNTS; account = (account | 63) + 1) {
        uint64_t rest = set->words[account / 64] >> (account % 64);
        if (rest) return account + __builtin_ctzll(rest);
    }
    return LEDGER_ACCOUNTS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name */
#define EACH_IN(set, account)                                                                      \
    for (int account = next_in(set, 0); (account) < LEDGER_ACCOUNTS;                               \
         (account) = next_in(set, (account) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

void ledger_add(ledger *book, int holder, int victim, int64_t waited) {
    if (!waited) return;

    if (!book->rows[victim][holder]) {
        include(&book->holders_of[victim], holder);
        include(&book->victims_of[holder], victim);
    }
    book->rows[victim][holder] += waited;
}

static void add_meters(ledger *book, int victim, int times) {
    for (int i = 0; i < book->running; i++) {
        ledger_add(book, book->meters[i].holder, victim, times * book->meters[i].held);
    }
}

/* Credits the waits in progress with what the meters show, so that those can start afresh. */
static void clear_meters(ledger *book) {
    EACH_IN(&book->waiting, victim) add_meters(book, victim, book->waiters[victim]);
    book->running = 0;
}

static meter *meter_of(ledger *book, int holder) {
    for (int i = 0; i < book->running; i++) {
        if (book->meters[i].holder == holder) return &book->meters[i];
    }
    if (book->running == MAX_RUNNING_METERS) clear_meters(book);
    book->meters[book->running] = (meter){holder, 0};
    return &book->meters[book->running++];
}

void ledger_charge(ledger *book, int holder, int64_t until) {
    if (until <= book->charged_to) return;

    if (book->open_waits) meter_of(book, holder)->held += until - book->charged_to;
    book->charged_to = until;
}

void ledger_wait_began(ledger *book, int victim, int holder, int64_t since) {
    add_meters(book, victim, -1);
    ledger_add(book, holder, victim, book->charged_to - since);
    if (book->waiters[victim]++ == 0) include(&book->waiting, victim);
    book->open_waits++;
}

void ledger_wait_ended(ledger *book, int victim) {
    add_meters(book, victim, 1);
    if (--book->waiters[victim] == 0) exclude(&book->waiting, victim);
    if (--book->open_waits == 0) book->running = 0;
}

static int64_t take_cell(ledger *book, int holder, int victim) {
    int64_t waited = book->rows[victim][holder];
    book->rows[victim][holder] = 0;
    exclude(&book->holders_of[victim], holder);
    exclude(&book->victims_of[holder], victim);
    return waited;
}

void ledger_merge(ledger *book, int from, int into) {
    clear_meters(book);
    EACH_IN(&book->holders_of[from], holder) {
        ledger_add(book, holder, into, take_cell(book, holder, from));
    }
    EACH_IN(&book->victims_of[from], victim) {
        ledger_add(book, into, victim, take_cell(book, from, victim));
    }
}

void ledger_forget_waits(ledger *book, int victim) {
    EACH_IN(&book->holders_of[victim], holder) take_cell(book, holder, victim);
}

static int64_t waited(const ledger *book, int holder, int victim) {
    int64_t time = book->rows[victim][holder];
    for (int i = 0; book->waiters[victim] && i < book->running; i++) {
        if (book->meters[i].holder == holder) time += book->waiters[victim] * book->meters[i].held;
    }
    return time;
}

/* Only counts them if `cells` is NULL. */
static size_t list_cells(const ledger *book, ledger_cell *cells) {
    size_t count = 0;
    for (int victim = 0; victim < ledger_width(book); victim++) {
        account_set holders = book->holders_of[victim];
        for (int i = 0; book->waiters[victim] && i < book->running; i++) {
            include(&holders, book->meters[i].holder);
        }
        EACH_IN(&holders, holder) {
            int64_t time = waited(book, holder, victim);
            if (time && cells) cells[count] = (ledger_cell){holder, victim, time};
            count += time != 0;
        }
    }
    return count;
}

ledger_cell *ledger_cells(const ledger *book, size_t *count) {
    ledger_cell *cells = malloc((list_cells(book, NULL) + 1) * sizeof *cells);
    *count = cells ? list_cells(book, cells) : 0;
    return cells;
}
