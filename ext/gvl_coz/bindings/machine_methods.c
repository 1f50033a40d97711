/* Socket and Etc would do, but loading a default gem can clash with the program's Gemfile. */
#include "bindings/bindings.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "support/helper_process.h"
#include "vm/base/hurry.h"

static VALUE native_hostname(VALUE self) {
    char name[_POSIX_HOST_NAME_MAX + 1] = {0};
    return gethostname(name, sizeof name - 1) == 0 ? rb_utf8_str_new_cstr(name) : Qnil;
}

static VALUE native_cores(VALUE self) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return INT2FIX(CPU_COUNT(&allowed));
#endif
    return LONG2NUM(later(sysconf(_SC_NPROCESSORS_ONLN), 1));
}

static VALUE native_start_helper(VALUE self, VALUE words, VALUE seconds) {
    unsigned limit = NUM2UINT(seconds);
    Check_Type(words, T_STRING);
    bool started = helper_process_start(RSTRING_PTR(words), (size_t)RSTRING_LEN(words), limit);
    return started ? Qtrue : Qfalse;
}

static VALUE native_helper_running_p(VALUE self) {
    return helper_process_running() ? Qtrue : Qfalse;
}

static VALUE end_hurry(VALUE unused) {
    hurry_end();
    return Qnil;
}

static VALUE native_hurry(VALUE self, VALUE own_threads) {
    hurry_prepare(own_threads);
    hurry_begin();
    return rb_ensure(rb_yield, Qnil, end_hurry, Qnil);
}

static VALUE resume_hurry(VALUE unused) {
    hurry_resume();
    return Qnil;
}

static VALUE native_unhurried(VALUE self) {
    hurry_pause();
    return rb_ensure(rb_yield, Qnil, resume_hurry, Qnil);
}

void define_machine_methods(VALUE native) {
    rb_define_singleton_method(native, "hurry", native_hurry, 1);
    rb_define_singleton_method(native, "unhurried", native_unhurried, 0);
    rb_define_singleton_method(native, "start_helper", native_start_helper, 2);
    rb_define_singleton_method(native, "helper_running?", native_helper_running_p, 0);
    rb_define_singleton_method(native, "hostname", native_hostname, 0);
    rb_define_singleton_method(native, "cores", native_cores, 0);
}
