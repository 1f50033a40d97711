#include "vm/recorder/release_stacks.h"

#include <ruby.h>
#include <ruby/debug.h>

#include "vm/base/stacks.h"

/* Enough to reach past a thin library. Most of a frame's cost is in finding its line. */
#define FRAMES_IN_A_CLUE 8
#define LINES_IN_A_CLUE 2

/* After so many shallow stacks in a row, the next is likely to be one too, if it comes soon. */
#define SHALLOW_RUN 2

/* Within one call, a driver runs for a few microseconds. Rails takes far longer between two. */
#define LONGEST_HOLD_IN_A_CALL (40 * MICROSECOND)

/* Threads' stacks begin at the same place in a page. */
#define SMALLEST_PAGE 4096

/* In place of a stack: that of the thread's last release. */
#define SAME_AGAIN (NO_GUESS - 1)

/*
 * The innermost frames, and the depth of the machine's stack, which tells of the rest for free.
 * Addresses will do: a frame that has moved only makes a new clue. Zero for a stack with no more.
 */
static uint64_t hash_of_top(void) {
    VALUE frames[FRAMES_IN_A_CLUE];
    int lines[LINES_IN_A_CLUE];
    if (rb_profile_frames(0, FRAMES_IN_A_CLUE, frames, NULL) < FRAMES_IN_A_CLUE) return 0;

    uint64_t hash = (uintptr_t)__builtin_frame_address(0) % SMALLEST_PAGE;
    for (int i = 0; i < FRAMES_IN_A_CLUE; i++) hash = stack_clue_mix(hash, frames[i]);
    int count = rb_profile_frames(0, LINES_IN_A_CLUE, frames, lines);
    for (int i = 0; i < count; i++) hash = stack_clue_mix(hash, (uint64_t)lines[i]);
    return hash;
}

static uint64_t hash_in_context(uint64_t top, const thread_record *thread, open_query query) {
    uint64_t hash = stack_clue_mix(top, thread->recorded.stack);
    hash = stack_clue_mix(hash, (uint64_t)query.name << 8 | query.part);
    hash = stack_clue_mix(hash, (uint64_t)activity_label(&thread->doing));
    for (int i = 0; i < thread->doing.region_count; i++) {
        hash = stack_clue_mix(hash, (uint64_t)thread->doing.regions[i]);
    }
    return hash;
}

static uint64_t innermost_unit(const activity *doing) {
    return doing->unit_count ? doing->units[doing->unit_count - 1].serial : 0;
}

/* A driver's next release in one call needs no context, so its trust is earned once for all. */
static bool continues_call(const recorder_share *share, uint64_t top, int64_t held,
                           open_query query) {
    if (top != share->top) return false;
    return query.part == QUERY_NONE ? held <= LONGEST_HOLD_IN_A_CALL : query.part == QUERY_LATER;
}

/* Locks and pools are told by the stacks at which threads wait for one another. */
static bool needs_no_clue(const recorder_share *share, int64_t held) {
    bool likely_shallow = share->shallow_run == SHALLOW_RUN && held <= LONGEST_HOLD_IN_A_CALL;
    return likely_shallow || !share->outside || stacks_are_native();
}

static uint32_t read_whole(recorder_share *share) {
    uint32_t stack = stacks_capture();
    bool shallow = stacks_last_depth() <= SHALLOW_DEPTH;
    share->shallow_run = shallow ? (uint8_t)earlier(share->shallow_run + 1, SHALLOW_RUN) : 0;
    return stack;
}

uint32_t release_stack(stack_guesses *guesses, thread_record *thread, int64_t held,
                       open_query query) {
    if (!guesses) return stacks_capture();

    recorder_share *share = &thread->recorded;
    stack_guesses_earn(guesses, held);
    uint64_t top = needs_no_clue(share, held) ? 0 : hash_of_top();
    bool continues = continues_call(share, top, held, query);
    share->top = top;
    if (!top) return read_whole(share);

    stack_clue clue = {continues ? top : hash_in_context(top, thread, query),
                       innermost_unit(&thread->doing)};
    uint32_t stack = stack_guesses_find(guesses, clue);
    if (stack != NO_GUESS) {
        share->shallow_run = 0;
        return stack == SAME_AGAIN ? share->stack : stack;
    }
    stack = read_whole(share);
    if (share->shallow_run) return stack;

    stack_guesses_learn(guesses, clue, continues && stack == share->stack ? SAME_AGAIN : stack);
    stack_guesses_spend(guesses, stacks_last_depth());
    return stack;
}
