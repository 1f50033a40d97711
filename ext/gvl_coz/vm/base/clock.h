/*
 * CLOCK_MONOTONIC in nanoseconds, read through the CPU's counter where that is sound. clock_now
 * works in any context. Two readings on different threads can be out of order by some 100 ns.
 */
#ifndef GVL_COZ_CLOCK_H
#define GVL_COZ_CLOCK_H

#include "core/nanoseconds.h"

/* Before the first reading that needs to be fast. */
void clock_choose_source(void);
void clock_after_fork(void);

#if defined(__linux__) && defined(__x86_64__)

#include <stdatomic.h>

#define CLOCK_HAS_COUNTER
#define CLOCK_SCALE_BITS 32

/*
 * The counter is only extrapolated for a millisecond from a real reading, so NTP, suspend and
 * migration cannot carry it away. A sequence lock lets any thread renew the anchor.
 */
typedef struct {
    _Atomic uint64_t sequence, ticks, scale, life_ticks;
    _Atomic int64_t time;
} clock_anchor;

extern __attribute__((visibility("hidden"))) clock_anchor counter_anchor;

int64_t clock_read_and_renew(uint64_t sequence);

static inline int64_t clock_now(void) {
    uint64_t sequence = counter_anchor.sequence;
    uint64_t life_ticks = counter_anchor.life_ticks;
    if (__builtin_expect(life_ticks != 0, 1)) {
        uint64_t age = __builtin_ia32_rdtsc() - counter_anchor.ticks;
        int64_t time =
            counter_anchor.time + (int64_t)((age * counter_anchor.scale) >> CLOCK_SCALE_BITS);
        /* An odd sequence never equals its own even part, so one test covers both hazards. */
        if (__builtin_expect(age < life_ticks && (sequence & ~1ULL) == counter_anchor.sequence,
                             1)) {
            return time;
        }
    }
    return clock_read_and_renew(sequence);
}

#else

int64_t clock_now(void);

#endif

#endif
