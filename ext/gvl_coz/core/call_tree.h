/*
 * Every stack seen, as a tree in fixed memory, with the time spent at each.
 *
 * One writer at a time adds nodes, and may do so from a signal handler. Others may meanwhile use
 * the nodes that they were handed.
 */
#ifndef GVL_COZ_CALL_TREE_H
#define GVL_COZ_CALL_TREE_H

#include <stdbool.h>

#include "core/frame_table.h"
#include "core/nanoseconds.h"

#define CALL_TREE_NODES (1U << 18)
#define ROOT_NODE 0

#define AIM_NOWHERE 0
#define AIM_EVERY_LINE (-1)

/* By its number in a frame_table. */
typedef struct {
    int aim; /* the line of it that is the target */
} call_frame;

/* `queued` is time waiting for the GVL or for another thread, which no speedup shortens directly.
 */
typedef enum { SPENT_RUNNING, SPENT_OUTSIDE, SPENT_QUEUED, SPENT_KINDS } spent_kind;

typedef struct {
    uint32_t parent, frame;
    int line;
    bool in_target;
} call_node;

typedef struct {
    int64_t spent[SPENT_KINDS];
    int64_t first_seen, last_seen;
} call_times;

typedef struct {
    uint32_t node_count, frame_count; /* the root is not counted, so nodes run from 1 */
    bool overflowed;
    uint32_t node_slots[2 * CALL_TREE_NODES];
    call_node nodes[CALL_TREE_NODES];
    call_frame frames[FRAME_LIMIT];
    call_times times[CALL_TREE_NODES]; /* apart, so that a recording never touches this memory */
} call_tree;

/* Once the tree is full, or for NO_FRAME, a new call is folded into its caller. */
uint32_t call_tree_child(call_tree *tree, uint32_t parent, uint32_t frame, int line);

/* After the frames' aims have changed. */
void call_tree_retarget(call_tree *tree);

void call_tree_spend(call_tree *tree, uint32_t node, spent_kind kind, int64_t length, int64_t now);

#endif
