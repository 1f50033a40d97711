/* How long each step of a model takes, once some targets are faster. */
#ifndef GVL_COZ_COSTS_H
#define GVL_COZ_COSTS_H

#include "offline/replay/model.h"

#define MAX_TARGETS 32
#define EVERY_LINE (-1)

typedef enum { AT_REGION, AT_FRAME, AT_WAITS_OF_FRAME, AT_GC } aim_kind;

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

/* A length for each step, which the caller frees. NULL if out of memory. */
double *costs_of(const model *program, const speedups *faster);

#endif
