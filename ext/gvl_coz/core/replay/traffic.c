/* Tells a closed loop from arrivals at their own pace, and finds when each job arrived. */
#include <math.h>

#include "core/replay/builder.h"

/* Of the workers' time. Below it, they were all busy. */
#define SOME_WAITING 0.02

/* An unmarked wait between units has to be this large to be taken for a wait for work. */
#define MUCH_WAITING 0.05

/* A read that returned this soon found its job there already. */
#define PROMPT_READ (200 * MICROSECOND)

/* Of its life. A thread that holds the GVL for less only feeds the workers, and is no stage. */
#define FEEDER_WORK 0.03

/* Jobs that came this much faster than they were done were a backlog from the start. */
#define PILED_UP 3

typedef enum { WAITS_NONE, WAITS_IDLE, WAITS_LONGEST } waits_for_work;

static const timeline_unit *unit_of(const builder *build, const job_spans *each) {
    return &build->line->units.items[each->unit];
}

static bool is_feeder(const builder *build, uint32_t waker) {
    if (waker == NONE) return false;

    const thread_notes *thread = &build->threads[span_of(build, waker)->thread];
    double life = (double)(thread->died - thread->born);
    if (thread->part == THREAD_WORKER) return false;
    return (double)thread->idle > life * MUCH_WAITING ||
           (!thread->marked && !thread->held_back && (double)thread->held < life * FEEDER_WORK);
}

static double mean_of(const int64_t *values, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += (double)values[i];
    return count ? sum / count : 0;
}

static double spread_of(const int64_t *values, uint32_t count) {
    double mean = mean_of(values, count);
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += fabs((double)values[i] - mean);
    return count ? sum / count : 0;
}

/* A thread that sleeps until the next tick wakes more regularly than its sleeps are long. */
static bool keeps_a_beat(builder *build) {
    int64_t *beats = build_allocates(build, 2 * (size_t)build->jobs.count, sizeof *beats);
    if (!beats) return false;

    int64_t *sleeps = beats + build->jobs.count;
    uint32_t count = 0;
    for (uint32_t i = 1; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        if (each->thread != each[-1].thread || each->longest == NONE || each[-1].longest == NONE) {
            continue;
        }
        beats[count] = span_of(build, each->longest)->end - span_of(build, each[-1].longest)->end;
        sleeps[count++] = span_length(span_of(build, each->longest));
    }
    bool steady = count && spread_of(beats, count) < 0.5 * spread_of(sleeps, count);
    free(beats);
    return steady;
}

static double worker_time(const builder *build) {
    return (double)build->out->duration * build->out->workers;
}

static waits_for_work choose_waits(builder *build, bool arrivals_known) {
    double fed = 0;
    double read = 0;
    double slept = 0;
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        if (each->last_idle != NONE) return WAITS_IDLE;
        if (each->longest == NONE) continue;

        const span *part = span_of(build, each->longest);
        double length = (double)span_length(part);
        if (ended_by_thread(part) && is_feeder(build, part->waker)) fed += length;
        if (part->why == WHY_OUTSIDE && unit_of(build, each)->timed) read += length;
        if (part->why == WHY_SLEEP) slept += length;
    }
    double much = worker_time(build) * MUCH_WAITING;
    bool found = arrivals_known || build->input->traffic == TRAFFIC_ARRIVALS || fed > much ||
                 read > much || (slept > much && keeps_a_beat(build));
    return found ? WAITS_LONGEST : WAITS_NONE;
}

/* The span at whose end the job's worker woke to take it. */
static uint32_t wait_of(const builder *build, const job_spans *each, waits_for_work waits) {
    if (waits != WAITS_LONGEST || each->longest == NONE) {
        return waits == WAITS_IDLE ? each->last_idle : NONE;
    }
    /* Without a unit's beginning to go by, a job that never waited still has a longest wait. */
    const span *part = span_of(build, each->longest);
    return unit_of(build, each)->timed || part->why != WHY_OUTSIDE ? each->longest : NONE;
}

/* Returns the time that workers spent waiting for jobs. */
static double find_arrivals(builder *build, waits_for_work waits) {
    double waited = 0;
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        job_spans *each = &build->jobs.items[i];
        const timeline_unit *unit = unit_of(build, each);
        const timeline_thread *thread = &build->line->threads.items[each->thread];
        uint32_t wait = wait_of(build, each, waits);
        int64_t start = span_of(build, each->first)->start;
        bool own_thread = thread->creator != NONE && thread->exited &&
                          (i == 0 || each[-1].thread != each->thread) &&
                          (i + 1 == build->jobs.count || each[1].thread != each->thread);

        each->arrival = wait == NONE ? start : span_of(build, wait)->end;
        waited += (double)(each->arrival - start);
        if (unit->queued >= 0) {
            each->arrival = unit->start - unit->queued;
        } else if (own_thread) {
            each->arrival = span_of(build, thread->first_span)->end;
        } else if (wait == NONE || (span_of(build, wait)->why == WHY_OUTSIDE &&
                                    span_length(span_of(build, wait)) < PROMPT_READ)) {
            build->out->unknown_arrivals++;
        }
        if (own_thread) waited = worker_time(build);
    }
    return waited;
}

static int by_arrival(const void *one, const void *other) {
    const job_spans *a = one;
    const job_spans *b = other;
    if (a->arrival != b->arrival) return a->arrival < b->arrival ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static int by_value(const void *one, const void *other) {
    int64_t a = *(const int64_t *)one;
    int64_t b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

/* The most jobs that had arrived and were not yet done. */
static uint32_t most_at_once(const builder *build, const int64_t *answers) {
    uint32_t most = 1;
    for (uint32_t i = 0, done = 0; i < build->jobs.count; i++) {
        while (done < i && answers[done] <= build->jobs.items[i].arrival) done++;
        if (i + 1 - done > most) most = i + 1 - done;
    }
    return most;
}

/*
 * With K clients, each arrival follows the answer K before it more closely than it follows the
 * arrival K before it. At its own pace, it is the other way round. Where both are steady, a closed
 * loop shows in having nearly always K jobs about.
 */
static bool has_clients(builder *build, int64_t *scratch) {
    uint32_t count = build->jobs.count;
    job_spans *jobs = build->jobs.items;
    int64_t *answers = scratch;
    int64_t *intervals = scratch + count;
    int64_t *thinks = intervals + count;
    double about = 0;
    for (uint32_t i = 0; i < count; i++) {
        answers[i] = span_of(build, jobs[i].last)->end;
        about += (double)(answers[i] - jobs[i].arrival) / (double)build->out->duration;
    }
    qsort(answers, count, sizeof *answers, by_value);
    uint32_t clients = most_at_once(build, answers);
    build->out->clients = (int)clients;
    if (clients > count / 2) return false;

    for (uint32_t i = clients; i < count; i++) {
        intervals[i - clients] = jobs[i].arrival - jobs[i - clients].arrival;
        thinks[i - clients] = jobs[i].think = later(jobs[i].arrival - answers[i - clients], 0);
    }
    count -= clients;
    for (uint32_t i = 0; i < clients; i++) jobs[i].think = (int64_t)mean_of(thinks, count);

    double think_spread = spread_of(thinks, count);
    double interval_spread = spread_of(intervals, count);
    if (think_spread < 0.7 * interval_spread) return true;
    return about >= 0.8 * clients && think_spread <= 1.1 * interval_spread;
}

static traffic_kind classify(builder *build, bool known, double waited) {
    model *out = build->out;
    int64_t *scratch = build_allocates(build, 3 * (size_t)build->jobs.count, sizeof *scratch);
    bool closed = scratch && has_clients(build, scratch);
    free(scratch);

    traffic_kind forced = build->input->traffic;
    if (forced == TRAFFIC_ARRIVALS) return forced;
    if (known && out->arrival_period * PILED_UP < out->duration) return TRAFFIC_BACKLOG;
    if (!known && waited < worker_time(build) * SOME_WAITING) return TRAFFIC_BACKLOG;
    if (!closed && forced == TRAFFIC_UNKNOWN) return TRAFFIC_ARRIVALS;

    /* Pick-ups alone cannot show more clients than there are workers. */
    return known || out->clients < out->workers ? TRAFFIC_CLIENTS : TRAFFIC_BACKLOG;
}

/* The replay decides for itself how long a worker waits for its next job. */
static void leave_out_waits(builder *build, waits_for_work waits) {
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        uint32_t last = build->out->traffic == TRAFFIC_BACKLOG ? NONE : wait_of(build, each, waits);
        uint32_t first = waits == WAITS_IDLE ? each->first_idle : last;
        for (uint32_t at = each->first; at <= each->last; at = span_of(build, at)->next) {
            build->notes[at].used = last == NONE || at < first || at > last;
        }
    }
}

void judge_traffic(builder *build) {
    model *out = build->out;
    uint32_t count = build->jobs.count;
    uint32_t stamped = 0;
    for (uint32_t i = 0; i < count; i++)
        stamped += unit_of(build, &build->jobs.items[i])->queued >= 0;

    bool known = stamped > count / 2;
    waits_for_work waits = choose_waits(build, known);
    double waited = find_arrivals(build, waits);
    qsort(build->jobs.items, count, sizeof(job_spans), by_arrival);
    int64_t range = build->jobs.items[count - 1].arrival - build->jobs.items[0].arrival;
    out->arrival_period = later(range + range / later((int64_t)count - 1, 1), 1);
    out->traffic = classify(build, known, waited);
    leave_out_waits(build, waits);
}
