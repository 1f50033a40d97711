#include "check.h"
#include "core/stack_guesses.h"

enum { DEPTH = 100, LOOP = 1, AFTER_LOOP, OTHER };

static int reads;

/* The stack that is recorded for a release whose true stack is `stack`. */
static uint32_t release(stack_guesses *all, int64_t held, int clue_number, uint64_t unit,
                        uint32_t stack) {
    stack_clue clue = {stack_clue_mix(1, (uint64_t)clue_number << 8), unit};
    stack_guesses_earn(all, held);
    uint32_t guess = stack_guesses_find(all, clue);
    if (guess != NO_GUESS) return guess;

    reads++;
    stack_guesses_learn(all, clue, stack);
    stack_guesses_spend(all, DEPTH);
    return stack;
}

static stack_guesses *over_budget(void) {
    stack_guesses *all = stack_guesses_new();
    stack_guesses_spend(all, 2 * FRAMES_IN_HAND);
    reads = 0;
    return all;
}

static void test_all_are_read_within_the_budget(void) {
    stack_guesses *all = stack_guesses_new();
    for (int i = 0; i < FRAMES_IN_HAND / DEPTH; i++) release(all, 0, 1, 0, LOOP);
    CHECK_EQUAL(all->guessed, 0);
    stack_guesses_earn(all, SECOND);
    for (int i = 0; i < 50000; i++) release(all, DEPTH * HELD_FOR_A_FRAME, 1, 0, LOOP);
    CHECK_EQUAL(all->guessed, 0);
    stack_guesses_free(all);
}

/* The budget pays for one read in ten, and the checks are among those. */
static void test_reads_keep_to_the_budget(void) {
    stack_guesses *all = stack_guesses_new();
    reads = 0;
    for (int i = 0; i < 100000; i++) release(all, DEPTH * HELD_FOR_A_FRAME / 10, i % 7, 0, LOOP);
    CHECK(abs(reads - (FRAMES_IN_HAND / DEPTH + 10000)) < 10);
    stack_guesses_free(all);
}

static int reads_until_trusted(int releases_in_unit) {
    stack_guesses *all = over_budget();
    for (int i = 0; !all->guessed; i++) {
        release(all, 0, 1, releases_in_unit ? (uint64_t)(1 + i / releases_in_unit) : 0, LOOP);
    }
    stack_guesses_free(all);
    return reads - 1; /* the first had nothing to be compared with */
}

static void test_trust_is_earned(void) {
    CHECK_EQUAL(reads_until_trusted(1), 8);
    CHECK_EQUAL(reads_until_trusted(0), 32);
    CHECK_EQUAL(reads_until_trusted(1000), 255);
}

static void test_what_follows_a_loop_is_not_taken_for_it(void) {
    stack_guesses *all = over_budget();
    for (uint64_t unit = 1; unit <= 100; unit++) {
        for (int i = 0; i < 200; i++) CHECK_EQUAL(release(all, 0, 1, unit, LOOP), LOOP);
        CHECK_EQUAL(release(all, 0, 1, unit, AFTER_LOOP), AFTER_LOOP);
    }
    stack_guesses_free(all);
}

static void test_a_clue_that_misleads_is_caught_and_never_trusted_again(void) {
    enum { CLUES = 500 };
    stack_guesses *all = over_budget();
    int mistakes = 0;
    for (int clue = 0; clue < CLUES; clue++) {
        for (int i = 0; i < 100; i++) release(all, 0, clue, 0, LOOP);
        for (int i = 0; i < 1000; i++) mistakes += release(all, 0, clue, 0, OTHER) != OTHER;
    }
    CHECK_EQUAL(all->wrong, CLUES);
    CHECK(abs(mistakes / CLUES - GUESSES_PER_CHECK) < 5);

    /* Not even after more new clues than there is room for. */
    for (int clue = CLUES; clue < 100000; clue++) release(all, 0, clue, 0, LOOP);
    uint64_t guessed = all->guessed;
    for (int i = 0; i < 100 * CLUES; i++) release(all, 0, i % CLUES, 0, OTHER);
    CHECK_EQUAL(all->guessed, guessed);
    stack_guesses_free(all);
}

int main(void) {
    test_all_are_read_within_the_budget();
    test_reads_keep_to_the_budget();
    test_trust_is_earned();
    test_what_follows_a_loop_is_not_taken_for_it();
    test_a_clue_that_misleads_is_caught_and_never_trusted_again();
    return 0;
}
