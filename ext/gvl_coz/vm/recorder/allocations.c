#include "vm/recorder/allocations.h"

#include <ruby.h>

/* Another GC may lock or raise when it is asked, and with 32 bits the count soon needs a Bignum. */
#if SIZEOF_VOIDP < 8 || (defined(USE_MODULAR_GC) && USE_MODULAR_GC)
static const bool countable = false;
#else
static const bool countable = true;
#endif

static VALUE key;
static size_t settled;

/* Only the first call of rb_gc_stat allocates, to make its symbols. */
void allocations_start(void) {
    if (!countable) return;

    key = ID2SYM(rb_intern("total_allocated_objects"));
    settled = rb_gc_stat(key);
}

uint64_t allocations_settle(thread_record *holder) {
    if (!countable) return 0;

    if (!holder->ending && !rb_during_gc()) {
        size_t total = rb_gc_stat(key);
        if (total > settled) holder->recorded.allocated += total - settled;
        settled = total;
    }
    return holder->recorded.allocated + 1;
}
