/*
 * Which of a thread's waits for the GVL during one query were no part of the query's own time.
 *
 * A driver may release the GVL just to send. The database then works while the thread waits to get
 * it back, for how long only a later wait for the reply can show.
 */
#ifndef GVL_COZ_QUERY_WATCH_H
#define GVL_COZ_QUERY_WATCH_H

#include <stdbool.h>

#include "core/nanoseconds.h"

#define SHORTEST_WAIT_FOR_A_REPLY (150 * MICROSECOND)

typedef struct {
    int64_t waited;   /* for the GVL and nothing else */
    int64_t doubtful; /* and perhaps for the reply too */
    bool replied;
} query_watch;

static inline void query_watch_blocked(query_watch *query, int64_t length) {
    if (length < SHORTEST_WAIT_FOR_A_REPLY) return;

    query->replied = true;
    query->doubtful = 0;
}

static inline void query_watch_waited(query_watch *query, int64_t length, bool preempted) {
    *(query->replied || preempted ? &query->waited : &query->doubtful) += length;
}

#endif
