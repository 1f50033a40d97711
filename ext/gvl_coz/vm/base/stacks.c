#include "vm/base/stacks.h"

#include <ruby.h>
#include <ruby/debug.h>
#include <stdatomic.h>

#include "core/stack_repeats.h"
#include "vm/base/guard.h"
#include "vm/base/unwinder.h"

#define MAX_NATIVE_DEPTH 32

call_tree *stacks;
bool stacks_readable;
_Atomic bool stacks_top_line_is_stale;

static hold_set held_for, native_held_for;

/* Only the GVL's holder captures, but a signal can interrupt it doing so. */
static atomic_bool capturing;
static _Atomic uint32_t gc_node = NO_SAMPLE;

/* The stack being read, innermost first. */
static struct {
    VALUE frames[MAX_STACK_DEPTH];
    int lines[MAX_STACK_DEPTH];
    uintptr_t functions[MAX_NATIVE_DEPTH];
    int depth, native_depth;
} found;

/* The last stack, outermost first. The next one mostly begins the same, and is spared lookups. */
static struct {
    VALUE frame;
    int line;
    uint32_t node;
} recent[MAX_STACK_DEPTH];
static int recent_depth;

static void swap_tree(call_tree *tree) {
    stacks = tree;
    recent_depth = 0;
    gc_node = NO_SAMPLE;
}

bool stacks_hold(hold_reason reason, bool native) {
    if (!stacks) swap_tree(calloc(1, sizeof *stacks));
    if (!stacks) return false;

    held_for |= reason;
    if (native) native_held_for |= reason;
    return true;
}

void stacks_release(hold_reason reason) {
    held_for &= ~(hold_set)reason;
    native_held_for &= ~(hold_set)reason;
    if (held_for) return;

    call_tree *unused = stacks;
    swap_tree(NULL);
    free(unused);
}

bool stacks_are_native(void) { return native_held_for != 0; }

static uint32_t add_ruby_frames(const VALUE *frames, const int *lines, int depth) {
    int level = 0;
    while (level < depth && level < recent_depth &&
           recent[level].frame == frames[depth - 1 - level] &&
           recent[level].line == lines[depth - 1 - level]) {
        level++;
    }
    uint32_t node = level ? recent[level - 1].node : ROOT_NODE;
    for (; level < depth; level++) {
        recent[level].frame = frames[depth - 1 - level];
        recent[level].line = lines[depth - 1 - level];
        node = recent[level].node =
            call_tree_child(stacks, node, recent[level].frame, false, recent[level].line);
    }
    recent_depth = depth;
    return node;
}

static void set_capturing(bool value) {
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&capturing, value, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static void read_stack(void *signal_context, bool unwind) {
    found.native_depth = 0;
    found.depth = rb_profile_frames(0, MAX_STACK_DEPTH, found.frames, found.lines);
    /* A C method has no line, so a top frame with one is not running C code of its own. */
    if (unwind && native_held_for && found.depth > 0 && found.lines[0] == 0) {
        found.native_depth = unwinder_capture(signal_context, found.functions, MAX_NATIVE_DEPTH);
    }
}

/* A wild pointer need not fault, and marking whatever it led to would crash the next GC. */
static void read_and_check_stack(void *signal_context) {
    read_stack(signal_context, signal_context != NULL);
    for (int i = 0; i < found.depth; i++) {
        if (!RB_TYPE_P(found.frames[i], RUBY_T_IMEMO)) found.depth = 0;
    }
    if (stacks_top_line_is_stale) found.lines[0] = 0;
}

static uint32_t add_stack(void) {
    uint32_t node = add_ruby_frames(found.frames, found.lines, found.depth);
    for (int i = found.native_depth - 1; i >= 0; i--) {
        node = call_tree_child(stacks, node, found.functions[i], true, 0);
    }
    return node;
}

uint32_t stacks_capture(void) {
    set_capturing(true);
    read_stack(NULL, true);
    uint32_t node = add_stack();
    set_capturing(false);
    return node;
}

static uint32_t add_shallow_stack(const VALUE *frames, const int *lines, int depth) {
    set_capturing(true);
    uint32_t node = add_ruby_frames(frames, lines, depth);
    set_capturing(false);
    return node;
}

uint32_t stacks_capture_after(uint32_t last, int64_t held) {
    static uint32_t noise;
    if (held > LONGEST_HOLD_IN_A_CALL || stacks_are_native()) return stacks_capture();

    VALUE frames[FRAMES_COMPARED];
    int lines[FRAMES_COMPARED];
    int count = rb_profile_frames(0, FRAMES_COMPARED, frames, lines);
    if (count < FRAMES_COMPARED) return add_shallow_stack(frames, lines, count);
    if (!stack_ends_with(stacks, last, frames, lines, count)) return stacks_capture();
    if (stack_is_trusted_to_repeat(stacks, last, &noise)) return last;

    uint32_t stack = stacks_capture();
    stack_note_repeat(stacks, last, stack);
    return stack;
}

uint32_t stacks_sample(void *signal_context) {
    if (!stacks || capturing) return NO_SAMPLE;
    if (gc_node != NO_SAMPLE || rb_during_gc()) return gc_node;

    return guard_read(read_and_check_stack, signal_context) && found.depth ? add_stack()
                                                                           : NO_SAMPLE;
}

uint32_t stacks_gc(bool entering) {
    uint32_t node = entering && stacks ? stacks_capture() : NO_SAMPLE;
    gc_node = node;
    return node == NO_SAMPLE ? ROOT_NODE : node;
}

static void pin_frames(void *unused) {
    for (uint32_t i = 0; stacks && i < stacks->frame_count; i++) {
        if (!stacks->frames[i].native) rb_gc_mark(stacks->frames[i].identity);
    }
}

void stacks_init(void) {
    static const rb_data_type_t type = {.wrap_struct_name = "gvl_coz/stacks",
                                        .function = {.dmark = pin_frames}};
    rb_gc_register_mark_object(TypedData_Wrap_Struct(0, &type, &stacks));
}

/* The tree is left for the child to forget: freeing is not safe after every kind of fork. */
void stacks_after_fork(void) {
    held_for = native_held_for = 0;
    swap_tree(NULL);
}
