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

typedef struct {
    int64_t preempted, since_reply; /* waits for the GVL and nothing else */
    int64_t doubtful;               /* and perhaps for the reply too */
    int64_t releases;
    bool replied;
} query_watch;

/*
 * Lack of a core can draw out any release. So a first one that another follows was only the send,
 * and a later one shows the reply only if it is long beside the waits that it would account for.
 */
static inline void query_watch_blocked(query_watch *query, int64_t length) {
    if (length == 0) return;

    int64_t unsettled = query->doubtful + query->since_reply;
    if (length >= SHORTEST_WAIT_FOR_A_REPLY && 2 * length >= unsettled) {
        query->replied = true;
        query->doubtful = query->since_reply = 0;
    } else if (query->releases == 1) {
        query->replied = false;
        query->doubtful = unsettled;
        query->since_reply = 0;
    }
    query->releases++;
}

static inline void query_watch_waited(query_watch *query, int64_t length, bool preempted) {
    int64_t *unpreempted = query->replied ? &query->since_reply : &query->doubtful;
    *(preempted ? &query->preempted : unpreempted) += length;
}

static inline int64_t query_watch_gvl_alone(const query_watch *query) {
    return query->preempted + query->since_reply;
}

/* Of one query or many: the length, the waits for the GVL alone, and those that may hide a reply.
 */
typedef struct {
    int64_t length, waited, doubtful;
} query_times;

static inline void query_times_add(query_times *sum, query_times more) {
    sum->length += more.length;
    sum->waited += more.waited;
    sum->doubtful += more.doubtful;
}

/* The length without the waits. False if over a tenth of that is in doubt. */
static inline bool query_times_net(const query_times *times, int64_t *net) {
    *net = earlier(later(times->length - times->waited - times->doubtful, 0), times->length);
    return times->doubtful <= *net / 10;
}

#endif
