#include "core/activity.h"

#include <string.h>

static void remove_unit(activity *doing, open_unit *unit) {
    const open_unit *end = doing->units + doing->unit_count--;
    memmove(unit, unit + 1, (size_t)(end - unit - 1) * sizeof *unit);
}

void activity_begin_unit(activity *doing, uint64_t serial) {
    if (doing->unit_count == MAX_OPEN_UNITS) remove_unit(doing, doing->units);
    doing->units[doing->unit_count++] = (open_unit){serial, NO_NAME};
}

open_unit *activity_unit(activity *doing, uint64_t serial) {
    for (int i = doing->unit_count - 1; i >= 0; i--) {
        if (doing->units[i].serial == serial) return &doing->units[i];
    }
    return NULL;
}

void activity_finish_unit(activity *doing, uint64_t serial) {
    open_unit *unit = activity_unit(doing, serial);
    if (unit) remove_unit(doing, unit);
}

bool activity_enter(activity *doing, int region) {
    if (doing->region_count == MAX_NESTED_REGIONS) return false;

    doing->regions[doing->region_count++] = region;
    return true;
}

bool activity_leave(activity *doing, int region) {
    int at = doing->region_count - 1;
    while (at >= 0 && doing->regions[at] != region) at--;
    if (at < 0) return false;

    doing->region_count--;
    memmove(&doing->regions[at], &doing->regions[at + 1],
            (size_t)(doing->region_count - at) * sizeof(int));
    return true;
}

int activity_label(const activity *doing) {
    for (int i = doing->unit_count - 1; i >= 0; i--) {
        if (doing->units[i].label != NO_NAME) return doing->units[i].label;
    }
    return NO_NAME;
}

int activity_region(const activity *doing) {
    return doing->region_count ? doing->regions[doing->region_count - 1] : NO_NAME;
}
