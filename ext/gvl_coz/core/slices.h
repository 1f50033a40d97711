/*
 * Shares out a slice of running time among the stacks sampled in it.
 *
 * A slice runs from an acquire or mark to the next mark or release, so its length is exact. One
 * that is too short to be sampled borrows the samples of slices like it. Crediting a whole period
 * to each sample instead would add lumps, and near saturation lumps cost throughput.
 */
#ifndef GVL_COZ_SLICES_H
#define GVL_COZ_SLICES_H

#include <stdatomic.h>

#include "core/call_tree.h"

#define SLICE_MAX_SAMPLES 1024
#define SLICE_KINDS 4096
#define SLICE_MEMORY 16

typedef struct {
    uint64_t key, seen;
    uint32_t nodes[SLICE_MEMORY];
} slice_kind;

typedef struct {
    _Atomic uint32_t written, read;
    uint32_t samples[SLICE_MAX_SAMPLES];
    slice_kind kinds[SLICE_KINDS];
} slices;

typedef struct {
    uint32_t from, to; /* anything that tells its two ends from other slices' */
    int64_t length, ended_at;
    bool counted; /* whether its time goes into the tree */
} slice;

/* From a signal handler, beside a slices_close on any thread. */
void slices_add_sample(slices *all, uint32_t node);

static inline uint32_t slices_pending(const slices *all) { return all->written - all->read; }

/* Returns the part of the slice that was in the target. */
int64_t slices_close(slices *all, call_tree *tree, const slice *ended);

#endif
