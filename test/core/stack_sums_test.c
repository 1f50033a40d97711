#include <math.h>

#include "check.h"
#include "core/events.h"
#include "support/stack_sums.h"

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof *(array)))
#define MOST_CALLS 8

enum { MAIN, WORK, QUERY, UNNAMED, FRAMES };

typedef struct {
    uint32_t parent, frame;
    int32_t line;
} made_up_call;

/* Stack 3 is a recursive call, and stack 6 calls back from a library into the user's code. */
static const made_up_call calls[] = {{0, MAIN, 1},   {1, WORK, 10},   {2, WORK, 11},
                                     {3, QUERY, 50}, {4, UNNAMED, 0}, {4, MAIN, 2}};

/* Each length is another power of two, so a sum shows just which of them went into it. */
static const stack_time times[] = {{1, 1, 0, 0, 1, 2},   {2, 2, 4, 1, 5, 6},
                                   {3, 8, 0, 2, 3, 4},   {4, 16, 32, 4, 7, 20},
                                   {5, 64, 0, 0, 9, 10}, {6, 128, 0, 8, 11, 12}};

static const uint8_t owners[FRAMES] = {FRAME_OF_USER, FRAME_OF_USER, FRAME_OF_LIBRARY,
                                       FRAME_UNNAMED};

static timed_stacks tree_of(const made_up_call *list, uint32_t count, const stack_time *spent,
                            uint32_t spent_count) {
    static uint8_t bytes[MOST_CALLS * CALL_BYTES];
    for (size_t i = 0; i < count; i++) {
        put_little_endian(bytes + i * CALL_BYTES, list[i].parent, 4);
        put_little_endian(bytes + i * CALL_BYTES + 4, list[i].frame, 4);
        put_little_endian(bytes + i * CALL_BYTES + 8, (uint32_t)list[i].line, 4);
    }
    return (timed_stacks){bytes, count, spent, spent_count};
}

static stack_sum under(const timed_stacks *tree, int frame, int32_t line) {
    int32_t lines[FRAMES] = {NO_LINE, NO_LINE, NO_LINE, NO_LINE};
    lines[frame] = line;
    stack_sum sum;
    CHECK(stack_sums_under(tree, lines, FRAMES, &sum));
    return sum;
}

static void check_places(const timed_stacks *tree, const place_time *lines, uint32_t line_count,
                         double in_query) {
    place_times found = {0};
    place_times libraries = {0};
    CHECK(stack_sums_by_place(tree, owners, FRAMES, &found, &libraries));
    CHECK_EQUAL(found.count, line_count);
    for (uint32_t i = 0; i < line_count; i++) {
        CHECK_EQUAL(found.items[i].frame, lines[i].frame);
        CHECK_EQUAL(found.items[i].line, lines[i].line);
        CHECK_EQUAL(found.items[i].time, lines[i].time);
    }
    CHECK_EQUAL(libraries.count, in_query > 0);
    if (libraries.count) {
        CHECK_EQUAL(libraries.items[0].frame, QUERY);
        CHECK_EQUAL(libraries.items[0].time, in_query);
    }
    free(found.items);
    free(libraries.items);
}

static void test_time_under_a_method_counts_recursion_once(void) {
    timed_stacks tree = tree_of(calls, COUNT(calls), times, COUNT(times));
    stack_sum sum = under(&tree, WORK, ANY_LINE);
    CHECK(sum.entered);
    CHECK_EQUAL(sum.active, 2 + 4 + 8 + 16 + 32 + 64 + 128);
    CHECK_EQUAL(sum.queued, 1 + 2 + 4 + 8);
    CHECK_EQUAL(sum.innermost, 2 + 4 + 8);
    CHECK_EQUAL(sum.first_seen, 3);
    CHECK_EQUAL(sum.last_seen, 20);
}

static void test_time_under_a_line(void) {
    timed_stacks tree = tree_of(calls, COUNT(calls), times, COUNT(times));
    CHECK_EQUAL(under(&tree, WORK, 11).active, 8 + 16 + 32 + 64 + 128);
    CHECK_EQUAL(under(&tree, WORK, 11).innermost, 8);
    CHECK(!under(&tree, WORK, 12).entered);
    CHECK_EQUAL(under(&tree, WORK, 12).active, 0);
}

static void test_time_goes_to_the_nearest_line_of_the_user(void) {
    timed_stacks tree = tree_of(calls, COUNT(calls), times, COUNT(times));
    const place_time lines[] = {
        {MAIN, 2, 128}, {WORK, 11, 8 + 16 + 32 + 64}, {WORK, 10, 2 + 4}, {MAIN, 1, 1}};
    check_places(&tree, lines, COUNT(lines), 16 + 64);
}

static void test_an_empty_tree(void) {
    timed_stacks tree = tree_of(calls, 0, times, 0);
    CHECK(!under(&tree, MAIN, ANY_LINE).entered);
    check_places(&tree, NULL, 0, 0);
}

/* A parent that does not come before its child is the root, and an unknown stack is nobody's. */
static void test_a_damaged_tree(void) {
    const made_up_call damaged[] = {
        {1, WORK, 10}, {3, QUERY, 50}, {UINT32_MAX, MAIN, 1}, {1, UINT32_MAX, -7}};
    const stack_time spent[] = {
        {1, 1, 0, 0, 1, 1},   {2, 2, 0, 0, 1, 1},     {3, 4, 0, 0, 1, 1},
        {4, 8, 0, 0, 1, 1},   {0, 16, 0, 0, 1, 1},    {5, 32, 0, 0, 1, 1},
        {-1, 64, 0, 0, 1, 1}, {NAN, 128, 0, 0, 1, 1}, {INFINITY, 256, 0, 0, 1, 1}};
    timed_stacks tree = tree_of(damaged, COUNT(damaged), spent, COUNT(spent));
    CHECK_EQUAL(under(&tree, WORK, ANY_LINE).active, 1 + 8);
    CHECK_EQUAL(under(&tree, MAIN, ANY_LINE).active, 4);
    const place_time lines[] = {{WORK, 10, 1 + 8}, {MAIN, 1, 4}};
    check_places(&tree, lines, COUNT(lines), 2);
}

static void test_weights_beneath_an_entry(void) {
    const target_entry entries[] = {{0, 4, 1}, {1, 3, 2}, {2, 3, 4}, {2, 4, 8}, {1, 5, 16}};
    double weights[3] = {0};
    stack_sums_beneath(entries, COUNT(entries), 0, weights, COUNT(weights));
    stack_sums_beneath(entries, COUNT(entries), 4, weights, COUNT(weights));
    CHECK_EQUAL(weights[0], 0);
    CHECK_EQUAL(weights[1], 2);
    CHECK_EQUAL(weights[2], 4 + 8);
}

static void test_damaged_entries(void) {
    const target_entry entries[] = {
        {0, 1e18, 1}, {-1, NAN, 2}, {2, -5, 4}, {NAN, 0, 8}, {1, 0, 16}};
    double weights[2] = {0};
    for (uint32_t entry = 0; entry <= COUNT(entries); entry++) {
        stack_sums_beneath(entries, COUNT(entries), entry, weights, COUNT(weights));
    }
    stack_sums_beneath(entries, COUNT(entries), UINT32_MAX, weights, COUNT(weights));
    CHECK_EQUAL(weights[0], 0);
    CHECK_EQUAL(weights[1], 16);
}

int main(void) {
    test_time_under_a_method_counts_recursion_once();
    test_time_under_a_line();
    test_time_goes_to_the_nearest_line_of_the_user();
    test_an_empty_tree();
    test_a_damaged_tree();
    test_weights_beneath_an_entry();
    test_damaged_entries();
    return 0;
}
