#include <string.h>

#include "check.h"
#include "core/ledger.h"

#define MS MILLISECOND
#define THREADS 6
#define ACCOUNTS 70 /* more than can have meters, or fit one word of a set */

static int named(ledger *book, const char *text) {
    short_name name;
    short_name_set(&name, text, strlen(text));
    return ledger_account(book, &name, NO_NAME);
}

static int64_t cell(const ledger *book, int holder, int victim) {
    size_t count;
    ledger_cell *cells = ledger_cells(book, &count);
    int64_t waited = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].holder == holder && cells[i].victim == victim) waited = cells[i].waited;
    }
    free(cells);
    return waited;
}

static void test_a_wait_is_split_among_those_who_held_during_it(ledger *book) {
    int export = named(book, "export");
    int show = named(book, "show");
    ledger_wait_began(book, show, export, 30 * MS);
    ledger_charge(book, export, 100 * MS);
    ledger_charge(book, ACCOUNT_GC, 105 * MS);
    CHECK_EQUAL(cell(book, ACCOUNT_GC, show), 5 * MS);

    ledger_charge(book, ACCOUNT_HANDOVER, 106 * MS);
    ledger_wait_ended(book, show);
    ledger_charge(book, show, 200 * MS);
    CHECK_EQUAL(cell(book, export, show), 70 * MS);
    CHECK_EQUAL(cell(book, ACCOUNT_HANDOVER, show), 1 * MS);
    CHECK_EQUAL(cell(book, show, show), 0);
}

static void test_names_past_the_limit_are_folded(ledger *book) {
    for (uint64_t id = 0; id < MAX_UNNAMED_THREADS; id++) {
        CHECK(ledger_unnamed_account(book, id, NO_NAME) != ACCOUNT_OTHER);
    }
    CHECK_EQUAL(ledger_unnamed_account(book, MAX_UNNAMED_THREADS, NO_NAME), ACCOUNT_OTHER);
    CHECK_EQUAL(ledger_unnamed_account(book, 7, NO_NAME), named(book, "thread 7"));
    CHECK_EQUAL(ledger_unnamed_account(book, 7, 1), named(book, "thread 7"));

    for (uint64_t number = MAX_UNNAMED_THREADS; number < NAME_TABLE_CAPACITY; number++) {
        short_name name;
        short_name_set_numbered(&name, "label ", number);
        CHECK(ledger_account(book, &name, NO_NAME) != ACCOUNT_OTHER);
    }
    CHECK_EQUAL(named(book, "one more"), ACCOUNT_OTHER);
}

static void test_regions_do_not_crowd_out_names(ledger *book) {
    for (uint64_t number = 0; number < 300; number++) {
        short_name name;
        short_name_set_numbered(&name, "label ", number);
        for (int region = NO_NAME; region < 4; region++) {
            CHECK(ledger_account(book, &name, region) != ACCOUNT_OTHER);
        }
    }
}

static void test_a_few_names_can_have_many_regions(ledger *book) {
    int plain = named(book, "x");
    short_name name = {1, "x"};
    for (int region = 1; region < NAME_TABLE_CAPACITY; region++) {
        CHECK_EQUAL(ledger_account(book, &name, region), plain + region);
    }
    CHECK_EQUAL(ledger_account(book, &name, 0), plain);
}

/* The slow way: every charge visits every waiter. */
typedef struct {
    int64_t cells[ACCOUNTS][ACCOUNTS];
    int victims[THREADS]; /* -1 unless waiting */
    int64_t now;
} oracle;

static void hold(ledger *book, oracle *truth, uint64_t *seed) {
    int holder = (int)random_below(seed, ACCOUNTS);
    int64_t length = random_below(seed, 1000) + 1;
    for (int thread = 0; thread < THREADS; thread++) {
        int64_t since = 0;
        if (truth->victims[thread] < 0 && random_below(seed, 3) == 0) {
            since = random_below(seed, length);
            truth->victims[thread] = (int)random_below(seed, ACCOUNTS);
            ledger_wait_began(book, truth->victims[thread], holder, truth->now + since);
        }
        if (truth->victims[thread] >= 0)
            truth->cells[holder][truth->victims[thread]] += length - since;
    }
    ledger_charge(book, holder, truth->now += length);
}

static void merge(ledger *book, oracle *truth, int from, int into) {
    ledger_merge(book, from, into);
    for (int i = 0; i < ACCOUNTS; i++) {
        truth->cells[i][into] += truth->cells[i][from];
        truth->cells[i][from] = 0;
    }
    for (int i = 0; i < ACCOUNTS; i++) {
        truth->cells[into][i] += truth->cells[from][i];
        truth->cells[from][i] = 0;
    }
}

static void check_every_cell(const ledger *book, const oracle *truth) {
    int64_t found[ACCOUNTS][ACCOUNTS] = {{0}};
    size_t count;
    ledger_cell *cells = ledger_cells(book, &count);
    for (size_t i = 0; i < count; i++) found[cells[i].holder][cells[i].victim] = cells[i].waited;
    free(cells);
    CHECK(memcmp(found, truth->cells, sizeof found) == 0);
}

static void test_any_holds_waits_and_merges_agree_with_the_slow_way(ledger *book) {
    uint64_t seed = 4;
    oracle truth = {.victims = {-1, -1, -1, -1, -1, -1}};
    for (int step = 0; step < 3000; step++) {
        hold(book, &truth, &seed);
        int *victim = &truth.victims[random_below(&seed, THREADS)];
        if (*victim >= 0) ledger_wait_ended(book, *victim);
        *victim = -1;

        int from = (int)random_below(&seed, ACCOUNTS);
        int into = (int)random_below(&seed, 30L * ACCOUNTS);
        if (into < ACCOUNTS && into != from) merge(book, &truth, from, into);
        if (step % 10 == 0) check_every_cell(book, &truth);
    }
}

static void with_a_ledger(void (*test)(ledger *)) {
    ledger *book = calloc(1, sizeof *book);
    test(book);
    free(book);
}

int main(void) {
    with_a_ledger(test_a_wait_is_split_among_those_who_held_during_it);
    with_a_ledger(test_names_past_the_limit_are_folded);
    with_a_ledger(test_regions_do_not_crowd_out_names);
    with_a_ledger(test_a_few_names_can_have_many_regions);
    with_a_ledger(test_any_holds_waits_and_merges_agree_with_the_slow_way);
    return 0;
}
