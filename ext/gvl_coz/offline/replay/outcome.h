/*
 * What a replay counted, in batches of consecutive jobs. Two replays of one model have the same
 * batches, so resampling them in pairs gives the interval of a change.
 */
#ifndef GVL_COZ_OUTCOME_H
#define GVL_COZ_OUTCOME_H

#include <stdbool.h>

#include "core/latencies.h"

#define BATCHES 20

/* About five hours. A damaged recording can claim any latency, and their sum must not overflow. */
#define LONGEST_LATENCY (INT64_C(1) << 44)

typedef enum { METRIC_THROUGHPUT, METRIC_MEAN, METRIC_P50, METRIC_P95, METRIC_P99, METRICS } metric;

typedef struct {
    double time;
    int64_t visits;
    latencies latency;
} batch;

/* Starts zeroed. Several processes' replays can be added to one. */
typedef struct {
    batch batches[BATCHES];
} outcome;

/* The logarithm of a ratio, and its standard deviation. Not known where there are too few units. */
typedef struct {
    bool known;
    double centre, deviation;
} log_change;

/* Visits a second, and latencies in seconds: 0 where there are too few units. */
void outcome_values(const outcome *counted, double values[METRICS]);

/* With no baseline, the logarithms are of the values themselves. */
void outcome_compare(const outcome *changed, const outcome *baseline, uint64_t seed,
                     log_change changes[METRICS]);
void outcome_free(outcome *counted);

#endif
