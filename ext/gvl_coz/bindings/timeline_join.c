/* Native::Timeline.join, which decodes a succession of children. */
#include "bindings/bindings.h"

#include "bindings/timeline_class.h"
#include "offline/succession.h"

typedef struct {
    succession all;
    process_numbers numbers; /* of the process in hand */
    VALUE parent;
    int64_t unseen_cpu;
} joining;

typedef void block_adder(succession *, process_numbers *, const uint8_t *, size_t);

static VALUE entry(VALUE list, long index, enum ruby_value_type type) {
    Check_Type(list, T_ARRAY);
    VALUE item = rb_ary_entry(list, index);
    Check_Type(item, type);
    return item;
}

static renumbering to_renumbering(VALUE packed) {
    return (renumbering){(const uint8_t *)RSTRING_PTR(packed),
                         (size_t)RSTRING_LEN(packed) / sizeof(uint32_t)};
}

static int add_thread(VALUE own, VALUE joined, VALUE data) {
    if (!number_map_put((number_map *)data, NUM2ULL(own), NUM2UINT(joined))) rb_memerror();
    return ST_CONTINUE;
}

/* A process is its blocks, a Hash of its threads' ids, and new numbers for its stacks and for each
 * kind of its names. Nothing allocates from Ruby while the strings are being read. */
static void add_blocks(joining *state, VALUE process, block_adder *add) {
    process_numbers *numbers = &state->numbers;
    number_map_free(&numbers->threads);
    *numbers = (process_numbers){0};
    rb_hash_foreach(entry(process, 1, T_HASH), add_thread, (VALUE)&numbers->threads);
    numbers->stacks = to_renumbering(entry(process, 2, T_STRING));
    for (int kind = 0; kind < NAMES_KINDS; kind++) {
        numbers->names[kind] = to_renumbering(entry(process, 3 + kind, T_STRING));
    }
    VALUE blocks = entry(process, 0, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(blocks); i++) {
        VALUE block = entry(blocks, i, T_STRING);
        add(&state->all, numbers, (const uint8_t *)RSTRING_PTR(block), (size_t)RSTRING_LEN(block));
    }
}

static VALUE add_processes(VALUE data) {
    joining *state = (joining *)data;
    succession *all = &state->all;
    if (!NIL_P(state->parent)) {
        VALUE process = entry(state->parent, 0, T_ARRAY);
        all->joined = true;
        all->polls = RTEST(rb_ary_entry(state->parent, 1));
        all->parents_units = RTEST(rb_ary_entry(state->parent, 2));
        add_blocks(state, process, succession_add_parent_block);
    }
    for (VALUE child; !all->line->failed && !NIL_P(child = rb_yield_values(0));) {
        VALUE process = entry(child, 0, T_ARRAY);
        child_times times = {NUM2LL(rb_ary_entry(child, 1)), NUM2LL(rb_ary_entry(child, 2)),
                             NUM2LL(rb_ary_entry(child, 3))};
        succession_begin_child(all, &times);
        add_blocks(state, process, succession_add_child_block);
        succession_end_child(all, &state->numbers, &times);
    }
    succession_finish(all, state->unseen_cpu);
    return Qnil;
}

static VALUE free_joining(VALUE data) {
    joining *state = (joining *)data;
    number_map_free(&state->numbers.threads);
    succession_free(&state->all);
    return Qnil;
}

/*
 * `parent` is nil, or a process and the two flags of a succession. The block returns each child in
 * turn, as a process and its child_times, and then nil. Nil if it is too large.
 */
static VALUE timeline_join(VALUE klass, VALUE start, VALUE parent, VALUE unseen_cpu) {
    joining state = {.parent = parent, .unseen_cpu = NIL_P(unseen_cpu) ? -1 : NUM2LL(unseen_cpu)};
    VALUE object = timeline_allocate(klass, start, &state.all.line);
    rb_ensure(add_processes, (VALUE)&state, free_joining, (VALUE)&state);
    RB_GC_GUARD(parent);
    return state.all.line->failed ? Qnil : object;
}

void define_timeline_join(VALUE native) {
    VALUE klass = rb_const_get(native, rb_intern("Timeline"));
    rb_define_const(klass, "JOINED_THREAD", INT2FIX(JOINED_THREAD));
    rb_define_singleton_method(klass, "join", timeline_join, 3);
}
