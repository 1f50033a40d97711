#include "check.h"
#include "core/stack_repeats.h"

enum { APP, CLIENT, DRIVER, OTHER_DRIVER };

static uint32_t call(call_tree *tree, int line, uint32_t driver) {
    uint32_t app = call_tree_child(tree, ROOT_NODE, APP, line);
    return call_tree_child(tree, call_tree_child(tree, app, CLIENT, 7), driver, 0);
}

static int guesses_in(call_tree *tree, uint32_t stack, int releases) {
    static uint32_t noise;
    int guesses = 0;
    for (int i = 0; i < releases; i++) {
        if (stack_is_trusted_to_repeat(tree, stack, &noise)) {
            guesses++;
        } else {
            stack_note_repeat(tree, stack, stack);
        }
    }
    return guesses;
}

static void test_only_equal_frames_and_lines_match(call_tree *tree) {
    uint32_t stack = call(tree, 10, DRIVER);
    uint32_t frames[] = {DRIVER, CLIENT, APP, APP};
    CHECK(stack_ends_with(tree, stack, frames, (int[]){0, 7}, 2));
    CHECK(!stack_ends_with(tree, stack, frames, (int[]){0, 8}, 2));
    CHECK(!stack_ends_with(tree, stack, frames + 1, (int[]){0, 7}, 2));
    CHECK(!stack_ends_with(tree, stack, frames, (int[]){0, 7, 10, 10}, 4));
    CHECK(!stack_ends_with(tree, ROOT_NODE, frames, (int[]){0}, 1));
}

static void test_trust_is_earned_checked_and_lost_for_good(call_tree *tree) {
    uint32_t stack = call(tree, 10, DRIVER);
    CHECK_EQUAL(guesses_in(tree, stack, REPEATS_TO_TRUST), 0);
    CHECK_EQUAL(guesses_in(tree, call(tree, 10, OTHER_DRIVER), REPEATS_TO_TRUST), 0);
    int guesses = guesses_in(tree, stack, 8000);
    CHECK(guesses > 6800 && guesses < 7200);

    stack_note_repeat(tree, stack, call(tree, 11, DRIVER));
    CHECK_EQUAL(guesses_in(tree, stack, 1000), 0);
    CHECK(guesses_in(tree, call(tree, 10, OTHER_DRIVER), 1000) > 0);
}

int main(void) {
    call_tree *tree = calloc(1, sizeof *tree);
    test_only_equal_frames_and_lines_match(tree);
    test_trust_is_earned_checked_and_lost_for_good(tree);
    free(tree);
    return 0;
}
