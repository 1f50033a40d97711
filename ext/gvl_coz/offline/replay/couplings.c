/*
 * Explains each wait that another thread ended, by the call site that it waited at.
 *
 * Where the wakers are also the waiters, the site is a resource: a lock or a pool. Otherwise it is
 * a channel, through which one thread's progress lets another go on.
 */
#include "offline/replay/builder.h"
#include "offline/replay/sections.h"

/* A thread that is back at the same wait this soon got nothing for being woken. */
#define FUTILE_HOLD (300 * MICROSECOND)

/* One in so many: of the jobs, for a rare wake-up; of the recording, for its end. */
#define RARE 20

/* A site is a resource if its own waiters ended this many of each hundred waits there. */
#define MUTUAL_PERCENT 80

typedef struct {
    uint32_t group, stack, subject;
    frame_role role;
    uint32_t waits, mutual;
    bool is_resource, has_bare_lock;
} site;

typedef struct {
    builder *build;
    number_map numbers, waiters, joins;
    ARRAY_OF(site) sites;
} survey;

static uint32_t group_of(survey *all, uint32_t number) {
    site *sites = all->sites.items;
    while (sites[number].group != number)
        number = sites[number].group = sites[sites[number].group].group;
    return number;
}

/* NONE if out of memory. */
static uint32_t site_at(survey *all, uint32_t stack) {
    uint64_t key = site_key(all->build, stack);
    uint32_t number = number_map_get(&all->numbers, key);
    if (number < all->sites.count) return group_of(all, number);

    number = all->sites.count;
    frame_role role = role_at(all->build, stack);
    bool is_lock = role == ROLE_SYNCHRONIZE || role == ROLE_LOCK || role == ROLE_WRITE;
    site added = {number, stack, NONE, role, 0, 0, is_lock, role == ROLE_LOCK};
    bool stored = APPEND(all->sites, added) && number_map_put(&all->numbers, key, number);
    return build_requires(all->build, stored) ? number : NONE;
}

static uint32_t site_of(survey *all, const span *part) {
    return site_at(all, ruby_stack(all->build, part->stack));
}

static uint64_t waiter_key(const survey *all, uint32_t place, uint32_t thread) {
    return (uint64_t)place << 32 |
           (all->build->threads[thread].part == THREAD_WORKER ? NONE : thread);
}

static bool is_explicable(const builder *build, uint32_t number) {
    const span *part = span_of(build, number);
    if (!ended_by_thread(part) || !build->notes[number].used || !ruby_stack(build, part->stack) ||
        build->notes[number].wait == WAIT_POOL) {
        return false;
    }
    return !part->idle || build->threads[part->thread].part != THREAD_WORKER;
}

/* The waker of a lock's waiter was leaving the same lock, wherever it had taken it. */
static void join_lock_sites(survey *all, const span *part) {
    uint32_t left = part->why == WHY_WOKEN ? ruby_stack(all->build, part->detail) : 0;
    if (role_at(all->build, left) != ROLE_SYNCHRONIZE) return;

    uint32_t own = site_of(all, part);
    uint32_t other = site_at(all, left);
    if (own == NONE || other == NONE || !all->sites.items[own].is_resource) return;

    all->sites.items[other].group = own;
    all->sites.items[own].has_bare_lock |= all->sites.items[other].has_bare_lock;
}

static void note_waiter(survey *all, const span *part) {
    uint32_t place = site_of(all, part);
    if (place == NONE) return;

    all->sites.items[place].waits++;
    build_requires(all->build,
                   number_map_put(&all->waiters, waiter_key(all, place, part->thread), 0));
}

static void note_waker(survey *all, const span *part) {
    uint32_t place = site_of(all, part);
    if (place == NONE || part->waker == NONE) return;

    site *own = &all->sites.items[place];
    uint32_t waker = span_of(all->build, part->waker)->thread;
    thread_notes *notes = &all->build->threads[waker];
    if (!notes->first_wake) notes->first_wake = part->end;
    own->mutual += number_map_get(&all->waiters, waiter_key(all, place, waker)) != NONE;
}

static void for_each_wait(survey *all, void (*visit)(survey *, const span *)) {
    builder *build = all->build;
    for (uint32_t i = 0; i < build->line->spans.count && !build->out->failed; i++) {
        if (is_explicable(build, i)) visit(all, span_of(build, i));
    }
}

static uint32_t add_resource(survey *all, site *place, bool suspect) {
    builder *build = all->build;
    model *out = build->out;
    if (place->subject != NONE || out->resource_count == MAX_RESOURCES) return place->subject;

    bool is_lock = place->role == ROLE_SYNCHRONIZE || place->role == ROLE_LOCK;
    place->subject = out->resource_count++;
    out->resources[place->subject] =
        (resource){.capacity = 1, .suspect = suspect, .stack = place->stack};
    bool is_scoped = suspect || place->role == ROLE_WRITE || (is_lock && !place->has_bare_lock);
    if (is_scoped) build->scoped |= 1U << place->subject;
    return place->subject;
}

static bool is_futile(const builder *build, const span *part) {
    int64_t held = 0;
    for (uint32_t at = part->next; at != NONE; at = span_of(build, at)->next) {
        const span *next = span_of(build, at);
        if (next->kind == SPAN_BLOCKED) {
            return ended_by_thread(next) && next->stack == part->stack && build->notes[at].used;
        }
        held += next->kind == SPAN_HELD ? span_length(next) : 0;
        if (held > FUTILE_HOLD || build->notes[at].ends != NONE) break;
    }
    return false;
}

/* Whether the wait was ended by a thread that woke nobody until the recording was all but over. */
static bool ended_by_shutdown(const builder *build, const span *part) {
    const thread_notes *waker = &build->threads[span_of(build, part->waker)->thread];
    return waker->first_wake > build->window.end - build->out->duration / RARE;
}

static void explain_by_resource(survey *all, site *place, uint32_t number) {
    builder *build = all->build;
    const span *part = span_of(build, number);
    span_notes *notes = &build->notes[number];
    if ((notes->subject = add_resource(all, place, false)) == NONE) return;

    notes->wait = is_futile(build, part) ? WAIT_FUTILE : WAIT_RESOURCE;
    if (notes->wait != WAIT_RESOURCE || part->waker == NONE) return;

    /* A thread that kills the waiters would otherwise count as one more holder. */
    bool by_worker = build->threads[span_of(build, part->waker)->thread].part == THREAD_WORKER;
    if (by_worker || !ended_by_shutdown(build, part)) {
        build->notes[part->waker].wakes |= 1U << notes->subject;
    }
}

/* A join waits for one thread in particular, so each has a channel of its own. */
static uint32_t channel_for(survey *all, site *place, uint32_t waker) {
    model *out = all->build->out;
    uint32_t known = place->role == ROLE_JOIN ? number_map_get(&all->joins, waker) : place->subject;
    if (known != NONE) return known;

    known = out->channels.count;
    bool stored = APPEND(out->channels, (channel){place->role, place->stack}) &&
                  (place->role != ROLE_JOIN || number_map_put(&all->joins, waker, known));
    return build_requires(all->build, stored) ? (place->subject = known) : NONE;
}

/*
 * Thread#kill and #raise end a wait too. As a channel, that would hold the worker back in each
 * round of a replay until the killer came by again.
 */
static bool is_interruption(const builder *build, const site *place, const span *part) {
    const thread_notes *waker = &build->threads[span_of(build, part->waker)->thread];
    if (build->threads[part->thread].part != THREAD_WORKER || !is_long_lived(build, waker))
        return false;

    bool awaits_thread = place->role >= ROLE_QUEUE && place->role <= ROLE_JOIN;
    return ended_by_shutdown(build, part) ||
           (!awaits_thread && place->waits <= build->jobs.count / RARE);
}

static void explain_by_channel(survey *all, site *place, uint32_t number) {
    builder *build = all->build;
    const span *part = span_of(build, number);
    if (part->waker == NONE || !build->notes[part->waker].used) return;
    if (is_interruption(build, place, part)) return;

    uint32_t waker = span_of(build, part->waker)->thread;
    const thread_notes *thread = &build->threads[waker];
    bool ends =
        thread->part == THREAD_BACKGROUND && build->out->scripts.items[thread->script].spawned;
    uint32_t subject = place->role != ROLE_JOIN || ends ? channel_for(all, place, waker) : NONE;
    signal_note put = {build->notes[part->waker].signals, subject, STEP_PUT};
    if (subject == NONE || !build_requires(build, APPEND(build->signals, put))) return;

    /* A timed wait on a condition is a timer's, such as Timeout's, and holds nobody back. */
    channel *own = &build->out->channels.items[subject];
    if (own->role == ROLE_CONDITION && part->why == WHY_SIGNALLED) own->role = ROLE_QUEUE;

    build->notes[part->waker].signals = build->signals.count - 1;
    build->notes[number].wait = WAIT_CHANNEL;
    build->notes[number].subject = subject;
}

static void explain(survey *all, uint32_t number) {
    builder *build = all->build;
    const span *part = span_of(build, number);
    if (part->kind != SPAN_BLOCKED || build->notes[number].wait == WAIT_POOL) return;

    bool timed_out = role_of(build, part) >= ROLE_QUEUE && role_of(build, part) <= ROLE_JOIN;
    if (ended_by_thread(part) || part->idle || timed_out) build->notes[number].wait = WAIT_FIXED;
    uint32_t at = is_explicable(build, number) ? site_of(all, part) : NONE;
    if (at == NONE) return;

    site *place = &all->sites.items[at];
    bool mutual = place->role != ROLE_JOIN &&
                  (uint64_t)place->mutual * 100 >= (uint64_t)place->waits * MUTUAL_PERCENT;
    if (place->is_resource || mutual) {
        explain_by_resource(all, place, number);
    } else {
        explain_by_channel(all, place, number);
    }
}

static void for_each_scope_around(survey *all, wait_kind wait, void (*visit)(survey *, site *)) {
    builder *build = all->build;
    const recorded_call *calls = build->out->calls.items;
    bool *seen = build_allocates(build, build->out->calls.count, sizeof *seen);
    for (uint32_t i = 0; i < build->line->spans.count && !build->out->failed; i++) {
        const span *part = span_of(build, i);
        const span_notes *notes = &build->notes[i];
        if (part->kind != SPAN_BLOCKED || !notes->used || notes->wait != wait) continue;

        uint32_t stack = calls[ruby_stack(build, part->stack)].parent;
        for (; seen && stack && !seen[stack]; stack = calls[stack].parent) {
            seen[stack] = true;
            bool followed = notes->lent && role_at(build, stack) == ROLE_POOL;
            uint32_t at = opens_scope(build, stack) && !followed ? site_at(all, stack) : NONE;
            if (at != NONE) visit(all, &all->sites.items[at]);
        }
    }
    free(seen);
}

/* Such a pool is a resource already, by the wait inside it. */
static void note_contended_pool(survey *all, site *scope) {
    scope->waits += scope->role == ROLE_POOL;
}

static void add_suspect(survey *all, site *scope) {
    if (!scope->waits) add_resource(all, scope, true);
}

static uint32_t resources_at(survey *all, uint32_t stack) {
    uint32_t known = number_map_get(&all->numbers, site_key(all->build, stack));
    uint32_t subject =
        known < all->sites.count ? all->sites.items[group_of(all, known)].subject : NONE;
    return subject < MAX_RESOURCES ? (1U << subject) & all->build->scoped : 0;
}

/* For the resources that are held exactly while a block runs, and an IO's lock during a write. */
static void mark_scopes(survey *all) {
    builder *build = all->build;
    for (uint32_t i = 1; i < build->out->calls.count; i++) {
        uint32_t parent = build->out->calls.items[i].parent;
        build->inside[i] = build->inside[parent];
        if (role_at(build, i) != ROLE_NATIVE && opens_scope(build, parent)) {
            build->inside[i] |= resources_at(all, parent);
        }
        if (role_at(build, i) == ROLE_WRITE) build->inside[i] |= resources_at(all, i);
    }
}

void find_couplings(builder *build) {
    survey all = {.build = build};
    for_each_wait(&all, join_lock_sites);
    for_each_wait(&all, note_waiter);
    for_each_wait(&all, note_waker);
    for (uint32_t i = 0; i < build->line->spans.count && !build->out->failed; i++) explain(&all, i);

    for_each_scope_around(&all, WAIT_RESOURCE, note_contended_pool);
    for_each_scope_around(&all, WAIT_OUTSIDE, add_suspect);
    if (!build->out->failed) mark_scopes(&all);
    if (!build->out->failed && build->out->resource_count) find_sections(build);
    number_map_free(&all.numbers);
    number_map_free(&all.waiters);
    number_map_free(&all.joins);
    free(all.sites.items);
}
