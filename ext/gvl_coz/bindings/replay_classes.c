/* GvlCoz::Native::Model and Outcome. */
#include "bindings/bindings.h"

#include <ruby/thread.h>

#include "bindings/timeline_class.h"
#include "offline/replay/model_build.h"
#include "offline/replay/replay.h"
#include "support/stack_sums.h"

static void free_model(void *program) {
    model_free(program);
    xfree(program);
}

static void free_outcome(void *counted) {
    outcome_free(counted);
    xfree(counted);
}

static const rb_data_type_t model_type = {.wrap_struct_name = "gvl_coz/model",
                                          .function = {.dfree = free_model},
                                          .flags = RUBY_TYPED_FREE_IMMEDIATELY};
static const rb_data_type_t outcome_type = {.wrap_struct_name = "gvl_coz/outcome",
                                            .function = {.dfree = free_outcome},
                                            .flags = RUBY_TYPED_FREE_IMMEDIATELY};

static const model *to_model(VALUE object) { return rb_check_typeddata(object, &model_type); }
static outcome *to_outcome(VALUE object) { return rb_check_typeddata(object, &outcome_type); }

static VALUE field(VALUE hash, const char *key) {
    Check_Type(hash, T_HASH);
    return rb_hash_lookup(hash, ID2SYM(rb_intern(key)));
}

static void set(VALUE hash, const char *key, VALUE value) {
    rb_hash_aset(hash, ID2SYM(rb_intern(key)), value);
}

static int bounded(VALUE hash, const char *key, int least, int most) {
    int value = NUM2INT(field(hash, key));
    if (value < least || value > most) rb_raise(rb_eArgError, "bad %s", key);
    return value;
}

static double real_number(VALUE hash, const char *key, double least, double most) {
    double value = NUM2DBL(field(hash, key));
    if (!(value >= least && value <= most)) rb_raise(rb_eArgError, "bad %s", key);
    return value;
}

static int to_name(VALUE number) { return NIL_P(number) ? NO_NAME : NUM2INT(number); }

/* Far above any real one, and far below where shifting it for a priority would overflow. */
#define LONGEST_TIMESLICE (1000 * SECOND)

static int64_t to_timeslice(VALUE hash) {
    int64_t asked = to_nanoseconds(field(hash, "timeslice"));
    return earlier(later(asked, MILLISECOND), LONGEST_TIMESLICE);
}

static VALUE bytes_of(VALUE hash, const char *key, size_t least) {
    VALUE bytes = field(hash, key);
    Check_Type(bytes, T_STRING);
    if ((size_t)RSTRING_LEN(bytes) < least) rb_raise(rb_eArgError, "too few %s", key);
    return bytes;
}

/*
 * A profile replays inside the program, whose threads should not wait for that. The GC may then
 * move a string, so the work gets copies, which last as long as `keeper`.
 */
static const void *copy_of(VALUE bytes, volatile VALUE *keeper) {
    void *copy = rb_alloc_tmp_buffer(keeper, RSTRING_LEN(bytes) + 1);
    return memcpy(copy, RSTRING_PTR(bytes), (size_t)RSTRING_LEN(bytes));
}

typedef struct {
    model *program;
    const timeline *line;
    const model_input *input;
} build_order;

static void *build_without_gvl(void *data) {
    const build_order *order = data;
    model_build(order->program, order->line, order->input);
    return NULL;
}

/* The calls are in the machine's byte order, and begin with the empty stack's. */
static VALUE model_new(VALUE klass, VALUE source, VALUE facts) {
    const timeline *line = to_timeline(source);
    model *program;
    VALUE object = TypedData_Make_Struct(klass, model, &model_type, program);
    model_input input = {.point = bounded(facts, "point", 0, FOLDED_NAME),
                         .cores = bounded(facts, "cores", 1, INT32_MAX),
                         .timeslice = to_timeslice(facts),
                         .traffic = (traffic_kind)bounded(facts, "traffic", 0, TRAFFIC_ARRIVALS)};
    VALUE calls = bytes_of(facts, "calls", sizeof(recorded_call));
    VALUE roles = bytes_of(facts, "roles", 0);
    VALUE priorities = bytes_of(facts, "priorities", line->threads.count);
    volatile VALUE keepers[4] = {0};
    input.calls = copy_of(calls, &keepers[0]);
    input.call_count = (uint32_t)((size_t)RSTRING_LEN(calls) / sizeof(recorded_call));
    input.roles = copy_of(roles, &keepers[1]);
    input.frame_count = (uint32_t)RSTRING_LEN(roles);
    input.priorities = copy_of(priorities, &keepers[2]);
    input.throttled = RTEST(field(facts, "throttled"));
    input.has_fibers = RTEST(field(facts, "has_fibers"));
    input.served = RTEST(field(facts, "served"));
    VALUE peer_jobs = bytes_of(facts, "peer_jobs", 0);
    input.peer_jobs = copy_of(peer_jobs, &keepers[3]);
    input.peer_job_count = (uint32_t)((size_t)RSTRING_LEN(peer_jobs) / sizeof(job_times));
    input.peer_workers = bounded(facts, "peer_workers", 0, INT32_MAX / 2);
    rb_thread_call_without_gvl(build_without_gvl, &(build_order){program, line, &input}, NULL,
                               NULL);
    for (int i = 0; i < 4; i++) rb_free_tmp_buffer(&keepers[i]);
    RB_GC_GUARD(source);
    if (program->failed) rb_memerror();
    return object;
}

/* The stacks of the locks, pools and queues whose size the recording does not show. */
static VALUE unknowns_of(const model *program) {
    VALUE stacks = rb_ary_new();
    for (uint32_t i = 0; i < program->resource_count; i++) {
        const resource *each = &program->resources[i];
        if (each->suspect && each->capacity) rb_ary_push(stacks, UINT2NUM(each->stack));
    }
    for (uint32_t i = 0; i < program->channels.count; i++) {
        const channel *each = &program->channels.items[i];
        if (may_be_bounded(each)) rb_ary_push(stacks, UINT2NUM(each->stack));
    }
    return stacks;
}

/* Each one's size, resource_kind and stack, and whether it follows the threads. */
static VALUE resources_of(const model *program) {
    VALUE all = rb_ary_new();
    for (uint32_t i = 0; i < program->resource_count; i++) {
        const resource *each = &program->resources[i];
        rb_ary_push(all, rb_ary_new_from_args(4, INT2NUM(each->capacity), INT2FIX(each->kind),
                                              UINT2NUM(each->stack),
                                              each->follows_threads ? Qtrue : Qfalse));
    }
    return all;
}

static VALUE seconds_of_each(const int64_t *times, int count) {
    VALUE all = rb_ary_new();
    for (int i = 0; i < count; i++) rb_ary_push(all, seconds(times[i]));
    return all;
}

/* The mean of what a job takes with nothing in its way, and the standard deviation of that. */
static VALUE job_lengths_of(const model *program) {
    double sum = 0;
    double squares = 0;
    for (uint32_t i = 0; i < program->jobs.count; i++) {
        double length = 0;
        for (uint32_t k = program->jobs.items[i].first; k < program->jobs.items[i].end; k++) {
            const step *each = &program->steps.items[k];
            length += each->doubtful || each->ours ? 0 : (double)each->length / (double)SECOND;
        }
        sum += length;
        squares += length * length;
    }
    double count = fmax(program->jobs.count, 1);
    double mean = sum / count;
    return rb_assoc_new(DBL2NUM(mean), DBL2NUM(sqrt(fmax(squares / count - mean * mean, 0))));
}

static VALUE job_steps_of(const model *program) {
    uint32_t steps = 0;
    for (uint32_t i = 0; i < program->jobs.count; i++) {
        steps += program->jobs.items[i].end - program->jobs.items[i].first;
    }
    return UINT2NUM(steps);
}

static VALUE model_facts(VALUE self) {
    const model *program = to_model(self);
    VALUE facts = rb_hash_new();
    set(facts, "jobs", UINT2NUM(program->jobs.count));
    set(facts, "steps", UINT2NUM(program->steps.count));
    set(facts, "job_steps", job_steps_of(program));
    set(facts, "visits", UINT2NUM(program->visits.count));
    set(facts, "timed_visits", UINT2NUM(program->timed_visits));
    set(facts, "workers", INT2NUM(program->workers));
    set(facts, "clients", INT2NUM(program->clients));
    set(facts, "traffic", INT2FIX(program->traffic));
    set(facts, "unknown_arrivals", UINT2NUM(program->unknown_arrivals));
    set(facts, "duration", seconds(program->duration));
    set(facts, "arrival_period", seconds(program->arrival_period));
    set(facts, "work", seconds(program->work));
    set(facts, "gc", seconds(program->gc));
    set(facts, "waited", seconds(program->waited));
    set(facts, "unexplained", seconds(program->unexplained));
    set(facts, "unexplained_stack", UINT2NUM(program->unexplained_stack));
    set(facts, "unknowns", unknowns_of(program));
    set(facts, "resources", resources_of(program));
    set(facts, "job_work", seconds(program->job_work));
    set(facts, "unyielding", seconds(program->unyielding));
    set(facts, "holdups", seconds_of_each(program->holdups, HOLDUP_KINDS));
    const fiber_times *fibers = &program->fibers;
    set(facts, "fibers",
        seconds_of_each((int64_t[]){fibers->open, fibers->behind_ruby, fibers->stalled}, 3));
    set(facts, "unsized_pool", number_or_nil(program->unsized_pool));
    set(facts, "starved_workers", INT2NUM(program->starved_workers));
    set(facts, "doubtful", seconds(program->doubtful));
    set(facts, "doubtful_stack", UINT2NUM(program->doubtful_stack));
    set(facts, "held", seconds(program->held));
    set(facts, "asleep", seconds(program->asleep));
    set(facts, "coreless", seconds(program->coreless));
    set(facts, "native", seconds(program->native));
    set(facts, "job_lengths", job_lengths_of(program));
    set(facts, "missing", DBL2NUM(program->check.missing / (double)SECOND));
    set(facts, "missing_deviation", DBL2NUM(program->check.deviation / (double)SECOND));
    set(facts, "missing_stack", UINT2NUM(program->check.stack));
    set(facts, "recording", seconds(program->recording));
    return facts;
}

/* For another process's model. */
static VALUE model_job_times(VALUE self) {
    const model *program = to_model(self);
    return rb_str_new((const char *)program->times.items,
                      (long)(program->times.count * sizeof(job_times)));
}

/* A stack_time for each expense, of one label's jobs or for nil of all threads. */
static VALUE model_stack_times(VALUE self, VALUE label) {
    const model *program = to_model(self);
    int wanted = to_name(label);
    VALUE rows = rb_str_buf_new(0);
    for (uint32_t i = 0; i < program->expenses.count; i++) {
        const expense *each = &program->expenses.items[i];
        bool spent = each->running || each->gc || each->outside || each->queued;
        if (!each->stack || !spent || !is_spent_on(each, wanted)) continue;

        stack_time row = {.stack = each->stack,
                          .running = to_seconds(each->running + each->gc),
                          .outside = to_seconds(each->outside),
                          .queued = to_seconds(each->queued)};
        rb_str_cat(rows, (const char *)&row, sizeof row);
    }
    return rows;
}

/* As doubles, in the order of Replay::Expense's members. */
static VALUE model_expenses(VALUE self) {
    const model *program = to_model(self);
    VALUE rows = rb_str_buf_new(0);
    for (uint32_t i = 0; i < program->expenses.count; i++) {
        const expense *each = &program->expenses.items[i];
        double row[] = {each->stack,
                        each->label,
                        each->resource,
                        each->of_job,
                        each->sends,
                        each->waits,
                        each->callers,
                        to_seconds(each->running),
                        to_seconds(each->gc),
                        to_seconds(each->outside),
                        to_seconds(each->waited),
                        to_seconds(each->queued),
                        to_seconds(each->obstructing)};
        rb_str_cat(rows, (const char *)row, sizeof row);
    }
    return rows;
}

/* From each region's number to the seconds spent in it, but for waits for the GVL. */
static VALUE model_region_times(VALUE self) {
    const model *program = to_model(self);
    int64_t times[FOLDED_NAME + 1] = {0};
    uint32_t counted_for[FOLDED_NAME + 1] = {0};
    for (uint32_t i = 0; i < program->expenses.count; i++) {
        const expense *each = &program->expenses.items[i];
        int64_t own = each->running + each->gc + each->outside + each->queued;
        for (uint32_t at = each->regions; at != NO_REGIONS; at = program->paths.items[at].parent) {
            int region = program->paths.items[at].region;
            if (counted_for[region] != i + 1) times[region] += own;
            counted_for[region] = i + 1;
        }
    }
    VALUE hash = rb_hash_new();
    for (int region = 0; region <= FOLDED_NAME; region++) {
        if (times[region]) rb_hash_aset(hash, INT2FIX(region), seconds(times[region]));
    }
    return hash;
}

/* The aims are packed as the struct is. Their copy lasts as long as `keeper`. */
static speedups to_speedups(VALUE hash, volatile VALUE *keeper) {
    speedups faster = {0};
    VALUE fractions = field(hash, "speedups");
    Check_Type(fractions, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(fractions) && i < MAX_TARGETS; i++) {
        double speedup = faster.speedups[i] = NUM2DBL(RARRAY_AREF(fractions, i));
        if (!(speedup >= 0 && speedup <= 1)) rb_raise(rb_eArgError, "bad speedup");
    }
    VALUE aims = bytes_of(hash, "aims", 0);
    faster.aims = copy_of(aims, keeper);
    faster.aim_count = (size_t)RSTRING_LEN(aims) / sizeof(aim);
    return faster;
}

static VALUE model_time_saved(VALUE self, VALUE settings) {
    int label = to_name(field(settings, "label"));
    volatile VALUE keeper = 0;
    speedups faster = to_speedups(settings, &keeper);
    saving sum = {0};
    bool summed = time_saved(to_model(self), &faster, label, &sum);
    rb_free_tmp_buffer(&keeper);
    if (!summed) rb_memerror();
    return rb_ary_new_from_args(3, DBL2NUM(sum.all / (double)SECOND),
                                DBL2NUM(sum.outside / (double)SECOND), UINT2NUM(sum.stack));
}

static scenario to_scenario(VALUE hash) {
    scenario change = {.workers = bounded(hash, "threads", 1, MAX_WORKERS),
                       .processes = bounded(hash, "processes", 1, MAX_PROCESSES),
                       .cores = real_number(hash, "cores", 0.001, INT32_MAX),
                       .timeslice = to_timeslice(hash),
                       .load = real_number(hash, "load", 1e-6, 1e6),
                       .all_cores = bounded(hash, "all_cores", 0, INT32_MAX),
                       .quota = real_number(hash, "quota", 0, INT32_MAX),
                       .hastened = real_number(hash, "hastened", 0, 1),
                       .jumps_queue = RTEST(field(hash, "jumps_queue")),
                       .spared = real_number(hash, "spared", 0, 1),
                       .more_sleep = real_number(hash, "more_sleep", -1, 1e6),
                       .late_replies = RTEST(field(hash, "late_replies")),
                       .quick_replies = RTEST(field(hash, "quick_replies")),
                       .uncrowded = RTEST(field(hash, "uncrowded")),
                       .recorded = RTEST(field(hash, "recorded")),
                       .backlog = RTEST(field(hash, "backlog")),
                       .no_gvl = RTEST(field(hash, "no_gvl")),
                       .wary = RTEST(field(hash, "wary")),
                       .isolated = to_name(field(hash, "isolated")),
                       .label = to_name(field(hash, "label"))};
    VALUE sizes = field(hash, "sizes");
    Check_Type(sizes, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(sizes) && i < MAX_RESOURCES; i++) {
        change.sizes[i] = NUM2INT(RARRAY_AREF(sizes, i));
        if (change.sizes[i] < 0) rb_raise(rb_eArgError, "bad size");
    }
    return change;
}

/* The times are packed doubles, in nanoseconds and in order. Their copy lasts as long as `keeper`.
 */
static timetable to_timetable(VALUE hash, volatile VALUE *keeper) {
    if (NIL_P(field(hash, "arrivals"))) return (timetable){0};

    uint64_t warmup = (uint64_t)bounded(hash, "warmup", 0, INT32_MAX);
    VALUE times = bytes_of(hash, "arrivals", (warmup + 2) * sizeof(double));
    return (timetable){copy_of(times, keeper), (size_t)RSTRING_LEN(times) / sizeof(double), warmup};
}

typedef struct {
    const model *program;
    const scenario *change;
    outcome *sum;
    replay_status status;
} replay_order;

static void *replay_without_gvl(void *data) {
    replay_order *order = data;
    order->status = replay(order->program, order->change, order->sum);
    return NULL;
}

/* Adds to the outcome. False if the replay got stuck. */
static VALUE model_replay(VALUE self, VALUE counted, VALUE settings) {
    const model *program = to_model(self);
    outcome *sum = to_outcome(counted);
    scenario change = to_scenario(settings);
    if (!program->jobs.count) return Qfalse;

    volatile VALUE keepers[2] = {0};
    change.faster = to_speedups(settings, &keepers[0]);
    change.given = to_timetable(settings, &keepers[1]);
    replay_order order = {program, &change, sum, REPLAY_STUCK};
    rb_thread_call_without_gvl(replay_without_gvl, &order, NULL, NULL);
    for (int i = 0; i < 2; i++) rb_free_tmp_buffer(&keepers[i]);
    RB_GC_GUARD(self);
    RB_GC_GUARD(counted);
    if (order.status == REPLAY_OUT_OF_MEMORY) rb_memerror();
    return order.status == REPLAY_DONE ? Qtrue : Qfalse;
}

static VALUE model_recorded(VALUE self, VALUE counted, VALUE label) {
    replay_recorded(to_model(self), to_name(label), to_outcome(counted));
    return Qnil;
}

static VALUE outcome_allocate(VALUE klass) {
    return rb_data_typed_object_zalloc(klass, sizeof(outcome), &outcome_type);
}

/* Throughput, and the mean and percentiles of latency; nil where not known. */
static VALUE outcome_read_values(VALUE self) {
    double values[METRICS];
    outcome_values(to_outcome(self), values);
    VALUE all = rb_ary_new();
    for (int i = 0; i < METRICS; i++) rb_ary_push(all, values[i] > 0 ? DBL2NUM(values[i]) : Qnil);
    return all;
}

/* For each of those: the logarithm of its ratio to the baseline's, if there is one, and that's
 * deviation. */
static VALUE outcome_compare_with(VALUE self, VALUE baseline, VALUE seed) {
    log_change changes[METRICS];
    outcome_compare(to_outcome(self), NIL_P(baseline) ? NULL : to_outcome(baseline), NUM2ULL(seed),
                    changes);
    VALUE all = rb_ary_new();
    for (const log_change *each = changes; each < changes + METRICS; each++) {
        rb_ary_push(all, each->known ? rb_assoc_new(DBL2NUM(each->centre), DBL2NUM(each->deviation))
                                     : Qnil);
    }
    return all;
}

void define_replay_classes(VALUE native) {
    VALUE klass = rb_define_class_under(native, "Model", rb_cObject);
    rb_undef_alloc_func(klass);
    rb_define_const(klass, "FEWEST_JOBS", INT2FIX(FEWEST_JOBS));
    rb_define_const(klass, "MAX_WORKERS", INT2FIX(MAX_WORKERS));
    rb_define_const(klass, "MAX_PROCESSES", INT2FIX(MAX_PROCESSES));
    rb_define_const(klass, "MAX_TARGETS", INT2FIX(MAX_TARGETS));
    rb_define_singleton_method(klass, "build", model_new, 2);
    rb_define_method(klass, "facts", model_facts, 0);
    rb_define_method(klass, "stack_times", model_stack_times, 1);
    rb_define_method(klass, "expenses", model_expenses, 0);
    rb_define_method(klass, "time_saved", model_time_saved, 1);
    rb_define_method(klass, "job_times", model_job_times, 0);
    rb_define_method(klass, "region_times", model_region_times, 0);
    rb_define_method(klass, "replay?", model_replay, 2);
    rb_define_method(klass, "recorded", model_recorded, 2);

    klass = rb_define_class_under(native, "Outcome", rb_cObject);
    rb_define_const(klass, "BATCHES", INT2FIX(BATCHES));
    rb_define_alloc_func(klass, outcome_allocate);
    rb_define_method(klass, "values", outcome_read_values, 0);
    rb_define_method(klass, "compare", outcome_compare_with, 2);
}
