#include "core/latencies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void latencies_add(latencies *series, int64_t latency) {
    if (!series->buckets) series->buckets = calloc((size_t)LATENCY_BUCKETS, sizeof(uint32_t));
    if (!series->buckets) return;

    latency = later(latency, 1);
    int bucket = (int)(log2((double)latency) * LATENCY_BUCKETS_PER_DOUBLING);
    series->buckets[bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1]++;
    series->count++;
    series->sum += latency;
}

void latencies_clear(latencies *series) {
    if (series->count && series->buckets)
        memset(series->buckets, 0, (size_t)LATENCY_BUCKETS * sizeof(uint32_t));
    *series = (latencies){.buckets = series->buckets};
}

void latencies_free(latencies *series) {
    free(series->buckets);
    *series = (latencies){0};
}
