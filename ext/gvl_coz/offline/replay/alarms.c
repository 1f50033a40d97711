#include "offline/replay/alarms.h"

void alarm_set(simulation *sim, alarm_heap *heap, alarm_entry entry) {
    if (!APPEND(*heap, entry)) {
        sim->failed = true;
        return;
    }
    uint32_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2].time > entry.time; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = entry;
}

alarm_entry alarm_take(alarm_heap *heap) {
    alarm_entry *items = heap->items;
    alarm_entry first = items[0];
    alarm_entry moved = items[--heap->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && items[child + 1].time < items[child].time) child++;
        if (items[child].time >= moved.time) break;
        items[at] = items[child];
    }
    items[at] = moved;
    return first;
}
