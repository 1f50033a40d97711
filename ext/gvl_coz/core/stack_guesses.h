/*
 * Keeps the reading of deep stacks within a budget. See docs/recording.md.
 *
 * A release has a clue, which is cheap to find. If the same clue has always led to the same stack,
 * that stack can stand in for a read. Equal clues prove nothing, so each has to earn its trust in
 * reads, is checked now and then, and loses it for good the first time that it is wrong. A stack
 * that cannot be guessed is read, whatever the budget says.
 */
#ifndef GVL_COZ_STACK_GUESSES_H
#define GVL_COZ_STACK_GUESSES_H

#include <stdbool.h>

#include "core/nanoseconds.h"

/* The budget counts frames, which take 0.1 to 0.2 µs each: 0.2 to 0.4% of the time held. */
#define HELD_FOR_A_FRAME (50 * MICROSECOND)
#define FRAMES_IN_HAND 100000

/* A stack of this depth costs little more than its clue, so it is always read. */
#define SHALLOW_DEPTH 32

/*
 * A loop can prove a clue right many times before what follows the loop proves it wrong. So trust
 * takes 8 units, or 32 reads outside any unit, or 256 inside one.
 */
#define FULL_TRUST 256
#define TRUST_FOR_A_NEW_UNIT 32
#define TRUST_OUTSIDE_UNITS 8

/* A clue that has begun to mislead goes unnoticed about this many times. */
#define GUESSES_PER_CHECK 32

#define NO_GUESS UINT32_MAX
#define GUESS_ROWS 4096
#define GUESSES_IN_A_ROW 4

typedef struct {
    uint64_t hash;
    uint64_t unit; /* the serial of the innermost one, or 0 */
} stack_clue;

typedef struct {
    uint32_t hash, stack, unit;
    int32_t trust; /* 0 if the place is empty, and negative once it has been wrong */
} stack_guess;

typedef struct {
    stack_guess rows[GUESS_ROWS][GUESSES_IN_A_ROW];
    int64_t overspent; /* the time held that would pay for the reads so far */
    uint32_t noise;
    uint64_t guessed, checked, wrong; /* a check is a read where a guess would have been made */
} stack_guesses;

static inline uint64_t stack_clue_mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9E3779B97F4A7C15ULL;
    return hash ^ hash >> 29;
}

/* NULL if out of memory. Only the pages that come to be used take memory. */
stack_guesses *stack_guesses_new(void);
void stack_guesses_free(stack_guesses *all);

/* Each hold adds to the budget, and each read takes from it. */
void stack_guesses_earn(stack_guesses *all, int64_t held);
void stack_guesses_spend(stack_guesses *all, int depth);

/* After NO_GUESS, the caller reads the stack and says what it found. */
uint32_t stack_guesses_find(stack_guesses *all, stack_clue clue);
void stack_guesses_learn(stack_guesses *all, stack_clue clue, uint32_t stack);

#endif
