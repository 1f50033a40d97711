#include "vm/blame/blame.h"

#include "vm/base/activities.h"
#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/stacks.h"

#define BLAMED_EVENTS                                                                              \
    (HOOK_LIST_MAY_WAIT | HOOK_LIST_WAIT_ENDED | GVL_COZ_RELEASE | GVL_COZ_THREAD_EXIT |           \
     HOOK_LIST_TRUSTED)

static hold_set held_for;
static gvl_coz_subscription subscription;
static uint64_t epoch;
static int64_t started_at, unit_boundary_at;

/* Never held around a call that could allocate from Ruby. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static accounts *all;
static thread_record *arrivals;
static atomic_int unfinished_waits;

static inline bool anyone_waits(void) {
    return atomic_load_explicit(&unfinished_waits, memory_order_relaxed) != 0;
}

static void count_waits(int change) {
    atomic_store_explicit(&unfinished_waits, unfinished_waits + change, memory_order_relaxed);
}

static int account_of(thread_record *thread) {
    return accounts_for(all, thread, activity_region(&thread->doing));
}

static void arrive(thread_record *thread, int64_t since) {
    blame_share *share = &thread->blame;
    if (share->stage != NOT_WAITING) return;

    share->stage = ARRIVED;
    share->since = later(since, started_at);
    share->next_arrival = arrivals;
    arrivals = thread;
    count_waits(1);
}

static void charge(int holder, int64_t until) {
    for (thread_record **link = &arrivals; *link;) {
        blame_share *share = &(*link)->blame;
        if (share->since > until) {
            link = &share->next_arrival;
            continue;
        }
        share->stage = ADMITTED;
        share->victim = account_of(*link);
        ledger_wait_began(&all->book, share->victim, holder, share->since);
        *link = share->next_arrival;
    }
    ledger_charge(&all->book, holder, until);
}

static void stop_waiting(thread_record *thread) {
    blame_share *share = &thread->blame;
    if (share->stage == NOT_WAITING) return;

    if (share->stage == ADMITTED) {
        ledger_wait_ended(&all->book, share->victim);
    } else {
        thread_record **link = &arrivals;
        while (*link != thread) link = &(*link)->blame.next_arrival;
        *link = share->next_arrival;
    }
    share->stage = NOT_WAITING;
    count_waits(-1);
}

/* Takes the lock, unless it returns false. The holder may have announced a wait that never was. */
static bool lock_if_others_wait(thread_record *holder) {
    if (!take(&lock)) return false;

    stop_waiting(holder);
    if (anyone_waits()) return true;
    give(&lock);
    return false;
}

static void keep_if_long(thread_record *holder, int64_t began, int64_t now, bool releasing) {
    int64_t length = now - later(began, unit_boundary_at);
    if (length < SHORTEST_LONG_HOLD) return;

    int account = accounts_for(all, holder, NO_NAME);
    if (!long_holds_add(&all->holds[account], length)) return;

    all->stacks[account].depth = 0;
    if (stacks_readable && !holder->ending) accounts_keep_stack(all, account);
    if (releasing && ruby_thread_has_gvl_p()) holder->blame.just_ended = &all->holds[account];
}

static __attribute__((noinline)) void end_stretch(thread_record *holder, int64_t began, int64_t now,
                                                  bool releasing) {
    if (!lock_if_others_wait(holder)) return;

    charge(account_of(holder), now);
    keep_if_long(holder, began, now, releasing);
    give(&lock);
}

static void on_may_wait(thread_record *thread, const gvl_coz_event *event) {
    blame_share *share = &thread->blame;
    /* Others were waiting, so it asked again before any of them ran only if it was preempted. */
    if (share->just_ended) share->just_ended->inside |= thread->asked_right_after_release;
    share->just_ended = NULL;
    arrive(thread, event->time_ns);
}

/* The timers hear of each event first, so the stopwatch is up to date. */
static void on_wait_ended(thread_record *thread, const gvl_coz_event *event) {
    arrive(thread, event->since_ns);
    charge(ACCOUNT_HANDOVER, later(event->time_ns, thread->blame.since));
    ledger_add(&all->book, ACCOUNT_HANDOVER, thread->blame.victim, thread->watch.head_start);
    stop_waiting(thread);
}

static void on_exit_of(thread_record *thread) {
    int victim = thread->blame.victim;
    bool has_own_row = thread->blame.stage == ADMITTED && victim < PROVISIONAL_ACCOUNTS;
    stop_waiting(thread);
    if (has_own_row && thread->ractor != RACTOR_MAIN) ledger_forget_waits(&all->book, victim);
}

static __attribute__((noinline)) void on_rare_event(const gvl_coz_event *event) {
    if (!take(&lock)) return;

    if (event->type == GVL_COZ_ACQUIRE_ENTER) {
        on_may_wait(event_record(event), event);
    } else if (event->type == GVL_COZ_ACQUIRE_EXIT) {
        on_wait_ended(event_record(event), event);
    } else {
        on_exit_of(event_record(event));
    }
    give(&lock);
}

/* Hook context. A thread that has the GVL to itself comes here once a cycle, at its release. */
static void on_event(const gvl_coz_event *event, void *unused) {
    if (event->type != GVL_COZ_RELEASE) {
        on_rare_event(event);
    } else if (anyone_waits()) {
        end_stretch(event_record(event), event->since_ns, event->time_ns, true);
    }
}

void blame_boundary(thread_record *holder, int64_t now) {
    if (!anyone_waits() || !lock_if_others_wait(holder)) return;

    charge(account_of(holder), now);
    give(&lock);
}

void blame_unit_boundary(thread_record *holder, int64_t now) {
    if (anyone_waits()) end_stretch(holder, thread_state_since(&holder->state), now, false);
    unit_boundary_at = now;
}

void blame_unit_changed(thread_record *owner) {
    if (!subscription || !owner->blame.has_unit_account || !take(&lock)) return;

    accounts_settle_unit(all, owner);
    give(&lock);
}

void blame_gc(thread_record *holder, bool entering, int64_t now) {
    if (!anyone_waits() || !lock_if_others_wait(holder)) return;

    charge(entering ? account_of(holder) : ACCOUNT_GC, now);
    give(&lock);
}

void blame_name_finished_threads(void) {
    if (!subscription || !take(&lock)) return;

    accounts_settle(all, true);
    give(&lock);
}

bool blame_read(int64_t now, blame_reading *reading) {
    thread_record *holder = subscription ? hook_current_thread() : NULL;
    if (!holder) return false;

    blame_boundary(holder, now);
    if (!take(&lock)) return false;
    accounts_settle(all, false);
    reading->all = all;
    reading->cells = ledger_cells(&all->book, &reading->count);
    give(&lock);
    if (all->frames) frames_name_c_methods(all->frames);
    return reading->cells != NULL;
}

/* Only a thread's own events clear its share, so this goes before the subscription. */
static void clear_shares(void) {
    if (!take(&registry.lock)) return;
    for (thread_record *each = registry.live.first; each; each = each->next) {
        each->blame = (blame_share){0};
    }
    give(&registry.lock);
}

static void admit_those_waiting(void) {
    if (!take(&registry.lock)) return;
    if (take(&lock)) {
        for (thread_record *each = registry.live.first; each; each = each->next) {
            if (each->ractor != RACTOR_OTHER && thread_state_phase(&each->state) == PHASE_WAITING) {
                arrive(each, thread_state_since(&each->state));
            }
        }
        give(&lock);
    }
    give(&registry.lock);
}

static void forget_all(void) {
    if (all) frames_free(all->frames);
    free(all);
    all = NULL;
    arrivals = NULL;
    unfinished_waits = 0;
}

static bool open_ledger(void) {
    all = calloc(1, sizeof *all);
    if (!all) fault("out of memory");
    epoch++;
    started_at = unit_boundary_at = clock_now();
    if (all) all->book.charged_to = started_at;
    return all != NULL;
}

gvl_coz_status blame_hold(hold_reason reason) {
    if (!subscription) {
        if (!open_ledger()) return GVL_COZ_ERROR_FAULT;
        clear_shares();
        gvl_coz_status status = hook_subscribe(BLAMED_EVENTS, on_event, NULL, &subscription);
        if (status != GVL_COZ_OK) {
            forget_all();
            return status;
        }
        admit_those_waiting();
    }
    activities_hold(reason);
    held_for |= reason;
    return GVL_COZ_OK;
}

void blame_release(hold_reason reason) {
    if (!(held_for & reason)) return;

    activities_release(reason);
    held_for &= ~(hold_set)reason;
    if (held_for) return;

    hook_unsubscribe(subscription);
    subscription = 0;
    if (!faulted()) forget_all();
}

uint64_t blame_epoch(void) { return epoch; }

/* It marks nothing. */
static void forget_addresses(void *unused) {
    if (all && all->frames) frames_forget_addresses(all->frames);
}

void blame_init(void) {
    static const rb_data_type_t type = {.wrap_struct_name = "gvl_coz/blame",
                                        .function = {.dmark = forget_addresses}};
    rb_gc_register_mark_object(TypedData_Wrap_Struct(0, &type, &all));
}

/* A child that is still started counts from zero. */
void blame_after_fork(void) {
    succeeded(pthread_mutex_init(&lock, NULL));
    blame_release(HOLD_PROFILE);
    if (!subscription) return;

    forget_all();
    open_ledger();
}
