#include "vm/clock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

static int64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

#if defined(__linux__) && defined(__x86_64__)

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#define CLOCK_SOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define SCALE_BITS 32
#define ANCHOR_LIFE MILLISECOND
#define MAX_BRACKET_TICKS 600 /* a wider bracket means that the reading was interrupted */

/*
 * The counter is only extrapolated for a millisecond from a real reading, so NTP, suspend and
 * migration cannot carry it away. A sequence lock lets any thread renew the anchor.
 */
static struct {
    _Atomic uint64_t sequence, ticks, scale, life_ticks;
    _Atomic int64_t time;
} anchor;
static atomic_bool use_counter;

#define RELAXED(field) atomic_load_explicit(&anchor.field, memory_order_relaxed)

static void move_anchor(uint64_t ticks, int64_t time) {
    int64_t elapsed = time - anchor.time;
    if (elapsed < ANCHOR_LIFE) return;

    double scale = (double)elapsed / (double)(ticks - anchor.ticks) * (double)(1ULL << SCALE_BITS);
    double previous = (double)anchor.scale;
    bool steady = scale > previous * 0.999 && scale < previous * 1.001;
    anchor.life_ticks = steady ? (uint64_t)((double)(ANCHOR_LIFE << SCALE_BITS) / scale) : 0;
    anchor.scale = scale < 0x1p62 ? (uint64_t)scale : 0;
    anchor.ticks = ticks;
    anchor.time = time;
}

static int64_t read_and_renew(uint64_t sequence) {
    if (!atomic_load_explicit(&use_counter, memory_order_relaxed)) return monotonic_now();

    uint64_t before = __rdtsc();
    int64_t time = monotonic_now();
    uint64_t bracket = __rdtsc() - before;
    if (bracket <= MAX_BRACKET_TICKS && sequence % 2 == 0 && time - RELAXED(time) >= ANCHOR_LIFE &&
        atomic_compare_exchange_strong(&anchor.sequence, &sequence, sequence + 1)) {
        move_anchor(before + bracket / 2, time);
        anchor.sequence = sequence + 2;
    }
    return time;
}

int64_t clock_now(void) {
    uint64_t sequence = atomic_load_explicit(&anchor.sequence, memory_order_acquire);
    uint64_t life_ticks = RELAXED(life_ticks);
    if (life_ticks) {
        uint64_t age = __rdtsc() - RELAXED(ticks);
        int64_t time = RELAXED(time) + (int64_t)((age * RELAXED(scale)) >> SCALE_BITS);
        atomic_thread_fence(memory_order_acquire);
        if (age < life_ticks && sequence % 2 == 0 && sequence == RELAXED(sequence)) return time;
    }
    return read_and_renew(sequence);
}

/* The counter agrees across cores only if the kernel trusts it as its own clock source. */
void clock_choose_source(void) {
    static bool chosen;
    if (chosen) return;
    chosen = true;

    int file = open(CLOCK_SOURCE_FILE, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    char source[8] = {0};
    use_counter = read(file, source, sizeof source - 1) > 0 && strcmp(source, "tsc\n") == 0;
    close(file);
}

void clock_after_fork(void) {
    anchor.life_ticks = 0;
    anchor.sequence = 0;
}

#else

int64_t clock_now(void) { return monotonic_now(); }
void clock_choose_source(void) {}
void clock_after_fork(void) {}

#endif
