/*
 * The events of a recording, and their encoding. See docs/formats.md.
 *
 * A block is three 64-bit words and then events. An event is its type, its length, and that many
 * bytes of varints: the time since the event before, the thread, and its fields. So a reader can
 * skip types and fields that it does not know, and zeros at the end are left out.
 */
#ifndef GVL_COZ_EVENTS_H
#define GVL_COZ_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

#include "core/nanoseconds.h"

/* The fields of each follow it. A name is its number plus one, so that zero is none. */
typedef enum {
    EVENT_STATE = 1,    /* its thread_phase, which has not changed since its last event */
    EVENT_THREAD_START, /* the creator */
    EVENT_THREAD_EXIT,  /* whether it belongs to another Ractor */
    EVENT_WANTS,        /* CPU time while blocked; whether woken; the waker; the waker's stack; a
                           look_outcome */
    EVENT_ACQUIRED,     /* ACQUIRED_ flags */
    EVENT_RELEASED, /* stack; whether it sleeps in Ruby, not in I/O or C code; the recorder's own
                       µs; the µs of the hold in which it did not run; whether it slept then;
                       the name of the query that it is in; a query_part */
    EVENT_SAMPLE,   /* stack */
    EVENT_GC_ENTER, /* stack */
    EVENT_GC_EXIT,
    EVENT_REGION_ENTER, /* name */
    EVENT_REGION_LEAVE, /* name */
    EVENT_IDLE_ENTER,
    EVENT_IDLE_LEAVE,
    EVENT_UNIT_BEGIN, /* serial; point; the objects that its thread has allocated, plus one */
    EVENT_UNIT_LABEL, /* serial; label */
    EVENT_UNIT_END,   /* serial; point; label; its length; its time queued before that, plus one;
                         objects, as at its start */
    EVENT_PROGRESS,   /* point */
    EVENT_REPLY,      /* how long the reply to its last LOOK_SENT took */
    EVENT_POOL,       /* a pool_action; the pool; its size; POOL_ flags */
    EVENT_OFFER,      /* a queue or condition; the queue's length; stack */
    EVENT_SLEPT,      /* stack, just after C code slept with the GVL; the samples that it missed */
    EVENT_TYPES
} event_type;

/* What the process's sockets did during a release no longer than BRIEF_RELEASE. */
typedef enum { LOOK_NONE, LOOK_QUIET, LOOK_SENT } look_outcome;

#define BRIEF_RELEASE (300 * MICROSECOND)

/* Of a query's releases for I/O or C code. Counting the first ones counts the queries. */
typedef enum { QUERY_NONE, QUERY_FIRST, QUERY_LATER } query_part;

/* POOL_WATCHED: a kind of pool is followed from now on. POOL_GIVING is never logged. */
typedef enum { POOL_WATCHED, POOL_ASKED, POOL_TAKEN, POOL_GIVEN, POOL_GIVING } pool_action;

enum { POOL_OF_ACTIVE_RECORD = 1 << 0, POOL_SIZED_BY_THREADS = 1 << 1 };

enum { ACQUIRED_PREEMPTED = 1 << 0, ACQUIRED_SIGNALLED = 1 << 1 };

#define EVENT_FIELDS 7
#define MAX_VARINT_BYTES 10
#define MAX_EVENT_BYTES (2 + (2 + EVENT_FIELDS) * MAX_VARINT_BYTES)
#define BLOCK_HEADER_BYTES 24

typedef struct {
    unsigned type;
    int64_t time;
    uint64_t thread;
    uint64_t fields[EVENT_FIELDS];
} recorded_event;

typedef struct {
    uint64_t sequence; /* counts the blocks of one process's recording */
    uint64_t dropped;  /* events, in all, before this block */
    int64_t time;
} block_header;

typedef struct {
    const uint8_t *at, *end;
    int64_t time;
} event_reader;

void put_little_endian(uint8_t *bytes, uint64_t value, int size);

void events_put_header(uint8_t *bytes, const block_header *header);

/* Needs room for MAX_EVENT_BYTES, and returns the end of what it wrote. Async-signal-safe. */
uint8_t *events_put(uint8_t *bytes, const recorded_event *event, int64_t previous_time);

/* Each returns false at the end of the block, or of what can be read of it. */
bool events_open(event_reader *reader, const uint8_t *block, size_t size, block_header *header);
bool events_next(event_reader *reader, recorded_event *event);

#endif
