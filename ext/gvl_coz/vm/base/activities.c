#include "vm/base/activities.h"

#include "vm/base/hook.h"

static hold_set held_for;
static name_table names[NAME_KINDS];

/* Marks that began in an earlier period of following are not this one's to end. */
static uint64_t period, last_serial, first_serial;

void activities_hold(hold_reason reason) {
    if (!held_for && take(&registry.lock)) {
        for (thread_record *each = registry.live.first; each; each = each->next) {
            each->doing = (activity){0};
        }
        give(&registry.lock);
        for (int kind = 0; kind < NAME_KINDS; kind++) name_table_clear(&names[kind]);
        period++;
        first_serial = last_serial + 1;
    }
    held_for |= reason;
}

void activities_release(hold_reason reason) { held_for &= ~(hold_set)reason; }

bool activities_followed(void) { return held_for != 0; }

const name_table *activities_names(name_kind kind) { return &names[kind]; }

const short_name *activities_name(name_kind kind, int number) {
    static const short_name other = {sizeof "(other)" - 1, "(other)"};
    return number == FOLDED_NAME ? &other : &names[kind].names[number];
}

int activities_number(name_kind kind, const short_name *name) {
    int number = name_table_number(&names[kind], 0, name);
    return number == NO_NAME ? FOLDED_NAME : number;
}

thread_record *activities_current_thread(void) {
    return held_for && in_main_ractor() ? hook_current_thread() : NULL;
}

uint64_t activities_period(void) { return period; }

uint64_t activities_next_serial(void) { return ++last_serial; }

bool activities_follow_unit(uint64_t serial) { return serial >= first_serial; }
