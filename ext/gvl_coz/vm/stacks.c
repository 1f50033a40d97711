#include "vm/stacks.h"

#include <ruby.h>
#include <ruby/debug.h>
#include <stdatomic.h>

#include "vm/unwinder.h"

#define MAX_NATIVE_DEPTH 32

call_tree *stacks;
bool stacks_readable;

static unsigned watchers, native_watchers;

/* Only the GVL's holder captures, but a signal can interrupt it doing so. */
static atomic_bool capturing;
static _Atomic uint32_t gc_node = NO_SAMPLE;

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

bool stacks_hold(watcher by, bool native) {
    if (!stacks) swap_tree(calloc(1, sizeof *stacks));
    if (!stacks) return false;

    watchers |= by;
    if (native) native_watchers |= by;
    return true;
}

void stacks_release(watcher by) {
    watchers &= ~(unsigned)by;
    native_watchers &= ~(unsigned)by;
    if (watchers) return;

    call_tree *unused = stacks;
    swap_tree(NULL);
    free(unused);
}

bool stacks_are_native(void) { return native_watchers != 0; }

static uint32_t add_native_frames(uint32_t node, void *signal_context) {
    uintptr_t functions[MAX_NATIVE_DEPTH];
    int depth = unwinder_capture(signal_context, functions, MAX_NATIVE_DEPTH);
    while (depth--) node = call_tree_child(stacks, node, functions[depth], true, 0);
    return node;
}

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

uint32_t stacks_capture(void *signal_context) {
    static VALUE frames[MAX_STACK_DEPTH];
    static int lines[MAX_STACK_DEPTH];

    set_capturing(true);
    int depth = rb_profile_frames(0, MAX_STACK_DEPTH, frames, lines);
    uint32_t node = add_ruby_frames(frames, lines, depth);
    /* A C method has no line, so a top frame with one is not running C code of its own. */
    if (native_watchers && depth > 0 && lines[0] == 0) {
        node = add_native_frames(node, signal_context);
    }
    set_capturing(false);
    return node;
}

uint32_t stacks_sample(void *signal_context) {
    if (!stacks || capturing) return NO_SAMPLE;
    return gc_node != NO_SAMPLE || rb_during_gc() ? gc_node : stacks_capture(signal_context);
}

uint32_t stacks_gc(bool entering) {
    uint32_t node = entering && stacks ? stacks_capture(NULL) : NO_SAMPLE;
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
    watchers = native_watchers = 0;
    swap_tree(NULL);
}
