#include "vm/base/hook.h"

#include <ruby/ractor.h>
#include <ruby/thread.h>
#include <ruby/version.h>
#include <sched.h>
#include <signal.h>

#include "vm/base/clock.h"
#include "vm/base/sampler.h"

/* Inlined into one function, every event would save the registers that the rarest needs. */
#define SEPARATE __attribute__((noinline))
/* Left to itself, the compiler shares one dispatch, which then tests what each caller knows. */
#define INLINED inline __attribute__((always_inline))
#define RARE __attribute__((noinline, cold))

static hook_list subscribers = HOOK_LIST_INITIALIZER;
static rb_ractor_local_key_t main_ractor_key;
static rb_internal_thread_event_hook_t *vm_hook;
static atomic_bool listening;
static int64_t listening_since;

/*
 * Before Ruby 4.0 a forked child can inherit the VM's hook lock with a reader that will never
 * leave. So a child keeps the hook that it inherited, and `listening` alone turns it off.
 */
static bool inherited;
static _Thread_local bool installed_to_fork;
static atomic_int events_without_gvl;

/* The thread that the latest event was about. Tells whether anything came between two events. */
static thread_record *_Atomic latest;

bool in_main_ractor(void) { return rb_ractor_local_storage_value(main_ractor_key) == Qtrue; }

static inline gvl_coz_status checked(gvl_coz_status status) {
    if (status == GVL_COZ_ERROR_FAULT) fault("a lock failed");
    return status;
}

/* Only the holder of the main Ractor's GVL changes the list, so its own events need no lock. */
static INLINED void dispatch(thread_record *record, uint32_t type, uint32_t flags, int64_t time,
                             int64_t since, bool on_holder) {
    bool waited = type == GVL_COZ_ACQUIRE_EXIT && time > since;
    bool may_wait = type == GVL_COZ_ACQUIRE_ENTER && !record->alone;
    uint32_t audience =
        type | (waited ? HOOK_LIST_WAIT_ENDED : 0) | (may_wait ? HOOK_LIST_MAY_WAIT : 0);
    if (!hook_list_wants(&subscribers, audience)) return;

    VALUE thread = atomic_load_explicit(&record->thread, memory_order_relaxed);
    hook_event event = {{sizeof(gvl_coz_event), type, flags, time, since, record->id, thread},
                        record};
    if (on_holder) {
        hook_list_call(&subscribers, audience, &event.event);
    } else {
        checked(hook_list_dispatch(&subscribers, audience, &event.event));
    }
}

static inline void emit(void *record, uint32_t type, int64_t time, int64_t since) {
    dispatch(record, type, 0, time, since, false);
}

static inline void emit_on_holder(void *record, uint32_t type, int64_t time, int64_t since) {
    dispatch(record, type, 0, time, since, true);
}

static inline void emit_woken(void *record, uint32_t type, int64_t time, int64_t since) {
    dispatch(record, type, type == GVL_COZ_ACQUIRE_ENTER ? GVL_COZ_FLAG_WOKEN : 0, time, since,
             false);
}

static inline void emit_preempted(void *record, uint32_t type, int64_t time, int64_t since) {
    dispatch(record, type, type == GVL_COZ_ACQUIRE_EXIT ? GVL_COZ_FLAG_PREEMPTED : 0, time, since,
             true);
}

/* Start and exit are dispatched under the registry's lock, so no other event can overtake them. */
static RARE thread_record *find_or_create(VALUE thread, bool is_new) {
    if (!take(&registry.lock)) return NULL;

    thread_record *record = registry_find(thread);
    if (!record && listening && (record = registry_allocate(thread))) {
        int64_t since = is_new ? clock_now() : listening_since;
        thread_state_set(&record->state, is_new ? PHASE_BLOCKED : PHASE_UNSEEN, since);
        emit(record, GVL_COZ_THREAD_START, since, since);
        registry_publish(record);
    }
    give(&registry.lock);
    return record;
}

static inline thread_record *record_of(VALUE thread) {
    thread_record *record = registry_peek(thread);
    return record ? record : find_or_create(thread, false);
}

static void emit_exit(thread_record *record) {
    int64_t since = thread_state_since(&record->state);
    emit(record, GVL_COZ_THREAD_EXIT, later(clock_now(), since), since);
}

/* Only a thread itself can tell which Ractor it is in, so this waits until it runs. */
static RARE bool learn_ractor(VALUE thread) {
    bool is_main = in_main_ractor();
    if (!is_main) sampler_avoid_ractors();
    if (!take(&registry.lock)) return false;

    thread_record *record = registry_find(thread);
    if (record) record->ractor = is_main ? RACTOR_MAIN : RACTOR_OTHER;
    if (record && !is_main) emit_exit(record);
    give(&registry.lock);
    return is_main;
}

static inline thread_record *own_record(VALUE thread) {
    thread_record *record = record_of(thread);
    if (!record) return NULL;

    ractor_kind ractor = atomic_load_explicit(&record->ractor, memory_order_relaxed);
    bool is_main = ractor == RACTOR_MAIN || (ractor == RACTOR_UNKNOWN && learn_ractor(thread));
    return is_main ? record : NULL;
}

static inline bool becomes_latest(thread_record *record) {
    bool already = atomic_load_explicit(&latest, memory_order_relaxed) == record;
    if (!already) atomic_store_explicit(&latest, record, memory_order_relaxed);
    return already;
}

/* Under the lock, because hook_adopt may be doing the same on another thread. */
static RARE void first_ready(thread_record *record, int64_t time) {
    if (!take(&registry.lock)) return;
    if (thread_state_phase(&record->state) == PHASE_UNSEEN) {
        thread_state_ready(&record->state, time, emit, record);
    }
    give(&registry.lock);
}

static SEPARATE void on_ready(VALUE thread) {
    thread_record *record = record_of(thread);
    if (!record || atomic_load_explicit(&record->ractor, memory_order_relaxed) == RACTOR_OTHER) {
        return;
    }
    record->asked_itself = record->released_on == native_thread();
    record->asked_right_after_release = becomes_latest(record) && record->asked_itself;
    record->alone &= record->asked_right_after_release;
    if (RB_LIKELY(record->asked_itself)) {
        thread_state_ready(&record->state, clock_now(), emit, record);
    } else if (thread_state_phase(&record->state) == PHASE_UNSEEN) {
        first_ready(record, clock_now());
    } else {
        thread_state_ready(&record->state, clock_now(), emit_woken, record);
    }
}

static SEPARATE void on_resumed(VALUE thread) {
    thread_record *record = own_record(thread);
    if (!record) return;

    record->alone = becomes_latest(record) && record->asked_itself;
    if (RB_LIKELY(record->alone)) {
        /* Nobody released the GVL since it asked, so the GVL was free: spare the clock. */
        thread_state_resumed(&record->state, thread_state_since(&record->state), emit_on_holder,
                             record);
    } else if (record->asked_right_after_release && ruby_thread_has_gvl_p()) {
        thread_state_resumed(&record->state, clock_now(), emit_preempted, record);
    } else {
        thread_state_resumed(&record->state, clock_now(), emit_on_holder, record);
    }
    record->asked_itself = record->asked_right_after_release = false;
}

static INLINED void release_on_holder(thread_record *record) {
    record->released_on = native_thread();
    thread_state_step(&record->state, PHASE_BLOCKED, GVL_COZ_RELEASE, clock_now(), emit_on_holder,
                      record);
}

static SEPARATE void on_suspended(VALUE thread) {
    thread_record *record = own_record(thread);
    if (!record) return;

    record->alone &= becomes_latest(record);
    if (RB_LIKELY(thread_state_phase(&record->state) == PHASE_HOLDING)) {
        release_on_holder(record);
    } else {
        /* The VM may be repeating itself, so the thread may no longer have the GVL. */
        record->released_on = native_thread();
        thread_state_suspended(&record->state, clock_now(), emit, record);
    }
}

static RARE void on_exited(VALUE thread) {
    if (!take(&registry.lock)) return;

    thread_record *record = registry_find(thread);
    if (record) {
        if (record->ractor != RACTOR_OTHER) emit_exit(record);
        record->alone = false;
        registry_retire(record);
    }
    give(&registry.lock);
}

static SEPARATE void on_ready_counted(VALUE thread) {
    events_without_gvl++;
    if (listening) on_ready(thread);
    events_without_gvl--;
}

static inline bool is_listening(void) { return listening && !faulted(); }

static SEPARATE void on_any_event(rb_event_flag_t event,
                                  const rb_internal_thread_event_data_t *data) {
    if (event == (RUBY_INTERNAL_THREAD_EVENT_SUSPENDED)) {
        on_suspended(data->thread);
    } else if (event == (RUBY_INTERNAL_THREAD_EVENT_RESUMED)) {
        on_resumed(data->thread);
    } else if (event == (RUBY_INTERNAL_THREAD_EVENT_READY)) {
        inherited ? on_ready_counted(data->thread) : on_ready(data->thread);
    } else if (event == (RUBY_INTERNAL_THREAD_EVENT_STARTED)) {
        find_or_create(data->thread, true);
    } else if (event == (RUBY_INTERNAL_THREAD_EVENT_EXITED)) {
        on_exited(data->thread);
    }
}

/*
 * These three do what on_suspended, on_ready and on_resumed would for a thread that has the GVL to
 * itself, with no lookup and few tests. Each returns false unless its case is the plain one.
 */
static INLINED bool suspended_alone(thread_record *record) {
    if (RB_UNLIKELY(thread_state_phase(&record->state) != PHASE_HOLDING)) return false;

    release_on_holder(record);
    return true;
}

static INLINED bool ready_alone(thread_record *record) {
    if (RB_UNLIKELY(inherited || record->released_on != native_thread() ||
                    thread_state_phase(&record->state) != PHASE_BLOCKED ||
                    hook_list_wants(&subscribers, GVL_COZ_ACQUIRE_ENTER))) {
        return false;
    }
    record->asked_itself = record->asked_right_after_release = true;
    int64_t now = later(clock_now(), thread_state_since(&record->state));
    thread_state_set(&record->state, PHASE_WAITING, now);
    return true;
}

static INLINED bool resumed_alone(thread_record *record) {
    if (RB_UNLIKELY(!record->asked_itself || thread_state_phase(&record->state) != PHASE_WAITING ||
                    hook_list_wants(&subscribers, GVL_COZ_ACQUIRE_EXIT))) {
        return false;
    }
    record->asked_itself = record->asked_right_after_release = false;
    thread_state_set(&record->state, PHASE_HOLDING, thread_state_since(&record->state));
    return true;
}

/* Hook context: the scheduler lock is held, so nothing here may block or allocate from Ruby. */
static void on_vm_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
                        void *unused) {
    if (RB_UNLIKELY(!is_listening())) return;

    thread_record *record = atomic_load_explicit(&latest, memory_order_relaxed);
    VALUE thread = record ? atomic_load_explicit(&record->thread, memory_order_relaxed) : 0;
    if (RB_LIKELY(thread == data->thread && record && record->alone)) {
        if (event == (RUBY_INTERNAL_THREAD_EVENT_RESUMED) && resumed_alone(record)) return;
        if (event == (RUBY_INTERNAL_THREAD_EVENT_READY) && ready_alone(record)) return;
        if (event == (RUBY_INTERNAL_THREAD_EVENT_SUSPENDED) && suspended_alone(record)) return;
    }
    on_any_event(event, data);
}

static void install(void) {
    vm_hook = rb_internal_thread_add_event_hook(on_vm_event, RUBY_INTERNAL_THREAD_EVENT_MASK, NULL);
}

static void uninstall(void) {
    rb_internal_thread_remove_event_hook(vm_hook);
    vm_hook = NULL;
}

static void start_listening(void) {
    clock_choose_source();
    listening_since = clock_now();
    listening = true;
    if (!vm_hook) install();
}

static void stop_listening(void) {
    listening = false;
    if (inherited) {
        while (events_without_gvl) sched_yield();
    } else {
        uninstall();
    }
    if (!take(&registry.lock)) return;
    registry_clear();
    give(&registry.lock);
}

gvl_coz_status hook_subscribe(uint32_t events, gvl_coz_callback callback, void *data,
                              gvl_coz_subscription *subscription) {
    if (faulted()) return GVL_COZ_ERROR_FAULT;

    gvl_coz_status status =
        checked(hook_list_add(&subscribers, events, callback, data, subscription));
    if (status == GVL_COZ_OK && !listening) start_listening();
    return status;
}

gvl_coz_status hook_unsubscribe(gvl_coz_subscription subscription) {
    gvl_coz_status status = checked(hook_list_remove(&subscribers, subscription));
    if (status == GVL_COZ_OK && subscribers.count == 0) stop_listening();
    return status;
}

bool hook_installed(void) { return inherited ? listening : vm_hook != NULL; }

thread_record *hook_current_thread(void) {
    thread_record *record = is_listening() ? own_record(rb_thread_current()) : NULL;
    if (record) thread_state_running(&record->state, emit, record);
    return record;
}

thread_record *hook_adopt(VALUE live_thread, bool runnable) {
    thread_record *record = is_listening() ? record_of(live_thread) : NULL;
    if (!record) return NULL;

    record->ractor = RACTOR_MAIN;
    if (runnable) first_ready(record, listening_since);
    return record;
}

bool hook_has_main_gvl(void) { return ruby_thread_has_gvl_p() && in_main_ractor(); }

static gvl_coz_status may_change_subscribers(void) {
    if (hook_list_in_callback()) return GVL_COZ_ERROR_IN_CALLBACK;
    return hook_has_main_gvl() ? GVL_COZ_OK : GVL_COZ_ERROR_NO_GVL;
}

gvl_coz_status gvl_coz_subscribe(uint32_t abi_version, uint32_t events, gvl_coz_callback callback,
                                 void *data, gvl_coz_subscription *subscription) {
    if (abi_version == 0 || abi_version > GVL_COZ_ABI_VERSION) return GVL_COZ_ERROR_ABI;
    if (events & ~(uint32_t)GVL_COZ_ALL_EVENTS) return GVL_COZ_ERROR_ARGUMENT;

    gvl_coz_status status = may_change_subscribers();
    return status == GVL_COZ_OK ? hook_subscribe(events, callback, data, subscription) : status;
}

gvl_coz_status gvl_coz_unsubscribe(gvl_coz_subscription subscription) {
    gvl_coz_status status = may_change_subscribers();
    return status == GVL_COZ_OK ? hook_unsubscribe(subscription) : status;
}

void hook_init(void) {
    main_ractor_key = rb_ractor_local_storage_value_newkey();
    rb_ractor_local_storage_value_set(main_ractor_key, Qtrue);
}

/*
 * A thread that was on its way into the hook when it was removed may still count as a reader, so
 * the child of a process that ever had the hook must inherit one too.
 */
void hook_before_fork(void) {
    bool ever_installed = listening_since != 0;
    installed_to_fork =
        RUBY_API_VERSION_MAJOR < 4 && hook_has_main_gvl() && ever_installed && !vm_hook;
    if (!installed_to_fork) return;

    /* Ruby has blocked every signal, but this can start a GC, whose read barrier needs these. */
    sigset_t faults;
    sigset_t before;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, &before);
    install();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void hook_resume_after_fork(void) {
    if (installed_to_fork) uninstall();
}

void hook_after_fork(void) {
    inherited = vm_hook != NULL;
    events_without_gvl = 0;
    if (inherited) listening_since = clock_now();
    checked(hook_list_reset_lock(&subscribers));
}
