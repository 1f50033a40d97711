/*
 * The keys of the calls and frames that a process's forked children have written to their file, in
 * memory that they all share. It takes no lock, so a child may die at any moment. A key that is
 * lost or pushed out is only written again.
 */
#include "bindings/bindings.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* 4 MB, of which only the pages that get a key take memory. */
#define SLOTS (1U << 19)

/* One cache line, so that a look touches one page. */
#define SLOTS_TRIED 8U

static _Atomic uint64_t *slots;

static VALUE native_share_written_keys(VALUE self) {
    if (slots) return Qnil;

    void *memory =
        mmap(NULL, SLOTS * sizeof *slots, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (memory != MAP_FAILED) slots = memory;
    return Qnil;
}

/* The slot that has the key, or else the one to put it in. */
static _Atomic uint64_t *slot_for(uint64_t key) {
    _Atomic uint64_t *line = slots + key / SLOTS_TRIED % (SLOTS / SLOTS_TRIED) * SLOTS_TRIED;
    for (unsigned i = 0; i < SLOTS_TRIED; i++) {
        uint64_t found = line[i];
        if (found == key || !found) return &line[i];
    }
    return &line[key % SLOTS_TRIED];
}

static VALUE native_key_written(VALUE self, VALUE number) {
    uint64_t key = (uint64_t)NUM2LL(number);
    return slots && key && *slot_for(key) == key ? Qtrue : Qfalse;
}

static VALUE native_add_written_key(VALUE self, VALUE number) {
    uint64_t key = (uint64_t)NUM2LL(number);
    if (slots) *slot_for(key) = key;
    return Qnil;
}

void define_written_key_methods(VALUE native) {
    rb_define_singleton_method(native, "share_written_keys", native_share_written_keys, 0);
    rb_define_singleton_method(native, "key_written?", native_key_written, 1);
    rb_define_singleton_method(native, "add_written_key", native_add_written_key, 1);
}
