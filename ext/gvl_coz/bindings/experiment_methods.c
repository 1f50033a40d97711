#include "bindings/bindings.h"
#include "vm/base/hook.h"
#include "vm/base/identity.h"
#include "vm/experiment/delays.h"
#include "vm/experiment/experiment.h"

#define MAX_SPEEDUP 0.9

static void set(VALUE hash, const char *key, VALUE value) {
    rb_hash_aset(hash, rb_interned_str_cstr(key), value);
}

static VALUE native_begin_profile(VALUE self) {
    if (experiment.profiling) return rb_str_new_cstr("a profile is already running");
    if (!delays_prepare()) return rb_str_new_cstr("Ruby's table of postponed jobs is full");
    return status_to_problem(experiment_begin_profile());
}

static VALUE native_end_profile(VALUE self) {
    experiment_end_profile();
    return Qnil;
}

static VALUE native_become_controller(VALUE self) {
    experiment_exempt_current_thread();
    return Qnil;
}

/* A region's name, a Symbol for a target that has no marks, or nil for none. */
static experiment_aim to_aim(VALUE target) {
    static const char *const names[] = {
        [AIM_STACK] = "stack", [AIM_WAITS] = "waits", [AIM_GC] = "gc", [AIM_GVL] = "gvl"};
    if (NIL_P(target)) return AIM_NOTHING;
    if (RB_TYPE_P(target, T_STRING)) return AIM_REGION;

    for (experiment_aim aim = AIM_STACK; aim <= AIM_GVL; aim++) {
        if (target == ID2SYM(rb_intern(names[aim]))) return aim;
    }
    rb_raise(rb_eArgError, "bad target");
}

static VALUE native_switch(VALUE self, VALUE target, VALUE speedup, VALUE pays, VALUE time_limit) {
    experiment_plan plan = {.aim = to_aim(target),
                            .speedup = NUM2DBL(speedup),
                            .pays = RTEST(pays),
                            .time_limit = to_nanoseconds(time_limit)};
    if (!(plan.speedup >= 0 && plan.speedup <= MAX_SPEEDUP)) rb_raise(rb_eArgError, "bad speedup");
    if (plan.aim == AIM_REGION) identity_copy_name(&plan.region, target);
    if (experiment.profiling) experiment_switch(&plan);
    return Qnil;
}

/* From the next switch on. */
static VALUE native_set_paced(VALUE self, VALUE paced) {
    experiment.paced = RTEST(paced);
    return Qnil;
}

static VALUE native_cap_unit_delay(VALUE self, VALUE cap) {
    experiment.unit_delay_cap = to_nanoseconds(cap);
    return Qnil;
}

static VALUE native_open_window(VALUE self) {
    if (experiment.profiling) experiment_open_window();
    return Qnil;
}

/* Scaled up to all of the units, where another thread finished some. */
static VALUE unit_times_to_array(const latencies *series) {
    double scale = (double)series->count / (double)series->timed / (double)SECOND;
    const thread_times *sum = &series->times;
    return rb_ary_new_from_args(
        4, DBL2NUM(scale * (double)sum->held), DBL2NUM(scale * (double)sum->waited),
        DBL2NUM(scale * (double)sum->blocked), DBL2NUM(scale * (double)sum->gc));
}

/* The buckets go out as one flat list: the first one's number, its count, a gap, a count... */
static VALUE latencies_to_hash(const latencies *series) {
    VALUE buckets = rb_ary_new();
    for (int i = 0, previous = 0; series->buckets && i < LATENCY_BUCKETS; i++) {
        if (!series->buckets[i]) continue;
        rb_ary_push(buckets, INT2FIX(i - previous));
        rb_ary_push(buckets, UINT2NUM(series->buckets[i]));
        previous = i;
    }
    VALUE hash = rb_hash_new();
    set(hash, "count", LL2NUM(series->count));
    set(hash, "sum", seconds(series->sum));
    set(hash, "straddled", LL2NUM(series->straddled));
    set(hash, "buckets", buckets);
    if (series->timed && experiment.clock.speedup == 0) {
        set(hash, "times", unit_times_to_array(series));
    }
    return hash;
}

static bool has_units(const latencies *series) { return series->count || series->straddled; }

static VALUE labels_to_hash(const tally *counts, int point) {
    VALUE labels = rb_hash_new();
    for (int i = 0; i < counts->label_names.count; i++) {
        if (counts->label_names.scopes[i] != point || !has_units(&counts->labels[i])) continue;
        rb_hash_aset(labels, name_to_string(&counts->label_names.names[i]),
                     latencies_to_hash(&counts->labels[i]));
    }
    return labels;
}

static VALUE points_to_hash(const tally *counts) {
    VALUE points = rb_hash_new();
    for (int i = 0; i < counts->point_names.count; i++) {
        const point_tally *each = &counts->points[i];
        if (!each->visits) continue;

        VALUE point = rb_hash_new();
        set(point, "visits", LL2NUM(each->visits));
        set(point, "visits_so_far", LL2NUM(each->all_visits));
        if (has_units(&each->latency)) {
            set(point, "latency", latencies_to_hash(&each->latency));
            set(point, "labels", labels_to_hash(counts, i));
        }
        rb_hash_aset(points, name_to_string(&counts->point_names.names[i]), point);
    }
    return points;
}

static VALUE regions_to_hash(const tally *counts) {
    VALUE regions = rb_hash_new();
    for (int i = 0; i < counts->region_names.count; i++) {
        const region_tally *each = &counts->regions[i];
        if (!each->entries && !each->time.total) continue;
        rb_hash_aset(regions, name_to_string(&counts->region_names.names[i]),
                     seconds(each->time.total));
    }
    return regions;
}

static VALUE region_waits_to_hash(const tally *counts) {
    VALUE waits = rb_hash_new();
    for (int i = 0; i < counts->region_names.count; i++) {
        int64_t waited = counts->regions[i].waited;
        if (!waited) continue;
        rb_hash_aset(waits, name_to_string(&counts->region_names.names[i]), seconds(waited));
    }
    return waits;
}

static VALUE native_read_window(VALUE self) {
    if (!experiment.profiling) return Qnil;

    window_totals totals = experiment_read_window();
    VALUE window = rb_hash_new();
    set(window, "real", seconds(totals.real));
    set(window, "elapsed", seconds(totals.elapsed));
    set(window, "work", seconds(totals.work));
    set(window, "held", seconds(totals.held));
    set(window, "preempted", seconds(totals.preempted));
    set(window, "gc", seconds(totals.gc));
    set(window, "waited", seconds(totals.waited));
    set(window, "wakeups", LL2NUM(totals.wakeups));
    set(window, "capped", totals.capped ? Qtrue : Qfalse);
    set(window, "points", points_to_hash(experiment.counts));
    set(window, "regions", regions_to_hash(experiment.counts));
    set(window, "region_waits", region_waits_to_hash(experiment.counts));
    return window;
}

static VALUE native_window_elapsed(VALUE self) {
    return experiment.profiling ? seconds(experiment_glance()) : Qnil;
}

static VALUE native_visits(VALUE self) {
    VALUE visits = rb_hash_new();
    const tally *counts = experiment.counts;
    if (experiment.profiling) experiment_glance();
    for (int i = 0; experiment.profiling && i < counts->point_names.count; i++) {
        if (!counts->points[i].all_visits) continue;
        rb_hash_aset(visits, name_to_string(&counts->point_names.names[i]),
                     LL2NUM(counts->points[i].all_visits));
    }
    return visits;
}

static VALUE native_forget_visits(VALUE self) {
    if (!experiment.profiling) return Qnil;

    experiment_glance();
    tally_forget_visits(experiment.counts);
    return Qnil;
}

static VALUE native_regions(VALUE self) {
    return experiment.profiling ? names_to_array(&experiment.counts->region_names, 0)
                                : rb_ary_new();
}

/* What the marks have run into since the profile began. */
static VALUE native_troubles(VALUE self) {
    VALUE troubles = rb_ary_new();
    if (!experiment.profiling) return troubles;

    const tally *counts = experiment.counts;
    if (experiment.saw_fiber_scheduler) rb_ary_push(troubles, ID2SYM(rb_intern("fiber_scheduler")));
    if (counts->point_names.overflowed) rb_ary_push(troubles, ID2SYM(rb_intern("points")));
    if (counts->label_names.overflowed) rb_ary_push(troubles, ID2SYM(rb_intern("labels")));
    if (counts->region_names.overflowed) rb_ary_push(troubles, ID2SYM(rb_intern("regions")));
    return troubles;
}

static VALUE native_profiling_p(VALUE self) { return experiment.profiling ? Qtrue : Qfalse; }

static VALUE native_delay_phase(VALUE self) { return ULL2NUM(experiment.delay_phase); }

void define_experiment_methods(VALUE native) {
    rb_define_const(native, "NAME_LIMIT", INT2FIX(NAME_TABLE_CAPACITY));
    rb_define_const(native, "NESTING_LIMIT", INT2FIX(MAX_OPEN_REGIONS));
    rb_define_singleton_method(native, "begin_profile", native_begin_profile, 0);
    rb_define_singleton_method(native, "end_profile", native_end_profile, 0);
    rb_define_singleton_method(native, "become_controller", native_become_controller, 0);
    rb_define_singleton_method(native, "switch", native_switch, 4);
    rb_define_singleton_method(native, "delay_phase", native_delay_phase, 0);
    rb_define_singleton_method(native, "set_paced", native_set_paced, 1);
    rb_define_singleton_method(native, "cap_unit_delay", native_cap_unit_delay, 1);
    rb_define_singleton_method(native, "open_window", native_open_window, 0);
    rb_define_singleton_method(native, "read_window", native_read_window, 0);
    rb_define_singleton_method(native, "window_elapsed", native_window_elapsed, 0);
    rb_define_singleton_method(native, "visits", native_visits, 0);
    rb_define_singleton_method(native, "forget_visits", native_forget_visits, 0);
    rb_define_singleton_method(native, "regions", native_regions, 0);
    rb_define_singleton_method(native, "troubles", native_troubles, 0);
    rb_define_singleton_method(native, "profiling?", native_profiling_p, 0);
}
