/*
 * Spares reading a deep stack again where one call of a driver releases the GVL several times.
 *
 * Equal innermost frames after a brief hold do not prove that the rest are equal: a program can
 * call one library from two lines. So each method has to earn that trust in whole reads, is checked
 * now and then, and loses it for good the first time that it is wrong.
 */
#ifndef GVL_COZ_STACK_REPEATS_H
#define GVL_COZ_STACK_REPEATS_H

#include "core/call_tree.h"

/* Within one call, a driver runs for a few microseconds. Rails takes far longer between two. */
#define LONGEST_HOLD_IN_A_CALL (40 * MICROSECOND)

/* Enough to reach past a driver's own frames, and a small part of a request's stack. */
#define FRAMES_COMPARED 12

/* A wrong guess goes unnoticed about as many times as the second of these. */
#define REPEATS_TO_TRUST 32
#define REPEATS_PER_CHECK 8

#define NEVER_TRUSTED (-1)

/* Whether these frames, innermost first, are where the stack ends. */
static inline bool stack_ends_with(const call_tree *tree, uint32_t stack, const uint32_t *frames,
                                   const int *lines, int count) {
    for (int i = 0; i < count; i++, stack = tree->nodes[stack].parent) {
        const call_node *node = &tree->nodes[stack];
        if (stack == ROOT_NODE || node->line != lines[i] || node->frame != frames[i]) return false;
    }
    return count > 0;
}

/* `noise` keeps the checks from falling into step with the program. */
static inline bool stack_is_trusted_to_repeat(const call_tree *tree, uint32_t stack,
                                              uint32_t *noise) {
    *noise = *noise * 1664525U + 1013904223U;
    return tree->frames[tree->nodes[stack].frame].repeats == REPEATS_TO_TRUST &&
           (*noise >> 16) % REPEATS_PER_CHECK != 0;
}

/* After a whole read has found `next` where `stack` might have come again. */
static inline void stack_note_repeat(call_tree *tree, uint32_t stack, uint32_t next) {
    int8_t *repeats = &tree->frames[tree->nodes[stack].frame].repeats;
    if (next != stack) *repeats = NEVER_TRUSTED;
    if (*repeats != NEVER_TRUSTED && *repeats < REPEATS_TO_TRUST) ++*repeats;
}

#endif
