#include "core/event_buffer.h"

#include <sched.h>
#include <sys/mman.h>

static inline bool try_lock(event_buffer *buffer) {
    return !atomic_exchange_explicit(&buffer->locked, true, memory_order_acquire);
}

static inline void lock(event_buffer *buffer) {
    while (!try_lock(buffer)) sched_yield();
}

static inline void unlock(event_buffer *buffer) {
    atomic_store_explicit(&buffer->locked, false, memory_order_release);
}

event_buffer *event_buffer_new(size_t bytes, int64_t keep) {
    size_t capacity = bytes / sizeof(event_block);
    if (capacity < FEWEST_EVENT_BLOCKS) capacity = FEWEST_EVENT_BLOCKS;
    size_t size = sizeof(event_buffer) + capacity * sizeof(event_block);
    event_buffer *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (buffer == MAP_FAILED) return NULL;

    buffer->owners = 1;
    buffer->size = size;
    buffer->capacity = capacity;
    buffer->keep = keep;
    return buffer;
}

void event_buffer_retain(event_buffer *buffer) { buffer->owners++; }

void event_buffer_release(event_buffer *buffer) {
    if (--buffer->owners == 0) event_buffer_discard(buffer);
}

void event_buffer_discard(event_buffer *buffer) { munmap(buffer, buffer->size); }

static void seal(event_buffer *buffer) {
    event_block *block = buffer->open;
    if (!block) return;

    *(buffer->oldest ? &buffer->newest->next : &buffer->oldest) = block;
    buffer->newest = block;
    if (buffer->attached && !buffer->unwritten) buffer->unwritten = block;
    buffer->open = NULL;
}

/* Reuse comes first, so that no more memory is touched than the writer's pace calls for. */
static event_block *free_block(event_buffer *buffer, int64_t now) {
    event_block *oldest = buffer->oldest == buffer->unwritten ? NULL : buffer->oldest;
    bool expired = oldest && (!buffer->keep || oldest->last_time < now - buffer->keep);
    if (!expired && buffer->touched < buffer->capacity) return &buffer->blocks[buffer->touched++];
    if (!oldest) return NULL;

    if (!expired) buffer->lost_until = oldest->last_time;
    buffer->oldest = oldest->next;
    return oldest;
}

static __attribute__((noinline)) event_block *open_block(event_buffer *buffer, int64_t now) {
    seal(buffer);
    event_block *block = buffer->open = free_block(buffer, now);
    if (!block) return NULL;

    block->next = NULL;
    block->sequence = buffer->sequence++;
    block->last_time = now;
    block->used = BLOCK_HEADER_BYTES;
    events_put_header(block->bytes, &(block_header){block->sequence, buffer->dropped, now});
    return block;
}

static inline void add_and_unlock(event_buffer *buffer, const recorded_event *event) {
    event_block *block = buffer->open;
    if (!block || block->used > EVENT_BLOCK_BYTES - MAX_EVENT_BYTES) {
        block = open_block(buffer, event->time);
    }
    if (block) {
        uint8_t *end = events_put(block->bytes + block->used, event, block->last_time);
        block->used = (size_t)(end - block->bytes);
        block->last_time = event->time;
    } else {
        buffer->dropped++;
    }
    unlock(buffer);
}

void event_buffer_add(event_buffer *buffer, const recorded_event *event) {
    lock(buffer);
    add_and_unlock(buffer, event);
}

void event_buffer_try_add(event_buffer *buffer, const recorded_event *event) {
    if (try_lock(buffer)) add_and_unlock(buffer, event);
}

uint64_t event_buffer_seal(event_buffer *buffer) {
    lock(buffer);
    seal(buffer);
    uint64_t sequence = buffer->sequence;
    unlock(buffer);
    return sequence;
}

bool event_buffer_attach(event_buffer *buffer, int64_t from) {
    lock(buffer);
    bool vacant = !buffer->attached;
    if (vacant) {
        event_block *first = buffer->oldest;
        while (first && first->last_time < from) first = first->next;
        buffer->unwritten = first;
        buffer->attached = true;
    }
    unlock(buffer);
    return vacant;
}

void event_buffer_detach(event_buffer *buffer) {
    lock(buffer);
    buffer->attached = false;
    buffer->unwritten = NULL;
    unlock(buffer);
}

const event_block *event_buffer_unwritten(event_buffer *buffer) {
    lock(buffer);
    const event_block *block = buffer->unwritten;
    unlock(buffer);
    return block;
}

void event_buffer_written(event_buffer *buffer) {
    lock(buffer);
    buffer->unwritten = buffer->unwritten->next;
    unlock(buffer);
}
