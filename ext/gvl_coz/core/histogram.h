/* Lengths of time in buckets whose bounds are powers of two of a second. */
#ifndef GVL_COZ_HISTOGRAM_H
#define GVL_COZ_HISTOGRAM_H

#include "core/nanoseconds.h"

/* Bucket i ends at 2^(i - 20) seconds: from about a microsecond to 68 years. */
#define HISTOGRAM_FIRST_EXPONENT (-20)
#define HISTOGRAM_BUCKETS 52

typedef struct {
    uint64_t counts[HISTOGRAM_BUCKETS];
} histogram;

static inline int histogram_bucket(int64_t length) {
    if (length <= (SECOND >> -HISTOGRAM_FIRST_EXPONENT)) return 0;

    /* A second is a little under 2^30 ns, so the bit length is right or one too low. */
    int exponent = 64 - __builtin_clzll((uint64_t)length - 1) - 30;
    int64_t bound = exponent < 0 ? SECOND >> -exponent : SECOND << exponent;
    int bucket = exponent + (length > bound) - HISTOGRAM_FIRST_EXPONENT;
    return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

static inline void histogram_add(histogram *lengths, int64_t length) {
    lengths->counts[histogram_bucket(length)]++;
}

#endif
