#include "bindings/bindings.h"
#include "vm/base/clock.h"
#include "vm/base/hook.h"
#include "vm/blame/blame.h"
#include "vm/timers/periods.h"

VALUE times_to_array(const thread_times *times) {
    return rb_ary_new_from_args(6, LL2NUM(times->held), LL2NUM(times->waited),
                                LL2NUM(times->blocked), LL2NUM(times->gc), LL2NUM(times->releases),
                                LL2NUM(times->preemptions));
}

static VALUE thread_to_array(const thread_reading *thread) {
    return rb_ary_new_from_args(5, ULL2NUM(thread->id),
                                thread->named ? name_to_string(&thread->name) : Qnil,
                                thread->is_main ? Qtrue : Qfalse, thread->finished ? Qfalse : Qtrue,
                                times_to_array(&thread->times));
}

static VALUE histogram_to_array(const histogram *lengths) {
    VALUE counts = rb_ary_new_capa(HISTOGRAM_BUCKETS);
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) rb_ary_push(counts, ULL2NUM(lengths->counts[i]));
    return counts;
}

static VALUE native_start(VALUE self) { return status_to_problem(timers_hold(HOLD_START)); }

static VALUE native_start_blame(VALUE self) {
    return timers_held(HOLD_START) ? status_to_problem(blame_hold(HOLD_START)) : Qnil;
}

static VALUE native_stop(VALUE self) {
    blame_release(HOLD_START);
    timers_release(HOLD_START);
    return Qnil;
}

static VALUE native_release_for_mode(VALUE self) {
    blame_release(HOLD_MODE);
    timers_release(HOLD_MODE);
    return Qnil;
}

static VALUE native_hold_for_mode(VALUE self) {
    gvl_coz_status status = timers_hold(HOLD_MODE);
    if (status == GVL_COZ_OK) status = blame_hold(HOLD_MODE);
    if (status != GVL_COZ_OK) native_release_for_mode(self);
    return status_to_problem(status);
}

static VALUE native_started_p(VALUE self) { return timers_held(HOLD_START) ? Qtrue : Qfalse; }

static VALUE native_hook_installed_p(VALUE self) { return hook_installed() ? Qtrue : Qfalse; }

static VALUE native_epoch(VALUE self) { return ULL2NUM(timers_epoch()); }

static VALUE native_fault(VALUE self) { return faulted() ? rb_str_new_cstr(fault_cause) : Qnil; }

static VALUE native_handover(VALUE self) { return seconds(timers_handover()); }

static VALUE native_wait_counts(VALUE self) { return histogram_to_array(timers_wait_lengths()); }

static VALUE native_read_thread(VALUE self, VALUE thread) {
    thread_reading reading;
    return timers_read_thread(thread, &reading) ? thread_to_array(&reading) : Qnil;
}

/* Well under the 5 ms that a thread of ours may hold the GVL for, as the next step has to fit too.
 */
#define LONGEST_TURN (2 * MILLISECOND)

static VALUE native_pass_if_due(VALUE self) {
    thread_record *record = timers_current_thread();
    if (record && clock_now() - thread_state_since(&record->state) > LONGEST_TURN) {
        rb_thread_schedule();
    }
    return Qnil;
}

typedef struct {
    process_reading reading; /* first, for free_threads */
    bool with_blame, with_stacks;
} process_request;

static VALUE process_to_array(VALUE data) {
    const process_request *request = (const process_request *)data;
    const process_reading *reading = &request->reading;
    /* First, since a GC would move the ledger past that time. */
    VALUE blame = request->with_blame ? read_blame(reading->time, request->with_stacks) : Qnil;
    VALUE threads = rb_ary_new_capa((long)reading->count);
    for (size_t i = 0; i < reading->count; i++) {
        rb_ary_push(threads, thread_to_array(&reading->threads[i]));
    }
    return rb_ary_new_from_args(6, threads, times_to_array(&reading->totals),
                                SIZET2NUM(reading->waiting), histogram_to_array(&reading->waits),
                                histogram_to_array(&reading->holds), blame);
}

static VALUE free_threads(VALUE data) {
    free(((process_reading *)data)->threads);
    return Qnil;
}

static VALUE native_read_process(VALUE self, VALUE finished_wanted, VALUE with_blame,
                                 VALUE with_stacks) {
    process_request request = {.with_blame = RTEST(with_blame), .with_stacks = RTEST(with_stacks)};
    if (!timers_read_process(NUM2SIZET(finished_wanted), &request.reading)) return Qnil;
    return rb_ensure(process_to_array, (VALUE)&request, free_threads, (VALUE)&request);
}

static VALUE native_read_wait_caused(VALUE self, VALUE ignored_prefix) {
    return read_wait_caused(clock_now(), ignored_prefix);
}

static period_edge to_edge(VALUE name) {
    static const char *const names[] = {[PERIOD_OPEN_FIRST] = "first",
                                        [PERIOD_OPEN] = "open",
                                        [PERIOD_CLOSE] = "close",
                                        [PERIOD_CLOSE_FOR_SUMMARY] = "summary"};
    for (period_edge edge = PERIOD_OPEN_FIRST; edge <= PERIOD_CLOSE_FOR_SUMMARY; edge++) {
        if (name == ID2SYM(rb_intern(names[edge]))) return edge;
    }
    rb_raise(rb_eArgError, "bad edge");
}

/* As read_process, but see periods.h. */
static VALUE native_read_at_edge(VALUE self, VALUE edge, VALUE with_stacks) {
    process_request request = {.with_blame = true, .with_stacks = RTEST(with_stacks)};
    if (!periods_read(to_edge(edge), &request.reading)) return Qnil;
    return rb_ensure(process_to_array, (VALUE)&request, free_threads, (VALUE)&request);
}

static VALUE measure_block(VALUE epoch) {
    thread_times before;
    thread_times after;
    bool known = timers_read_current(&before);
    VALUE value = rb_yield_values(0);
    known = known && timers_epoch() == NUM2ULL(epoch) && timers_read_current(&after);
    return known ? rb_ary_new_from_args(3, value, times_to_array(&before), times_to_array(&after))
                 : rb_ary_new_from_args(1, value);
}

static VALUE end_measure(VALUE epoch) {
    /* The epoch can only have changed by a fork, which dropped the hold. */
    if (timers_epoch() == NUM2ULL(epoch)) timers_end_measure();
    return Qnil;
}

/* In C, so that no asynchronous exception can come between the hold and its ensure. */
static VALUE native_measure(VALUE self) {
    if (!in_main_ractor() || timers_begin_measure() != GVL_COZ_OK) {
        return rb_ary_new_from_args(1, rb_yield_values(0));
    }
    VALUE epoch = ULL2NUM(timers_epoch());
    return rb_ensure(measure_block, epoch, end_measure, epoch);
}

void define_timer_methods(VALUE native) {
    rb_define_const(native, "HISTOGRAM_FIRST_EXPONENT", INT2FIX(HISTOGRAM_FIRST_EXPONENT));
    rb_define_const(native, "FINISHED_THREADS_KEPT", INT2FIX(FINISHED_THREADS_KEPT));
    rb_define_singleton_method(native, "start", native_start, 0);
    rb_define_singleton_method(native, "start_blame", native_start_blame, 0);
    rb_define_singleton_method(native, "stop", native_stop, 0);
    rb_define_singleton_method(native, "hold_for_mode", native_hold_for_mode, 0);
    rb_define_singleton_method(native, "release_for_mode", native_release_for_mode, 0);
    rb_define_singleton_method(native, "started?", native_started_p, 0);
    rb_define_singleton_method(native, "hook_installed?", native_hook_installed_p, 0);
    rb_define_singleton_method(native, "pass_if_due", native_pass_if_due, 0);
    rb_define_singleton_method(native, "epoch", native_epoch, 0);
    rb_define_singleton_method(native, "fault", native_fault, 0);
    rb_define_singleton_method(native, "handover", native_handover, 0);
    rb_define_singleton_method(native, "wait_counts", native_wait_counts, 0);
    rb_define_singleton_method(native, "read_thread", native_read_thread, 1);
    rb_define_singleton_method(native, "read_process", native_read_process, 3);
    rb_define_singleton_method(native, "read_wait_caused", native_read_wait_caused, 1);
    rb_define_singleton_method(native, "read_at_edge", native_read_at_edge, 2);

    rb_ext_ractor_safe(true);
    rb_define_singleton_method(native, "measure", native_measure, 0);
    rb_ext_ractor_safe(false);
}
