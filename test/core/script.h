/* Timelines from made-up events. */
#ifndef GVL_COZ_TEST_SCRIPT_H
#define GVL_COZ_TEST_SCRIPT_H

#include "check.h"
#include "offline/timeline.h"

#define MS MILLISECOND
#define SCRIPT_BYTES (1 << 22)

typedef struct {
    uint8_t *bytes, *end;
    int64_t time;
} script;

static inline script script_begin(uint64_t sequence, int64_t time) {
    uint8_t *bytes = malloc(SCRIPT_BYTES);
    events_put_header(bytes, &(block_header){sequence, 0, time});
    return (script){bytes, bytes + BLOCK_HEADER_BYTES, time};
}

static inline void script_add(script *events, const recorded_event *event) {
    CHECK(events->end - events->bytes < SCRIPT_BYTES - MAX_EVENT_BYTES);
    events->end = events_put(events->end, event, events->time);
    events->time = event->time;
}

#define AT(events, time, thread, type, ...)                                                        \
    script_add(events, &(recorded_event){type, time, thread, {__VA_ARGS__}})

static inline void script_end(script *events, timeline *line) {
    timeline_add_block(line, events->bytes, (size_t)(events->end - events->bytes));
    free(events->bytes);
}

/* Nonsense, but of the right types, with small numbers so that events refer to one another. */
static inline void script_at_random(timeline *line, uint64_t *seed, int block_events) {
    timeline_begin(line, random_below(seed, 100));
    int64_t time = 0;
    for (uint64_t block = 0; block < 4; block += 1 + (uint64_t)random_below(seed, 2)) {
        script events = script_begin(block, time);
        for (int i = 0; i < block_events; i++) {
            time += random_below(seed, 100 * MICROSECOND) - 10 * MICROSECOND;
            recorded_event event = {(unsigned)random_below(seed, EVENT_TYPES + 2),
                                    time,
                                    (uint64_t)random_below(seed, 4),
                                    {0}};
            if (event.type == EVENT_THREAD_EXIT && random_below(seed, 30)) continue;
            for (int f = 0; f < EVENT_FIELDS; f++)
                event.fields[f] = (uint64_t)random_below(seed, 4);
            /* Each of these would leave out all that came before it. */
            bool watches = event.type == EVENT_POOL && event.fields[0] == POOL_WATCHED;
            if (watches && random_below(seed, 300)) continue;
            if (!random_below(seed, 50)) event.fields[random_below(seed, EVENT_FIELDS)] = *seed;
            script_add(&events, &event);
        }
        script_end(&events, line);
    }
    timeline_finish(line);
}

#endif
