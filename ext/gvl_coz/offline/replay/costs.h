/* How long each step of a model takes, once some targets are faster. */
#ifndef GVL_COZ_COSTS_H
#define GVL_COZ_COSTS_H

#include "offline/replay/model.h"

#define MAX_TARGETS 32
#define EVERY_LINE (-1)

typedef enum { AT_REGION, AT_FRAME, AT_WAITS_OF_FRAME, AT_GC, AT_CALLS_OF_FRAME } aim_kind;

/* One place that belongs to a target. `subject` is a region or a frame. */
typedef struct {
    aim_kind kind;
    uint32_t subject, target;
    int line;
} aim;

typedef struct {
    const aim *aims;
    size_t aim_count;
    double speedups[MAX_TARGETS]; /* where targets overlap, each takes its part of what is left */
} speedups;

/* The length of a step that no longer happens, and so does not give up the GVL either. */
#define DROPPED (-1.0)

/* A length for each step, which the caller frees. NULL if out of memory. */
double *costs_of(const model *program, const speedups *faster);

/* `outside` is a part of `all`, and `stack` is where most of it is. */
typedef struct {
    double all, outside;
    uint32_t stack;
} saving;

/* What they take off the expenses that were spent on that label. False if out of memory. */
bool time_saved(const model *program, const speedups *faster, int label, saving *sum);

#endif
