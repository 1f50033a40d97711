/* The long holds of one account that made others wait. */
#ifndef GVL_COZ_LONG_HOLD_H
#define GVL_COZ_LONG_HOLD_H

#include <stdbool.h>

#include "core/nanoseconds.h"

#define SHORTEST_LONG_HOLD (2 * MILLISECOND)

typedef struct {
    int64_t count, total, longest;
    double squares; /* of their lengths: a waiter is more likely to meet a longer one */
    bool inside;    /* the longest's stack is from the midst of its work, not from its end */
} long_holds;

/* Returns whether this is the longest so far. */
static inline bool long_holds_add(long_holds *holds, int64_t length) {
    holds->count++;
    holds->total += length;
    holds->squares += (double)length * (double)length;
    if (length <= holds->longest) return false;

    holds->longest = length;
    holds->inside = false;
    return true;
}

/* Returns whether `more` had the longest. */
static inline bool long_holds_merge(long_holds *holds, const long_holds *more) {
    holds->count += more->count;
    holds->total += more->total;
    holds->squares += more->squares;
    if (more->longest <= holds->longest) return false;

    holds->longest = more->longest;
    holds->inside = more->inside;
    return true;
}

#endif
