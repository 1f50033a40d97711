/*
 * A recording's events on their way to a file, in blocks of memory that is mapped beforehand.
 *
 * Full blocks queue up, oldest first. One is reused once it has been written, if a writer is
 * attached, and is older than `keep`. With none to reuse and none left, events are dropped and
 * counted. Any thread may call anything.
 */
#ifndef GVL_COZ_EVENT_BUFFER_H
#define GVL_COZ_EVENT_BUFFER_H

#include <stdatomic.h>

#include "core/events.h"

#define EVENT_BLOCK_BYTES (64 * 1024 - 64)
#define FEWEST_EVENT_BLOCKS 4

typedef struct event_block {
    struct event_block *next;
    uint64_t sequence;
    int64_t last_time;
    size_t used;
    uint8_t bytes[EVENT_BLOCK_BYTES];
} event_block;

typedef struct {
    atomic_bool locked; /* a spin lock, since a signal handler has to try it */
    atomic_int owners;
    size_t size, capacity, touched;
    int64_t keep;
    _Atomic int64_t lost_until; /* the end of the last block that was reused before its time */
    _Atomic uint64_t dropped;
    uint64_t sequence;
    bool attached;
    event_block *open, *oldest, *newest, *unwritten;
    event_block blocks[];
} event_buffer;

/* NULL if out of memory. The last owner to release it frees it. */
event_buffer *event_buffer_new(size_t bytes, int64_t keep);
void event_buffer_retain(event_buffer *buffer);
void event_buffer_release(event_buffer *buffer);

/* In a forked child, where the other owners are gone. */
void event_buffer_discard(event_buffer *buffer);

void event_buffer_add(event_buffer *buffer, const recorded_event *event);

/* For a signal handler: leaves the event out if the buffer is in use. */
void event_buffer_try_add(event_buffer *buffer, const recorded_event *event);

/* Ends the open block. Returns the sequence number of the first block to come after it. */
uint64_t event_buffer_seal(event_buffer *buffer);

/* Keeps the blocks from that time on for a writer. False if there is one already. */
bool event_buffer_attach(event_buffer *buffer, int64_t from);
void event_buffer_detach(event_buffer *buffer);

/* The next block to write, or NULL. It stays as it is until event_buffer_written. */
const event_block *event_buffer_unwritten(event_buffer *buffer);
void event_buffer_written(event_buffer *buffer);

#endif
