/* The stacks of the GVL's holder, while a profile samples. */
#ifndef GVL_COZ_STACKS_H
#define GVL_COZ_STACKS_H

#include "core/slices.h"

/* A deeper stack loses its outermost frames. */
#define MAX_STACK_DEPTH 512

typedef struct {
    call_tree tree;
    slices running;
    bool native;
} stack_store;

/* NULL unless sampling. Set and cleared with the GVL and the experiment's lock. */
extern stack_store *stacks;

/* On the GVL's holder, in any context; `signal_context` is NULL outside a signal handler. */
uint32_t stacks_capture(void *signal_context);

/* In the signal handler. */
void stacks_sample(void *signal_context);

/* The stack cannot be read during GC, so its samples go to the stack that set it off. */
void stacks_enter_gc(void);
void stacks_exit_gc(void);

void stacks_init(void);

#endif
