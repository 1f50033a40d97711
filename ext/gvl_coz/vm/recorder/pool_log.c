#include "vm/recorder/pool_log.h"

#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/recorder/recorder.h"

/* A busy queue would flood the recording, and a few offers tell as much as all of them. */
#define OFFER_PERIOD (10 * MICROSECOND)
#define SAME_OFFER_PERIOD (200 * MICROSECOND)
#define OFFER_STACK_PERIOD (10 * MILLISECOND)

static thread_record *recorded_thread(void) {
    return in_main_ractor() && recorder_running() ? hook_current_thread() : NULL;
}

void pool_log_use(pool_action action, uint64_t pool, uint64_t size, uint64_t flags) {
    thread_record *thread = recorded_thread();
    if (!thread) return;

    thread->recorded.inside_pool = action == POOL_ASKED || action == POOL_GIVING;
    if (action == POOL_GIVING) return;

    recorder_add(
        &(recorded_event){EVENT_POOL, clock_now(), thread->id, {action, pool, size, flags}});
}

void pool_log_offer(uint64_t object, uint64_t length) {
    thread_record *thread = recorded_thread();
    if (!thread || thread->recorded.inside_pool) return;

    recorder_share *share = &thread->recorded;
    int64_t now = clock_now();
    if (now - share->offered_at < (object == share->offered ? SAME_OFFER_PERIOD : OFFER_PERIOD))
        return;

    bool with_stack = now - share->offer_stack_at >= OFFER_STACK_PERIOD;
    if (with_stack) share->offer_stack_at = now;
    share->offered = object;
    share->offered_at = now;
    uint32_t stack = with_stack ? recorder_stack(thread) : 0;
    recorder_add(&(recorded_event){EVENT_OFFER, now, thread->id, {object, length, stack}});
}
