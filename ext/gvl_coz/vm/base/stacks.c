#include "vm/base/stacks.h"

#include <ruby.h>
#include <ruby/debug.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "vm/base/guard.h"
#include "vm/base/unwinder.h"

#define MAX_NATIVE_DEPTH 32

call_tree *stacks;
known_frames *stacks_frames;
bool stacks_readable;
_Atomic bool stacks_top_line_is_stale;

static hold_set held_for, native_held_for;
static bool sampled_late;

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

/* The tree comes last and goes first, as far as a signal handler can tell. */
static void swap_tree(call_tree *tree, known_frames *frames) {
    stacks = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    stacks_frames = frames;
    recent_depth = 0;
    gc_node = NO_SAMPLE;
    sampled_late = false;
    atomic_signal_fence(memory_order_seq_cst);
    stacks = tree;
}

/* Not calloc: from the second recording on, that would clear all of it, and keep it afterwards. */
static call_tree *new_tree(void) {
    void *tree =
        mmap(NULL, sizeof(call_tree), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return tree == MAP_FAILED ? NULL : tree;
}

static void free_tree(void) {
    call_tree *tree = stacks;
    known_frames *frames = stacks_frames;
    swap_tree(NULL, NULL);
    if (tree) munmap(tree, sizeof *tree);
    frames_free(frames);
}

bool stacks_hold(hold_reason reason, bool native) {
    if (!stacks) swap_tree(new_tree(), frames_new());
    if (!stacks || !stacks_frames) {
        free_tree();
        return false;
    }
    held_for |= reason;
    if (native) native_held_for |= reason;
    return true;
}

void stacks_release(hold_reason reason) {
    held_for &= ~(hold_set)reason;
    native_held_for &= ~(hold_set)reason;
    if (!held_for) free_tree();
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
    /* A fault can end this at any frames_number. */
    for (recent_depth = level; level < depth; recent_depth = ++level) {
        VALUE frame = frames[depth - 1 - level];
        int line = lines[depth - 1 - level];
        node = call_tree_child(stacks, node, frames_number(stacks_frames, frame), line);
        recent[level].frame = frame;
        recent[level].line = line;
        recent[level].node = node;
    }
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

static uint32_t add_stack(void) {
    uint32_t node = add_ruby_frames(found.frames, found.lines, found.depth);
    for (int i = found.native_depth - 1; i >= 0; i--) {
        frame_info function = {.kind = FRAME_OF_C_FUNCTION, .code = found.functions[i]};
        uint32_t frame = frame_table_number(&stacks_frames->table, &function);
        node = call_tree_child(stacks, node, frame, 0);
    }
    return node;
}

typedef struct {
    void *signal_context;
    uint32_t stack;
} sample;

static void take_sample(void *data) {
    sample *taken = data;
    read_stack(taken->signal_context, taken->signal_context != NULL);

    /* A wild pointer need not fault, and Ruby aborts if it is asked to name what is no frame. */
    for (int i = 0; i < found.depth; i++) {
        if (!frames_is_frame(found.frames[i])) return;
    }
    if (stacks_top_line_is_stale) found.lines[0] = 0;
    if (found.depth) taken->stack = add_stack();
}

static uint32_t capture(bool unwind) {
    set_capturing(true);
    read_stack(NULL, unwind);
    uint32_t node = add_stack();
    set_capturing(false);
    return node;
}

uint32_t stacks_capture(void) { return capture(true); }

int stacks_last_depth(void) { return found.depth; }

uint32_t stacks_sample(void *signal_context) {
    if (!stacks || capturing) return NO_SAMPLE;
    if (gc_node != NO_SAMPLE || rb_during_gc()) return gc_node;
    if (!guard_in_place()) return UNGUARDED;

    sample taken = {signal_context, NO_SAMPLE};
    return guard_read(take_sample, &taken) ? taken.stack : NO_SAMPLE;
}

/* The C functions that were running at the signal have returned by now. */
uint32_t stacks_sample_at_safe_point(void) {
    if (!stacks) return NO_SAMPLE;

    sampled_late = true;
    return capture(false);
}

bool stacks_sampled_late(void) { return sampled_late; }

uint32_t stacks_gc(bool entering) {
    uint32_t node = entering && stacks ? stacks_capture() : NO_SAMPLE;
    gc_node = node;
    return node == NO_SAMPLE ? ROOT_NODE : node;
}

/* It marks nothing. ObjectSpace.dump_all calls it outside the GC, where a sample can come. */
static void forget_addresses(void *unused) {
    if (!stacks) return;

    set_capturing(true);
    frames_forget_addresses(stacks_frames);
    recent_depth = 0;
    set_capturing(false);
}

void stacks_init(void) {
    static const rb_data_type_t type = {.wrap_struct_name = "gvl_coz/stacks",
                                        .function = {.dmark = forget_addresses}};
    rb_gc_register_mark_object(TypedData_Wrap_Struct(0, &type, &stacks));
}

/* The tree is left for the child to forget: freeing is not safe after every kind of fork. */
void stacks_after_fork(void) {
    held_for = native_held_for = 0;
    swap_tree(NULL, NULL);
}
