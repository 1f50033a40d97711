#include "support/stack_sums.h"

#include <stdlib.h>

typedef struct {
    uint32_t parent, frame;
    int32_t line;
} call;

static uint32_t word_at(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static call call_at(const timed_stacks *tree, uint32_t stack) {
    const uint8_t *bytes = tree->calls + (size_t)(stack - 1) * CALL_BYTES;
    uint32_t parent = word_at(bytes);
    return (call){parent < stack ? parent : 0, word_at(bytes + 4), (int32_t)word_at(bytes + 8)};
}

static uint32_t stack_of(const timed_stacks *tree, const stack_time *time) {
    return time->stack >= 1 && time->stack <= tree->call_count ? (uint32_t)time->stack : 0;
}

enum { OUTSIDE_TARGET, BENEATH_TARGET, AT_TARGET };

static void add_time(stack_sum *sum, const stack_time *time, bool innermost) {
    sum->active += time->running + time->outside;
    sum->queued += time->queued;
    sum->innermost += innermost ? time->running + time->outside : 0;
    if (sum->last_seen <= 0 || time->first_seen < sum->first_seen) {
        sum->first_seen = time->first_seen;
    }
    if (time->last_seen > sum->last_seen) sum->last_seen = time->last_seen;
}

bool stack_sums_under(const timed_stacks *tree, const int32_t *lines, uint32_t frame_count,
                      stack_sum *sum) {
    uint8_t *places = allocate_array(tree->call_count, 1);
    if (!places) return false;

    *sum = (stack_sum){0};
    for (uint32_t stack = 1; stack <= tree->call_count; stack++) {
        call own = call_at(tree, stack);
        int32_t wanted = own.frame < frame_count ? lines[own.frame] : NO_LINE;
        bool matches = wanted != NO_LINE && (wanted == ANY_LINE || wanted == own.line);
        if (places[own.parent] != OUTSIDE_TARGET) places[stack] = BENEATH_TARGET;
        if (matches) places[stack] = AT_TARGET;
        sum->entered |= matches;
    }
    for (const stack_time *time = tree->times; time < tree->times + tree->time_count; time++) {
        uint8_t place = places[stack_of(tree, time)];
        if (place != OUTSIDE_TARGET) add_time(sum, time, place == AT_TARGET);
    }
    free(places);
    return true;
}

/* Each is the nearest such stack on the way to the root, or 0. */
typedef struct {
    uint32_t of_user, of_library;
} nearest_stacks;

static void find_nearest(const timed_stacks *tree, const uint8_t *owners, uint32_t frame_count,
                         nearest_stacks *nearest) {
    for (uint32_t stack = 1; stack <= tree->call_count; stack++) {
        call own = call_at(tree, stack);
        uint8_t owner = own.frame < frame_count ? owners[own.frame] : FRAME_UNNAMED;
        nearest[stack] = nearest[own.parent];
        if (owner == FRAME_OF_USER) nearest[stack] = (nearest_stacks){stack, 0};
        if (owner == FRAME_OF_LIBRARY) nearest[stack].of_library = stack;
    }
}

static bool add_to_place(place_times *places, number_map *numbers, place_time more) {
    uint64_t key = (uint64_t)more.frame << 32 | (uint32_t)more.line;
    uint32_t number = number_map_get(numbers, key);
    if (number >= places->count) {
        return APPEND(*places, more) && number_map_put(numbers, key, places->count - 1);
    }
    places->items[number].time += more.time;
    return true;
}

static int heaviest_first(const void *one, const void *other) {
    const place_time *a = one;
    const place_time *b = other;
    return (a->time < b->time) - (a->time > b->time);
}

static void sort_places(place_times *places) {
    if (places->count) qsort(places->items, places->count, sizeof(place_time), heaviest_first);
}

bool stack_sums_by_place(const timed_stacks *tree, const uint8_t *owners, uint32_t frame_count,
                         place_times *lines, place_times *libraries) {
    nearest_stacks *nearest = allocate_array(tree->call_count, sizeof *nearest);
    if (!nearest) return false;

    find_nearest(tree, owners, frame_count, nearest);
    number_map line_numbers = {0};
    number_map library_numbers = {0};
    bool stored = true;
    for (uint32_t i = 0; stored && i < tree->time_count; i++) {
        const stack_time *time = &tree->times[i];
        nearest_stacks found = nearest[stack_of(tree, time)];
        if (found.of_user) {
            call own = call_at(tree, found.of_user);
            place_time more = {own.frame, own.line, time->running + time->outside};
            stored = add_to_place(lines, &line_numbers, more);
        }
        if (found.of_library && stored) {
            place_time more = {call_at(tree, found.of_library).frame, 0, time->running};
            stored = add_to_place(libraries, &library_numbers, more);
        }
    }
    number_map_free(&line_numbers);
    number_map_free(&library_numbers);
    free(nearest);
    sort_places(lines);
    sort_places(libraries);
    return stored;
}

void stack_sums_beneath(const target_entry *entries, uint32_t entry_count, uint32_t entry,
                        double *weights, uint32_t target_count) {
    if (entry >= entry_count) return;

    for (uint32_t i = entry + 1; i < entry_count && i < entries[entry].end; i++) {
        if (entries[i].target >= 0 && entries[i].target < target_count) {
            weights[(uint32_t)entries[i].target] += entries[i].weight;
        }
    }
}
