/* Loads the extension. It installs nothing but a fork handler until something is started. */
#include "bindings/bindings.h"
#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/base/identity.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/blame/blame.h"
#include "vm/experiment/experiment.h"
#include "vm/recorder/recorder.h"
#include "vm/timers/timers.h"

static void prepare_to_fork(void) {
    sampler_before_fork();
    hook_before_fork();
}

static void resume_in_parent(void) {
    hook_resume_after_fork();
    sampler_resume_after_fork();
}

/* Through pthread_atfork, because Process.daemon bypasses Process._fork. Locks come first. */
static void start_clean_in_child(void) {
    clock_after_fork();
    registry_after_fork();
    hook_after_fork();
    sampler_after_fork();
    stacks_after_fork();
    experiment_after_fork();
    recorder_after_fork();
    blame_after_fork();
    timers_after_fork();
}

RUBY_FUNC_EXPORTED void Init_gvl_coz(void) {
    registry_init();
    hook_init();
    identity_init();
    stacks_init();
    blame_init();
    if (pthread_atfork(prepare_to_fork, resume_in_parent, start_clean_in_child) != 0) {
        fault("out of memory");
    }

    VALUE native = rb_define_module_under(rb_define_module("GvlCoz"), "Native");
    define_timer_methods(native);
    define_mark_methods(native);
    define_experiment_methods(native);
    define_stack_methods(native);
    define_machine_methods(native);
    define_recorder_methods(native);
    define_timeline_class(native);
    define_replay_classes(native);
}
