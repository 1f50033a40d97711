/*
 * Finds the releases of the GVL in which a thread sent a request to a service.
 *
 * The recorder looked at a sample of releases. Each of the others is taken to be like those that
 * were made in the same method, after as long a hold, and as first or not of a run with one stack.
 */
#include "offline/replay/builder.h"

/* A kind of release is judged by the finest description of it that has had this many looks. */
#define LEVELS 3
#define FEWEST_LOOKS 4

/* Between the releases of one driver call, a thread runs for less than this. */
#define SHORT_HOLD (40 * MICROSECOND)

/* Another thread's send can fall into a look, so a share this small is none, and the converse. */
#define STRAY_SHARE 0.15

typedef struct {
    uint32_t looks, sends;
    double owed; /* sends that its releases so far should have had, beyond those that they got */
} tally;

typedef struct {
    builder *build;
    number_map numbers;
    ARRAY_OF(tally) tallies;
} census;

typedef void (*release_visitor)(census *, uint32_t number, const uint64_t keys[LEVELS]);

static void for_each_release(census *all, uint32_t thread, release_visitor visit) {
    const builder *build = all->build;
    uint32_t last_stack = NONE;
    int64_t held = 0;
    uint32_t number = build->line->threads.items[thread].first_span;
    for (; number != NONE && !build->out->failed; number = span_of(build, number)->next) {
        const span *part = span_of(build, number);
        held += part->kind == SPAN_HELD ? span_length(part) : 0;
        if (part->kind != SPAN_BLOCKED) continue;

        if (is_outside_call(build, number)) {
            uint64_t method = (uint64_t)frame_of(build, part) << 16;
            uint64_t run = method | (uint64_t)(part->stack == last_stack) << 8;
            uint64_t magnitude = (uint64_t)(64 - __builtin_clzll((uint64_t)held | 1));
            uint64_t keys[LEVELS] = {run | magnitude << 2, run | (held > SHORT_HOLD ? 5 : 1),
                                     method | 2};
            visit(all, number, keys);
        }
        last_stack = part->stack;
        held = 0;
    }
}

static tally *tally_for(census *all, uint64_t key) {
    uint32_t number = number_map_get(&all->numbers, key);
    return number < all->tallies.count ? &all->tallies.items[number] : NULL;
}

static void count_look(census *all, uint32_t number, const uint64_t keys[LEVELS]) {
    const timeline_look *look = look_at(all->build, number);
    for (int level = 0; look && level < LEVELS; level++) {
        if (!tally_for(all, keys[level])) {
            build_requires(all->build,
                           APPEND(all->tallies, (tally){0}) &&
                               number_map_put(&all->numbers, keys[level], all->tallies.count - 1));
        }
        tally *own = tally_for(all, keys[level]);
        if (!own) return;

        own->looks++;
        own->sends += look->sent;
    }
}

static tally *best_tally(census *all, const uint64_t keys[LEVELS]) {
    for (int level = 0; level < LEVELS - 1; level++) {
        tally *own = tally_for(all, keys[level]);
        if (own && own->looks >= FEWEST_LOOKS) return own;
    }
    return tally_for(all, keys[LEVELS - 1]);
}

static exchange_role guess(const span *part, tally *like) {
    bool brief = own_length(part) <= BRIEF_RELEASE;
    if (!like) return brief ? EXCHANGE_UNOBSERVED : EXCHANGE_NONE;

    double share = (double)like->sends / like->looks;
    if (share >= 1 - STRAY_SHARE) return EXCHANGE_SENDS;
    if (!brief || (share <= STRAY_SHARE && like->sends < FEWEST_LOOKS)) return EXCHANGE_NONE;

    like->owed += share;
    if (like->owed < 0.5) return EXCHANGE_NONE;

    like->owed--;
    return EXCHANGE_SENDS;
}

static void judge(census *all, uint32_t number, const uint64_t keys[LEVELS]) {
    const timeline_look *look = look_at(all->build, number);
    exchange_role seen = look && look->sent ? EXCHANGE_SENDS : EXCHANGE_NONE;
    all->build->notes[number].exchange =
        (uint8_t)(look ? seen : guess(span_of(all->build, number), best_tally(all, keys)));
}

void find_sends(builder *build) {
    const timeline *line = build->line;
    census all = {.build = build};
    for (uint32_t i = 0; i < line->looks.count; i++) {
        build_requires(build, number_map_put(&build->looks, line->looks.items[i].span, i));
    }
    for (uint32_t i = 0; line->looks.count && i < line->threads.count; i++) {
        for_each_release(&all, i, count_look);
    }
    for (uint32_t i = 0; i < line->threads.count; i++) for_each_release(&all, i, judge);
    number_map_free(&all.numbers);
    free(all.tallies.items);
}
