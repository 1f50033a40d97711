/*
 * Has the model predict what it was not built from: the calls to services that began while other
 * threads wanted the GVL should, as modelled, take as long as those that began with nobody waiting.
 *
 * An unchanged replay cannot fail that way. With the GVL full, it gives the recorded throughput
 * whatever the model makes of the time without the GVL.
 */
#include <math.h>

#include "offline/replay/builder.h"

#define FEWEST_CALLS 10

typedef struct {
    double count, sum, squares;
} moments;

typedef struct {
    moments quiet, busy;
    uint32_t stack;
} method_calls;

typedef struct {
    builder *build;
    number_map numbers;
    ARRAY_OF(method_calls) methods;
} comparison;

static void count_call(comparison *all, uint32_t first, int64_t length) {
    builder *build = all->build;
    const span *part = span_of(build, first);
    uint32_t number = number_map_get(&all->numbers, frame_of(build, part));
    if (number >= all->methods.count) {
        number = all->methods.count;
        bool stored =
            APPEND(all->methods, (method_calls){.stack = known_stack(build, part->stack)}) &&
            number_map_put(&all->numbers, frame_of(build, part), number);
        if (!build_requires(build, stored)) return;
    }
    method_calls *own = &all->methods.items[number];
    moments *side = build->notes[first].contended ? &own->busy : &own->quiet;
    side->count++;
    side->sum += (double)length;
    side->squares += (double)length * (double)length;
}

static int64_t modelled_length(const builder *build, uint32_t number) {
    const span_notes *notes = &build->notes[number];
    int64_t own = own_length(span_of(build, number));
    if (notes->exchange == EXCHANGE_POLLS) return 0;
    if (notes->exchange == EXCHANGE_ANSWERS) return reply_length(notes);
    return notes->exchange == EXCHANGE_HIDDEN ? own + reply_length(notes) : own;
}

/* A call is a run of releases with next to no work between them. */
static void count_calls(comparison *all, const job_spans *each) {
    const builder *build = all->build;
    uint32_t first = NONE;
    int64_t length = 0;
    int64_t held = 0;
    for (uint32_t at = each->first; at <= each->last; at = span_of(build, at)->next) {
        const span *part = span_of(build, at);
        bool calls = part->unit != NONE && is_outside_call(build, at);
        held += part->kind == SPAN_HELD ? span_length(part) - span_stall(part) : 0;
        if (first != NONE && (held > ONE_CALL || at == each->last)) {
            count_call(all, first, length);
            first = NONE;
        }
        if (calls && first == NONE) {
            first = at;
            length = 0;
        }
        if (calls) length += modelled_length(build, at);
        if (calls) held = 0;
    }
}

static double mean_of(const moments *side) { return side->sum / side->count; }

static double variance_of(const moments *side) {
    return fmax(side->squares / side->count - mean_of(side) * mean_of(side), 0);
}

void cross_check(builder *build) {
    comparison all = {.build = build};
    cross_check_result *result = &build->out->check;
    double variance = 0;
    double worst = 0;
    for (uint32_t i = 0; i < build->jobs.count; i++) count_calls(&all, &build->jobs.items[i]);
    for (uint32_t i = 0; i < all.methods.count; i++) {
        const moments *quiet = &all.methods.items[i].quiet;
        const moments *busy = &all.methods.items[i].busy;
        if (quiet->count < FEWEST_CALLS || busy->count < FEWEST_CALLS) continue;

        double missing = (mean_of(quiet) - mean_of(busy)) * busy->count;
        double spread = fmax(variance_of(quiet), variance_of(busy));
        result->missing += missing;
        variance += spread * (1 / quiet->count + 1 / busy->count) * busy->count * busy->count;
        if (fabs(missing) > worst) result->stack = all.methods.items[i].stack;
        worst = fmax(worst, fabs(missing));
    }
    result->deviation = sqrt(variance);
    number_map_free(&all.numbers);
    free(all.methods.items);
}
