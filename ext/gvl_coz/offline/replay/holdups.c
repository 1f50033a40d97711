/* Charges the jobs' waits for the GVL to whatever its holder was doing meanwhile. */
#include "offline/replay/builder.h"

/* A hold is long if it ran for this, or for this much of a shorter timeslice. */
#define LONG_RUN (50 * MILLISECOND)
#define MOST_OF_A_TIMESLICE 0.9

/* A timeslice runs on while its holder has no core, so one that ran for this much of it counts. */
#define SOME_OF_A_TIMESLICE 0.2

/* Timeslices. A hold that went on for so long after a thread asked for the GVL could not be ended.
 */
#define OVERRUN 1.5

static void mark_if_long(builder *build, uint32_t first) {
    double timeslice = (double)build->input->timeslice;
    int64_t running = 0;
    int64_t awake = 0;
    uint32_t end = first;
    do {
        const span *part = span_of(build, end);
        running += part->kind == SPAN_HELD ? span_length(part) - span_stall(part) : 0;
        awake += span_length(part) - (part->asleep ? span_stall(part) : 0);
        end = part->next;
    } while (end != NONE && span_holds(span_of(build, end)) && span_of(build, end)->continues);

    bool used_up = end != NONE && span_of(build, end)->why == WHY_PREEMPTED &&
                   (double)awake >= timeslice * MOST_OF_A_TIMESLICE &&
                   (double)running >= timeslice * SOME_OF_A_TIMESLICE;
    if (!used_up && running < earlier(LONG_RUN, (int64_t)(timeslice * MOST_OF_A_TIMESLICE))) return;
    for (uint32_t at = first; at != end; at = span_of(build, at)->next) {
        build->notes[at].hogs = true;
    }
}

static bool hogs(const builder *build, const job_spans *each) {
    for (uint32_t at = each->first; at <= each->last; at = span_of(build, at)->next) {
        if (build->notes[at].hogs) return true;
    }
    return false;
}

static bool is_work(const builder *build, uint32_t number) {
    return build->notes[number].used && !span_of(build, number)->idle;
}

/* Each edge gets the time that the jobs had waited by then, all together. */
static void list_waits(builder *build, core_edges *edges, bool with_hogs) {
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        if (!with_hogs && hogs(build, each)) continue;

        for (uint32_t at = each->first; at <= each->last; at = span_of(build, at)->next) {
            const span *part = span_of(build, at);
            if (part->kind != SPAN_WAITED || !is_work(build, at)) continue;

            bool stored = APPEND(*edges, (core_edge){part->start, 0, 1}) &&
                          APPEND(*edges, (core_edge){part->end, 0, -1});
            if (!build_requires(build, stored)) return;
        }
    }
    sum_edges(edges->items, edges->count);
    for (uint32_t i = 1; i < edges->count; i++) {
        const core_edge *before = &edges->items[i - 1];
        edges->items[i].progress =
            before->progress + (double)(edges->items[i].time - before->time) * before->demand;
    }
}

static double waited_by(const core_edges *edges, int64_t time) {
    uint32_t after = first_edge_from(edges, time);
    if (!after || !edges->items) return 0;

    const core_edge *last = &edges->items[after - 1];
    return last->progress + (double)(time - last->time) * last->demand;
}

static double waited_during(const core_edges *edges, const span *part) {
    return waited_by(edges, part->end) - waited_by(edges, part->start);
}

static bool overran(const builder *build, const core_edges *waits, const span *part) {
    int64_t due = part->end - (int64_t)(OVERRUN * (double)build->input->timeslice);
    return due > part->start && waited_by(waits, due) > waited_by(waits, part->start);
}

/* A job's own pauses and stalls cost it too. Its own long holds are only its work. */
static void charge_hold(builder *build, uint32_t number, const core_edges *all,
                        const core_edges *of_victims) {
    const span *part = span_of(build, number);
    bool in_job = build->threads[part->thread].part == THREAD_WORKER && is_work(build, number);
    double length = (double)span_length(part);
    double stalled = (double)earlier(span_stall(part), span_length(part)) / length;
    int64_t *holdups = build->out->holdups;
    bool hog = part->kind == SPAN_HELD && build->notes[number].hogs;
    double hogged = hog ? waited_during(of_victims, part) * (part->asleep ? 1 - stalled : 1) : 0;
    holdups[HOLDUP_HOG] += (int64_t)hogged;
    if (overran(build, of_victims, part)) build->out->unyielding += (int64_t)hogged;
    if (hogged > 0) charge_obstruction(build, number, (int64_t)hogged);
    if (part->kind != SPAN_GC && stalled <= 0) return;

    double lost = waited_during(all, part) + (in_job ? length : 0) - (part->asleep ? 0 : hogged);
    holdups[part->asleep ? HOLDUP_ASLEEP : HOLDUP_CORELESS] += (int64_t)(lost * stalled);
    if (part->kind == SPAN_GC) holdups[HOLDUP_GC] += (int64_t)(lost * (1 - stalled));
}

void find_holdups(builder *build) {
    const timeline *line = build->line;
    core_edges all = {0};
    core_edges of_victims = {0};
    for (uint32_t i = 0; i < line->spans.count; i++) {
        if (span_holds(span_of(build, i)) && !span_of(build, i)->continues) mark_if_long(build, i);
    }
    list_waits(build, &all, true);
    list_waits(build, &of_victims, false);
    for (uint32_t i = 0; i < line->spans.count && !build->out->failed; i++) {
        const span *part = span_of(build, i);
        if (span_holds(part) && span_length(part) > 0) charge_hold(build, i, &all, &of_victims);
    }
    free(all.items);
    free(of_victims.items);
}
