/*
 * Arrays that can outgrow memory. Between spill_begin and spill_end, those that one thread grows
 * move to mapped temporary files. They read as any other, and their pages leave the process as a
 * loop passes on. Where no file can be had, they stay in memory.
 */
#ifndef GVL_COZ_SPILL_H
#define GVL_COZ_SPILL_H

#include "support/growing.h"

/* As APPEND, for an array that is freed with spill_free. */
#define SPILL_APPEND(array, ...) APPEND_BY(spill_grow, array, __VA_ARGS__)

/* `allowance` is how many bytes the arrays may first take in memory. */
void spill_begin(const char *folder, size_t allowance);
void spill_end(void);

bool spill_grow(void *items_pointer, uint32_t *capacity, size_t item_size);
void spill_free(void *items);

/* A loop over such arrays says how many items along it is. */
void spill_pass(uint32_t position);

#endif
