/* What finished at each point during a recording, for its last note. All calls need the GVL. */
#ifndef GVL_COZ_UNIT_SUMS_H
#define GVL_COZ_UNIT_SUMS_H

#include <stdbool.h>
#include <stdint.h>

#define SUMMED_POINTS 32

/* Bucket i holds 2^(i/8) ns up to 2^((i+1)/8) ns: 9% wide, up to almost five hours. */
#define SUM_BUCKETS_PER_DOUBLING 8
#define SUM_BUCKETS (44 * SUM_BUCKETS_PER_DOUBLING)

/* A progress point's. */
#define ONLY_A_VISIT (-1)

typedef struct {
    uint64_t visits;
    double latency; /* in all, in nanoseconds */
    uint32_t buckets[SUM_BUCKETS];
} point_sums;

typedef struct {
    point_sums points[SUMMED_POINTS]; /* by the number of each one's name */
    bool overflowed;                  /* a later point had a visit */
} unit_sums;

extern unit_sums recorded_sums;

void unit_sums_add(int point, int64_t latency);
void unit_sums_clear(void);

#endif
