/*
 * One process's recording, decoded: what each thread did from when to when.
 *
 * Any bytes give a timeline that is consistent: indexes are in range, each thread's spans follow
 * one another, and no two threads hold the GVL at once.
 */
#ifndef GVL_COZ_TIMELINE_H
#define GVL_COZ_TIMELINE_H

#include "core/activity.h"
#include "core/events.h"
#include "offline/stack_counts.h"
#include "support/growing.h"

#define MAX_SPANS (1U << 26)
#define NO_REGIONS 0

typedef enum { SPAN_HELD, SPAN_GC, SPAN_WAITED, SPAN_BLOCKED } span_kind;

/* Why the thread gave up the GVL before a span that is blocked or waited. */
typedef enum {
    WHY_UNKNOWN,
    WHY_PREEMPTED,
    WHY_SLEEP,    /* it slept, or a timed wait ran out */
    WHY_OUTSIDE,  /* I/O, or C code without the GVL */
    WHY_WOKEN,    /* it waited for another thread */
    WHY_SIGNALLED /* the same with a time limit, which hides the waker: it is a guess */
} release_reason;

/* What a blocked span is, in a timeline that joins a parent and its children. See succession.h. */
typedef enum {
    BETWEEN_NOTHING,
    BETWEEN_PROCESSES, /* a child was starting or ending, and its parent was waiting */
    BETWEEN_RECORDINGS /* the recorder was starting or finishing in a child */
} between_kind;

/* A hold is cut into spans at every mark, GC and wake-up. */
typedef struct {
    int64_t start, end;
    uint32_t thread, next; /* the same thread's next span */
    uint32_t stack;        /* held: where it released, if it did. Otherwise where it is */
    uint32_t unit;         /* the innermost one open */
    uint32_t regions;      /* a region_path */
    uint32_t waker;        /* blocked: the span of another thread at whose end it was woken */
    uint32_t detail;       /* blocked: the waker's stack if woken, otherwise its CPU time in µs.
                              Held: the µs in which it did not run */
    uint8_t kind, why;
    uint8_t recording; /* after a release: the µs at its start that were the recorder's */
    bool idle : 1;
    bool continues : 1;  /* the span before is part of the same hold */
    bool asleep : 1;     /* held: while it did not run, it slept. Otherwise it had no core */
    uint8_t between : 2; /* a between_kind */
    uint8_t query : 2;   /* blocked: a query_part */
} span;

typedef struct {
    uint64_t id;
    uint32_t first_span, last_span;
    uint32_t creator; /* the span at whose end it was started */
    bool exited, foreign;
} timeline_thread;

/* A progress point's visit is a unit with no length. */
typedef struct {
    int64_t start, end;
    int64_t queued; /* between its arrival and its start; negative if not known */
    uint32_t thread, parent;
    uint32_t first_span; /* NONE if it began before the recording, or before a gap */
    uint32_t last_span;  /* NONE if it did not finish; may be another thread's */
    int point, label;
    bool timed;
    int64_t
        allocated; /* objects; negative if not known. Until it ends, its thread's earlier ones */
} timeline_unit;

typedef struct {
    int64_t start, end;
    uint32_t thread;
    int region; /* NO_NAME for GvlCoz.idle */
} timeline_region;

typedef struct {
    int64_t time;
    uint32_t span, stack;
} timeline_sample;

typedef struct {
    uint32_t parent;
    int region;
} region_path;

typedef struct {
    int64_t start, end;
} time_range;

/* A release during which the sockets were watched. */
typedef struct {
    uint32_t span;
    bool sent;
    int64_t reply; /* from the span's end; negative if it was not seen */
} timeline_look;

/* These two happen at the end of their span. */
typedef struct {
    uint32_t span, pool, size;
    uint8_t action, flags;
} timeline_pool_use;

typedef struct {
    uint32_t span, object, length, stack;
} timeline_offer;

/* What a thread's marks say. */
typedef struct {
    uint32_t path, idle;
    int idle_depth;
    activity doing; /* a unit's serial is its number here, and a region is a timeline_region's */
} thread_marks;

struct thread_cursor;

typedef struct {
    int64_t start, end;
    uint64_t events;
    bool failed; /* out of memory, or past MAX_SPANS */
    ARRAY_OF(span) spans;
    ARRAY_OF(timeline_thread) threads;
    ARRAY_OF(timeline_unit) units;
    ARRAY_OF(timeline_region) regions;
    ARRAY_OF(timeline_sample) samples;
    ARRAY_OF(timeline_look) looks;
    ARRAY_OF(timeline_pool_use) pool_uses;
    ARRAY_OF(timeline_offer) offers;
    ARRAY_OF(region_path) paths;
    ARRAY_OF(time_range) gaps; /* where events were dropped or lost */
    stack_counts queries;      /* the releases inside queries that have names */
    stack_counts sleeps;       /* the samples that holders slept through, by where they were next */

    /* While it is being built. */
    ARRAY_OF(struct thread_cursor) cursors;
    ARRAY_OF(uint32_t) known; /* the threads heard of since the last gap */
    number_map thread_numbers, unit_numbers, path_numbers;
    block_header last_block;
    bool has_block;
    int64_t known_since;
    uint32_t holder, last_held;
} timeline;

/* What happened before `start` only tells what each thread was doing by then. */
void timeline_begin(timeline *line, int64_t start);

/* In order of sequence. */
void timeline_add_block(timeline *line, const uint8_t *block, size_t size);
void timeline_finish(timeline *line);
void timeline_free(timeline *line);

/* The rest are for joining several processes' events in one timeline. Threads go by their ids. */
void timeline_add_event(timeline *line, const recorded_event *event);
void timeline_skip_gap(timeline *line, int64_t until);

/* Every thread stops now, and none is heard of before `until`. Nothing was lost meanwhile. */
void timeline_pause(timeline *line, int64_t until);

/* The thread stops now, and may be heard of again. */
void timeline_forget(timeline *line, uint64_t id);

/* From now on the thread is blocked, in a span that lasts at least until then. */
void timeline_block(timeline *line, uint64_t id, between_kind kind, int64_t until);

/* Going back to marks that were read earlier ends those that have been opened since. */
thread_marks timeline_marks(timeline *line, uint64_t id);
void timeline_restore_marks(timeline *line, uint64_t id, const thread_marks *marks);

/* Whether no events were lost in between. */
static inline bool block_follows(const block_header *block, const block_header *before) {
    return block->sequence == before->sequence + 1 && block->dropped == before->dropped;
}

static inline bool unit_is_whole(const timeline_unit *unit) {
    return unit->timed && unit->first_span != NONE && unit->last_span != NONE;
}

static inline bool span_holds(const span *part) { return part->kind <= SPAN_GC; }
static inline int64_t span_length(const span *part) { return part->end - part->start; }

static inline int64_t span_stall(const span *part) {
    return span_holds(part) ? part->detail * MICROSECOND : 0;
}

/* The innermost, or NO_NAME. */
int timeline_label(const timeline *line, const span *part);

static inline int timeline_region_of(const timeline *line, const span *part) {
    return line->paths.items[part->regions].region;
}

#endif
