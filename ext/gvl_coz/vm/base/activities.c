#include "vm/base/activities.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/blame/blame.h"
#include "vm/recorder/recorder.h"

static unsigned watchers;
static name_table names[NAME_KINDS];

/* Marks that began in an earlier period of following are not this one's to end. */
static uint64_t period, last_serial, first_serial;

void activities_hold(watcher by) {
    if (!watchers && take(&registry.lock)) {
        for (thread_record *each = registry.live.first; each; each = each->next) {
            each->doing = (activity){0};
        }
        give(&registry.lock);
        for (int kind = 0; kind < NAME_KINDS; kind++) name_table_clear(&names[kind]);
        period++;
        first_serial = last_serial + 1;
    }
    watchers |= by;
}

void activities_release(watcher by) { watchers &= ~(unsigned)by; }

bool activities_followed(void) { return watchers != 0; }

const name_table *activities_names(name_kind kind) { return &names[kind]; }

const short_name *activities_name(name_kind kind, int number) {
    static const short_name other = {sizeof "(other)" - 1, "(other)"};
    return number == FOLDED_NAME ? &other : &names[kind].names[number];
}

static int number_of(name_kind kind, const short_name *name) {
    int number = name_table_number(&names[kind], 0, name);
    return number == NO_NAME ? FOLDED_NAME : number;
}

static uint64_t field_for(int number) { return (uint64_t)number + 1; }

static thread_record *marker(void) {
    return watchers && in_main_ractor() ? hook_current_thread() : NULL;
}

void activities_progress(const short_name *point) {
    const thread_record *record = recorder_running() ? marker() : NULL;
    if (!record) return;

    recorder_check_for_fibers();
    recorder_log(EVENT_PROGRESS, record, clock_now(), field_for(number_of(NAMES_OF_POINTS, point)),
                 0);
}

unit_ticket activities_begin_unit(const short_name *point) {
    thread_record *record = marker();
    if (!record) return (unit_ticket){0};

    unit_ticket unit = {++last_serial, record->id, clock_now()};
    blame_unit_boundary(record, unit.began);
    activity_begin_unit(&record->doing, unit.serial);
    if (recorder_running()) {
        recorder_check_for_fibers();
        recorder_log(EVENT_UNIT_BEGIN, record, unit.began, unit.serial,
                     field_for(number_of(NAMES_OF_POINTS, point)));
    }
    return unit;
}

/* The thread that began the unit, if it is still alive. */
static thread_record *owner_of(unit_ticket unit, thread_record *current) {
    if (current->id == unit.thread_id) return current;
    if (!take(&registry.lock)) return NULL;

    thread_record *each = registry.live.first;
    while (each && each->id != unit.thread_id) each = each->next;
    give(&registry.lock);
    return each;
}

static void set_label(thread_record *owner, unit_ticket unit, int label) {
    open_unit *open = owner ? activity_unit(&owner->doing, unit.serial) : NULL;
    if (!open || open->label == label) return;

    open->label = label;
    blame_unit_changed(owner);
}

void activities_label_unit(unit_ticket unit, const short_name *label) {
    thread_record *record = unit.serial >= first_serial ? marker() : NULL;
    if (!record) return;

    int number = number_of(NAMES_OF_LABELS, label);
    set_label(owner_of(unit, record), unit, number);
    if (recorder_running()) {
        recorder_log(EVENT_UNIT_LABEL, record, clock_now(), unit.serial, field_for(number));
    }
}

void activities_finish_unit(unit_ticket unit, const short_name *point, const short_name *label,
                            int64_t arrived_at) {
    thread_record *record = unit.serial >= first_serial ? marker() : NULL;
    if (!record) return;

    int64_t now = later(clock_now(), unit.began);
    int number = label ? number_of(NAMES_OF_LABELS, label) : NO_NAME;
    thread_record *owner = owner_of(unit, record);
    if (label) set_label(owner, unit, number);
    blame_unit_boundary(record, now);
    if (owner) {
        activity_finish_unit(&owner->doing, unit.serial);
        blame_unit_changed(owner);
    }
    if (!recorder_running()) return;

    int64_t queued = arrived_at == NEVER ? -1 : later(unit.began - arrived_at, 0);
    recorder_add(&(recorded_event){EVENT_UNIT_END,
                                   now,
                                   record->id,
                                   {unit.serial, field_for(number_of(NAMES_OF_POINTS, point)),
                                    field_for(number), (uint64_t)(now - unit.began),
                                    (uint64_t)(queued + 1)}});
}

region_ticket activities_enter(const short_name *region) {
    thread_record *record = marker();
    if (!record) return (region_ticket){0};

    int64_t now = clock_now();
    int number = region ? number_of(NAMES_OF_REGIONS, region) : NO_NAME;
    if (region) {
        blame_boundary(record, now);
        if (!activity_enter(&record->doing, number)) return (region_ticket){0};
    }
    recorder_log(region ? EVENT_REGION_ENTER : EVENT_IDLE_ENTER, record, now, field_for(number), 0);
    return (region_ticket){period, number};
}

void activities_leave(region_ticket ticket) {
    thread_record *record = ticket.period == period ? marker() : NULL;
    if (!record) return;

    int64_t now = clock_now();
    bool idle = ticket.region == NO_NAME;
    if (!idle) {
        blame_boundary(record, now);
        activity_leave(&record->doing, ticket.region);
    }
    recorder_log(idle ? EVENT_IDLE_LEAVE : EVENT_REGION_LEAVE, record, now,
                 field_for(ticket.region), 0);
}

void activities_leave_named(const short_name *region) {
    const thread_record *record = marker();
    if (!record) return;

    int number = name_table_find(&names[NAMES_OF_REGIONS], 0, region);
    if (number == NO_NAME) number = FOLDED_NAME;
    for (int i = 0; i < record->doing.region_count; i++) {
        if (record->doing.regions[i] != number) continue;

        activities_leave((region_ticket){period, number});
        return;
    }
}
