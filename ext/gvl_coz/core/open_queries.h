/*
 * The queries that a thread is inside. They nest, as when the first of a transaction sends its
 * BEGIN. A name is its number plus one, so that zero is none. Starts zeroed.
 */
#ifndef GVL_COZ_OPEN_QUERIES_H
#define GVL_COZ_OPEN_QUERIES_H

#include <stdint.h>

#define MAX_NESTED_QUERIES 4

typedef struct {
    uint32_t depth;
    uint16_t names[MAX_NESTED_QUERIES];
} open_queries;

static inline void open_queries_enter(open_queries *open, uint16_t name) {
    if (open->depth < MAX_NESTED_QUERIES) open->names[open->depth] = name;
    open->depth++;
}

/* The query may have begun before anything was kept. */
static inline void open_queries_leave(open_queries *open) {
    if (open->depth) open->depth--;
}

static inline uint16_t open_queries_innermost(const open_queries *open) {
    return open->depth && open->depth <= MAX_NESTED_QUERIES ? open->names[open->depth - 1] : 0;
}

#endif
