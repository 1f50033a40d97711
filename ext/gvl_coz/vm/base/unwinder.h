/* C stacks, through libunwind. It is loaded privately and only on request; see unwinder.c. */
#ifndef GVL_COZ_UNWINDER_H
#define GVL_COZ_UNWINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/name_table.h"

typedef struct {
    uintptr_t address;
    bool named;
    char name[NAME_MAX_BYTES];
} c_function;

/* With the GVL. Returns NULL, or why there will be no C stacks. */
const char *unwinder_load(void);

/* With the GVL. Learns where the libraries loaded by now have their code. */
void unwinder_find_libraries(void);

/*
 * The addresses of the C functions above the VM, innermost first, without Ruby's or ours. On the
 * GVL's holder: in a signal handler with its context, otherwise with NULL.
 */
int unwinder_capture(void *signal_context, uintptr_t *functions, int limit);

/* With the GVL. Names those that it can. It starts a thread, so ask for many at once. */
void unwinder_name(c_function *functions, size_t count);

#endif
