#include "bindings/bindings.h"
#include "vm/base/identity.h"
#include "vm/wiring/marks.h"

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

static VALUE native_followed_p(VALUE self) { return marks_followed() ? Qtrue : Qfalse; }

static VALUE native_marking_p(VALUE self, VALUE name) {
    check_name(name);
    return native_followed_p(self);
}

static VALUE native_progress(VALUE self, VALUE point) {
    short_name name = to_name(point);
    marks_progress(&name);
    return Qnil;
}

static VALUE native_begin_unit(VALUE self, VALUE point) {
    short_name name = to_name(point);
    unit_mark unit = marks_begin_unit(&name);
    return rb_str_new((const char *)&unit, sizeof unit);
}

static unit_mark to_unit(VALUE state) {
    unit_mark unit;
    Check_Type(state, T_STRING);
    if (RSTRING_LEN(state) != sizeof unit) rb_raise(rb_eArgError, "bad unit");
    memcpy(&unit, RSTRING_PTR(state), sizeof unit);
    return unit;
}

static VALUE native_label_unit(VALUE self, VALUE state, VALUE label) {
    short_name name = to_name(label);
    unit_mark unit = to_unit(state);
    marks_label_unit(&unit, &name);
    return Qnil;
}

static VALUE native_finish_unit(VALUE self, VALUE state, VALUE point, VALUE label, VALUE arrival) {
    unit_mark unit = to_unit(state);
    int64_t arrived_at = NIL_P(arrival) ? NEVER : to_nanoseconds(arrival);
    short_name point_name = to_name(point);
    short_name label_name;
    if (!NIL_P(label)) label_name = to_name(label);
    marks_finish_unit(&unit, &point_name, NIL_P(label) ? NULL : &label_name, arrived_at);
    return Qnil;
}

static VALUE run_block(VALUE unused) { return rb_yield_values(0); }

static VALUE leave(VALUE mark) {
    marks_leave((const region_mark *)mark);
    return Qnil;
}

/* In C, so that no asynchronous exception can come between entering and the ensure. */
static VALUE yield_inside(const short_name *name) {
    region_mark mark = marks_enter(name);
    return rb_ensure(run_block, Qnil, leave, (VALUE)&mark);
}

static VALUE native_region(VALUE self, VALUE region) {
    short_name name = to_name(region);
    return yield_inside(&name);
}

static VALUE native_idle(VALUE self) { return yield_inside(NULL); }

/* Notifications have a start and a finish, and no block between them. */
static VALUE native_enter_event(VALUE self, VALUE region) {
    short_name name = to_name(region);
    marks_enter(&name);
    return Qnil;
}

static VALUE native_leave_event(VALUE self, VALUE region) {
    short_name name = to_name(region);
    marks_leave_named(&name);
    return Qnil;
}

void define_mark_methods(VALUE native) {
    rb_ext_ractor_safe(true);
    rb_define_singleton_method(native, "marking?", native_marking_p, 1);
    rb_define_singleton_method(native, "progress", native_progress, 1);
    rb_define_singleton_method(native, "begin_unit", native_begin_unit, 1);
    rb_define_singleton_method(native, "label_unit", native_label_unit, 2);
    rb_define_singleton_method(native, "finish_unit", native_finish_unit, 4);
    rb_define_singleton_method(native, "region", native_region, 1);
    rb_define_singleton_method(native, "idle", native_idle, 0);
    rb_define_singleton_method(native, "followed?", native_followed_p, 0);
    rb_define_singleton_method(native, "enter_event", native_enter_event, 1);
    rb_define_singleton_method(native, "leave_event", native_leave_event, 1);
    rb_ext_ractor_safe(false);
}
