/* Arrays and maps that grow, so never for a hook or a signal handler. All start zeroed. */
#ifndef GVL_COZ_GROWING_H
#define GVL_COZ_GROWING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NONE UINT32_MAX
#define MOST_ITEMS (1U << 30)

#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

/* Adds an item, and is false if out of memory. Pointers into the array go stale. */
#define APPEND(array, ...) APPEND_BY(grow_array, array, __VA_ARGS__)
#define APPEND_BY(grow, array, ...)                                                                \
    (((array).count < (array).capacity ||                                                          \
      grow((void *)&(array).items, &(array).capacity, sizeof *(array).items)) &&                   \
     ((array).items[(array).count] = (__VA_ARGS__), ++(array).count))

bool grow_array(void *items_pointer, uint32_t *capacity, size_t item_size);

/* Zeroed, with one to spare. NULL if out of memory. */
void *allocate_array(size_t count, size_t item_size);

typedef struct {
    uint64_t key;
    uint32_t value_plus_one;
} map_slot;

typedef struct {
    map_slot *slots;
    uint32_t count, capacity;
} number_map;

/* NONE for a key that was never put. */
uint32_t number_map_get(const number_map *map, uint64_t key);

/* False if out of memory. */
bool number_map_put(number_map *map, uint64_t key, uint32_t value);
void number_map_remove(number_map *map, uint64_t key);
void number_map_free(number_map *map);

#endif
