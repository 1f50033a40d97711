/* GvlCoz::Native::Timeline. Its times are nanoseconds on the recorded process's monotonic clock. */
#include "bindings/timeline_class.h"

#include "bindings/bindings.h"
#include "offline/stack_times.h"
#include "offline/timeline_blame.h"
#include "offline/timeline_summary.h"
#include "support/spill.h"

/* Bytes of timelines that stay in memory even while spilling, so that short ones need no disk. */
#define UNSPILLED (16U << 20)

static void free_timeline(void *line) {
    timeline_free(line);
    xfree(line);
}

static size_t timeline_size(const void *line) {
    return ((const timeline *)line)->spans.capacity * sizeof(span);
}

static const rb_data_type_t timeline_type = {
    .wrap_struct_name = "gvl_coz/timeline",
    .function = {.dfree = free_timeline, .dsize = timeline_size},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY};

const timeline *to_timeline(VALUE object) { return rb_check_typeddata(object, &timeline_type); }

VALUE timeline_allocate(VALUE klass, VALUE start, timeline **line) {
    VALUE object = TypedData_Make_Struct(klass, timeline, &timeline_type, *line);
    timeline_begin(*line, NUM2LL(start));
    return object;
}

/* Takes a block that returns each block of events in turn, and then nil. Nil if it is too large. */
static VALUE timeline_decode(VALUE klass, VALUE start) {
    timeline *line;
    VALUE object = timeline_allocate(klass, start, &line);
    for (VALUE block; !line->failed && !NIL_P(block = rb_yield_values(0));) {
        Check_Type(block, T_STRING);
        timeline_add_block(line, (const uint8_t *)RSTRING_PTR(block), (size_t)RSTRING_LEN(block));
    }
    timeline_finish(line);
    return line->failed ? Qnil : object;
}

static VALUE end_spilling(VALUE unused) {
    spill_end();
    return Qnil;
}

/* Long timelines that are decoded within the block are kept in temporary files in that folder. */
static VALUE timeline_spilling(VALUE klass, VALUE folder) {
    spill_begin(StringValueCStr(folder), UNSPILLED);
    return rb_ensure(rb_yield, Qnil, end_spilling, Qnil);
}

static VALUE timeline_start(VALUE self) { return LL2NUM(to_timeline(self)->start); }
static VALUE timeline_end(VALUE self) { return LL2NUM(to_timeline(self)->end); }
static VALUE timeline_events(VALUE self) { return ULL2NUM(to_timeline(self)->events); }
static VALUE name_or_nil(int name) { return name == NO_NAME ? Qnil : INT2FIX(name); }

static VALUE timeline_gaps(VALUE self) {
    const timeline *line = to_timeline(self);
    VALUE gaps = rb_ary_new();
    for (uint32_t i = 0; i < line->gaps.count; i++) {
        const time_range *gap = &line->gaps.items[i];
        rb_ary_push(gaps, rb_assoc_new(LL2NUM(gap->start), LL2NUM(gap->end)));
    }
    return gaps;
}

/* By number: each thread's id and times, or nil for one of another Ractor. */
static VALUE timeline_threads(VALUE self) {
    const timeline *line = to_timeline(self);
    VALUE scratch;
    thread_times *times = RB_ALLOCV_N(thread_times, scratch, line->threads.count + 1);
    memset(times, 0, line->threads.count * sizeof *times);
    timeline_times(line, times);

    VALUE threads = rb_ary_new();
    for (uint32_t i = 0; i < line->threads.count; i++) {
        const timeline_thread *thread = &line->threads.items[i];
        rb_ary_push(threads, thread->foreign
                                 ? Qnil
                                 : rb_assoc_new(ULL2NUM(thread->id), times_to_array(&times[i])));
    }
    RB_ALLOCV_END(scratch);
    return threads;
}

static VALUE stack_number(const void *blame, int account) {
    return UINT2NUM(((const recorded_blame *)blame)->stacks[account]);
}

static void copy_names(VALUE texts, short_name *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VALUE text = rb_ary_entry(texts, (long)i);
        names[i].length = 0;
        if (!RB_TYPE_P(text, T_STRING)) continue;
        short_name_set(&names[i], RSTRING_PTR(text), (size_t)RSTRING_LEN(text));
    }
}

typedef struct {
    recorded_blame *blame;
    ledger_cell *cells;
    size_t count;
} blame_result;

static VALUE result_to_array(VALUE data) {
    const blame_result *result = (const blame_result *)data;
    if (!result->cells) rb_memerror();
    return ledger_to_array(&result->blame->book, result->cells, result->count, result->blame->holds,
                           stack_number, result->blame);
}

static VALUE free_result(VALUE data) {
    free(((blame_result *)data)->cells);
    free(((blame_result *)data)->blame);
    return Qnil;
}

/* Takes the names of the labels and the threads, by number. */
static VALUE timeline_read_blame(VALUE self, VALUE labels, VALUE threads) {
    const timeline *line = to_timeline(self);
    Check_Type(labels, T_ARRAY);
    Check_Type(threads, T_ARRAY);
    size_t label_count = (size_t)earlier(RARRAY_LEN(labels), NAME_TABLE_CAPACITY);
    VALUE scratch;
    short_name *texts = RB_ALLOCV_N(short_name, scratch, label_count + line->threads.count + 1);
    copy_names(labels, texts, label_count);
    copy_names(threads, texts + label_count, line->threads.count);

    account_names names = {texts, texts + label_count, label_count};
    blame_result result = {.blame = calloc(1, sizeof(recorded_blame))};
    if (result.blame && timeline_blame(line, &names, result.blame)) {
        result.cells = ledger_cells(&result.blame->book, &result.count);
    }
    RB_ALLOCV_END(scratch);
    return rb_ensure(result_to_array, (VALUE)&result, free_result, (VALUE)&result);
}

static time_range to_range(VALUE from, VALUE to) { return (time_range){NUM2LL(from), NUM2LL(to)}; }

static bool overlaps(time_range range, int64_t start, int64_t end) {
    return start <= range.end && (end > range.start || start == range.start);
}

static bool is_shown(const timeline *line, const span *part, time_range range) {
    return span_length(part) > 0 && overlaps(range, part->start, part->end) &&
           !line->threads.items[part->thread].foreign;
}

/* How many spans, units, regions and samples there are between two times. */
static VALUE timeline_count(VALUE self, VALUE from, VALUE to) {
    const timeline *line = to_timeline(self);
    time_range range = to_range(from, to);
    size_t count = 0;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        spill_pass(i);
        const span *part = &line->spans.items[i];
        count += is_shown(line, part, range) && (!part->continues || part->kind == SPAN_GC);
    }
    for (uint32_t i = 0; i < line->units.count; i++) {
        spill_pass(i);
        count += overlaps(range, line->units.items[i].start, line->units.items[i].end);
    }
    for (uint32_t i = 0; i < line->regions.count; i++) {
        spill_pass(i);
        count += overlaps(range, line->regions.items[i].start, line->regions.items[i].end);
    }
    for (uint32_t i = 0; i < line->samples.count; i++) {
        spill_pass(i);
        count += overlaps(range, line->samples.items[i].time, line->samples.items[i].time);
    }
    return SIZET2NUM(count);
}

static VALUE timeline_each_span(VALUE self, VALUE from, VALUE to) {
    const timeline *line = to_timeline(self);
    time_range range = to_range(from, to);
    for (uint32_t i = 0; i < line->spans.count; i++) {
        spill_pass(i);
        const span *part = &line->spans.items[i];
        if (!is_shown(line, part, range)) continue;

        uint32_t waker = part->waker == NONE ? NONE : line->spans.items[part->waker].thread;
        rb_yield_values(10, UINT2NUM(part->thread), INT2FIX(part->kind), LL2NUM(part->start),
                        LL2NUM(part->end), part->continues ? Qtrue : Qfalse, INT2FIX(part->why),
                        UINT2NUM(part->stack), name_or_nil(timeline_label(line, part)),
                        name_or_nil(timeline_region_of(line, part)), number_or_nil(waker));
    }
    return self;
}

static VALUE timeline_each_unit(VALUE self, VALUE from, VALUE to) {
    const timeline *line = to_timeline(self);
    time_range range = to_range(from, to);
    for (uint32_t i = 0; i < line->units.count; i++) {
        spill_pass(i);
        const timeline_unit *unit = &line->units.items[i];
        if (!overlaps(range, unit->start, unit->end)) continue;

        rb_yield_values(7, UINT2NUM(unit->thread), LL2NUM(unit->start),
                        unit->timed ? LL2NUM(unit->end) : Qnil, INT2FIX(unit->point),
                        name_or_nil(unit->label), unit->queued < 0 ? Qnil : LL2NUM(unit->queued),
                        unit->last_span == NONE ? Qfalse : Qtrue);
    }
    return self;
}

static VALUE timeline_each_region(VALUE self, VALUE from, VALUE to) {
    const timeline *line = to_timeline(self);
    time_range range = to_range(from, to);
    for (uint32_t i = 0; i < line->regions.count; i++) {
        spill_pass(i);
        const timeline_region *region = &line->regions.items[i];
        if (!overlaps(range, region->start, region->end)) continue;

        rb_yield_values(4, UINT2NUM(region->thread), LL2NUM(region->start), LL2NUM(region->end),
                        name_or_nil(region->region));
    }
    return self;
}

static VALUE timeline_each_sample(VALUE self, VALUE from, VALUE to) {
    const timeline *line = to_timeline(self);
    time_range range = to_range(from, to);
    for (uint32_t i = 0; i < line->samples.count; i++) {
        const timeline_sample *sample = &line->samples.items[i];
        spill_pass(i + sample->span);
        const span *part = &line->spans.items[sample->span];
        if (!overlaps(range, sample->time, sample->time)) continue;

        rb_yield_values(4, UINT2NUM(part->thread), LL2NUM(sample->time), UINT2NUM(sample->stack),
                        part->kind == SPAN_GC ? Qtrue : Qfalse);
    }
    return self;
}

static VALUE stack_times_to_array(VALUE data) {
    const stack_times *times = (const stack_times *)data;
    VALUE rows = rb_ary_new_capa(times->rows.count);
    for (uint32_t i = 0; i < times->rows.count; i++) {
        const stack_row *row = &times->rows.items[i];
        rb_ary_push(rows, rb_ary_new_from_args(8, name_or_nil(row->point), name_or_nil(row->label),
                                               INT2FIX(row->kind), UINT2NUM(row->stack),
                                               LL2NUM(row->held), LL2NUM(row->waited),
                                               LL2NUM(row->blocked), LL2NUM(row->caused)));
    }
    return rows;
}

static VALUE free_stack_times(VALUE data) {
    stack_times_free((stack_times *)data);
    return Qnil;
}

/* `ours` is true at the numbers of our own threads. Each row is a point, a label, a kind, a stack,
 * and the time held, waited and blocked, and the wait caused. */
static VALUE timeline_read_stack_times(VALUE self, VALUE from, VALUE to, VALUE ours) {
    const timeline *line = to_timeline(self);
    time_range range = to_range(from, to);
    Check_Type(ours, T_ARRAY);
    VALUE scratch;
    bool *flags = RB_ALLOCV_N(bool, scratch, line->threads.count + 1);
    for (uint32_t i = 0; i < line->threads.count; i++) flags[i] = RTEST(rb_ary_entry(ours, i));

    stack_times times = {0};
    bool whole = timeline_stack_times(line, range, flags, &times);
    RB_ALLOCV_END(scratch);
    if (!whole) {
        stack_times_free(&times);
        rb_memerror();
    }
    return rb_ensure(stack_times_to_array, (VALUE)&times, free_stack_times, (VALUE)&times);
}

/* From each point's number to how many units finished there. */
static VALUE timeline_visits(VALUE self) {
    const timeline *line = to_timeline(self);
    uint32_t counts[FOLDED_NAME + 1] = {0};
    for (uint32_t i = 0; i < line->units.count; i++) {
        spill_pass(i);
        const timeline_unit *unit = &line->units.items[i];
        counts[unit->point] += unit->last_span != NONE && unit->end > line->start;
    }
    VALUE visits = rb_hash_new();
    for (int point = 0; point <= FOLDED_NAME; point++) {
        if (counts[point]) rb_hash_aset(visits, INT2FIX(point), UINT2NUM(counts[point]));
    }
    return visits;
}

/* Each row is a point, a label, a count of units, and their time held, waited, blocked and in GC.
 */
static VALUE timeline_read_unit_times(VALUE self) {
    const timeline *line = to_timeline(self);
    VALUE scratch;
    unit_times *sums = RB_ALLOCV_N(unit_times, scratch, UNIT_KINDS);
    memset(sums, 0, UNIT_KINDS * sizeof *sums);
    timeline_unit_times(line, sums);

    VALUE rows = rb_ary_new();
    for (size_t i = 0; i < UNIT_KINDS; i++) {
        const int64_t *times = sums[i].by_kind;
        if (!sums[i].count) continue;

        VALUE label = i % UNIT_LABELS ? SIZET2NUM(i % UNIT_LABELS - 1) : Qnil;
        rb_ary_push(rows, rb_ary_new_from_args(
                              7, SIZET2NUM(i / UNIT_LABELS), label, LL2NUM(sums[i].count),
                              LL2NUM(times[SPAN_HELD] + times[SPAN_GC]), LL2NUM(times[SPAN_WAITED]),
                              LL2NUM(times[SPAN_BLOCKED]), LL2NUM(times[SPAN_GC])));
    }
    RB_ALLOCV_END(scratch);
    return rows;
}

static VALUE counts_to_array(const histogram *lengths) {
    VALUE counts = rb_ary_new_capa(HISTOGRAM_BUCKETS);
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) rb_ary_push(counts, ULL2NUM(lengths->counts[i]));
    return counts;
}

/* The histograms of waits and holds, and the longest waits: each a thread, start, length and label.
 */
static VALUE timeline_read_lengths(VALUE self, VALUE except) {
    const timeline *line = to_timeline(self);
    timeline_lengths lengths = {0};
    timeline_measure_lengths(line, NIL_P(except) ? NONE : NUM2UINT(except), &lengths);

    VALUE worst = rb_ary_new();
    for (int i = 0; i < lengths.worst_count; i++) {
        const span *part = &line->spans.items[lengths.worst[i].first_span];
        rb_ary_push(worst, rb_ary_new_from_args(4, UINT2NUM(part->thread), LL2NUM(part->start),
                                                LL2NUM(lengths.worst[i].length),
                                                name_or_nil(timeline_label(line, part))));
    }
    return rb_ary_new_from_args(3, counts_to_array(&lengths.waits), counts_to_array(&lengths.holds),
                                worst);
}

/* The seconds of hand-overs, and those in which the holder slept, and had no core. */
static VALUE timeline_read_losses(VALUE self) {
    timeline_losses losses = timeline_measure_losses(to_timeline(self));
    return rb_ary_new_from_args(3, seconds(losses.handover), seconds(losses.asleep),
                                seconds(losses.coreless));
}

/* Each row is a stack, a query's name, and how many of that stack's releases were in it. */
static VALUE timeline_queries(VALUE self) {
    const stack_counts *counts = &to_timeline(self)->queries;
    VALUE rows = rb_ary_new();
    for (uint32_t i = 0; i < counts->rows.count; i++) {
        const stack_count *row = &counts->rows.items[i];
        rb_ary_push(rows, rb_ary_new_from_args(3, UINT2NUM(row->stack), INT2FIX(row->name),
                                               ULL2NUM(row->count)));
    }
    return rows;
}

/* From each stack that came just after a sleep with the GVL, to the samples slept through. */
static VALUE timeline_sleeps(VALUE self) {
    const stack_counts *counts = &to_timeline(self)->sleeps;
    VALUE sleeps = rb_hash_new();
    for (uint32_t i = 0; i < counts->rows.count; i++) {
        const stack_count *row = &counts->rows.items[i];
        rb_hash_aset(sleeps, UINT2NUM(row->stack), ULL2NUM(row->count));
    }
    return sleeps;
}

void define_timeline_class(VALUE native) {
    VALUE klass = rb_define_class_under(native, "Timeline", rb_cObject);
    rb_undef_alloc_func(klass);
    rb_define_const(klass, "MAX_SPANS", UINT2NUM(MAX_SPANS));
    rb_define_singleton_method(klass, "decode", timeline_decode, 1);
    rb_define_singleton_method(klass, "spilling", timeline_spilling, 1);
    rb_define_method(klass, "start", timeline_start, 0);
    rb_define_method(klass, "finish", timeline_end, 0);
    rb_define_method(klass, "events", timeline_events, 0);
    rb_define_method(klass, "gaps", timeline_gaps, 0);
    rb_define_method(klass, "threads", timeline_threads, 0);
    rb_define_method(klass, "visits", timeline_visits, 0);
    rb_define_method(klass, "blame", timeline_read_blame, 2);
    rb_define_method(klass, "unit_times", timeline_read_unit_times, 0);
    rb_define_method(klass, "stack_times", timeline_read_stack_times, 3);
    rb_define_method(klass, "lengths", timeline_read_lengths, 1);
    rb_define_method(klass, "losses", timeline_read_losses, 0);
    rb_define_method(klass, "queries", timeline_queries, 0);
    rb_define_method(klass, "sleeps", timeline_sleeps, 0);
    rb_define_method(klass, "count", timeline_count, 2);
    rb_define_method(klass, "each_span", timeline_each_span, 2);
    rb_define_method(klass, "each_unit", timeline_each_unit, 2);
    rb_define_method(klass, "each_region", timeline_each_region, 2);
    rb_define_method(klass, "each_sample", timeline_each_sample, 2);
}
