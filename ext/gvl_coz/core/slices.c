#include "core/slices.h"

void slices_add_sample(slices *all, uint32_t node) {
    if (slices_pending(all) == SLICE_MAX_SAMPLES) return;
    all->samples[all->written % SLICE_MAX_SAMPLES] = node;
    all->written++;
}

/* Slices are alike if they have the same ends, and lengths within a factor of two. */
static uint64_t key_of(const slice *ended) {
    uint64_t magnitude = (uint64_t)(64 - __builtin_clzll((uint64_t)ended->length));
    return ((uint64_t)ended->from << 35) ^ ((uint64_t)ended->to << 6) ^ magnitude;
}

static int64_t spend(call_tree *tree, uint32_t node, int64_t length, const slice *ended) {
    call_tree_spend(tree, node, SPENT_RUNNING, ended->counted ? length : 0, ended->ended_at);
    return tree->nodes[node].in_target ? length : 0;
}

/* Only the slice's own samples may say when a stack was last seen. */
static int64_t borrow(call_tree *tree, uint32_t node, int64_t length, const slice *ended) {
    if (ended->counted) tree->times[node].spent[SPENT_RUNNING] += length;
    return tree->nodes[node].in_target ? length : 0;
}

int64_t slices_close(slices *all, call_tree *tree, const slice *ended) {
    if (ended->length <= 0) return 0;

    uint64_t key = key_of(ended);
    slice_kind *kind = &all->kinds[((key * 0x9E3779B97F4A7C15ULL) >> 32) % SLICE_KINDS];
    int64_t own = slices_pending(all);
    int64_t remembered = kind->key == key ? earlier((int64_t)kind->seen, SLICE_MEMORY) : 0;
    if (own + remembered == 0) return 0;

    /* All that is remembered weighs as much as one sample of its own. */
    int64_t share = ended->length / (own + (remembered > 0));
    int64_t in_target = 0;
    for (int64_t i = 0; i < remembered; i++) {
        in_target += borrow(tree, kind->nodes[i], share / remembered, ended);
    }
    if (!remembered) *kind = (slice_kind){.key = key};
    for (; own > 0; own--, all->read++) {
        uint32_t node = all->samples[all->read % SLICE_MAX_SAMPLES];
        in_target += spend(tree, node, share, ended);
        kind->nodes[kind->seen++ % SLICE_MEMORY] = node;
    }
    return in_target;
}
