#include "core/call_tree.h"

static uint32_t scatter(uint64_t key) { return (uint32_t)((key * 0x9E3779B97F4A7C15ULL) >> 32); }

static void inherit_target(call_tree *tree, call_node *node) {
    int aim = tree->frames[node->frame].aim;
    node->in_target = tree->nodes[node->parent].in_target || aim == AIM_EVERY_LINE ||
                      (aim != AIM_NOWHERE && aim == node->line);
}

/* A deep stack was mostly added in one go, and the node beside its parent is already in the cache.
 */
static bool is_next_node(const call_tree *tree, uint32_t parent, uint32_t frame, int line) {
    if (parent >= tree->node_count) return false;

    const call_node *next = &tree->nodes[parent + 1];
    return next->parent == parent && next->line == line && next->frame == frame;
}

uint32_t call_tree_child(call_tree *tree, uint32_t parent, uint32_t frame, int line) {
    if (is_next_node(tree, parent, frame, line)) return parent + 1;

    uint64_t key = ((uint64_t)parent << 40) ^ ((uint64_t)frame << 20) ^ (uint32_t)line;
    uint32_t slot = scatter(key) % (2 * CALL_TREE_NODES);
    for (; tree->node_slots[slot]; slot = (slot + 1) % (2 * CALL_TREE_NODES)) {
        const call_node *node = &tree->nodes[tree->node_slots[slot]];
        if (node->parent == parent && node->frame == frame && node->line == line) {
            return tree->node_slots[slot];
        }
    }
    if (frame == NO_FRAME || tree->node_count == CALL_TREE_NODES - 1) {
        tree->overflowed = true;
        return parent;
    }
    if (frame >= tree->frame_count) tree->frame_count = frame + 1;
    call_node *node = &tree->nodes[++tree->node_count];
    *node = (call_node){.parent = parent, .frame = frame, .line = line};
    inherit_target(tree, node);
    return tree->node_slots[slot] = tree->node_count;
}

/* A parent always comes before its children. */
void call_tree_retarget(call_tree *tree) {
    for (uint32_t i = 1; i <= tree->node_count; i++) inherit_target(tree, &tree->nodes[i]);
}

void call_tree_spend(call_tree *tree, uint32_t node, spent_kind kind, int64_t length, int64_t now) {
    call_times *place = &tree->times[node];
    place->spent[kind] += length;
    if (!place->first_seen) place->first_seen = now;
    place->last_seen = now;
}
