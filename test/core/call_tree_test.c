#include "check.h"
#include "core/slices.h"

#define MS MILLISECOND

enum { HANDLE, RENDER, QUERY };

static uint32_t call(call_tree *tree, int line, uint32_t callee) {
    return call_tree_child(tree, call_tree_child(tree, ROOT_NODE, HANDLE, line), callee, 1);
}

static void test_a_target_includes_all_that_it_calls(call_tree *tree) {
    uint32_t render = call(tree, 10, RENDER);
    uint32_t query = call(tree, 11, QUERY);
    CHECK_EQUAL(call(tree, 10, RENDER), render);

    tree->frames[0].aim = 10;
    call_tree_retarget(tree);
    CHECK(tree->nodes[render].in_target && !tree->nodes[query].in_target);
    CHECK(tree->nodes[call(tree, 10, QUERY)].in_target);
}

static void test_slices_are_shared_out_and_short_ones_borrow(call_tree *tree, slices *all) {
    uint32_t render = call(tree, 10, RENDER);
    uint32_t query = call(tree, 11, QUERY);
    slice ended = {.from = 1, .to = 2, .length = 8 * MS, .ended_at = 1, .counted = true};
    CHECK_EQUAL(slices_close(all, tree, &ended), 0);

    for (int i = 0; i < 4; i++) slices_add_sample(all, i ? render : query);
    CHECK_EQUAL(slices_close(all, tree, &ended), 6 * MS);
    CHECK_EQUAL(slices_close(all, tree, &ended), 6 * MS);
    CHECK_EQUAL(tree->times[query].spent[SPENT_RUNNING], 4 * MS);

    ended.to = 3;
    CHECK_EQUAL(slices_close(all, tree, &ended), 0);
}

static void test_a_full_tree_folds_calls_into_their_callers(call_tree *tree) {
    uint32_t caller = call(tree, 10, RENDER);
    uint32_t last = ROOT_NODE;
    for (uint32_t i = 0; i < 2 * CALL_TREE_NODES; i++) {
        last = call_tree_child(tree, caller, i / 16, (int)i);
    }
    CHECK(tree->overflowed);
    CHECK_EQUAL(last, caller);
    CHECK_EQUAL(call(tree, 10, RENDER), caller);
}

int main(void) {
    call_tree *tree = calloc(1, sizeof *tree);
    slices *all = calloc(1, sizeof *all);
    test_a_target_includes_all_that_it_calls(tree);
    test_slices_are_shared_out_and_short_ones_borrow(tree, all);
    test_a_full_tree_folds_calls_into_their_callers(tree);
    free(all);
    free(tree);
    return 0;
}
