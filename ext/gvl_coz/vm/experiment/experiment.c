#include "vm/experiment/experiment.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/blame/blame.h"
#include "vm/experiment/attribution.h"
#include "vm/experiment/coz_counters.h"
#include "vm/experiment/delays.h"
#include "vm/timers/timers.h"

static gvl_coz_subscription subscription;
static const participant *last_holder;

#define FOR_EACH_PARTICIPANT(each)                                                                 \
    for (participant * (each) = (participant *)experiment.clock.threads; (each);                   \
         (each) = (participant *)(each)->clock.next)

static void join(thread_record *record, int64_t now) {
    static const virtual_phase phases[] = {[PHASE_UNSEEN] = VIRTUAL_BLOCKED,
                                           [PHASE_BLOCKED] = VIRTUAL_BLOCKED,
                                           [PHASE_WAITING] = VIRTUAL_QUEUED,
                                           [PHASE_HOLDING] = VIRTUAL_RUNNING};
    participant *part = &record->part;
    if (part->joined || record->ractor == RACTOR_OTHER) return;

    *part = (participant){.joined = true};
    occupancy_change(&part->work, 1, now);
    virtual_clock_add(&experiment.clock, &part->clock, phases[thread_state_phase(&record->state)],
                      now);
}

static int64_t work_in_window(participant *part, int64_t now) {
    occupancy_change(&part->work, 0, now);
    bool working =
        later(part->marked_at, part->ran_at) >= experiment.clock.switched_at || part->regions.count;
    return working ? part->work.total : 0;
}

static void leave(participant *part, int64_t now) {
    experiment.window.work += work_in_window(part, now);
    tally_leave_all(experiment.counts, &part->regions, now);
    virtual_clock_remove(&experiment.clock, &part->clock);
    part->joined = false;
}

static void on_acquired(participant *part, const gvl_coz_event *event) {
    if ((event->flags & GVL_COZ_FLAG_PREEMPTED) && last_holder != part) {
        experiment.window.preempted += part->last_hold;
    }
    /* A timed wait wakes itself even when signalled, but the signal leaves its interrupt set. */
    bool signalled = rb_thread_interrupted(event->thread);
    /* A pipeline's other stages need not make any marks. */
    experiment.window.wakeups +=
        signalled && (part->marked_at || (last_holder && last_holder->marked_at));
    virtual_clock_acquired(&experiment.clock, &part->clock, signalled, event->since_ns,
                           event->time_ns);
    if (part->clock.phase != VIRTUAL_UNPAID) return;

    int64_t waited = event->time_ns - later(event->since_ns, experiment.opened_at);
    experiment.window.waited += waited;
    tally_wait(experiment.counts, &part->regions, later(waited, 0));
    attribution_acquired(part, event, signalled);
    if (experiment.pays) {
        delays_request_payment(part);
    } else {
        virtual_clock_settle(&experiment.clock, &part->clock, event->time_ns);
    }
}

static void follow_target(participant *part, int64_t now) {
    bool in_target = attribution_in_target(part);
    if (in_target != part->clock.in_target) {
        virtual_clock_set_in_target(&experiment.clock, &part->clock, in_target, now);
    }
}

static void on_released(participant *part, const gvl_coz_event *event) {
    if (part->clock.phase != VIRTUAL_DELAYED) {
        part->last_hold = event->time_ns - event->since_ns;
        experiment.window.held += event->time_ns - later(event->since_ns, experiment.opened_at);
        last_holder = part;
    }
    attribution_releasing(part, event->time_ns);
    experiment_follow_idleness(part, open_units(part), event->time_ns);
    virtual_clock_released(&experiment.clock, &part->clock, event->time_ns);
    follow_target(part, event->time_ns);
}

static void follow(participant *part, const gvl_coz_event *event) {
    if (event->type == GVL_COZ_ACQUIRE_ENTER) {
        bool woken = (event->flags & GVL_COZ_FLAG_WOKEN) || coz_counters_take_woken();
        attribution_wants(event);
        if (part->clock.phase == VIRTUAL_BLOCKED) part->wanted_at = event->time_ns;
        virtual_clock_wants(&experiment.clock, &part->clock, woken, event->time_ns);
    } else if (event->type == GVL_COZ_ACQUIRE_EXIT) {
        on_acquired(part, event);
    } else if (event->type == GVL_COZ_RELEASE) {
        on_released(part, event);
    } else {
        leave(part, event->time_ns);
    }
    delays_wake_next(event->time_ns);
}

/* Hook context. */
static void on_event(const gvl_coz_event *event, void *unused) {
    if (!take(&experiment.lock)) return;

    thread_record *record = event_record(event);
    if (event->type == GVL_COZ_THREAD_START) {
        join(record, clock_now());
    } else if (record->part.joined) {
        follow(&record->part, event);
    } else if (record->part.exempt && event->type == GVL_COZ_RELEASE) {
        virtual_clock_released(&experiment.clock, NULL, event->time_ns);
    }
    give(&experiment.lock);
}

static void join_known_threads(void) {
    if (!take(&registry.lock)) return;
    if (take(&experiment.lock)) {
        int64_t now = clock_now();
        for (thread_record *each = registry.live.first; each; each = each->next) join(each, now);
        give(&experiment.lock);
    }
    give(&registry.lock);
}

gvl_coz_status experiment_begin_profile(void) {
    tally_free(experiment.counts);
    experiment.counts = calloc(1, sizeof(tally));
    if (!experiment.counts) fault("out of memory");

    gvl_coz_status status = faulted() ? GVL_COZ_ERROR_FAULT : timers_hold(HOLD_PROFILE);
    if (status != GVL_COZ_OK) return status;

    hook_current_thread();
    experiment.clock = (virtual_clock){0};
    experiment.saw_fiber_scheduler = experiment.paced = false;
    experiment.unit_delay_cap = NEVER;
    coz_counters_collect(NULL);
    experiment_switch(&(experiment_plan){0});
    experiment_open_window();
    status = blame_hold(HOLD_PROFILE);
    if (status == GVL_COZ_OK) {
        status =
            hook_subscribe(GVL_COZ_ALL_EVENTS | HOOK_LIST_TRUSTED, on_event, NULL, &subscription);
    }
    if (status != GVL_COZ_OK) {
        blame_release(HOLD_PROFILE);
        timers_release(HOLD_PROFILE);
        return status;
    }
    join_known_threads();
    experiment.profile_number++;
    experiment.profiling = true;
    return GVL_COZ_OK;
}

static void note_delaying(bool delaying) {
    experiment.delay_phase += (experiment.delay_phase & 1) != delaying;
}

void experiment_end_profile(void) {
    if (!experiment.profiling) return;

    experiment.profiling = false;
    note_delaying(false);
    hook_unsubscribe(subscription);
    attribution_stop_sampling();
    if (take(&experiment.lock)) {
        FOR_EACH_PARTICIPANT (each) {
            delays_cancel(each);
            each->joined = false;
        }
        experiment.clock = (virtual_clock){0};
        tally_free(experiment.counts);
        experiment.counts = NULL;
        give(&experiment.lock);
    }
    blame_release(HOLD_PROFILE);
    timers_release(HOLD_PROFILE);
}

void experiment_exempt_current_thread(void) {
    thread_record *record = hook_current_thread();
    if (!record || !take(&experiment.lock)) return;

    if (record->part.joined) {
        /* Its releases will go unseen, so the sampler must let go of it now. */
        attribution_releasing(&record->part, clock_now());
        leave(&record->part, clock_now());
    }
    record->part.exempt = true;
    give(&experiment.lock);
}

static virtual_mode mode_for(const experiment_plan *plan) {
    if (plan->aim == AIM_GVL) return VIRTUAL_NO_GVL;
    bool held_back = plan->aim == AIM_NOTHING || experiment.paced;
    return held_back && plan->speedup > 0 ? VIRTUAL_PLACEBO : VIRTUAL_SPEEDUP;
}

void experiment_switch(const experiment_plan *plan) {
    if (!take(&experiment.lock)) return;

    int64_t now = clock_now();
    experiment.number++;
    experiment.pays = plan->pays;
    experiment.deadline = now + plan->time_limit;
    experiment.window.capped = false;
    experiment.aim = plan->aim;
    if (plan->aim == AIM_REGION) {
        experiment.region = name_table_number(&experiment.counts->region_names, 0, &plan->region);
    }
    if (experiment.clock.speedup > 0) experiment.undelayed_since = now;
    note_delaying(plan->speedup > 0);
    virtual_clock_switch(&experiment.clock, plan->speedup, mode_for(plan), now);
    FOR_EACH_PARTICIPANT (each) {
        follow_target(each, now);
        experiment_follow_idleness(each, open_units(each), now);
        delays_cancel(each);
    }
    give(&experiment.lock);
    if (experiment.profiling && coz_counters_need_ticks()) sampler_start_ticking(HOLD_PROFILE);
}

void experiment_retarget(void) {
    if (!take(&experiment.lock)) return;

    int64_t now = clock_now();
    call_tree_retarget(stacks);
    FOR_EACH_PARTICIPANT (each) follow_target(each, now);
    delays_wake_next(now);
    give(&experiment.lock);
}

void experiment_open_window(void) {
    if (!take(&experiment.lock)) return;

    int64_t now = clock_now();
    experiment.opened_at = now;
    experiment.opened_at_virtual = virtual_clock_now(&experiment.clock, now);
    experiment.window = (window_totals){.capped = experiment.window.capped};
    coz_counters_collect(experiment.counts);
    tally_start_window(experiment.counts, now);
    FOR_EACH_PARTICIPANT (each) {
        occupancy_change(&each->work, 0, now);
        each->work.total = 0;
    }
    give(&experiment.lock);
}

static int64_t elapsed_in_window(int64_t now) {
    return virtual_clock_now(&experiment.clock, now) - experiment.opened_at_virtual;
}

static void update_tally(int64_t now) {
    coz_counters_collect(experiment.counts);
    tally_catch_up(experiment.counts, now);
}

int64_t experiment_glance(void) {
    if (!take(&experiment.lock)) return 0;

    int64_t now = clock_now();
    int64_t elapsed = elapsed_in_window(now);
    update_tally(now);
    give(&experiment.lock);
    return elapsed;
}

window_totals experiment_read_window(void) {
    if (!take(&experiment.lock)) return (window_totals){.capped = true};

    int64_t now = clock_now();
    window_totals totals = experiment.window;
    totals.real = now - experiment.opened_at;
    totals.elapsed = elapsed_in_window(now);
    totals.capped |= experiment.clock.speedup > 0 && now > experiment.deadline;
    FOR_EACH_PARTICIPANT (each) totals.work += work_in_window(each, now);
    update_tally(now);
    give(&experiment.lock);
    return totals;
}

/* The controller did not survive the fork, so neither does its profile. */
void experiment_after_fork(void) {
    succeeded(pthread_mutex_init(&experiment.lock, NULL));
    attribution_after_fork();
    coz_counters_after_fork();
    if (experiment.profiling) hook_unsubscribe(subscription);
    experiment.profiling = false;
    note_delaying(false);
}
