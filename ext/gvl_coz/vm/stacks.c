#include "vm/stacks.h"

#include <ruby.h>
#include <ruby/debug.h>

#include "vm/unwinder.h"

#define MAX_NATIVE_DEPTH 32
#define NOT_IN_GC UINT32_MAX

stack_store *stacks;

/* Only the GVL's holder captures, but a signal can interrupt it doing so. */
static atomic_bool capturing;
static _Atomic uint32_t gc_node = NOT_IN_GC;

static uint32_t add_native_frames(uint32_t node, void *signal_context) {
    uintptr_t functions[MAX_NATIVE_DEPTH];
    int depth = unwinder_capture(signal_context, functions, MAX_NATIVE_DEPTH);
    while (depth--) node = call_tree_child(&stacks->tree, node, functions[depth], true, 0);
    return node;
}

uint32_t stacks_capture(void *signal_context) {
    static VALUE frames[MAX_STACK_DEPTH];
    static int lines[MAX_STACK_DEPTH];

    capturing = true;
    uint32_t node = ROOT_NODE;
    int depth = rb_profile_frames(0, MAX_STACK_DEPTH, frames, lines);
    /* A C method has no line, so a top frame with one is not running C code of its own. */
    bool native = stacks->native && depth > 0 && lines[0] == 0;
    while (depth--) node = call_tree_child(&stacks->tree, node, frames[depth], false, lines[depth]);
    if (native) node = add_native_frames(node, signal_context);
    capturing = false;
    return node;
}

void stacks_sample(void *signal_context) {
    if (!stacks || capturing) return;

    if (gc_node != NOT_IN_GC) {
        slices_add_sample(&stacks->running, gc_node);
    } else if (!rb_during_gc()) {
        slices_add_sample(&stacks->running, stacks_capture(signal_context));
    }
}

void stacks_enter_gc(void) { gc_node = stacks ? stacks_capture(NULL) : NOT_IN_GC; }

void stacks_exit_gc(void) { gc_node = NOT_IN_GC; }

static void pin_frames(void *unused) {
    for (uint32_t i = 0; stacks && i < stacks->tree.frame_count; i++) {
        if (!stacks->tree.frames[i].native) rb_gc_mark(stacks->tree.frames[i].identity);
    }
}

void stacks_init(void) {
    static const rb_data_type_t type = {.wrap_struct_name = "gvl_coz/stacks",
                                        .function = {.dmark = pin_frames}};
    rb_gc_register_mark_object(TypedData_Wrap_Struct(0, &type, &stacks));
}
