/* Units' latencies, in buckets fine enough for percentiles. Adding may allocate: not in a hook. */
#ifndef GVL_COZ_LATENCIES_H
#define GVL_COZ_LATENCIES_H

#include "core/stopwatch.h"

/* Bucket i holds 2^(i/64) ns up to 2^((i+1)/64) ns: 1.1% wide, up to almost five hours. */
#define LATENCY_BUCKETS_PER_DOUBLING 64
#define LATENCY_BUCKETS (44 * LATENCY_BUCKETS_PER_DOUBLING)

typedef struct {
    int64_t count, sum;
    int64_t straddled;  /* units left out because they began in an earlier experiment */
    int64_t timed;      /* units that began and ended on one thread... */
    thread_times times; /* ...and where their time went */
    uint32_t *buckets;  /* allocated at the first unit */
} latencies;

void latencies_add(latencies *series, int64_t latency);
void latencies_clear(latencies *series);
void latencies_free(latencies *series);

#endif
