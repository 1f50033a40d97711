#include "vm/recorder/unit_sums.h"

#include <math.h>

unit_sums recorded_sums;

void unit_sums_add(int point, int64_t latency) {
    if (point < 0 || point >= SUMMED_POINTS) {
        recorded_sums.overflowed = true;
        return;
    }
    point_sums *sums = &recorded_sums.points[point];
    sums->visits++;
    if (latency == ONLY_A_VISIT) return;

    int bucket = latency > 1 ? (int)(log2((double)latency) * SUM_BUCKETS_PER_DOUBLING) : 0;
    sums->buckets[bucket < SUM_BUCKETS ? bucket : SUM_BUCKETS - 1]++;
    sums->latency += (double)latency;
}

/* Points that were never used are left alone, so that they take no memory. */
void unit_sums_clear(void) {
    recorded_sums.overflowed = false;
    for (int i = 0; i < SUMMED_POINTS; i++) {
        if (recorded_sums.points[i].visits) recorded_sums.points[i] = (point_sums){0};
    }
}
