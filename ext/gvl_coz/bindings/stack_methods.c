#include "bindings/bindings.h"

#include "bindings/frame_values.h"
#include "core/events.h"
#include "support/stack_sums.h"
#include "vm/base/sampler.h"
#include "vm/base/stacks.h"
#include "vm/base/unwinder.h"
#include "vm/experiment/attribution.h"
#include "vm/experiment/experiment.h"

static VALUE native_load_unwinder(VALUE self) { return problem_to_string(unwinder_load()); }

static VALUE native_start_sampling(VALUE self, VALUE native) {
    if (!experiment.profiling || attribution_sampling()) return Qnil;
    return problem_to_string(attribution_start_sampling(RTEST(native) && !unwinder_load()));
}

/* So many take well under a millisecond, and the caller can let other threads run in between. */
#define FRAMES_AT_ONCE 128
#define CALLS_AT_ONCE 16384

/* The C functions among these frames, in their order. */
static c_function *name_functions(const frame_info *frames, uint32_t count) {
    static c_function functions[FRAMES_AT_ONCE];
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (frames[i].kind != FRAME_OF_C_FUNCTION) continue;
        functions[found++] = (c_function){.address = frames[i].code};
    }
    unwinder_name(functions, found);
    return functions;
}

static VALUE function_to_array(const c_function *function) {
    VALUE name = function->named ? rb_utf8_str_new_cstr(function->name) : Qnil;
    return rb_ary_new_from_args(4, name, Qnil, Qnil, Qtrue);
}

static VALUE method_to_array(const frame_info *frame) {
    VALUE first_line = frame->kind == FRAME_OF_RUBY ? INT2NUM(frame->first_line) : Qnil;
    return rb_ary_new_from_args(4, frame_name(frame), frame_path(frame), first_line, Qfalse);
}

/* The name, path, first line and nativeness of some frames from the given one on. */
static VALUE native_frames(VALUE self, VALUE first) {
    VALUE rows = rb_ary_new();
    uint32_t from = NUM2UINT(first);
    if (!stacks || from >= stacks->frame_count) return rows;

    uint32_t count = stacks->frame_count - from;
    if (count > FRAMES_AT_ONCE) count = FRAMES_AT_ONCE;
    if (stacks_are_native()) unwinder_find_libraries();
    frames_name_c_methods(stacks_frames);
    const frame_info *frames = &stacks_frames->table.frames[from];
    const c_function *function = name_functions(frames, count);
    for (uint32_t i = 0; i < count; i++) {
        bool native = frames[i].kind == FRAME_OF_C_FUNCTION;
        rb_ary_push(rows, native ? function_to_array(function++) : method_to_array(&frames[i]));
    }
    return rows;
}

/* The parent, frame and line of some nodes from the given one on, as little-endian 32-bit words. */
static VALUE native_calls(VALUE self, VALUE first) {
    uint32_t from = NUM2UINT(first);
    uint32_t count = stacks && stacks->node_count >= from ? stacks->node_count + 1 - from : 0;
    if (count > CALLS_AT_ONCE) count = CALLS_AT_ONCE;
    VALUE calls = rb_str_new(NULL, (long)count * CALL_BYTES);
    uint8_t *bytes = (uint8_t *)RSTRING_PTR(calls);
    for (uint32_t i = from; i < from + count; i++, bytes += CALL_BYTES) {
        put_little_endian(bytes, stacks->nodes[i].parent, 4);
        put_little_endian(bytes + 4, stacks->nodes[i].frame, 4);
        put_little_endian(bytes + 8, (uint32_t)stacks->nodes[i].line, 4);
    }
    return calls;
}

/* A stack_time for each of some nodes from the given one on. Only a running thread adds to them. */
static VALUE native_call_times(VALUE self, VALUE first) {
    VALUE times = rb_str_buf_new(0);
    uint32_t from = NUM2UINT(first);
    for (uint32_t i = from; stacks && i <= stacks->node_count && i - from < CALLS_AT_ONCE; i++) {
        const call_times *node = &stacks->times[i];
        if (!node->first_seen) continue;

        stack_time time = {i,
                           to_seconds(node->spent[SPENT_RUNNING]),
                           to_seconds(node->spent[SPENT_OUTSIDE]),
                           to_seconds(node->spent[SPENT_QUEUED]),
                           to_seconds(node->first_seen),
                           to_seconds(node->last_seen)};
        rb_str_cat(times, (const char *)&time, sizeof time);
    }
    return times;
}

static VALUE native_gvl_waits(VALUE self) { return DBL2NUM(to_seconds(attribution_gvl_waits())); }

static int aim_at(VALUE frame, VALUE line, VALUE unused) {
    uint32_t number = NUM2UINT(frame);
    if (number < stacks->frame_count) {
        stacks->frames[number].aim = NIL_P(line) ? AIM_EVERY_LINE : NUM2INT(line);
    }
    return ST_CONTINUE;
}

/* Takes a Hash of frame numbers to a line, or to nil for every line. */
static VALUE native_aim(VALUE self, VALUE lines) {
    Check_Type(lines, T_HASH);
    if (!attribution_sampling()) return Qnil;

    for (uint32_t i = 0; i < stacks->frame_count; i++) {
        stacks->frames[i].aim = AIM_NOWHERE;
    }
    rb_hash_foreach(lines, aim_at, Qnil);
    experiment_retarget();
    return Qnil;
}

static VALUE native_sampler_trouble(VALUE self) {
    if (sampler_lost_signal()) return ID2SYM(rb_intern("signal_taken"));
    if (stacks && stacks->overflowed) return ID2SYM(rb_intern("too_many_stacks"));
    return stacks_sampled_late() ? ID2SYM(rb_intern("sampled_late")) : Qnil;
}

static VALUE native_allow_stacks(VALUE self) {
    frames_check_layout(rb_singleton_class(self));
    stacks_readable = true;
    return Qnil;
}

static VALUE native_distrust_top_line(VALUE self, VALUE stale) {
    stacks_top_line_is_stale = RTEST(stale);
    return Qnil;
}

void define_stack_methods(VALUE native) {
    rb_define_singleton_method(native, "distrust_top_line", native_distrust_top_line, 1);
    rb_define_singleton_method(native, "allow_stacks", native_allow_stacks, 0);
    rb_define_singleton_method(native, "load_unwinder", native_load_unwinder, 0);
    rb_define_singleton_method(native, "start_sampling", native_start_sampling, 1);
    rb_define_singleton_method(native, "frames", native_frames, 1);
    rb_define_singleton_method(native, "calls", native_calls, 1);
    rb_define_singleton_method(native, "call_times", native_call_times, 1);
    rb_define_singleton_method(native, "gvl_waits", native_gvl_waits, 0);
    rb_define_const(native, "CALLS_AT_ONCE", INT2FIX(CALLS_AT_ONCE));
    rb_define_singleton_method(native, "aim", native_aim, 1);
    rb_define_singleton_method(native, "sampler_trouble", native_sampler_trouble, 0);
}
