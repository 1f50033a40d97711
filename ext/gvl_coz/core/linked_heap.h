/*
 * Finds the least of many keys. It is a pairing heap whose nodes lie inside their owners, so a hook
 * can use it without allocating. Adding takes one step, and removing log(n) steps on average.
 */
#ifndef GVL_COZ_LINKED_HEAP_H
#define GVL_COZ_LINKED_HEAP_H

#include <stdint.h>

typedef struct heap_node {
    int64_t key;
    struct heap_node *child, *sibling;
    struct heap_node *before; /* the sibling before it, or else its parent */
} heap_node;

typedef struct {
    heap_node *least;
} linked_heap;

void linked_heap_add(linked_heap *heap, heap_node *node, int64_t key);
void linked_heap_remove(linked_heap *heap, heap_node *node);

#endif
