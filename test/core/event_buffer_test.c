#include <pthread.h>

#include "check.h"
#include "core/event_buffer.h"

#define PRODUCERS 3
#define EVENTS_EACH 100000

static void add(event_buffer *buffer, int64_t time, uint64_t thread, uint64_t number) {
    event_buffer_add(buffer, &(recorded_event){EVENT_PROGRESS, time, thread, {number}});
}

/* Checks that each thread's events come in order, and returns how many there were. */
static uint64_t drain(event_buffer *buffer, uint64_t *last, int64_t *first_time) {
    uint64_t count = 0;
    for (const event_block *block; (block = event_buffer_unwritten(buffer));) {
        event_reader reader;
        block_header header;
        CHECK(events_open(&reader, block->bytes, block->used, &header));
        for (recorded_event event; events_next(&reader, &event); count++) {
            CHECK(event.fields[0] > last[event.thread]);
            last[event.thread] = event.fields[0];
            if (first_time && !count) *first_time = event.time;
        }
        event_buffer_written(buffer);
    }
    return count;
}

static void test_extreme_events_come_back_as_they_went(void) {
    uint8_t block[BLOCK_HEADER_BYTES + MAX_EVENT_BYTES];
    recorded_event sent = {200, -5, UINT64_MAX, {UINT64_MAX, 0, 127, 128, UINT64_MAX}};
    events_put_header(block, &(block_header){1, 2, INT64_C(1) << 61});
    size_t size = (size_t)(events_put(block + BLOCK_HEADER_BYTES, &sent, INT64_C(1) << 61) - block);

    event_reader reader;
    block_header header;
    recorded_event got;
    CHECK(events_open(&reader, block, size, &header) && events_next(&reader, &got));
    CHECK(got.type == sent.type && got.time == sent.time && got.thread == sent.thread);
    for (int i = 0; i < EVENT_FIELDS; i++) CHECK(got.fields[i] == sent.fields[i]);
    CHECK(events_open(&reader, block, size - 1, &header) && !events_next(&reader, &got));
}

static void test_a_stalled_writer_costs_events_and_no_memory(void) {
    event_buffer *buffer = event_buffer_new(0, 0);
    uint64_t last[1] = {0};
    CHECK(event_buffer_attach(buffer, 0) && !event_buffer_attach(buffer, 0));
    for (uint64_t i = 1; i <= EVENTS_EACH; i++) add(buffer, (int64_t)i, 0, i);
    uint64_t kept = drain(buffer, last, NULL);
    CHECK(buffer->dropped > 0);
    CHECK_EQUAL(kept + buffer->dropped, EVENTS_EACH);
    CHECK_EQUAL(last[0], kept);
    event_buffer_release(buffer);
}

static void test_a_flight_recorder_keeps_only_its_window(size_t bytes, bool fits) {
    event_buffer *buffer = event_buffer_new(bytes, 100 * MILLISECOND);
    for (uint64_t i = 1; i <= 1000000; i++) add(buffer, (int64_t)i * MICROSECOND, 0, i);
    event_buffer_seal(buffer);
    CHECK(event_buffer_attach(buffer, 900 * MILLISECOND));

    uint64_t last[1] = {0};
    int64_t first_time = 0;
    drain(buffer, last, &first_time);
    CHECK(last[0] == 1000000 && buffer->dropped == 0 && buffer->touched < 20);
    CHECK_EQUAL(first_time <= 900 * MILLISECOND, fits);
    CHECK_EQUAL(buffer->lost_until == 0, fits);
    event_buffer_release(buffer);
}

static event_buffer *shared;
static atomic_int producing = PRODUCERS;

static void *produce(void *thread) {
    for (uint64_t i = 1; i <= EVENTS_EACH; i++) add(shared, (int64_t)i, (uintptr_t)thread, i);
    producing--;
    return NULL;
}

static void test_every_event_is_written_once_or_counted(void) {
    shared = event_buffer_new(0, 0);
    event_buffer_attach(shared, 0);
    pthread_t threads[PRODUCERS];
    for (uintptr_t i = 0; i < PRODUCERS; i++) pthread_create(&threads[i], NULL, produce, (void *)i);

    uint64_t last[PRODUCERS] = {0};
    uint64_t written = 0;
    for (bool more = true; more;) {
        more = producing > 0;
        event_buffer_seal(shared);
        written += drain(shared, last, NULL);
    }
    for (int i = 0; i < PRODUCERS; i++) pthread_join(threads[i], NULL);
    CHECK_EQUAL(written + shared->dropped, PRODUCERS * EVENTS_EACH);
    event_buffer_release(shared);
}

int main(void) {
    test_extreme_events_come_back_as_they_went();
    test_a_stalled_writer_costs_events_and_no_memory();
    test_a_flight_recorder_keeps_only_its_window(32 << 20, true);
    test_a_flight_recorder_keeps_only_its_window(0, false);
    test_every_event_is_written_once_or_counted();
    return 0;
}
