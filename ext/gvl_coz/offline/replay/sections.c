#include "offline/replay/sections.h"

#define MAX_CAPACITY 255

/* With more than one taking over its capacity for so many within it, it is not one resource. */
#define TAKINGS_FOR_AN_EXCESS 10

typedef struct {
    uint32_t stack, subject;
    uint32_t inside, outside;
} ballot;

/* What a thread has done since its last outside wait. */
typedef struct {
    uint32_t stack, took, left;
    uint32_t awaited; /* a set of at most one */
    uint32_t held;
} witness;

typedef struct {
    builder *build;
    witness *threads;
    number_map numbers;
    ARRAY_OF(ballot) ballots;
    int waiting[MAX_RESOURCES];
} election;

#define FOR_EACH_IN(set, subject)                                                                  \
    for (uint32_t rest = (set), (subject);                                                         \
         rest && ((subject) = (uint32_t)__builtin_ctz(rest), true); rest &= rest - 1)

static void vote(election *votes, uint32_t stack, uint32_t resources, bool inside) {
    FOR_EACH_IN(stack ? resources & ~votes->build->scoped : 0, subject) {
        uint64_t key = (uint64_t)stack << 32 | subject;
        uint32_t number = number_map_get(&votes->numbers, key);
        if (number >= votes->ballots.count) {
            number = votes->ballots.count;
            bool stored = APPEND(votes->ballots, (ballot){stack, subject, 0, 0}) &&
                          number_map_put(&votes->numbers, key, number);
            if (!build_requires(votes->build, stored)) return;
        }
        votes->ballots.items[number].inside += inside;
        votes->ballots.items[number].outside += !inside;
    }
}

static uint32_t contended(const election *votes) {
    uint32_t set = 0;
    for (uint32_t i = 0; i < votes->build->out->resource_count; i++) {
        if (votes->waiting[i] > 0) set |= 1U << i;
    }
    return set;
}

static void hear(election *votes, uint32_t number) {
    const span *part = span_of(votes->build, number);
    const span_notes *notes = &votes->build->notes[number];
    witness *thread = &votes->threads[part->thread];
    FOR_EACH_IN(thread->awaited, subject) votes->waiting[subject]--;
    thread->awaited = 0;

    if (span_holds(part)) {
        vote(votes, thread->stack, notes->wakes & ~(thread->took | thread->left), true);
        thread->left |= notes->wakes;
        thread->took &= ~notes->wakes;
    } else if (awaits_resource(notes)) {
        thread->awaited = 1U << notes->subject;
        votes->waiting[notes->subject]++;
        vote(votes, thread->stack, thread->awaited & ~(thread->took | thread->left), false);
        thread->took |= thread->awaited;
        thread->left &= ~thread->awaited;
    } else if (part->kind == SPAN_BLOCKED && notes->wait == WAIT_OUTSIDE) {
        uint32_t stack = known_stack(votes->build, part->stack);
        vote(votes, stack, thread->left, false);
        /* Had it left again with others waiting, it would have woken one. */
        vote(votes, stack, thread->took & contended(votes), true);
        *thread = (witness){.stack = stack};
    }
}

static void elect(election *votes) {
    builder *build = votes->build;
    for (uint32_t i = 0; i < build->line->spans.count; i++) hear(votes, i);
    for (uint32_t i = 0; i < votes->ballots.count; i++) {
        const ballot *each = &votes->ballots.items[i];
        /* Leaving and taking again at once looks like being outside, so that counts for less. */
        bool inside = 2 * (uint64_t)each->inside > each->outside;
        (inside ? build->inside : build->outside)[each->stack] |= 1U << each->subject;
    }
}

uint32_t held_during(const builder *build, uint32_t number, uint32_t held) {
    const span *part = span_of(build, number);
    const span_notes *notes = &build->notes[number];
    if (part->kind == SPAN_WAITED && part->why != WHY_PREEMPTED) return held;

    uint32_t stack = known_stack(build, part->stack);
    uint32_t inside = build->inside[stack];
    if (part->kind == SPAN_BLOCKED && notes->wait == WAIT_OUTSIDE) {
        return (held & ~build->scoped & ~build->outside[stack]) | inside;
    }
    /* A condition lets go of its mutex. */
    if (role_of(build, part) == ROLE_CONDITION) inside = 0;
    held = (held & ~build->scoped) | (inside & build->scoped);
    return awaits_resource(notes) ? held & ~(1U << notes->subject) : held;
}

/* How often so many held a resource: when one more had to wait, and when one more took it. */
typedef struct {
    int holders;
    uint32_t at_wait[MAX_CAPACITY + 1], at_taking[MAX_CAPACITY + 1];
} occupancy_counts;

static int capped(int holders) { return holders < MAX_CAPACITY ? holders : MAX_CAPACITY; }

static void change_held(occupancy_counts *counts, witness *thread, uint32_t held) {
    FOR_EACH_IN(thread->held & ~held, subject) counts[subject].holders--;
    FOR_EACH_IN(held & ~thread->held, subject) {
        counts[subject].at_taking[capped(++counts[subject].holders)]++;
    }
    thread->held = held;
}

static void count_holders(election *votes, occupancy_counts *counts) {
    const builder *build = votes->build;
    for (uint32_t i = 0; i < build->line->spans.count; i++) {
        const span *part = span_of(build, i);
        const span_notes *notes = &build->notes[i];
        witness *thread = &votes->threads[part->thread];
        if (span_holds(part)) {
            change_held(counts, thread, (thread->held | thread->awaited) & ~notes->wakes);
            thread->awaited = 0;
        } else {
            change_held(counts, thread, held_during(build, i, thread->held));
        }
        if (awaits_resource(notes)) {
            counts[notes->subject].at_wait[capped(counts[notes->subject].holders)]++;
            thread->awaited = notes->wait == WAIT_RESOURCE ? 1U << notes->subject : 0;
        }
        if (part->next == NONE) change_held(counts, thread, 0);
    }
}

/* Zero if it does not behave like one resource, as when one call site serves many locks. */
static int capacity_of(const builder *build, const resource *own, const occupancy_counts *counts) {
    int usual = 1;
    int most = 1;
    for (int i = 1; i <= MAX_CAPACITY; i++) {
        if (counts->at_wait[i] > counts->at_wait[usual]) usual = i;
        if (counts->at_taking[i]) most = i;
    }
    bool is_lock = role_at(build, own->stack) == ROLE_SYNCHRONIZE;
    if (own->suspect) return is_lock && most > 1 ? 0 : most;

    uint64_t takings[2] = {0};
    for (int i = 1; i <= MAX_CAPACITY; i++) takings[i > usual] += counts->at_taking[i];
    return takings[1] * TAKINGS_FOR_AN_EXCESS > takings[0] ? 0 : usual;
}

void find_sections(builder *build) {
    model *out = build->out;
    election votes = {.build = build};
    votes.threads = build_allocates(build, build->line->threads.count, sizeof(witness));
    occupancy_counts *counts = build_allocates(build, out->resource_count, sizeof *counts);
    if (votes.threads && counts) {
        elect(&votes);
        for (uint32_t i = 0; i < build->line->threads.count; i++) votes.threads[i] = (witness){0};
        count_holders(&votes, counts);
        for (uint32_t i = 0; i < out->resource_count; i++) {
            resource *own = &out->resources[i];
            if (own->kind == RESOURCE_INFERRED) own->capacity = capacity_of(build, own, &counts[i]);
        }
    }
    number_map_free(&votes.numbers);
    free(votes.ballots.items);
    free(votes.threads);
    free(counts);
}
