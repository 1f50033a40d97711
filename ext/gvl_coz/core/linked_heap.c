#include "core/linked_heap.h"

#include <stddef.h>

/* Makes one tree of two, either of which may be NULL. In a tie the first stays on top. */
static heap_node *merge(heap_node *first, heap_node *second) {
    if (!first || !second) return first ? first : second;

    heap_node *top = second->key < first->key ? second : first;
    heap_node *below = top == first ? second : first;
    below->before = top;
    below->sibling = top->child;
    if (top->child) top->child->before = below;
    top->child = below;
    return top;
}

/* In pairs first, which is what keeps the trees shallow. */
static heap_node *merge_siblings(heap_node *next) {
    heap_node *pairs = NULL;
    while (next) {
        heap_node *first = next;
        heap_node *second = first->sibling;
        next = second ? second->sibling : NULL;
        heap_node *pair = merge(first, second);
        pair->sibling = pairs;
        pairs = pair;
    }
    heap_node *all = NULL;
    while (pairs) {
        heap_node *pair = pairs;
        pairs = pair->sibling;
        all = merge(all, pair);
    }
    return all;
}

void linked_heap_add(linked_heap *heap, heap_node *node, int64_t key) {
    *node = (heap_node){.key = key};
    heap->least = merge(heap->least, node);
}

void linked_heap_remove(linked_heap *heap, heap_node *node) {
    if (node == heap->least) {
        heap->least = NULL;
    } else {
        heap_node *before = node->before;
        *(before->child == node ? &before->child : &before->sibling) = node->sibling;
        if (node->sibling) node->sibling->before = before;
    }
    heap->least = merge(heap->least, merge_siblings(node->child));
}
