#include "bindings/bindings.h"
#include "vm/experiment.h"
#include "vm/identity.h"
#include "vm/marks.h"

/* Accepts whatever the marks accept while no profile runs. */
static VALUE check_name(VALUE name) {
    if (RB_SYMBOL_P(name) || RB_TYPE_P(name, T_STRING)) return name;

    VALUE symbol = rb_check_convert_type(name, T_SYMBOL, "Symbol", "to_sym");
    if (!NIL_P(symbol)) return symbol;
    rb_raise(rb_eTypeError, "a name must be a Symbol or String, not %" PRIsVALUE,
             rb_obj_class(name));
}

static short_name to_name(VALUE text) {
    short_name name;
    identity_copy_name(&name, check_name(text));
    return name;
}

static VALUE native_marking_p(VALUE self, VALUE name) {
    check_name(name);
    return experiment.profiling ? Qtrue : Qfalse;
}

static VALUE native_progress(VALUE self, VALUE point) {
    short_name name = to_name(point);
    marks_progress(&name);
    return Qnil;
}

static VALUE native_begin_unit(VALUE self) {
    unit_stamp stamp = marks_begin_unit();
    return rb_assoc_new(ULL2NUM(stamp.experiment_number), LL2NUM(stamp.time));
}

static VALUE native_finish_unit(VALUE self, VALUE stamp, VALUE point, VALUE label) {
    Check_Type(stamp, T_ARRAY);
    unit_stamp began = {NUM2ULL(rb_ary_entry(stamp, 0)), NUM2LL(rb_ary_entry(stamp, 1))};
    short_name point_name = to_name(point);
    short_name label_name;
    if (!NIL_P(label)) label_name = to_name(label);
    marks_finish_unit(began, &point_name, NIL_P(label) ? NULL : &label_name);
    return Qnil;
}

static VALUE run_block(VALUE unused) { return rb_yield_values(0); }

static VALUE leave_region(VALUE token) {
    marks_leave_region(*(const mark_token *)token);
    return Qnil;
}

static VALUE leave_idle(VALUE token) {
    marks_leave_idle(*(const mark_token *)token);
    return Qnil;
}

/* In C, so that no asynchronous exception can come between entering and the ensure. */
static VALUE native_region(VALUE self, VALUE region) {
    short_name name = to_name(region);
    mark_token token = marks_enter_region(&name);
    return rb_ensure(run_block, Qnil, leave_region, (VALUE)&token);
}

static VALUE native_idle(VALUE self) {
    mark_token token = marks_enter_idle();
    return rb_ensure(run_block, Qnil, leave_idle, (VALUE)&token);
}

void define_mark_methods(VALUE native) {
    rb_ext_ractor_safe(true);
    rb_define_singleton_method(native, "marking?", native_marking_p, 1);
    rb_define_singleton_method(native, "progress", native_progress, 1);
    rb_define_singleton_method(native, "begin_unit", native_begin_unit, 0);
    rb_define_singleton_method(native, "finish_unit", native_finish_unit, 3);
    rb_define_singleton_method(native, "region", native_region, 1);
    rb_define_singleton_method(native, "idle", native_idle, 0);
    rb_ext_ractor_safe(false);
}
