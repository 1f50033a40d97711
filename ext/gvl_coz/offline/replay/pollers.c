/*
 * Finds a thread that fetches the jobs and hands them to the workers, as Solid Queue's does.
 *
 * It rests in GvlCoz.idle until a job ends or its interval does. Then it makes a round, in which it
 * takes as many jobs as there are free workers. So jobs wait for it even while workers are idle.
 */
#include "offline/replay/builder.h"

/* Solid Queue's default, for a recording in which no rest ran its full length. */
#define USUAL_INTERVAL (100 * MILLISECOND)

/* The thread that woke the job's worker for it, or NONE. */
static uint32_t giver_of(const builder *build, const job_spans *each) {
    const span *wait = each->last_idle == NONE ? NULL : span_of(build, each->last_idle);
    if (!wait || !ended_by_thread(wait) || wait->waker == NONE) return NONE;
    return span_of(build, wait->waker)->thread;
}

/* The one that gave out most of the jobs, if it rests. Arrival times show how long they waited. */
static uint32_t choose_poller(builder *build) {
    uint32_t *given = build_allocates(build, build->line->threads.count, sizeof *given);
    uint32_t chosen = NONE;
    for (uint32_t i = 0; given && chosen == NONE && i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        uint32_t giver = giver_of(build, each);
        if (giver == NONE || build->line->units.items[each->unit].queued < 0) continue;
        if (++given[giver] > build->jobs.count / 2) chosen = giver;
    }
    free(given);
    if (chosen == NONE || build->threads[chosen].part == THREAD_WORKER) return NONE;
    return build->threads[chosen].idle ? chosen : NONE;
}

/* A rest is the longest release in one GvlCoz.idle. */
static void cut_rounds(builder *build, uint32_t thread) {
    round_spans open = {.first = NONE, .rest = NONE};
    uint32_t number = build->line->threads.items[thread].first_span;
    for (; number != NONE; number = span_of(build, number)->next) {
        const span *part = span_of(build, number);
        if (!part->idle && open.rest != NONE) {
            if (open.first != NONE && !build_requires(build, APPEND(build->rounds, open))) return;
            open = (round_spans){.first = number, .rest = NONE};
        }
        open.last = number;
        if (!part->idle || part->kind != SPAN_BLOCKED) continue;

        if (open.rest == NONE || span_length(part) > span_length(span_of(build, open.rest))) {
            open.rest = number;
        }
    }
}

/* The spans are in order of their starts, so one pass finds what happened beside each round. */
static void watch_rounds(builder *build) {
    round_spans *round = build->rounds.items;
    const round_spans *end = round + build->rounds.count;
    for (uint32_t i = round->first; round < end && i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        bool works = build->threads[part->thread].part == THREAD_WORKER && span_holds(part);
        round->disturbed |= works && part->unit == NONE;
        if (i == round->last) round++;
    }
}

static int by_span(const void *wanted, const void *candidate) {
    uint32_t number = *(const uint32_t *)wanted;
    const round_spans *round = candidate;
    return (number >= round->rest) - (number < round->first);
}

static void find_handovers(builder *build, uint32_t thread) {
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        if (giver_of(build, each) != thread) continue;

        uint32_t waker = span_of(build, each->last_idle)->waker;
        round_spans *round =
            bsearch(&waker, build->rounds.items, build->rounds.count, sizeof *round, by_span);
        if (round && waker > round->hands) round->hands = waker;
    }
}

static bool is_replayed(const builder *build, const round_spans *round) {
    return in_window(build, span_of(build, round->first)) &&
           in_window(build, span_of(build, round->last));
}

/* A rest that no worker can have cut short lasted the whole interval. */
static int64_t measure_interval(const builder *build) {
    int64_t sum = 0;
    int64_t count = 0;
    for (uint32_t i = 0; i < build->rounds.count; i++) {
        const round_spans *round = &build->rounds.items[i];
        if (round->disturbed || round->hands) continue;

        sum += span_length(span_of(build, round->rest));
        count++;
    }
    return count ? later(sum / count, MILLISECOND) : USUAL_INTERVAL;
}

/* False if none of those that are left found a job. */
static bool keep_replayed_rounds(builder *build) {
    uint32_t kept = 0;
    bool fruitful = false;
    for (uint32_t i = 0; i < build->rounds.count; i++) {
        round_spans round = build->rounds.items[i];
        if (!is_replayed(build, &round)) continue;

        build->rounds.items[kept++] = round;
        fruitful |= round.hands > 0;
    }
    build->rounds.count = kept;
    return fruitful;
}

/* What a worker does after a unit, such as marking it done, is a part of that job and not the next.
 * The jobs are still in order of thread. */
static void recut_jobs(builder *build) {
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        job_spans *each = &build->jobs.items[i];
        if (each->last_idle == NONE) continue;

        job_spans *earlier_job = i && each[-1].thread == each->thread ? each - 1 : NULL;
        while (earlier_job && span_of(build, earlier_job->last)->next < each->first_idle) {
            earlier_job->last = span_of(build, earlier_job->last)->next;
        }
        each->first = span_of(build, each->last_idle)->next;
    }
}

void find_poller(builder *build) {
    uint32_t thread = build->input->served ? choose_poller(build) : NONE;
    if (thread != NONE) cut_rounds(build, thread);
    if (!build->rounds.count || build->out->failed) return;

    watch_rounds(build);
    find_handovers(build, thread);
    build->out->poller.interval = measure_interval(build);
    if (!keep_replayed_rounds(build)) return;

    build->threads[thread].polls = true;
    recut_jobs(build);
}
