#include "support/growing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_CAPACITY 16U
#define LARGE_ARRAY (32U << 20)

static uint32_t doubled(uint32_t capacity) { return capacity ? 2 * capacity : FIRST_CAPACITY; }

/* With small pages, faulting in a long recording's arrays takes longer than filling them. */
static void *in_large_pages(void *items, size_t size) {
#ifdef MADV_HUGEPAGE
    const uintptr_t page = 4096;
    uintptr_t start = (uintptr_t)items & ~(page - 1);
    if (items && size >= LARGE_ARRAY)
        madvise((void *)start, (uintptr_t)items + size - start, MADV_HUGEPAGE);
#endif
    return items;
}

void *allocate_array(size_t count, size_t item_size) {
    return in_large_pages(calloc(count + 1, item_size), count * item_size);
}

bool grow_array(void *items_pointer, uint32_t *capacity, size_t item_size) {
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    size_t size = doubled(*capacity) * item_size;
    items = *capacity < MOST_ITEMS ? in_large_pages(realloc(items, size), size) : NULL;
    if (!items) return false;

    memcpy(items_pointer, &items, sizeof items);
    *capacity = doubled(*capacity);
    return true;
}

static map_slot *slot_for(const number_map *map, uint64_t key) {
    uint32_t mask = map->capacity - 1;
    uint32_t at = (uint32_t)(((key ^ (key >> 32)) * UINT64_C(0x9E3779B97F4A7C15)) >> 32) & mask;
    while (map->slots[at].value_plus_one && map->slots[at].key != key) at = (at + 1) & mask;
    return &map->slots[at];
}

uint32_t number_map_get(const number_map *map, uint64_t key) {
    return map->count ? slot_for(map, key)->value_plus_one - 1 : NONE;
}

static bool grow_map(number_map *map) {
    number_map larger = {NULL, map->count, doubled(map->capacity)};
    if (map->capacity < MOST_ITEMS) larger.slots = calloc(larger.capacity, sizeof(map_slot));
    if (!larger.slots) return false;

    for (uint32_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value_plus_one) *slot_for(&larger, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
    return true;
}

bool number_map_put(number_map *map, uint64_t key, uint32_t value) {
    if (map->count >= map->capacity / 2 && !grow_map(map)) return false;

    map_slot *slot = slot_for(map, key);
    map->count += !slot->value_plus_one;
    *slot = (map_slot){key, value + 1};
    return true;
}

void number_map_remove(number_map *map, uint64_t key) {
    if (number_map_get(map, key) == NONE) return;

    map_slot *slot = slot_for(map, key);
    *slot = (map_slot){0};
    map->count--;

    /* A search stops at the hole, so those after it go in again. */
    uint32_t mask = map->capacity - 1;
    uint32_t at = ((uint32_t)(slot - map->slots) + 1) & mask;
    for (; map->slots[at].value_plus_one; at = (at + 1) & mask) {
        map_slot moved = map->slots[at];
        map->slots[at] = (map_slot){0};
        *slot_for(map, moved.key) = moved;
    }
}

void number_map_free(number_map *map) {
    free(map->slots);
    *map = (number_map){0};
}
