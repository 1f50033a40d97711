/* Finds the workers that finished nothing, because the others always beat them to a lock or pool.
 */
#include "offline/replay/builder.h"

/* A starved thread waited for this much of its own time, and one part in so many of the window. */
#define STARVED 0.9
#define WINDOW_ONE_IN 4

/* The places at which workers were inside a pool's block or a lock's. */
static void find_sites(builder *build, number_map *sites) {
    bool *seen = build_allocates(build, build->out->calls.count, sizeof *seen);
    for (uint32_t i = 0; seen && i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        if (part->kind != SPAN_BLOCKED || build->threads[part->thread].part != THREAD_WORKER) {
            continue;
        }
        uint32_t stack = known_stack(build, part->stack);
        for (; stack && !seen[stack]; stack = build->out->calls.items[stack].parent) {
            seen[stack] = true;
            if (!opens_scope(build, stack)) continue;
            build_requires(build, number_map_put(sites, site_key(build, stack), 0));
        }
    }
    free(seen);
}

/* Its unit may have begun before the recording. Then only its stack shows what it is doing. */
static bool waits_like_a_worker(const builder *build, const span *part, const number_map *sites) {
    frame_role role = role_of(build, part);
    bool for_thread = ended_by_thread(part) || (role >= ROLE_SYNCHRONIZE && role <= ROLE_CONDITION);
    if (part->kind != SPAN_BLOCKED || part->idle || !for_thread) return false;
    if (part->unit != NONE)
        return build->line->units.items[part->unit].point == build->input->point;

    uint32_t stack = ruby_stack(build, part->stack);
    uint32_t scope = role == ROLE_SYNCHRONIZE ? stack : 0;
    for (; stack; stack = build->out->calls.items[stack].parent) {
        if (role_at(build, stack) == ROLE_POOL) scope = stack;
    }
    return scope && number_map_get(sites, site_key(build, scope)) != NONE;
}

static bool is_starved(const builder *build, uint32_t thread, const number_map *sites) {
    int64_t waiting = 0;
    int64_t life = 0;
    uint32_t number = build->line->threads.items[thread].first_span;
    for (; number != NONE; number = span_of(build, number)->next) {
        const span *part = span_of(build, number);
        if (build->notes[number].ends != NONE) return false;

        int64_t length =
            earlier(part->end, build->window.end) - later(part->start, build->window.start);
        if (length <= 0 || part->kind == SPAN_WAITED) continue;

        life += length;
        waiting += waits_like_a_worker(build, part, sites) ? length : 0;
    }
    return WINDOW_ONE_IN * waiting > build->out->duration &&
           (double)waiting > STARVED * (double)life;
}

/*
 * A starved worker's waits are in no job, and nor are those of a unit that never finished. They are
 * still a part of what the pool or lock costs.
 */
void charge_unfinished_waits(builder *build) {
    number_map sites = {0};
    find_sites(build, &sites);
    for (uint32_t i = 0; i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        const span_notes *notes = &build->notes[i];
        int64_t length =
            earlier(part->end, build->window.end) - later(part->start, build->window.start);
        if (notes->used || build->threads[part->thread].part != THREAD_WORKER || length <= 0 ||
            !waits_like_a_worker(build, part, &sites)) {
            continue;
        }
        expense place = place_of(build, part, true);
        if (notes->wait == WAIT_POOL) place.resource = (uint8_t)notes->subject;
        expense_at(build, place)->queued += length;
        build->out->job_work += length;
    }
    number_map_free(&sites);
}

void find_starved_workers(builder *build) {
    number_map sites = {0};
    find_sites(build, &sites);
    for (uint32_t i = 0; i < build->line->threads.count; i++) {
        if (build->threads[i].part == THREAD_WORKER || !is_starved(build, i, &sites)) continue;

        build->threads[i].part = THREAD_WORKER;
        build->out->starved_workers++;
    }
    number_map_free(&sites);
}
