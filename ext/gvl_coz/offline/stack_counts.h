/* How often each stack was seen with each name. Starts zeroed. */
#ifndef GVL_COZ_STACK_COUNTS_H
#define GVL_COZ_STACK_COUNTS_H

#include <stdlib.h>

#include "support/growing.h"

typedef struct {
    uint32_t stack;
    int name;
    uint64_t count;
} stack_count;

typedef struct {
    ARRAY_OF(stack_count) rows;
    number_map numbers;
} stack_counts;

/* False if out of memory. */
static inline bool stack_counts_add(stack_counts *counts, stack_count more) {
    uint64_t key = (uint64_t)more.stack << 32 | (uint32_t)more.name;
    uint32_t number = number_map_get(&counts->numbers, key);
    if (number == NONE) {
        return APPEND(counts->rows, more) &&
               number_map_put(&counts->numbers, key, counts->rows.count - 1);
    }
    counts->rows.items[number].count += more.count;
    return true;
}

static inline void stack_counts_free(stack_counts *counts) {
    free(counts->rows.items);
    number_map_free(&counts->numbers);
}

#endif
