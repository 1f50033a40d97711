/* Finds the pool of workers, and cuts their time into jobs. */
#include <math.h>

#include "offline/replay/builder.h"

/* A thread with this many units, typically twice or half as long as the rest, does other work. */
#define UNITS_TO_JUDGE 20
#define LOG_OF_TWO 0.693

typedef struct {
    uint32_t group, units, group_units;
    double log_lengths;
} candidate;

static uint32_t group_of(candidate *all, uint32_t thread) {
    while (all[thread].group != thread) thread = all[thread].group = all[all[thread].group].group;
    return thread;
}

static bool is_visit(const builder *build, const timeline_unit *unit) {
    return unit->point == build->input->point && unit->last_span != NONE &&
           unit->end > build->window.start && in_window(build, span_of(build, unit->last_span)) &&
           !build->line->threads.items[span_of(build, unit->last_span)->thread].foreign;
}

/* Threads that share a label can take each other's work. */
static void group_threads(builder *build, candidate *all) {
    const timeline *line = build->line;
    uint32_t first_with[FOLDED_NAME + 2];
    for (int i = 0; i < FOLDED_NAME + 2; i++) first_with[i] = NONE;
    for (uint32_t i = 0; i < line->threads.count; i++) all[i].group = i;

    for (uint32_t i = 0; i < line->units.count; i++) {
        const timeline_unit *unit = &line->units.items[i];
        if (!is_visit(build, unit)) continue;

        uint32_t thread = span_of(build, unit->last_span)->thread;
        uint32_t *first = &first_with[unit->label + 1];
        build->notes[unit->last_span].ends = i;
        if (is_whole(build, i)) build->notes[unit->first_span].begins = true;
        if (*first == NONE) *first = thread;
        all[group_of(all, thread)].group = group_of(all, *first);
        all[thread].units++;
        all[thread].log_lengths += log((double)(unit->end - unit->start + MICROSECOND));
    }
}

static double typical_log_length(const candidate *thread) {
    return thread->log_lengths / thread->units;
}

static void choose_workers(builder *build, candidate *all) {
    uint32_t count = build->line->threads.count;
    uint32_t pool = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t group = group_of(all, i);
        all[group].group_units += all[i].units;
        if (all[group].group_units > all[pool].group_units) pool = group;
    }
    uint32_t busiest = pool;
    for (uint32_t i = 0; i < count; i++) {
        if (group_of(all, i) == pool && all[i].units > all[busiest].units) busiest = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!all[i].units || group_of(all, i) != pool) continue;

        bool differs =
            all[i].units >= UNITS_TO_JUDGE &&
            fabs(typical_log_length(&all[i]) - typical_log_length(&all[busiest])) > LOG_OF_TWO;
        if (!differs) build->threads[i].part = THREAD_WORKER;
    }
}

static bool awaits_work(const builder *build, const span *part) {
    frame_role role = role_of(build, part);
    if (!build->input->served || (role != ROLE_CONDITION && role != ROLE_QUEUE)) return false;

    uint32_t stack = known_stack(build, part->stack);
    while (stack && role_at(build, stack) != ROLE_POOL)
        stack = build->out->calls.items[stack].parent;
    return !stack;
}

static void note_gap(const builder *build, job_spans *open, uint32_t number) {
    const span *part = span_of(build, number);
    if (part->kind != SPAN_BLOCKED || part->between) return;

    frame_role role = role_of(build, part);
    if (part->idle || awaits_work(build, part)) {
        if (open->first_idle == NONE) open->first_idle = number;
        open->last_idle = number;
        return;
    }
    if (role == ROLE_SYNCHRONIZE || role == ROLE_LOCK || role == ROLE_JOIN) return;

    if (open->fed == NONE && ended_by_thread(part) && part->waker != NONE &&
        build->threads[span_of(build, part->waker)->thread].part != THREAD_WORKER) {
        open->fed = number;
    }
    if (open->longest == NONE || span_length(part) > span_length(span_of(build, open->longest))) {
        open->longest = number;
    }
}

static job_spans job_from(uint32_t thread, uint32_t first) {
    return (job_spans){thread, NONE, first, NONE, NONE, NONE, NONE, NONE, 0, 0};
}

static bool ends_whole_unit(const builder *build, uint32_t number) {
    uint32_t unit = build->notes[number].ends;
    return unit != NONE && is_whole(build, unit);
}

/* What came before a thread's first unit is its starting up, and is no job's. */
static void cut_jobs(builder *build, uint32_t thread) {
    job_spans open = job_from(thread, NONE);
    int depth = 0;
    uint32_t number = build->line->threads.items[thread].first_span;
    for (; number != NONE; number = span_of(build, number)->next) {
        const span_notes *notes = &build->notes[number];
        if (notes->begins && open.first == NONE) open.first = number;
        depth += notes->begins;
        if (!depth && open.first != NONE) note_gap(build, &open, number);
        if (depth) depth -= ends_whole_unit(build, number);
        if (notes->ends == NONE || depth) continue;

        open.unit = notes->ends;
        open.last = number;
        if (open.first != NONE && !build_requires(build, APPEND(build->jobs, open))) return;
        open = job_from(thread, span_of(build, number)->next);
    }
}

/* The most that were alive at once, since a pool may replace its threads. */
static void count_workers(builder *build) {
    const timeline *line = build->line;
    core_edge *edges = build_allocates(build, 2 * (size_t)line->threads.count, sizeof *edges);
    size_t count = 0;
    for (uint32_t i = 0; edges && i < line->threads.count; i++) {
        if (build->threads[i].part != THREAD_WORKER) continue;
        edges[count++] = (core_edge){build->threads[i].born, 0, 1};
        edges[count++] = (core_edge){build->threads[i].died + 1, 0, -1};
        build->out->priority = (int)build->input->priorities[i];
    }
    build->out->workers = sum_edges(edges, count);
    free(edges);
}

static void survey_threads(builder *build) {
    for (uint32_t i = 0; i < build->line->threads.count; i++) build->threads[i].born = NEVER;
    for (uint32_t i = 0; i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        thread_notes *thread = &build->threads[part->thread];
        int64_t start = later(part->start, build->window.start);
        int64_t end = earlier(part->end, build->window.end);
        if (start > end) continue;

        thread->born = earlier(thread->born, start);
        thread->died = end;
        thread->held += span_holds(part) ? end - start : 0;
        thread->idle += part->idle ? end - start : 0;
        thread->slept += part->kind == SPAN_BLOCKED && part->why == WHY_SLEEP ? end - start : 0;
        thread->awaited += ended_by_thread(part) ? end - start : 0;
        thread->marked |= part->regions != NO_REGIONS || part->unit != NONE;
        thread->held_back |= ended_by_thread(part) && role_of(build, part) == ROLE_SIZED_QUEUE;
    }
}

/* The model covers the time in which the pool was at work. */
static void narrow_window(builder *build) {
    time_range active = {NEVER, 0};
    for (uint32_t i = 0; i < build->jobs.count; i++) {
        const job_spans *each = &build->jobs.items[i];
        active.start = earlier(active.start, span_of(build, each->first)->start);
        active.end = later(active.end, span_of(build, each->last)->end);
    }
    if (build->jobs.count) build->window = active;
    build->out->duration = build->window.end - build->window.start;
}

/* They make up for the units that were still under way at the end, whose work is in no job either.
 */
static void count_inherited_visits(builder *build, uint32_t thread) {
    uint32_t number = build->line->threads.items[thread].first_span;
    for (; number != NONE && !build->notes[number].begins; number = span_of(build, number)->next) {
        if (build->notes[number].ends == NONE) continue;

        build->out->inherited_visits += span_of(build, number)->end > build->window.start;
        return;
    }
}

void find_jobs(builder *build) {
    candidate *all = build_allocates(build, build->line->threads.count, sizeof *all);
    if (!all) return;

    group_threads(build, all);
    choose_workers(build, all);
    free(all);
    for (uint32_t i = 0; i < build->line->threads.count; i++) {
        if (build->threads[i].part == THREAD_WORKER) cut_jobs(build, i);
    }
    narrow_window(build);
    for (uint32_t i = 0; i < build->line->threads.count; i++) {
        if (build->threads[i].part == THREAD_WORKER) count_inherited_visits(build, i);
    }
    find_starved_workers(build);
    survey_threads(build);
    count_workers(build);
}
