/* What the recording shows of the scheduler and the machine: hand-overs, overruns, shared cores. */
#include "offline/replay/builder.h"
#include "offline/replay/timeslice.h"

/* For a recording in which no thread ever waited. */
#define USUAL_HANDOVER (20 * MICROSECOND)

/* Of so few hand-overs, one that the machine held up would set the mean. */
#define FEW_HANDOVERS 300
#define SLOW_HANDOVER (200 * MICROSECOND)

#define OVERRUN_TICKS 3

typedef struct {
    int64_t count, time, capped_time;
} handover_sums;

static void count_handover(handover_sums *sums, int64_t length) {
    sums->count++;
    sums->time += length;
    sums->capped_time += earlier(length, SLOW_HANDOVER);
}

static int64_t mean_handover(const handover_sums *sums, bool capped) {
    if (!sums->count) return USUAL_HANDOVER;
    return (sums->count < FEW_HANDOVERS || capped ? sums->capped_time : sums->time) / sums->count;
}

typedef struct {
    int waiting;
    int64_t contended_since, hold_began, last_release;
    int64_t last_handover;
    handover_sums all, by_kind[HANDOVER_KINDS];
    int64_t releases, recording, last_recording;
    int64_t *wanted_at; /* by thread; 0 unless waiting */
} gvl_state;

static void on_hold(builder *build, gvl_state *gvl, uint32_t number) {
    const span *part = span_of(build, number);
    int64_t *wanted_at = &gvl->wanted_at[part->thread];
    if (!part->continues) gvl->hold_began = part->start;
    if (*wanted_at) {
        if (*wanted_at <= gvl->last_release && in_window(build, part) &&
            gvl->last_release >= build->window.start) {
            int64_t length = later(part->start - gvl->last_release - gvl->last_recording, 0);
            int kind = handover_kind((double)(gvl->last_release - gvl->last_handover));
            count_handover(&gvl->all, length);
            count_handover(&gvl->by_kind[kind], length);
            gvl->last_handover = part->start;
        }
        *wanted_at = 0;
        gvl->waiting--;
    }
    const span *next = part->next == NONE ? NULL : span_of(build, part->next);
    gvl->last_release = part->end;
    gvl->last_recording = next ? next->recording * MICROSECOND : 0;
    gvl->recording += gvl->last_recording;
    gvl->releases += next && !span_holds(next);
}

static void on_preemption(builder *build, const gvl_state *gvl, const span *part, uint32_t held) {
    int64_t ticks = ticks_allowed(build->input->timeslice, build->input->priorities[part->thread]);
    int64_t contended = part->start - later(gvl->hold_began, gvl->contended_since);
    build->notes[held].atomic = contended > (ticks + OVERRUN_TICKS) * REAL_TICK;
}

static void measure_handover(builder *build) {
    gvl_state gvl = {.wanted_at =
                         build_allocates(build, build->line->threads.count, sizeof(int64_t))};
    uint32_t last_held = NONE;
    for (uint32_t i = 0; gvl.wanted_at && i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        build->notes[i].contended = gvl.waiting > 0;
        if (span_holds(part)) {
            on_hold(build, &gvl, last_held = i);
        } else if (part->kind == SPAN_WAITED && !gvl.wanted_at[part->thread] &&
                   part->next != NONE) {
            if (part->why == WHY_PREEMPTED && last_held != NONE && gvl.waiting) {
                on_preemption(build, &gvl, part, last_held);
            }
            if (!gvl.waiting++) gvl.contended_since = part->start;
            gvl.wanted_at[part->thread] = part->start + 1;
        }
    }
    for (int kind = 0; kind < HANDOVER_KINDS; kind++) {
        bool enough = gvl.by_kind[kind].count >= FEW_HANDOVERS;
        build->out->handovers[kind] =
            mean_handover(enough ? &gvl.by_kind[kind] : &gvl.all, build->input->throttled);
    }
    build->out->brisk_handover = mean_handover(&gvl.all, true);
    build->out->recording = gvl.recording;
    build->out->recorder_cost = gvl.recording / later(gvl.releases, 1);
    free(gvl.wanted_at);
}

static void measure_waking(builder *build) {
    int64_t sums[2] = {0};
    int64_t counts[2] = {0};
    for (uint32_t i = 0; i < build->line->spans.count; i++) {
        const span_notes *notes = &build->notes[i];
        if (notes->exchange != EXCHANGE_POLLS) continue;

        sums[notes->contended] += own_length(span_of(build, i));
        counts[notes->contended]++;
    }
    build->quiet_poll = sums[0] / later(counts[0], 1);
    build->out->waking = later(sums[1] / later(counts[1], 1) - build->quiet_poll, 0);
}

static int by_time(const void *one, const void *other) {
    const core_edge *a = one;
    const core_edge *b = other;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->demand - b->demand;
}

int sum_edges(core_edge *edges, size_t count) {
    if (count) qsort(edges, count, sizeof *edges, by_time);
    int most = 0;
    for (size_t i = 0; i < count; i++) {
        edges[i].demand += i ? edges[i - 1].demand : 0;
        if (edges[i].demand > most) most = edges[i].demand;
    }
    return most;
}

/* Returns the most that were busy at once. */
static int list_edges(builder *build, bool with_holds) {
    build->edges.count = 0;
    for (uint32_t i = 0; i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        if (!native_time(part) && !(with_holds && span_holds(part))) continue;
        bool stored = APPEND(build->edges, (core_edge){part->start, 0, 1}) &&
                      APPEND(build->edges, (core_edge){part->end, 0, -1});
        if (!build_requires(build, stored)) return 0;
    }
    return sum_edges(build->edges.items, build->edges.count);
}

/* Each edge gets the progress that one busy thread had made by then, on its share of a core. */
static void share_cores(builder *build) {
    int cores = build->input->cores;
    if (list_edges(build, false) < cores || list_edges(build, true) <= cores)
        build->edges.count = 0;

    core_edge *edges = build->edges.items;
    for (uint32_t i = 1; i < build->edges.count; i++) {
        double share = edges[i - 1].demand > cores ? (double)cores / edges[i - 1].demand : 1;
        edges[i].progress =
            edges[i - 1].progress + (double)(edges[i].time - edges[i - 1].time) * share;
    }
}

uint32_t first_edge_from(const core_edges *edges, int64_t time) {
    uint32_t low = 0;
    uint32_t high = edges->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (edges->items[middle].time < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static double progress_at(const builder *build, int64_t time) {
    const core_edges *edges = &build->edges;
    return edges->items[earlier(first_edge_from(edges, time), edges->count - 1)].progress;
}

int64_t undivided_length(const builder *build, const span *part) {
    if (!build->edges.count || (!span_holds(part) && !native_time(part))) return own_length(part);
    return (int64_t)(progress_at(build, part->end) - progress_at(build, part->start));
}

void measure_scheduler(builder *build) {
    measure_handover(build);
    measure_waking(build);
    share_cores(build);
}
