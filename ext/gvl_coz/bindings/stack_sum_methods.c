/* Sums over a call tree that comes as two packed Strings, from the sampler or from a recording. */
#include "bindings/bindings.h"

#include <ruby/thread.h>

#include "support/stack_sums.h"

/* A tree of more calls takes over a millisecond to sum by place, and does that without the GVL. */
#define CALLS_SUMMED_WITH_THE_GVL 32768

/* The Strings must stay on the stack, and unchanged, for as long as the result is used. */
static timed_stacks to_stacks(VALUE calls, VALUE times) {
    return (timed_stacks){(const uint8_t *)RSTRING_PTR(calls),
                          (uint32_t)(RSTRING_LEN(calls) / CALL_BYTES),
                          (const stack_time *)(const void *)RSTRING_PTR(times),
                          (uint32_t)((size_t)RSTRING_LEN(times) / sizeof(stack_time))};
}

static void check_strings(VALUE first, VALUE second) {
    Check_Type(first, T_STRING);
    Check_Type(second, T_STRING);
}

typedef struct {
    int32_t *lines;
    uint32_t count;
} frame_lines;

static int note_line(VALUE frame, VALUE line, VALUE data) {
    const frame_lines *wanted = (const frame_lines *)data;
    uint32_t number = NUM2UINT(frame);
    if (number < wanted->count) wanted->lines[number] = NIL_P(line) ? ANY_LINE : NUM2INT(line);
    return ST_CONTINUE;
}

/* Takes a Hash of frame numbers to a line, or to nil for every line. Gives a stack_sum's fields. */
static VALUE native_time_under(VALUE self, VALUE calls, VALUE times, VALUE frames, VALUE lines) {
    check_strings(calls, times);
    Check_Type(lines, T_HASH);
    VALUE scratch;
    uint32_t count = NUM2UINT(frames);
    frame_lines wanted = {RB_ALLOCV_N(int32_t, scratch, (size_t)count + 1), count};
    for (uint32_t i = 0; i < count; i++) wanted.lines[i] = NO_LINE;
    rb_hash_foreach(lines, note_line, (VALUE)&wanted);

    stack_sum sum;
    timed_stacks tree = to_stacks(calls, times);
    bool summed = stack_sums_under(&tree, wanted.lines, count, &sum);
    RB_ALLOCV_END(scratch);
    if (!summed) rb_memerror();
    return rb_ary_new_from_args(6, sum.entered ? Qtrue : Qfalse, DBL2NUM(sum.active),
                                DBL2NUM(sum.queued), DBL2NUM(sum.innermost),
                                DBL2NUM(sum.first_seen), DBL2NUM(sum.last_seen));
}

typedef struct {
    timed_stacks tree;
    const uint8_t *owners;
    uint32_t frame_count;
    bool summed;
    place_times lines, libraries;
    uint32_t most;
    double active, queued;
} found_places;

static VALUE places_to_array(const place_times *places, uint32_t most) {
    VALUE rows = rb_ary_new();
    for (uint32_t i = 0; i < places->count && i < most; i++) {
        const place_time *place = &places->items[i];
        rb_ary_push(rows, rb_ary_new_from_args(3, UINT2NUM(place->frame), INT2NUM(place->line),
                                               DBL2NUM(place->time)));
    }
    return rows;
}

static void *sum_by_place(void *data) {
    found_places *found = data;
    const timed_stacks *tree = &found->tree;
    for (const stack_time *time = tree->times; time < tree->times + tree->time_count; time++) {
        found->active += time->running + time->outside;
        found->queued += time->queued;
    }
    found->summed = stack_sums_by_place(tree, found->owners, found->frame_count, &found->lines,
                                        &found->libraries);
    return NULL;
}

static VALUE find_places(VALUE data) {
    found_places *found = (found_places *)data;
    if (found->tree.call_count > CALLS_SUMMED_WITH_THE_GVL) {
        rb_thread_call_without_gvl(sum_by_place, found, NULL, NULL);
    } else {
        sum_by_place(found);
    }
    if (!found->summed) rb_memerror();
    return rb_ary_new_from_args(4, places_to_array(&found->lines, found->most),
                                places_to_array(&found->libraries, found->most),
                                DBL2NUM(found->active), DBL2NUM(found->queued));
}

static VALUE free_found(VALUE data) {
    const found_places *found = (const found_places *)data;
    free(found->lines.items);
    free(found->libraries.items);
    return Qnil;
}

/* The user's heaviest lines and the hottest library methods, as frame, line and time; then
 * all the active and all the queued time. */
static VALUE native_time_by_place(VALUE self, VALUE calls, VALUE times, VALUE owners, VALUE most) {
    check_strings(calls, times);
    Check_Type(owners, T_STRING);
    found_places found = {.most = NUM2UINT(most)};
    found.tree = to_stacks(calls, times);
    found.owners = (const uint8_t *)RSTRING_PTR(owners);
    found.frame_count = (uint32_t)RSTRING_LEN(owners);
    VALUE places = rb_ensure(find_places, (VALUE)&found, free_found, (VALUE)&found);
    RB_GC_GUARD(calls);
    RB_GC_GUARD(times);
    RB_GC_GUARD(owners);
    return places;
}

/* From each target's number to its weight beneath these entries, where that is `least` or more. */
static VALUE native_weights_beneath(VALUE self, VALUE entries, VALUE starts, VALUE targets,
                                    VALUE least) {
    check_strings(entries, starts);
    double floor = NUM2DBL(least);
    uint32_t count = NUM2UINT(targets);
    VALUE scratch;
    double *weights = RB_ALLOCV_N(double, scratch, (size_t)count + 1);
    for (uint32_t i = 0; i < count; i++) weights[i] = 0;

    const uint32_t *first = (const uint32_t *)(const void *)RSTRING_PTR(starts);
    for (size_t i = 0; i < (size_t)RSTRING_LEN(starts) / sizeof *first; i++) {
        stack_sums_beneath((const target_entry *)(const void *)RSTRING_PTR(entries),
                           (uint32_t)((size_t)RSTRING_LEN(entries) / sizeof(target_entry)),
                           first[i], weights, count);
    }
    VALUE found = rb_hash_new();
    for (uint32_t i = 0; i < count; i++) {
        if (weights[i] >= floor) rb_hash_aset(found, UINT2NUM(i), DBL2NUM(weights[i]));
    }
    RB_ALLOCV_END(scratch);
    return found;
}

void define_stack_sum_methods(VALUE native) {
    rb_define_const(native, "CALL_BYTES", INT2FIX(CALL_BYTES));
    rb_define_singleton_method(native, "time_under", native_time_under, 4);
    rb_define_singleton_method(native, "time_by_place", native_time_by_place, 4);
    rb_define_singleton_method(native, "weights_beneath", native_weights_beneath, 4);
}
