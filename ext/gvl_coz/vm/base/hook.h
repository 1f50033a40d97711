/* The one VM hook: it feeds each thread's state machine, whose events go to the hook list. */
#ifndef GVL_COZ_HOOK_H
#define GVL_COZ_HOOK_H

#include "core/hook_list.h"
#include "vm/base/registry.h"

/* What gvl_coz's own subscribers find behind the public event. */
typedef struct {
    gvl_coz_event event;
    thread_record *record;
} hook_event;

static inline thread_record *event_record(const gvl_coz_event *event) {
    return ((const hook_event *)event)->record;
}

/* Exported by every supported Ruby, but declared only by 4.0. */
int ruby_thread_has_gvl_p(void); /* NOLINT(readability-redundant-declaration) */

/* The builtin also compiles on Apple silicon, where its register does not belong to the thread. */
static inline uintptr_t native_thread(void) {
#if defined(HAVE_THREAD_POINTER) && defined(__linux__)
    return (uintptr_t)__builtin_thread_pointer();
#else
    return (uintptr_t)pthread_self();
#endif
}

/* With the GVL, in any Ractor. */
bool in_main_ractor(void);

/* On any thread, outside a callback. */
bool hook_has_main_gvl(void);

/* With the main Ractor's GVL. */
gvl_coz_status hook_subscribe(uint32_t events, gvl_coz_callback callback, void *data,
                              gvl_coz_subscription *subscription);
gvl_coz_status hook_unsubscribe(gvl_coz_subscription subscription);
bool hook_installed(void);

/* With the main Ractor's GVL. NULL while nobody subscribes, and after a fault. */
thread_record *hook_current_thread(void);
thread_record *hook_adopt(VALUE live_thread, bool runnable);

void hook_init(void);
void hook_before_fork(void);
void hook_resume_after_fork(void);
void hook_after_fork(void);

#endif
