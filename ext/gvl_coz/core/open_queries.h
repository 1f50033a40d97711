/*
 * The queries that a thread is inside. They nest, as when the first of a transaction sends its
 * BEGIN. Starts zeroed.
 */
#ifndef GVL_COZ_OPEN_QUERIES_H
#define GVL_COZ_OPEN_QUERIES_H

#include "core/events.h"

#define MAX_NESTED_QUERIES 4

typedef struct {
    uint16_t name; /* its number plus one, so that zero is none */
    uint8_t part;  /* the query_part of its next release for I/O or C code */
} open_query;

typedef struct {
    uint32_t depth;
    open_query items[MAX_NESTED_QUERIES];
} open_queries;

static inline void open_queries_enter(open_queries *open, open_query query) {
    if (open->depth < MAX_NESTED_QUERIES) open->items[open->depth] = query;
    open->depth++;
}

/* The query may have begun before anything was kept. */
static inline void open_queries_leave(open_queries *open) {
    if (open->depth) open->depth--;
}

/* What a release says of the innermost one. `outside` if it is for I/O or C code. */
static inline open_query open_queries_release(open_queries *open, bool outside) {
    if (!open->depth || open->depth > MAX_NESTED_QUERIES) return (open_query){0};

    open_query *innermost = &open->items[open->depth - 1];
    open_query now = {innermost->name, outside ? innermost->part : QUERY_NONE};
    if (now.part == QUERY_FIRST) innermost->part = QUERY_LATER;
    return now;
}

#endif
