#include "core/ledger.h"

#include <stdlib.h>
#include <string.h>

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

void ledger_charge(ledger *book, int holder, int64_t until) {
    if (until <= book->charged_to) return;

    book->meters[holder] += until - book->charged_to;
    book->charged_to = until;
}

void ledger_add(ledger *book, int holder, int victim, int64_t waited) {
    book->has_row[victim] = true;
    book->rows[victim][holder] += waited;
}

void ledger_wait_began(ledger *book, int victim, int holder, int64_t since) {
    int64_t *row = book->rows[victim];
    for (int i = 0, width = ledger_width(book); i < width; i++) row[i] -= book->meters[i];
    ledger_add(book, holder, victim, book->charged_to - since);
    book->waiters[victim]++;
}

void ledger_wait_ended(ledger *book, int victim) {
    int64_t *row = book->rows[victim];
    for (int i = 0, width = ledger_width(book); i < width; i++) row[i] += book->meters[i];
    book->waiters[victim]--;
}

static int64_t waited(const ledger *book, int holder, int victim) {
    return book->rows[victim][holder] + book->waiters[victim] * book->meters[holder];
}

void ledger_merge(ledger *book, int from, int into) {
    int width = ledger_width(book);
    for (int holder = 0; book->has_row[from] && holder < width; holder++) {
        int64_t moved = waited(book, holder, from);
        ledger_add(book, holder, into, moved);
        book->rows[from][holder] -= moved;
    }
    book->has_row[from] = book->waiters[from] > 0;

    for (int victim = 0; victim < width; victim++) {
        if (!book->has_row[victim]) continue;
        book->rows[victim][into] += book->rows[victim][from];
        book->rows[victim][from] = 0;
    }
    book->meters[into] += book->meters[from];
    book->meters[from] = 0;
}

void ledger_forget_waits(ledger *book, int victim) {
    memset(book->rows[victim], 0, sizeof book->rows[victim]);
}

ledger_cell *ledger_cells(const ledger *book, size_t *count) {
    int width = ledger_width(book);
    size_t victims = 1;
    for (int victim = 0; victim < width; victim++) victims += book->has_row[victim];
    ledger_cell *cells = malloc(victims * (size_t)width * sizeof *cells);

    *count = 0;
    for (int victim = 0; cells && victim < width; victim++) {
        for (int holder = 0; book->has_row[victim] && holder < width; holder++) {
            int64_t time = waited(book, holder, victim);
            if (time) cells[(*count)++] = (ledger_cell){holder, victim, time};
        }
    }
    return cells;
}
