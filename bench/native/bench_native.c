/* What the benchmarks cannot do in Ruby. */
#include <ruby.h>
#include <ruby/thread.h>

static void ignore(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
                   void *unused) {}

/* A VM hook that does nothing is the least that any GVL timer can cost. */
static VALUE with_empty_hook(VALUE self) {
    rb_internal_thread_event_hook_t *hook =
        rb_internal_thread_add_event_hook(ignore, RUBY_INTERNAL_THREAD_EVENT_MASK, NULL);
    VALUE value = rb_yield(Qnil);
    rb_internal_thread_remove_event_hook(hook);
    return value;
}

static __attribute__((noinline)) void *scramble(void *steps) {
    volatile uint64_t state = 1;
    for (long i = *(const long *)steps; i > 0; i--) state = state * 6364136223846793005ULL + 1;
    return NULL;
}

static VALUE scramble_without_gvl(VALUE self, VALUE count) {
    long steps = NUM2LONG(count);
    rb_thread_call_without_gvl(scramble, &steps, NULL, NULL);
    return Qnil;
}

static VALUE scramble_with_gvl(VALUE self, VALUE count) {
    long steps = NUM2LONG(count);
    scramble(&steps);
    return Qnil;
}

void Init_bench_native(void) {
    VALUE module = rb_define_module("BenchNative");
    rb_define_singleton_method(module, "with_empty_hook", with_empty_hook, 0);
    rb_define_singleton_method(module, "scramble_with_gvl", scramble_with_gvl, 1);
    rb_define_singleton_method(module, "scramble_without_gvl", scramble_without_gvl, 1);
}
