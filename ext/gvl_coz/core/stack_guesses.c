#include "core/stack_guesses.h"

#include <stddef.h>
#include <sys/mman.h>

#define IN_HAND (FRAMES_IN_HAND * HELD_FOR_A_FRAME)
#define NEVER_TRUSTED (-1)

stack_guesses *stack_guesses_new(void) {
    void *all =
        mmap(NULL, sizeof(stack_guesses), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return all == MAP_FAILED ? NULL : all;
}

void stack_guesses_free(stack_guesses *all) {
    if (all) munmap(all, sizeof *all);
}

void stack_guesses_earn(stack_guesses *all, int64_t held) {
    all->overspent = later(all->overspent - held, 0);
}

/* A debt is forgiven past a point, so that a costly start does not weigh on a long recording. */
void stack_guesses_spend(stack_guesses *all, int depth) {
    all->overspent = earlier(all->overspent + depth * HELD_FOR_A_FRAME, 2 * IN_HAND);
}

static stack_guess *row_of(stack_guesses *all, stack_clue clue) {
    return all->rows[(clue.hash >> 32) % GUESS_ROWS];
}

static stack_guess *guess_for(stack_guesses *all, stack_clue clue) {
    stack_guess *row = row_of(all, clue);
    for (stack_guess *each = row; each < row + GUESSES_IN_A_ROW; each++) {
        if (each->trust && each->hash == (uint32_t)clue.hash) return each;
    }
    return NULL;
}

/* Chance keeps the checks from falling into step with the program. */
static uint32_t roll(stack_guesses *all, uint32_t sides) {
    all->noise = all->noise * 1664525U + 1013904223U;
    return (all->noise >> 16) % sides;
}

uint32_t stack_guesses_find(stack_guesses *all, stack_clue clue) {
    const stack_guess *known = all->overspent < IN_HAND ? NULL : guess_for(all, clue);
    if (!known || known->trust < FULL_TRUST || !roll(all, GUESSES_PER_CHECK)) return NO_GUESS;

    all->guessed++;
    return known->stack;
}

/* One that has been wrong is the last to go, since it could be trusted again once forgotten. */
static stack_guess *least_proven(stack_guess *row) {
    stack_guess *least = row;
    for (stack_guess *each = row + 1; each < row + GUESSES_IN_A_ROW; each++) {
        if ((uint32_t)each->trust < (uint32_t)least->trust) least = each;
    }
    return least;
}

static void add_trust(stack_guess *known, uint64_t unit) {
    bool is_new = (int32_t)((uint32_t)unit - known->unit) > 0;
    if (is_new) known->unit = (uint32_t)unit;
    int32_t in_unit = is_new ? TRUST_FOR_A_NEW_UNIT : 1;
    known->trust += unit ? in_unit : TRUST_OUTSIDE_UNITS;
}

void stack_guesses_learn(stack_guesses *all, stack_clue clue, uint32_t stack) {
    stack_guess *known = guess_for(all, clue);
    if (!known) {
        *least_proven(row_of(all, clue)) =
            (stack_guess){(uint32_t)clue.hash, stack, (uint32_t)clue.unit, 1};
        return;
    }
    bool trusted = known->trust >= FULL_TRUST;
    if (trusted && all->overspent >= IN_HAND) {
        all->checked++;
        all->wrong += stack != known->stack;
    }
    if (stack != known->stack) known->trust = NEVER_TRUSTED;
    if (!trusted && known->trust != NEVER_TRUSTED) add_trust(known, clue.unit);
}
