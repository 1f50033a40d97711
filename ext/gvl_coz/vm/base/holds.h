/*
 * The reasons for keeping a shared part switched on: the timers, blame, activities, stacks or the
 * sampler. Each part has a set of them, and is off while that is empty. Holding twice for one
 * reason is holding once, and releasing a reason that is not held does nothing to the others.
 */
#ifndef GVL_COZ_HOLDS_H
#define GVL_COZ_HOLDS_H

typedef enum {
    HOLD_START = 1 << 0,   /* GvlCoz.start */
    HOLD_MODE = 1 << 1,    /* GvlCoz.mode= */
    HOLD_MEASURE = 1 << 2, /* any number of GvlCoz.measure blocks */
    HOLD_PROFILE = 1 << 3,
    HOLD_RECORDING = 1 << 4
} hold_reason;

typedef unsigned hold_set;

/* A profile, a recording and a measured block end at a fork, as far as the child is concerned. */
#define HOLDS_KEPT_BY_A_FORK (HOLD_START | HOLD_MODE)

#endif
