/* The sums that a recording ends with. */
#include "bindings/bindings.h"

#include "vm/base/activities.h"
#include "vm/recorder/unit_sums.h"
#include "vm/timers/timers.h"

/* Those in use, each as its distance from the one before and its count. */
static VALUE buckets_to_array(const point_sums *sums) {
    VALUE flat = rb_ary_new();
    for (int bucket = 0, before = 0; bucket < SUM_BUCKETS; bucket++) {
        if (!sums->buckets[bucket]) continue;

        rb_ary_push(flat, INT2FIX(bucket - before));
        rb_ary_push(flat, UINT2NUM(sums->buckets[bucket]));
        before = bucket;
    }
    return flat;
}

/* Since the last call: each point's name, visits, latency and buckets. Nil if they are too many. */
static VALUE native_take_unit_sums(VALUE self) {
    const name_table *table = activities_names(NAMES_OF_POINTS);
    VALUE rows = recorded_sums.overflowed ? Qnil : rb_ary_new();
    for (int i = 0; !NIL_P(rows) && i < SUMMED_POINTS && i < table->count; i++) {
        const point_sums *sums = &recorded_sums.points[i];
        if (!sums->visits) continue;

        rb_ary_push(rows, rb_ary_new_from_args(
                              4, name_to_string(&table->names[i]), ULL2NUM(sums->visits),
                              DBL2NUM(sums->latency / (double)SECOND), buckets_to_array(sums)));
    }
    unit_sums_clear();
    return rows;
}

static void list_no_threads(size_t choice, process_reading *reading) {}

/* The timers' clock, and the seconds that all threads have held and waited. Nil if they are off. */
static VALUE native_gvl_totals(VALUE self) {
    process_reading reading;
    if (!timers_read_totals(list_no_threads, 0, &reading)) return Qnil;

    free(reading.threads);
    return rb_ary_new_from_args(3, seconds(reading.time), seconds(reading.totals.held),
                                seconds(reading.totals.waited));
}

void define_unit_sum_methods(VALUE native) {
    rb_define_singleton_method(native, "take_unit_sums", native_take_unit_sums, 0);
    rb_define_singleton_method(native, "gvl_totals", native_gvl_totals, 0);
}
