/* Times Active Record's queries for the request or job in hand, and names them for a recording. */
#include "bindings/bindings.h"
#include "bindings/served_unit_class.h"
#include "vm/base/clock.h"
#include "vm/base/identity.h"
#include "vm/recorder/recorder.h"
#include "vm/timers/timers.h"
#include "vm/wiring/marks.h"

static ID name_id, cached_id;

/* Reads nothing of the query but its name. Anyone can publish its event, with any payload. */
static void name_query(VALUE payload) {
    if (!recorder_running()) return;

    bool calls = RB_TYPE_P(payload, T_HASH) && !RTEST(rb_hash_lookup(payload, ID2SYM(cached_id)));
    VALUE text = calls ? rb_hash_lookup(payload, ID2SYM(name_id)) : Qnil;
    short_name name;
    name.length = 0;
    if (RB_SYMBOL_P(text) || RB_TYPE_P(text, T_STRING)) identity_copy_name(&name, text);
    marks_enter_query(&name, calls);
}

/* Returns the time. */
static int64_t begin_watching(void) {
    thread_record *record = timers_current_thread();
    int64_t now = clock_now();
    if (record) {
        timers_catch_up(record, now);
        record->watch.query = (query_watch){0};
    }
    return now;
}

static query_times watched_since(int64_t began) {
    thread_record *record = timers_current_thread();
    int64_t now = clock_now();
    query_times times = {.length = later(now - began, 0)};
    if (record) {
        timers_catch_up(record, now);
        times.waited = query_watch_gvl_alone(&record->watch.query);
        times.doubtful = record->watch.query.doubtful;
    }
    return times;
}

static VALUE subscriber_start(VALUE self, VALUE event, VALUE id, VALUE payload) {
    name_query(payload);
    unit_queries *queries = served_unit_queries();
    if (queries && queries->depth++ == 0) queries->began = begin_watching();
    return Qnil;
}

static VALUE subscriber_finish(VALUE self, VALUE event, VALUE id, VALUE payload) {
    unit_queries *queries = served_unit_queries();
    if (queries && queries->depth && --queries->depth == 0) {
        query_times_add(&queries->sum, watched_since(queries->began));
    }
    marks_leave_query();
    return Qnil;
}

/* For a query that runs apart from its unit. */
static VALUE native_begin_query(VALUE self, VALUE payload) {
    name_query(payload);
    begin_watching();
    return Qnil;
}

/* Its waits for the GVL alone, and the doubtful ones, in nanoseconds. */
static VALUE native_end_query(VALUE self) {
    query_times times = watched_since(0);
    marks_leave_query();
    return rb_assoc_new(LL2NUM(times.waited), LL2NUM(times.doubtful));
}

static VALUE native_add_query(VALUE self, VALUE length, VALUE waited, VALUE doubtful) {
    query_times times = {NUM2LL(length), NUM2LL(waited), NUM2LL(doubtful)};
    unit_queries *queries = served_unit_queries();
    if (queries) query_times_add(&queries->sum, times);
    return Qnil;
}

void define_query_methods(VALUE native) {
    name_id = rb_intern("name");
    cached_id = rb_intern("cached");
    VALUE subscriber = rb_define_module_under(native, "QuerySubscriber");
    rb_ext_ractor_safe(true);
    rb_define_method(subscriber, "start", subscriber_start, 3);
    rb_define_method(subscriber, "finish", subscriber_finish, 3);
    rb_define_singleton_method(native, "begin_query", native_begin_query, 1);
    rb_define_singleton_method(native, "end_query", native_end_query, 0);
    rb_define_singleton_method(native, "add_query", native_add_query, 3);
    rb_ext_ractor_safe(false);
}
