/* Loads the extension. It installs nothing but a fork handler until something is started. */
#include "bindings/bindings.h"
#include "vm/wiring/wiring.h"

RUBY_FUNC_EXPORTED void Init_gvl_coz(void) {
    wiring_init();

    VALUE native = rb_define_module_under(rb_define_module("GvlCoz"), "Native");
    define_timer_methods(native);
    define_mark_methods(native);
    define_served_unit_class(native);
    define_query_methods(native);
    define_text_methods(native);
    define_experiment_methods(native);
    define_stack_methods(native);
    define_stack_sum_methods(native);
    define_machine_methods(native);
    define_recorder_methods(native);
    define_unit_sum_methods(native);
    define_private_file_class(native);
    define_written_key_methods(native);
    define_timeline_class(native);
    define_timeline_join(native);
    define_timeline_costs(native);
    define_replay_classes(native);
}
