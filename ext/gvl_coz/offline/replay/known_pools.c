/* What the recorder logged of pools: those that told their size, and signs of others. */
#include "offline/replay/builder.h"

/* Leaves room for the locks that are found later. */
#define MOST_POOLS (MAX_RESOURCES / 2)

/* Something that one job in so many gives back to may limit them all. */
#define RARE_OFFERS 10

/* If anybody is waiting for an offer, it wakes within this time, and so many spans. */
#define WAKING_TIME MILLISECOND
#define WAKING_SPANS 64
#define RARELY_AWAITED 20

typedef struct {
    uint32_t asked_at, asked_for; /* a span, or NONE; and a resource */
    uint32_t depths[MOST_POOLS];
    uint32_t lent_from; /* the span at whose end it took a ConnectionPool's, or NONE */
} borrower;

static uint32_t resource_for(builder *build, number_map *numbers, const timeline_pool_use *use) {
    model *out = build->out;
    uint32_t subject = number_map_get(numbers, use->pool);
    if (subject != NONE || out->resource_count == MOST_POOLS || !use->size) return subject;

    subject = out->resource_count++;
    out->resources[subject] = (resource){
        .capacity = (int)earlier(use->size, INT32_MAX),
        .kind = use->flags & POOL_OF_ACTIVE_RECORD ? RESOURCE_FAIR_POOL : RESOURCE_UNFAIR_POOL,
        .follows_threads =
            (use->flags & POOL_SIZED_BY_THREADS) && use->size >= (uint32_t)out->workers};
    return build_requires(build, number_map_put(numbers, use->pool, subject)) ? subject : NONE;
}

static void add_step_at(builder *build, uint32_t number, step_kind kind, uint32_t subject) {
    signal_note added = {build->notes[number].signals, subject, kind};
    if (build_requires(build, APPEND(build->signals, added))) {
        build->notes[number].signals = build->signals.count - 1;
    }
}

/* The replay decides for itself how long these take. */
static void mark_waits(builder *build, const borrower *own, uint32_t last) {
    for (uint32_t at = own->asked_at; at < last; at = span_of(build, at)->next) {
        const span *part = span_of(build, at);
        bool timed_out = part->kind == SPAN_BLOCKED && role_of(build, part) == ROLE_CONDITION;
        if (!ended_by_thread(part) && !timed_out) continue;

        build->notes[at].wait = WAIT_POOL;
        build->notes[at].subject = own->asked_for;
    }
}

static void mark_lent(builder *build, uint32_t first, uint32_t last) {
    for (uint32_t at = first; at < last; at = span_of(build, at)->next)
        build->notes[at].lent = true;
}

/* A thread that asks again, before it has given back, gets the same one. */
static void follow_use(builder *build, borrower *own, const timeline_pool_use *use,
                       uint32_t subject) {
    bool unfair = build->out->resources[subject].kind == RESOURCE_UNFAIR_POOL;
    mark_waits(build, own, use->span);
    own->asked_for = subject;
    own->asked_at = use->action == POOL_ASKED ? use->span : NONE;
    if (use->action == POOL_ASKED && !own->depths[subject]++) {
        add_step_at(build, use->span, STEP_ACQUIRE, subject);
        if (unfair && own->lent_from == NONE) own->lent_from = use->span;
    } else if (use->action == POOL_GIVEN && own->depths[subject] && !--own->depths[subject]) {
        add_step_at(build, use->span, STEP_RELEASE, subject);
        if (unfair) mark_lent(build, own->lent_from, use->span);
        if (unfair) own->lent_from = NONE;
    }
}

void follow_pools(builder *build) {
    const timeline *line = build->line;
    number_map numbers = {0};
    borrower *threads = build_allocates(build, line->threads.count, sizeof *threads);
    for (uint32_t i = 0; threads && i < line->threads.count; i++) {
        threads[i].asked_at = threads[i].lent_from = NONE;
    }
    for (uint32_t i = 0; threads && i < line->pool_uses.count; i++) {
        const timeline_pool_use *use = &line->pool_uses.items[i];
        uint32_t subject = resource_for(build, &numbers, use);
        if (subject < MOST_POOLS) {
            follow_use(build, &threads[span_of(build, use->span)->thread], use, subject);
        }
    }
    for (uint32_t i = 0; threads && i < line->threads.count; i++) {
        mark_waits(build, &threads[i], NONE);
        mark_lent(build, threads[i].lent_from, NONE);
    }
    number_map_free(&numbers);
    free(threads);
}

typedef struct {
    uint32_t offers, awaited, shortest, longest, stack;
} offered_object;

/* A wait with no time limit ends inside the offer, which is logged after it. */
static bool woke_a_thread(const builder *build, uint32_t number) {
    int64_t time = span_of(build, number)->end;
    uint32_t first = number < 2 ? 0 : number - 2;
    for (uint32_t at = first; at < build->line->spans.count && at < first + WAKING_SPANS; at++) {
        const span *part = span_of(build, at);
        if (part->start > time + WAKING_TIME) break;
        if (part->kind == SPAN_WAITED && part->why >= WHY_WOKEN &&
            part->start > time - WAKING_TIME) {
            return true;
        }
    }
    return false;
}

static bool acts_like_a_pool(const builder *build, const offered_object *own) {
    return own->offers > build->jobs.count / RARE_OFFERS &&
           own->awaited < own->offers / RARELY_AWAITED + 1 &&
           own->longest - own->shortest < (uint32_t)build->out->workers;
}

/* Workers keep giving to it, it never piles up, and nobody is waiting: so they take from it too. */
void find_unsized_pool(builder *build) {
    const timeline *line = build->line;
    number_map numbers = {0};
    ARRAY_OF(offered_object) objects = {0};
    for (uint32_t i = 0; i < line->offers.count && !build->out->failed; i++) {
        const timeline_offer *offer = &line->offers.items[i];
        const span *part = span_of(build, offer->span);
        bool between_units = build->input->served && part->unit == NONE;
        if (build->threads[part->thread].part != THREAD_WORKER || between_units) continue;

        uint32_t number = number_map_get(&numbers, offer->object);
        if (number >= objects.count) {
            number = objects.count;
            offered_object added = {.shortest = NONE};
            if (!build_requires(build, APPEND(objects, added) &&
                                           number_map_put(&numbers, offer->object, number))) {
                break;
            }
        }
        offered_object *own = &objects.items[number];
        own->offers++;
        if (!own->stack) own->stack = known_stack(build, offer->stack);
        own->awaited += woke_a_thread(build, offer->span);
        own->shortest = (uint32_t)earlier(own->shortest, offer->length);
        own->longest = (uint32_t)later(own->longest, offer->length);
    }
    for (uint32_t i = 0; i < objects.count; i++) {
        if (acts_like_a_pool(build, &objects.items[i])) {
            build->out->unsized_pool = objects.items[i].stack;
        }
    }
    number_map_free(&numbers);
    free(objects.items);
}
