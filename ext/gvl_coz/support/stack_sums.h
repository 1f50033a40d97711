/* Sums over a call tree, each in one pass, whatever the depth of its stacks. These allocate. */
#ifndef GVL_COZ_STACK_SUMS_H
#define GVL_COZ_STACK_SUMS_H

#include "support/growing.h"

/* The seconds spent at one stack. All are doubles, so that Ruby unpacks a list in one call. */
typedef struct {
    double stack, running, outside, queued, first_seen, last_seen;
} stack_time;

/* `calls` is as in a recording, from stack 1 on. A damaged one may hold any numbers. */
typedef struct {
    const uint8_t *calls;
    uint32_t call_count;
    const stack_time *times;
    uint32_t time_count;
} timed_stacks;

#define CALL_BYTES 12

/* In a list of lines by frame. Line 0 is one that YJIT hides. */
#define NO_LINE (-2)
#define ANY_LINE (-1)

typedef struct {
    bool entered;
    double active;    /* running or outside */
    double queued;    /* waiting for the GVL or for another thread */
    double innermost; /* the part of `active` in which it had called nothing further */
    double first_seen, last_seen;
} stack_sum;

/* The time under these lines, one for each frame. False if out of memory. */
bool stack_sums_under(const timed_stacks *tree, const int32_t *lines, uint32_t frame_count,
                      stack_sum *sum);

typedef enum { FRAME_UNNAMED, FRAME_OF_LIBRARY, FRAME_OF_USER } frame_owner;

typedef struct {
    uint32_t frame;
    int32_t line;
    double time;
} place_time;

typedef ARRAY_OF(place_time) place_times;

/*
 * Heaviest first: the active time of each of the user's lines, with all that it calls in libraries,
 * and the running time of each library method that was innermost. False if out of memory.
 */
bool stack_sums_by_place(const timed_stacks *tree, const uint8_t *owners, uint32_t frame_count,
                         place_times *lines, place_times *libraries);

/* A tree of targets in preorder. Each entry's descendants run up to its `end`. */
typedef struct {
    double target, end, weight;
} target_entry;

/* Adds to `weights`, by target, the weight of every entry beneath this one. */
void stack_sums_beneath(const target_entry *entries, uint32_t entry_count, uint32_t entry,
                        double *weights, uint32_t target_count);

#endif
