/* A VM hook that does nothing: the least that any GVL timer can cost. */
#include <ruby.h>
#include <ruby/thread.h>

static rb_internal_thread_event_hook_t *hook;

static void ignore(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
                   void *unused) {}

static VALUE measure(VALUE self) {
    hook = rb_internal_thread_add_event_hook(ignore, RUBY_INTERNAL_THREAD_EVENT_MASK, NULL);
    VALUE value = rb_yield(Qnil);
    rb_internal_thread_remove_event_hook(hook);
    return value;
}

void Init_empty_hook(void) {
    rb_define_singleton_method(rb_define_module("EmptyHook"), "measure", measure, 0);
}
