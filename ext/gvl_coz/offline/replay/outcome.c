#include "offline/replay/outcome.h"

#include <math.h>

#define RESAMPLES 100
#define ENOUGH_UNITS 20
#define ENOUGH_IN_TAIL 5

static const double fractions[METRICS] = {
    [METRIC_P50] = 0.5, [METRIC_P95] = 0.95, [METRIC_P99] = 0.99};

/* The buckets in use. */
typedef struct {
    const outcome *counted;
    int first, end;
} view;

static view view_of(const outcome *counted) {
    view seen = {counted, LATENCY_BUCKETS, 0};
    if (!counted) return seen;

    for (const batch *each = counted->batches; each < counted->batches + BATCHES; each++) {
        for (int i = 0; each->latency.count && i < LATENCY_BUCKETS; i++) {
            if (!each->latency.buckets[i]) continue;
            if (i < seen.first) seen.first = i;
            if (i >= seen.end) seen.end = i + 1;
        }
    }
    return seen;
}

static void find_percentiles(const view *seen, const uint32_t weights[BATCHES], double count,
                             double values[METRICS]) {
    uint32_t buckets[LATENCY_BUCKETS];
    for (int i = seen->first; i < seen->end; i++) buckets[i] = 0;
    for (int b = 0; b < BATCHES; b++) {
        const latencies *series = &seen->counted->batches[b].latency;
        if (!weights[b] || !series->count) continue;
        for (int i = seen->first; i < seen->end; i++) buckets[i] += weights[b] * series->buckets[i];
    }
    double below = 0;
    metric wanted = METRIC_P50;
    for (int i = seen->first; i < seen->end; i++) {
        for (; wanted < METRICS && below + buckets[i] >= fractions[wanted] * count; wanted++) {
            double position = i + (fractions[wanted] * count - below) / buckets[i];
            values[wanted] = exp2(position / LATENCY_BUCKETS_PER_DOUBLING) / (double)SECOND;
        }
        below += buckets[i];
    }
}

/* Returns how many latencies there were. */
static double weigh(const view *seen, const uint32_t weights[BATCHES], double values[METRICS]) {
    if (!seen->counted) {
        for (metric each = 0; each < METRICS; each++) values[each] = 1;
        return INFINITY;
    }
    double time = 0;
    double visits = 0;
    double count = 0;
    double sum = 0;
    for (int b = 0; b < BATCHES; b++) {
        const batch *each = &seen->counted->batches[b];
        time += weights[b] * each->time;
        visits += weights[b] * (double)each->visits;
        count += weights[b] * (double)each->latency.count;
        sum += weights[b] * (double)each->latency.sum;
    }
    for (metric each = 0; each < METRICS; each++) values[each] = 0;
    if (time > 0) values[METRIC_THROUGHPUT] = visits / time * (double)SECOND;
    if (count == 0) return 0;

    values[METRIC_MEAN] = sum / count / (double)SECOND;
    find_percentiles(seen, weights, count, values);
    return count;
}

static void values_of(const view *seen, double values[METRICS]) {
    uint32_t weights[BATCHES];
    for (int b = 0; b < BATCHES; b++) weights[b] = 1;
    double count = weigh(seen, weights, values);
    for (metric each = METRIC_MEAN; each < METRICS; each++) {
        if (count < ENOUGH_UNITS || count * (1 - fractions[each]) < ENOUGH_IN_TAIL)
            values[each] = 0;
    }
}

void outcome_values(const outcome *counted, double values[METRICS]) {
    view seen = view_of(counted);
    values_of(&seen, values);
}

static uint32_t random_batch(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return (uint32_t)((mixed >> 32) % BATCHES);
}

/* Not a number where the half has no units. */
static void change_in_half(const view sides[2], int half, double changes[METRICS]) {
    uint32_t weights[BATCHES];
    double values[2][METRICS];
    for (int b = 0; b < BATCHES; b++) weights[b] = b * 2 / BATCHES == half;
    for (int side = 0; side < 2; side++) weigh(&sides[side], weights, values[side]);
    for (metric each = 0; each < METRICS; each++) {
        bool known = values[0][each] > 0 && values[1][each] > 0;
        changes[each] = known ? log(values[0][each] / values[1][each]) : NAN;
    }
}

void outcome_compare(const outcome *changed, const outcome *baseline, uint64_t seed,
                     log_change changes[METRICS]) {
    view sides[2] = {view_of(changed), view_of(baseline)};
    double values[2][METRICS];
    for (int side = 0; side < 2; side++) values_of(&sides[side], values[side]);
    for (metric each = 0; each < METRICS; each++) {
        bool known = values[0][each] > 0 && values[1][each] > 0;
        changes[each] = (log_change){known, known ? log(values[0][each] / values[1][each]) : 0, 0};
    }
    for (int round = 0; round < RESAMPLES; round++) {
        uint32_t weights[BATCHES] = {0};
        for (int b = 0; b < BATCHES; b++) weights[random_batch(&seed)]++;
        for (int side = 0; side < 2; side++) weigh(&sides[side], weights, values[side]);
        for (metric each = 0; each < METRICS; each++) {
            /* A resample with none of the units says only that they were few. */
            bool empty = !(values[0][each] > 0 && values[1][each] > 0);
            double error =
                empty ? 1 : log(values[0][each] / values[1][each]) - changes[each].centre;
            changes[each].deviation += error * error / RESAMPLES;
        }
    }
    double halves[2][METRICS];
    for (int half = 0; half < 2; half++) change_in_half(sides, half, halves[half]);
    for (metric each = 0; each < METRICS; each++) {
        /* Resampling takes the batches to be independent, and a load that drifts makes them not. */
        double drift = fabs(halves[0][each] - halves[1][each]) / 2;
        changes[each].deviation = fmax(sqrt(changes[each].deviation), drift);
    }
}

void outcome_free(outcome *counted) {
    for (int b = 0; b < BATCHES; b++) latencies_free(&counted->batches[b].latency);
}
