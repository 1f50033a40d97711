#include "vm/wiring/marks.h"

#include <ruby.h>
#include <ruby/fiber/scheduler.h>

#include "vm/base/activities.h"
#include "vm/base/clock.h"
#include "vm/blame/blame.h"
#include "vm/experiment/experiment_state.h"
#include "vm/recorder/allocations.h"
#include "vm/recorder/recorder.h"
#include "vm/recorder/unit_sums.h"

bool marks_followed(void) { return experiment.profiling || activities_followed(); }

/* In a recording, 0 stands for no name. */
static uint64_t field_for(int number) { return (uint64_t)number + 1; }

static uint64_t point_field(const short_name *point) {
    return field_for(activities_number(NAMES_OF_POINTS, point));
}

void marks_progress(const short_name *point) {
    profile_marks_progress(point);
    const thread_record *record = recorder_running() ? activities_current_thread() : NULL;
    if (!record) return;

    recorder_check_for_fibers();
    uint64_t field = point_field(point);
    recorder_log(EVENT_PROGRESS, record, clock_now(), field, 0);
    unit_sums_add((int)field - 1, ONLY_A_VISIT);
}

unit_mark marks_begin_unit(const short_name *point) {
    unit_mark unit = {.profiled = profile_marks_begin_unit()};
    thread_record *record = activities_current_thread();
    if (!record) return unit;

    unit.serial = activities_next_serial();
    unit.thread_id = record->id;
    unit.thread = record->thread;
    unit.began = clock_now();
    blame_unit_boundary(record, unit.began);
    activity_begin_unit(&record->doing, unit.serial);
    if (recorder_running()) {
        recorder_check_for_fibers();
        recorder_add(
            &(recorded_event){EVENT_UNIT_BEGIN,
                              unit.began,
                              record->id,
                              {unit.serial, point_field(point), allocations_settle(record)}});
    }
    return unit;
}

static thread_record *current_thread_for(const unit_mark *unit) {
    return activities_follow_unit(unit->serial) ? activities_current_thread() : NULL;
}

/* The thread that began the unit, if it is still alive. */
static thread_record *owner_of(const unit_mark *unit, thread_record *current) {
    if (current->id == unit->thread_id) return current;
    if (!take(&registry.lock)) return NULL;

    thread_record *owner = registry_find(unit->thread);
    if (owner && owner->id != unit->thread_id) owner = NULL;
    give(&registry.lock);
    return owner;
}

static void set_label(thread_record *owner, const unit_mark *unit, int label) {
    open_unit *open = owner ? activity_unit(&owner->doing, unit->serial) : NULL;
    if (!open || open->label == label) return;

    open->label = label;
    blame_unit_changed(owner);
}

void marks_label_unit(const unit_mark *unit, const short_name *label) {
    thread_record *record = current_thread_for(unit);
    if (!record) return;

    int number = activities_number(NAMES_OF_LABELS, label);
    set_label(owner_of(unit, record), unit, number);
    if (recorder_running()) {
        recorder_log(EVENT_UNIT_LABEL, record, clock_now(), unit->serial, field_for(number));
    }
}

void marks_finish_unit(const unit_mark *unit, const short_name *point, const short_name *label,
                       int64_t arrived_at) {
    profile_marks_finish_unit(unit->profiled, point, label);
    thread_record *record = current_thread_for(unit);
    if (!record) return;

    int64_t now = later(clock_now(), unit->began);
    int number = label ? activities_number(NAMES_OF_LABELS, label) : NO_NAME;
    thread_record *owner = owner_of(unit, record);
    if (label) set_label(owner, unit, number);
    blame_unit_boundary(record, now);
    if (owner) {
        activity_finish_unit(&owner->doing, unit->serial);
        blame_unit_changed(owner);
    }
    if (!recorder_running()) return;

    /* An exception can come between a query's start and its ensure. */
    record->recorded.queries.depth = 0;

    uint64_t length = (uint64_t)(now - unit->began);
    int64_t queued = arrived_at == NEVER ? -1 : later(unit->began - arrived_at, 0);
    recorded_event ended = {EVENT_UNIT_END,
                            now,
                            record->id,
                            {unit->serial, point_field(point), field_for(number), length,
                             (uint64_t)(queued + 1), allocations_settle(record)}};
    recorder_add(&ended);
    unit_sums_add((int)ended.fields[1] - 1, (int64_t)length + later(queued, 0));
}

region_mark marks_enter(const short_name *name) {
    region_mark mark = {.profiled = profile_marks_enter(name)};
    thread_record *record = activities_current_thread();
    if (!record) return mark;

    int64_t now = clock_now();
    mark.region = name ? activities_number(NAMES_OF_REGIONS, name) : NO_NAME;
    if (name) {
        blame_boundary(record, now);
        if (!activity_enter(&record->doing, mark.region)) return mark;
    }
    event_type type = name ? EVENT_REGION_ENTER : EVENT_IDLE_ENTER;
    recorder_log(type, record, now, field_for(mark.region), 0);
    mark.period = activities_period();
    return mark;
}

static void leave(thread_record *record, int region) {
    int64_t now = clock_now();
    bool idle = region == NO_NAME;
    if (!idle) {
        blame_boundary(record, now);
        activity_leave(&record->doing, region);
    }
    recorder_log(idle ? EVENT_IDLE_LEAVE : EVENT_REGION_LEAVE, record, now, field_for(region), 0);
}

void marks_leave(const region_mark *mark) {
    profile_marks_leave(mark->profiled);
    thread_record *record =
        mark->period == activities_period() ? activities_current_thread() : NULL;
    if (record) leave(record, mark->region);
}

void marks_leave_named(const short_name *name) {
    profile_marks_leave_named(name);
    thread_record *record = activities_current_thread();
    if (!record) return;

    int region = name_table_find(activities_names(NAMES_OF_REGIONS), 0, name);
    if (region == NO_NAME) region = FOLDED_NAME;
    for (int i = 0; i < record->doing.region_count; i++) {
        if (record->doing.regions[i] != region) continue;

        leave(record, region);
        return;
    }
}

void marks_enter_query(const short_name *name, bool calls) {
    thread_record *record = recorder_running() ? activities_current_thread() : NULL;
    if (!record) return;

    open_query query = {0};
    /* Under a scheduler, the thread's next releases are other fibers'. */
    if (calls && NIL_P(rb_fiber_scheduler_current())) {
        int number = name->length ? activities_number(NAMES_OF_QUERIES, name) : NO_NAME;
        query = (open_query){number == FOLDED_NAME ? 0 : (uint16_t)field_for(number), QUERY_FIRST};
    }
    open_queries_enter(&record->recorded.queries, query);
}

void marks_leave_query(void) {
    thread_record *record = recorder_running() ? activities_current_thread() : NULL;
    if (record) open_queries_leave(&record->recorded.queries);
}
