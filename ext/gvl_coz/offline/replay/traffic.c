/* Tells a closed loop from arrivals at their own pace, and finds when each job arrived. */
#include <math.h>

#include "offline/replay/builder.h"

/* The thresholds here are fitted, not derived: after changing one, rerun the benchmarks. */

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

/* Shorter reads are the fetching of a job, unless they are this much of the workers' time. */
#define FETCH MILLISECOND
#define MOSTLY_FETCHING 0.2

/* One request in so many may overlap its client's last, without counting as another client. */
#define OVERLAPS 10

/* A thread on its own timer sleeps for this many times as long as it waits for others. */
#define SLEEP_OVER_WAITING 100

/* On a beat, the gaps between wake-ups vary by less than this part of what the sleeps do. */
#define STEADY_BEAT 0.5

/* Clients are busy with this share of them in flight on average, and full within this of all. */
#define BUSY_CLIENTS 0.8
#define FULL_CLIENTS_MARGIN 0.1

/* For clients, think times must vary by less than this multiple of what intervals do. */
#define SPREAD_WHEN_QUIET 0.7
#define SPREAD_WHEN_BUSY 0.9
#define SPREAD_WHEN_FULL 1.1

/* If more than one job in so many was there before its worker, there was a queue. */
#define QUEUED_ONE_IN 10

typedef enum { WAITS_NONE, WAITS_IDLE, WAITS_FED, WAITS_READ, WAITS_BEAT } waits_for_work;

/* How the workers waited for their jobs. */
typedef struct {
    double waiting, fetching; /* as parts of their time */
    uint32_t waits, self_paced;
} waiting_seen;

static const timeline_unit *unit_of(const builder *build, const job_spans *each) {
    return &build->line->units.items[each->unit];
}

static const thread_notes *waker_of(const builder *build, const span *wait) {
    return &build->threads[span_of(build, wait->waker)->thread];
}

static bool is_feeder(const thread_notes *thread) {
    double life = (double)(thread->died - thread->born);
    return (double)thread->idle > life * MUCH_WAITING ||
           (!thread->marked && !thread->held_back && (double)thread->held < life * FEEDER_WORK);
}

/* One that goes by its own timer, and never waits for an answer. */
static bool is_self_paced(const thread_notes *thread) {
    bool mostly_asleep = 2 * thread->slept > thread->died - thread->born;
    return mostly_asleep && SLEEP_OVER_WAITING * thread->awaited < thread->slept;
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
    bool steady = count && spread_of(beats, count) < STEADY_BEAT * spread_of(sleeps, count);
    free(beats);
    return steady;
}

static double worker_time(const builder *build) {
    return (double)build->out->duration * build->out->workers;
}

/* With `expected`, there are known to be arrivals, so any wait that could be for one is taken. */
static waits_for_work choose_waits(builder *build, bool expected) {
    double fed = 0;
    double read = 0;
    double slept = 0;
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        if (each->last_idle != NONE) return WAITS_IDLE;
        if (each->fed != NONE &&
            (expected || is_feeder(waker_of(build, span_of(build, each->fed))))) {
            fed += (double)span_length(span_of(build, each->fed));
        }
        if (each->longest == NONE) continue;

        /* Without a unit's beginning to go by, a read may as well be a part of the work. */
        const span *part = span_of(build, each->longest);
        if (part->why == WHY_OUTSIDE && is_whole(build, each->unit))
            read += (double)span_length(part);
        if (part->why == WHY_SLEEP) slept += (double)span_length(part);
    }
    double much = expected ? 0 : worker_time(build) * MUCH_WAITING;
    if (fed > 0 && fed >= read) return WAITS_FED;
    if (read > much && read >= slept) return WAITS_READ;

    bool between_units = expected && is_whole(build, build->jobs.items[0].unit);
    return slept > much && (between_units || keeps_a_beat(build)) ? WAITS_BEAT : WAITS_NONE;
}

/* The span at whose end the job's worker woke to take it. */
static uint32_t wait_of(const job_spans *each, waits_for_work waits) {
    if (waits == WAITS_IDLE) return each->last_idle;
    if (waits == WAITS_FED) return each->fed;
    return waits == WAITS_NONE ? NONE : each->longest;
}

/* For a job that a thread was started for. */
static bool has_own_thread(const builder *build, uint32_t number) {
    const job_spans *each = &build->jobs.items[number];
    const timeline_thread *thread = &build->line->threads.items[each->thread];
    return thread->creator != NONE && thread->exited &&
           (number == 0 || each[-1].thread != each->thread) &&
           (number + 1 == build->jobs.count || each[1].thread != each->thread);
}

static void note_wait(const builder *build, const span *wait, uint32_t waker, waiting_seen *seen) {
    bool fetch = wait->why == WHY_OUTSIDE && span_length(wait) < FETCH;
    double *share = fetch ? &seen->fetching : &seen->waiting;
    *share += (double)span_length(wait) / worker_time(build);
    seen->waits++;
    seen->self_paced +=
        waker != NONE && is_self_paced(&build->threads[span_of(build, waker)->thread]);
}

static waiting_seen find_arrivals(builder *build, waits_for_work waits) {
    waiting_seen seen = {0};
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        job_spans *each = &build->jobs.items[i];
        const timeline_unit *unit = unit_of(build, each);
        const timeline_thread *thread = &build->line->threads.items[each->thread];
        bool own_thread = has_own_thread(build, i);
        uint32_t number = own_thread ? thread->first_span : wait_of(each, waits);
        const span *wait = number == NONE ? NULL : span_of(build, number);
        if (wait) note_wait(build, wait, own_thread ? thread->creator : wait->waker, &seen);
        if (own_thread) seen.waiting = 1;

        each->arrival = wait ? wait->end : span_of(build, each->first)->start;
        if (unit->queued >= 0) {
            each->arrival = unit->start - unit->queued;
        } else if (!wait || (wait->why == WHY_OUTSIDE && span_length(wait) < PROMPT_READ)) {
            build->out->unknown_arrivals++;
        }
    }
    return seen;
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

/* A job's arrival, in this process or another. */
typedef struct {
    int64_t time; /* first, to be sorted by value */
    job_spans *own;
} arrival;

/* Both are in order of time. */
typedef struct {
    arrival *arrivals;
    int64_t *answers;
    uint32_t count;
} job_stream;

static void list_jobs(builder *build, job_stream *all) {
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        job_spans *each = &build->jobs.items[i];
        job_times times = {each->arrival, span_of(build, each->last)->end};
        build_requires(build, APPEND(build->out->times, times));
        all->arrivals[all->count] = (arrival){times.arrival, each};
        all->answers[all->count++] = times.answer;
    }
    for (uint32_t i = 0; i < build->input->peer_job_count; i++) {
        const job_times *each = &build->input->peer_jobs[i];
        if (each->arrival < build->window.start || each->answer > build->window.end) continue;
        all->arrivals[all->count] = (arrival){each->arrival, NULL};
        all->answers[all->count++] = each->answer;
    }
    if (all->count > build->jobs.count) qsort(all->arrivals, all->count, sizeof(arrival), by_value);
    qsort(all->answers, all->count, sizeof(int64_t), by_value);
}

/* The most jobs that had arrived and were not yet done, but for so many exceptions. */
static uint32_t most_at_once(const job_stream *all, uint32_t exceptions, int64_t *scratch) {
    for (uint32_t i = 0, done = 0; i < all->count; i++) {
        while (done < i && all->answers[done] <= all->arrivals[i].time) done++;
        scratch[i] = i + 1 - done;
    }
    qsort(scratch, all->count, sizeof *scratch, by_value);
    return (uint32_t)scratch[all->count - 1 - exceptions];
}

static double allowed_spread(double in_flight, uint32_t clients) {
    if (in_flight > clients - FULL_CLIENTS_MARGIN) return SPREAD_WHEN_FULL;
    return in_flight >= BUSY_CLIENTS * clients ? SPREAD_WHEN_BUSY : SPREAD_WHEN_QUIET;
}

/*
 * With K clients, each arrival follows the answer K before it more closely than it follows the
 * arrival K before it. At its own pace, it is the other way round. The nearer to always there are
 * K jobs about, the less of a difference it takes.
 */
static bool has_clients(builder *build, const job_stream *all, int64_t *scratch) {
    uint32_t count = all->count;
    const arrival *arrivals = all->arrivals;
    int64_t *intervals = scratch;
    int64_t *thinks = scratch + count;
    double in_flight = 0;
    for (uint32_t i = 0; i < count; i++) {
        in_flight += (double)(all->answers[i] - arrivals[i].time) / (double)build->out->duration;
    }
    /* A server answers before its unit ends, so a client's next request may overlap its last. */
    uint32_t clients = most_at_once(all, build->input->served ? count / OVERLAPS : 0, scratch);
    build->out->clients = (int)clients;
    if (clients > count / 2) return false;

    for (uint32_t i = clients; i < count; i++) {
        intervals[i - clients] = arrivals[i].time - arrivals[i - clients].time;
        thinks[i - clients] = later(arrivals[i].time - all->answers[i - clients], 0);
        if (arrivals[i].own) arrivals[i].own->think = thinks[i - clients];
    }
    count -= clients;
    for (uint32_t i = 0; i < clients; i++) {
        if (arrivals[i].own) arrivals[i].own->think = (int64_t)mean_of(thinks, count);
    }
    return spread_of(thinks, count) <
           allowed_spread(in_flight, clients) * spread_of(intervals, count);
}

static bool is_closed(builder *build) {
    size_t most = (size_t)build->jobs.count + build->input->peer_job_count;
    job_stream all = {build_allocates(build, most, sizeof(arrival)),
                      build_allocates(build, 3 * most, sizeof(int64_t)), 0};
    bool closed = all.arrivals && all.answers;
    if (closed) list_jobs(build, &all);
    closed = closed && has_clients(build, &all, all.answers + most);
    free(all.arrivals);
    free(all.answers);
    return closed;
}

static traffic_kind classify(builder *build, bool known, const waiting_seen *seen) {
    model *out = build->out;
    bool closed = is_closed(build);
    traffic_kind forced = build->input->traffic;
    bool all_busy = seen->waiting < SOME_WAITING && seen->fetching < MOSTLY_FETCHING;
    if (forced == TRAFFIC_ARRIVALS) return forced;

    bool there_before = build->jobs.items[build->jobs.count - 1].arrival < build->window.start;
    bool piled_up = there_before || out->arrival_period * PILED_UP < out->duration;
    bool backlog = known ? piled_up : all_busy;
    if (backlog) return TRAFFIC_BACKLOG;

    /* Pick-ups alone cannot show more clients than there are workers. */
    bool counted = known || out->clients < out->workers + build->input->peer_workers;
    bool sometimes_queued = !counted && out->unknown_arrivals > build->jobs.count / QUEUED_ONE_IN;
    bool open = !closed || sometimes_queued || seen->self_paced > seen->waits / 2;
    if (open && forced == TRAFFIC_UNKNOWN) return TRAFFIC_ARRIVALS;
    return counted ? TRAFFIC_CLIENTS : TRAFFIC_BACKLOG;
}

/* The replay decides for itself how long a worker waits for its next job. */
static void leave_out_waits(builder *build, waits_for_work waits) {
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        bool fetches = build->out->traffic == TRAFFIC_BACKLOG &&
                       !(build->input->served && waits == WAITS_IDLE);
        uint32_t last = fetches ? NONE : wait_of(each, waits);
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
    waits_for_work waits = choose_waits(build, known || build->input->traffic == TRAFFIC_ARRIVALS);
    waiting_seen seen = find_arrivals(build, waits);
    qsort(build->jobs.items, count, sizeof(job_spans), by_arrival);
    int64_t range = build->jobs.items[count - 1].arrival - build->jobs.items[0].arrival;
    out->arrival_period = later(range + range / later((int64_t)count - 1, 1), 1);
    out->traffic = classify(build, known, &seen);
    leave_out_waits(build, waits);
}
