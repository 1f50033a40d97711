/* The stack of each release: read, or where the budget and its clue allow, guessed. */
#ifndef GVL_COZ_RELEASE_STACKS_H
#define GVL_COZ_RELEASE_STACKS_H

#include "core/stack_guesses.h"
#include "vm/base/registry.h"

/* Hook context, on the thread itself. `held` leaves out stalls. With no `guesses`, it reads. */
uint32_t release_stack(stack_guesses *guesses, thread_record *thread, int64_t held,
                       open_query query);

#endif
