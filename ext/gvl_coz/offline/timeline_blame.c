#include "offline/timeline_blame.h"

#include <stdlib.h>

#include "support/spill.h"

#define NOT_WAITING 0

/* However many names there are, a few accounts are left for regions. */
#define HEAVIEST_NAMES (NAME_TABLE_CAPACITY - 64)

void timeline_times(const timeline *line, thread_times *times) {
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        spill_pass(i);
        thread_times *sum = &times[part->thread];
        int64_t length = span_length(part);
        if (span_holds(part)) {
            const span *next = part->next == NONE ? NULL : &line->spans.items[part->next];
            bool releases = next && !span_holds(next) && next->start > line->start;
            sum->held += length;
            sum->gc += part->kind == SPAN_GC ? length : 0;
            sum->releases += releases;
            sum->preemptions += releases && next->why == WHY_PREEMPTED;
        } else {
            *(part->kind == SPAN_WAITED ? &sum->waited : &sum->blocked) += length;
        }
    }
}

typedef struct {
    const timeline *line;
    const account_names *names;
    recorded_blame *blame;
    int *victims; /* for each thread */
    int64_t waiting;
    uint32_t held;  /* the last span that held the GVL, until it has been charged */
    uint32_t first; /* of the spans of its hold that have the same label */
    uint32_t sample, gap;
} sweep;

static int account_of(const sweep *state, const span *part, int region) {
    ledger *book = &state->blame->book;
    const account_names *names = state->names;
    int label = timeline_label(state->line, part);
    if (label != NO_NAME) {
        bool known = (size_t)label < names->label_count;
        return known ? ledger_account(book, &names->labels[label], region) : ACCOUNT_OTHER;
    }
    const short_name *name = &names->threads[part->thread];
    if (name->length) return ledger_account(book, name, region);
    return ledger_unnamed_account(book, state->line->threads.items[part->thread].id, region);
}

/* A label or a thread: how long it held the GVL or waited, and one of its spans. */
typedef struct {
    int64_t held, waited;
    const span *example;
} party;

static int heaviest_first(const void *left, const void *right) {
    const party *one = left;
    const party *other = right;
    if (one->held != other->held) return one->held > other->held ? -1 : 1;
    return (one->waited < other->waited) - (one->waited > other->waited);
}

/* Accounts are limited, and would otherwise go to whichever names and regions came first. */
static bool open_heaviest_accounts(const sweep *state) {
    const timeline *line = state->line;
    size_t labels = state->names->label_count;
    size_t count = labels + line->threads.count;
    party *parties = calloc(count + 1, sizeof *parties);
    if (!parties) return false;

    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        spill_pass(i);
        if (!span_holds(part) && part->kind != SPAN_WAITED) continue;

        int label = timeline_label(line, part);
        bool unknown = label != NO_NAME && (size_t)label >= labels;
        if (unknown || line->threads.items[part->thread].foreign) continue;

        party *own = &parties[label == NO_NAME ? labels + part->thread : (size_t)label];
        *(span_holds(part) ? &own->held : &own->waited) += span_length(part);
        own->example = part;
    }
    qsort(parties, count, sizeof *parties, heaviest_first);
    for (size_t i = 0; i < count && i < HEAVIEST_NAMES; i++) {
        if (parties[i].example) account_of(state, parties[i].example, NO_NAME);
    }
    free(parties);
    state->blame->book.knows_every_name = true;
    return true;
}

static int holder_of(const sweep *state) {
    if (state->held == NONE) return ACCOUNT_HANDOVER;

    const span *part = &state->line->spans.items[state->held];
    if (part->kind == SPAN_GC) return ACCOUNT_GC;
    return account_of(state, part, timeline_region_of(state->line, part));
}

/* The sample in the middle of a stretch is the likeliest to show its work. */
static void end_stretch(sweep *state, const span *last) {
    const timeline *line = state->line;
    const timeline_sample *samples = line->samples.items;
    int64_t start = line->spans.items[state->first].start;
    state->first = NONE;
    if (!state->waiting || last->end - start < SHORTEST_LONG_HOLD) return;

    int account = account_of(state, last, NO_NAME);
    long_holds *holds = &state->blame->holds[account];
    if (!long_holds_add(holds, last->end - start)) return;

    while (state->sample < line->samples.count && samples[state->sample].time < start) {
        state->sample++;
    }
    uint32_t first = state->sample;
    while (state->sample < line->samples.count && samples[state->sample].time < last->end) {
        state->sample++;
    }
    bool sampled = state->sample > first;
    holds->inside =
        sampled || (last->next != NONE && line->spans.items[last->next].why == WHY_PREEMPTED);
    state->blame->stacks[account] =
        sampled ? samples[first + (state->sample - first) / 2].stack : last->stack;
}

static void charge_held(sweep *state) {
    const timeline *line = state->line;
    const span *part = &line->spans.items[state->held];
    const span *next = part->next == NONE ? NULL : &line->spans.items[part->next];
    ledger_charge(&state->blame->book, state->waiting ? holder_of(state) : ACCOUNT_HANDOVER,
                  part->end);
    if (!next || !span_holds(next) || !next->continues || next->unit != part->unit) {
        end_stretch(state, part);
    }
    state->held = NONE;
}

static void end_wait(sweep *state, uint32_t thread) {
    if (state->victims[thread] == NOT_WAITING) return;

    ledger_wait_ended(&state->blame->book, state->victims[thread]);
    state->victims[thread] = NOT_WAITING;
    state->waiting--;
}

static void end_all_waits(sweep *state, int64_t time) {
    if (state->held != NONE) charge_held(state);
    ledger_charge(&state->blame->book, ACCOUNT_HANDOVER, time);
    for (uint32_t i = 0; state->waiting && i < state->line->threads.count; i++) end_wait(state, i);
}

static void visit(sweep *state, uint32_t number) {
    const timeline *line = state->line;
    const span *part = &line->spans.items[number];
    ledger *book = &state->blame->book;
    if (state->held != NONE && line->spans.items[state->held].end <= part->start) {
        charge_held(state);
    }
    if (span_holds(part)) {
        ledger_charge(book, ACCOUNT_HANDOVER, part->start);
        end_wait(state, part->thread);
        state->held = number;
        if (state->first == NONE) state->first = number;
    } else if (part->kind == SPAN_WAITED && span_length(part) &&
               state->victims[part->thread] == NOT_WAITING) {
        int victim = account_of(state, part, timeline_region_of(line, part));
        ledger_wait_began(book, victim, holder_of(state), part->start);
        state->victims[part->thread] = victim;
        state->waiting++;
    }
}

bool timeline_blame(const timeline *line, const account_names *names, recorded_blame *blame) {
    sweep state = {line, names, blame, calloc(line->threads.count + 1, sizeof(int)), 0, NONE,
                   NONE, 0,     0};
    if (!state.victims || !open_heaviest_accounts(&state)) {
        free(state.victims);
        return false;
    }

    blame->book.charged_to = line->start;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        while (state.gap < line->gaps.count && line->gaps.items[state.gap].start < part->end) {
            end_all_waits(&state, line->gaps.items[state.gap++].start);
        }
        if (!line->threads.items[part->thread].foreign) visit(&state, i);
    }
    end_all_waits(&state,
                  state.gap < line->gaps.count ? line->gaps.items[state.gap].start : line->end);
    free(state.victims);
    return true;
}
