/* Native::ServedUnit: one request or job, with its marks and its own thread's times. */
#include "bindings/served_unit_class.h"

#include <math.h>
#include <ruby.h>
#include <ruby/fiber/scheduler.h>

#include "bindings/bindings.h"
#include "vm/base/clock.h"
#include "vm/base/identity.h"
#include "vm/experiment/experiment_state.h"
#include "vm/timers/timers.h"
#include "vm/wiring/marks.h"

/* A wrong stamp must not overflow the clock. */
#define LONGEST_QUEUEING 1e8

typedef enum { POINT, CONFIG, QUEUED, LABEL, ACTION, TIMING, THREAD, COUNTS, FIELD_COUNT } field;

typedef struct {
    bool measured, delayed;
    thread_times times;
    int64_t delay;
} unit_reading;

typedef struct {
    VALUE fields[FIELD_COUNT];
    unit_mark mark;
    int64_t arrived_at;
    uint64_t epoch, delay_phase;
    bool finished, began_measured;
    thread_times before;
    unit_reading final;
    unit_queries queries;
} served_unit;

static const char *const key_names[] = {"wall",     "held",        "waited",  "blocked", "gc",
                                        "releases", "preemptions", "point",   "label",   "db",
                                        "db_net",   "queued",      "delayed", "delay"};
enum { KEY_COUNT = sizeof key_names / sizeof *key_names };
static VALUE keys[KEY_COUNT];
static ID current_id;

/* The sums over every measured unit that has finished. The GVL guards them. */
static struct { uint64_t units, held, blocked; } totals;

static void mark_fields(void *data) {
    const served_unit *unit = data;
    for (int i = 0; i < FIELD_COUNT; i++) rb_gc_mark(unit->fields[i]);
}

static size_t size_of_unit(const void *data) { return sizeof(served_unit); }

static const rb_data_type_t unit_type = {
    .wrap_struct_name = "gvl_coz/served_unit",
    .function = {.dmark = mark_fields, .dfree = RUBY_TYPED_DEFAULT_FREE, .dsize = size_of_unit},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED};

/* Only `begin` can make an instance, so a receiver needs no check. */
static served_unit *unit_of(VALUE self) { return RTYPEDDATA_DATA(self); }

static VALUE set(VALUE self, field which, VALUE value) {
    RB_OBJ_WRITE(self, &unit_of(self)->fields[which], value);
    return value;
}

static short_name name_in(const served_unit *unit, field which) {
    short_name name;
    identity_copy_name(&name, unit->fields[which]);
    return name;
}

static VALUE unit_current(VALUE klass) {
    return rb_thread_local_aref(rb_thread_current(), current_id);
}

static VALUE unit_set_current(VALUE klass, VALUE unit) {
    return rb_thread_local_aset(rb_thread_current(), current_id, unit);
}

unit_queries *served_unit_queries(void) {
    VALUE unit = unit_current(Qnil);
    return rb_typeddata_is_kind_of(unit, &unit_type) ? &unit_of(unit)->queries : NULL;
}

/* Under a fiber scheduler, one thread's times are those of many units. */
static void begin_timing(VALUE self) {
    served_unit *unit = unit_of(self);
    set(self, THREAD, rb_thread_current());
    unit->epoch = timers_epoch();
    unit->delay_phase = experiment.delay_phase;
    unit->began_measured = NIL_P(rb_fiber_scheduler_get()) && timers_read_current(&unit->before);
}

static VALUE unit_begin(VALUE klass, VALUE point, VALUE config, VALUE queued, VALUE timed) {
    Check_Type(point, T_STRING);
    bool arrived = !NIL_P(queued) && fabs(NUM2DBL(queued)) < LONGEST_QUEUEING;
    int64_t in_queue = arrived ? to_nanoseconds(queued) : 0;

    served_unit *unit;
    VALUE self = TypedData_Make_Struct(klass, served_unit, &unit_type, unit);
    for (int i = 0; i < FIELD_COUNT; i++) unit->fields[i] = Qnil;
    set(self, POINT, point);
    set(self, CONFIG, config);
    set(self, QUEUED, queued);

    short_name name = name_in(unit, POINT);
    experiment.serving = true;
    unit->mark = marks_begin_unit(&name);
    int64_t began = unit->mark.serial ? unit->mark.began : clock_now();
    unit->arrived_at = arrived ? began - in_queue : NEVER;
    if (RTEST(timed)) begin_timing(self);
    return self;
}

/* Only the unit's own thread knows its delay. */
static bool read_thread(VALUE thread, unit_reading *reading) {
    thread_record *record = NIL_P(thread) ? NULL : timers_current_thread();
    if (!record) return false;

    if (thread == rb_thread_current()) {
        reading->times = timers_catch_up(record, clock_now());
        reading->delay = record->part.unit_delay;
        return true;
    }
    thread_reading other;
    if (!timers_read_thread(thread, &other)) return false;
    reading->times = other.times;
    return true;
}

static unit_reading read_now(const served_unit *unit) {
    unit_reading reading = {0};
    reading.measured = read_thread(unit->fields[THREAD], &reading) && unit->began_measured &&
                       unit->epoch == timers_epoch();
    thread_times_subtract(&reading.times, &unit->before);
    reading.delayed = unit->delay_phase % 2 || unit->delay_phase != experiment.delay_phase;
    if (!reading.delayed) reading.delay = 0;
    return reading;
}

/* So far, or in all once it has finished. */
static unit_reading reading_of(VALUE self) {
    const served_unit *unit = unit_of(self);
    return unit->finished ? unit->final : read_now(unit);
}

static VALUE unit_relabel(VALUE self, VALUE label) {
    Check_Type(label, T_STRING);
    set(self, LABEL, label);
    const served_unit *unit = unit_of(self);
    short_name name = name_in(unit, LABEL);
    if (!unit->finished) marks_label_unit(&unit->mark, &name);
    return label;
}

/* True for the first call, which alone does anything. */
static VALUE unit_finish(VALUE self) {
    served_unit *unit = unit_of(self);
    /* Reading another thread can switch threads, so that comes before the test. */
    unit_reading reading = reading_of(self);
    if (unit->finished) return Qfalse;

    unit->final = reading;
    unit->finished = true;
    if (reading.measured) {
        totals.units++;
        totals.held += (uint64_t)reading.times.held;
        totals.blocked += (uint64_t)reading.times.blocked;
    }
    bool labelled = !NIL_P(unit->fields[LABEL]);
    short_name point = name_in(unit, POINT);
    short_name label;
    if (labelled) label = name_in(unit, LABEL);
    marks_finish_unit(&unit->mark, &point, labelled ? &label : NULL, unit->arrived_at);
    return Qtrue;
}

static VALUE unit_totals(VALUE klass) {
    return rb_ary_new_from_args(3, ULL2NUM(totals.units), ULL2NUM(totals.held),
                                ULL2NUM(totals.blocked));
}

static VALUE unit_point(VALUE self) { return unit_of(self)->fields[POINT]; }
static VALUE unit_config(VALUE self) { return unit_of(self)->fields[CONFIG]; }
static VALUE unit_queued(VALUE self) { return unit_of(self)->fields[QUEUED]; }
static VALUE unit_label(VALUE self) { return unit_of(self)->fields[LABEL]; }
static VALUE unit_action(VALUE self) { return unit_of(self)->fields[ACTION]; }
static VALUE unit_kept_timing(VALUE self) { return unit_of(self)->fields[TIMING]; }
static VALUE unit_keep_timing(VALUE self, VALUE timing) { return set(self, TIMING, timing); }
static VALUE unit_keep_action(VALUE self, VALUE action) { return set(self, ACTION, action); }

static VALUE unit_timed_p(VALUE self) {
    return NIL_P(unit_of(self)->fields[THREAD]) ? Qfalse : Qtrue;
}
static VALUE unit_measured_p(VALUE self) { return reading_of(self).measured ? Qtrue : Qfalse; }
static VALUE unit_delayed_p(VALUE self) { return reading_of(self).delayed ? Qtrue : Qfalse; }
static VALUE unit_delay(VALUE self) { return seconds(reading_of(self).delay); }

static VALUE unit_held(VALUE self) {
    unit_reading reading = reading_of(self);
    return reading.measured ? seconds(reading.times.held) : Qnil;
}

static VALUE unit_waited(VALUE self) {
    unit_reading reading = reading_of(self);
    return reading.measured ? seconds(reading.times.waited) : Qnil;
}

static VALUE unit_db(VALUE self) { return seconds(unit_of(self)->queries.sum.length); }

static VALUE unit_db_net(VALUE self) {
    int64_t net;
    return query_times_net(&unit_of(self)->queries.sum, &net) ? seconds(net) : Qnil;
}

/* As Times has them. The final ones are made once. */
static VALUE unit_counts(VALUE self) {
    const served_unit *unit = unit_of(self);
    if (!NIL_P(unit->fields[COUNTS])) return unit->fields[COUNTS];

    bool final = unit->finished;
    unit_reading reading = reading_of(self);
    VALUE counts = rb_obj_freeze(reading.measured ? times_to_array(&reading.times) : rb_ary_new());
    return final ? set(self, COUNTS, counts) : counts;
}

static VALUE unit_to_h(VALUE self) {
    unit_reading reading = reading_of(self);
    const thread_times *times = &reading.times;
    bool known = reading.measured;
    double wall = to_seconds(times->held) + to_seconds(times->waited) + to_seconds(times->blocked);
    const VALUE values[KEY_COUNT] = {known ? DBL2NUM(wall) : Qnil,
                                     known ? seconds(times->held) : Qnil,
                                     known ? seconds(times->waited) : Qnil,
                                     known ? seconds(times->blocked) : Qnil,
                                     known ? seconds(times->gc) : Qnil,
                                     known ? LL2NUM(times->releases) : Qnil,
                                     known ? LL2NUM(times->preemptions) : Qnil,
                                     unit_point(self),
                                     unit_label(self),
                                     known ? unit_db(self) : Qnil,
                                     known ? unit_db_net(self) : Qnil,
                                     unit_queued(self),
                                     reading.delayed ? Qtrue : Qfalse,
                                     seconds(reading.delay)};
    VALUE pairs[KEY_COUNT][2];
    for (int i = 0; i < KEY_COUNT; i++) {
        pairs[i][0] = keys[i];
        pairs[i][1] = values[i];
    }
    VALUE hash = rb_hash_new_capa(KEY_COUNT);
    rb_hash_bulk_insert(2L * KEY_COUNT, pairs[0], hash);
    return hash;
}

void define_served_unit_class(VALUE native) {
    current_id = rb_intern("gvl_coz_unit");
    for (int i = 0; i < KEY_COUNT; i++) keys[i] = ID2SYM(rb_intern(key_names[i]));

    VALUE unit = rb_define_class_under(native, "ServedUnit", rb_cObject);
    rb_undef_alloc_func(unit);
    rb_define_singleton_method(unit, "begin", unit_begin, 4);
    rb_define_singleton_method(unit, "totals", unit_totals, 0);
    rb_define_method(unit, "relabel", unit_relabel, 1);
    rb_define_method(unit, "keep_action", unit_keep_action, 1);
    rb_define_method(unit, "finish", unit_finish, 0);
    rb_define_method(unit, "point", unit_point, 0);
    rb_define_method(unit, "config", unit_config, 0);
    rb_define_method(unit, "queued", unit_queued, 0);
    rb_define_method(unit, "label", unit_label, 0);
    rb_define_method(unit, "action", unit_action, 0);
    rb_define_method(unit, "kept_timing", unit_kept_timing, 0);
    rb_define_method(unit, "keep_timing", unit_keep_timing, 1);
    rb_define_method(unit, "timed?", unit_timed_p, 0);
    rb_define_method(unit, "measured?", unit_measured_p, 0);
    rb_define_method(unit, "delayed?", unit_delayed_p, 0);
    rb_define_method(unit, "delay", unit_delay, 0);
    rb_define_method(unit, "held", unit_held, 0);
    rb_define_method(unit, "waited", unit_waited, 0);
    rb_define_method(unit, "db", unit_db, 0);
    rb_define_method(unit, "db_net", unit_db_net, 0);
    rb_define_method(unit, "counts", unit_counts, 0);
    rb_define_method(unit, "to_h", unit_to_h, 0);

    rb_ext_ractor_safe(true);
    rb_define_singleton_method(unit, "current", unit_current, 0);
    rb_define_singleton_method(unit, "current=", unit_set_current, 1);
    rb_ext_ractor_safe(false);
}
