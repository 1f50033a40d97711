#include "vm/experiment/profile_marks.h"

#include <ruby.h>
#include <ruby/fiber/scheduler.h>

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/experiment/attribution.h"
#include "vm/experiment/delays.h"
#include "vm/experiment/experiment_state.h"
#include "vm/timers/timers.h"

typedef enum { PROGRESS, UNIT_BEGINS, UNIT_ENDS, ENTERING, LEAVING } mark_kind;

/* Unless it returns NULL, the caller has the experiment's lock, and marked_at is now. */
static participant *begin_mark(mark_kind kind) {
    if (!experiment.profiling || !in_main_ractor()) return NULL;

    delays_pay();
    thread_record *record = experiment.profiling ? hook_current_thread() : NULL;
    if (!record || !record->part.joined) return NULL;

    bool scheduled = !NIL_P(rb_fiber_scheduler_get());
    if (!take(&experiment.lock)) return NULL;
    experiment.saw_fiber_scheduler |= scheduled;
    record->part.marked_at = clock_now();
    attribution_mark(&record->part, kind, record->part.marked_at);
    return &record->part;
}

static void end_mark(void) { give(&experiment.lock); }

static int64_t virtual_time(const participant *part) {
    return virtual_clock_read(&experiment.clock, &part->clock, part->marked_at);
}

void profile_marks_progress(const short_name *point) {
    participant *part = begin_mark(PROGRESS);
    if (!part) return;

    tally_visits(experiment.counts, point, 1, NO_LATENCY);
    if (!open_units(part)) {
        part->unit_delay = 0;
        part->counts_progress = true;
    }
    end_mark();
}

unit_stamp profile_marks_begin_unit(void) {
    participant *part = begin_mark(UNIT_BEGINS);
    if (!part) return (unit_stamp){0};

    thread_record *record = participant_record(part);
    unit_stamp stamp = {experiment.number, virtual_time(part), record->id,
                        timers_catch_up(record, part->marked_at)};
    bool last_ended_elsewhere = part->began_unit && !open_units(part);
    if (last_ended_elsewhere) part->unit_delay = 0;
    part->began_unit = true;
    experiment_follow_idleness(part, 1, part->marked_at);
    end_mark();
    return stamp;
}

static void count_times(const unit_stamp *began, thread_times times, const short_name *point,
                        const short_name *label) {
    times.held -= began->times.held;
    times.waited -= began->times.waited;
    times.blocked -= began->times.blocked;
    times.gc -= began->times.gc;
    tally_unit_times(experiment.counts, point, label, &times);
}

void profile_marks_finish_unit(unit_stamp began, const short_name *point, const short_name *label) {
    participant *part = begin_mark(UNIT_ENDS);
    if (!part) return;

    bool whole = began.experiment_number == experiment.number;
    tally_unit(experiment.counts, point, label,
               whole ? later(virtual_time(part) - began.time, 0) : STRADDLED);
    thread_record *record = participant_record(part);
    if (whole && began.thread_id == record->id) {
        count_times(&began, timers_catch_up(record, part->marked_at), point, label);
    }
    bool own = began.thread_id == record->id || !began.thread_id;
    if (open_units(part) <= (int)own) {
        part->unit_delay = 0;
        part->began_unit = false;
        experiment_follow_idleness(part, 0, part->marked_at);
    }
    end_mark();
}

static void follow_target(participant *part) {
    bool in_target = attribution_in_target(part);
    if (in_target == part->clock.in_target) return;

    virtual_clock_set_in_target(&experiment.clock, &part->clock, in_target, part->marked_at);
    if (!in_target) delays_wake_next(part->marked_at);
}

static void change_idle_depth(participant *part, int change) {
    part->idle_depth += change;
    experiment_follow_idleness(part, open_units(part), part->marked_at);
}

region_token profile_marks_enter(const short_name *name) {
    participant *part = begin_mark(ENTERING);
    if (!part) return (region_token){0};

    region_token token = {experiment.profile_number, NO_NAME, .idle = !name};
    if (token.idle) {
        change_idle_depth(part, 1);
    } else {
        token.region = tally_enter(experiment.counts, &part->regions, name, part->marked_at);
        follow_target(part);
    }
    end_mark();
    return token;
}

void profile_marks_leave(region_token token) {
    participant *part = begin_mark(LEAVING);
    if (!part) return;

    bool same_profile = token.profile_number == experiment.profile_number;
    if (same_profile && token.idle) {
        change_idle_depth(part, -1);
    } else if (same_profile) {
        tally_leave(experiment.counts, &part->regions, token.region, part->marked_at);
        follow_target(part);
    }
    end_mark();
}

void profile_marks_leave_named(const short_name *name) {
    if (!experiment.profiling || !in_main_ractor()) return;

    int region = name_table_find(&experiment.counts->region_names, 0, name);
    profile_marks_leave((region_token){experiment.profile_number, region, .idle = false});
}
