/*
 * Whether the GVL's holders are found asleep often enough to ask where.
 *
 * Asking throws a running frame out of YJIT's code, so a stray page fault must not set it off.
 */
#ifndef GVL_COZ_SLEEPINESS_H
#define GVL_COZ_SLEEPINESS_H

#include <stdbool.h>

/* A look at a sleeper outweighs this many at a holder that is awake. */
#define SLEEP_WEIGHT 8
#define SLEEPY (4 * SLEEP_WEIGHT)
#define SLEEPIEST (16 * SLEEP_WEIGHT)

/* Starts at zero. */
typedef int sleepiness;

/* Counts one look, and says whether to ask about it. */
static inline bool sleepiness_add(sleepiness *level, bool asleep) {
    if (!asleep && *level > 0) --*level;
    if (asleep && *level < SLEEPIEST) *level += SLEEP_WEIGHT;
    return asleep && *level >= SLEEPY;
}

#endif
