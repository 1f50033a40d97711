#include "vm/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

static int64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

#ifdef CLOCK_HAS_COUNTER

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define CLOCK_SOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define ANCHOR_LIFE MILLISECOND
#define MAX_BRACKET_TICKS 600 /* a wider bracket means that the reading was interrupted */

/* The counter is trusted only while its rate agrees with the last one measured to this part. */
#define RATE_TOLERANCE 0.001

clock_anchor counter_anchor;
static atomic_bool use_counter;

static void move_anchor(uint64_t ticks, int64_t time) {
    int64_t elapsed = time - counter_anchor.time;
    if (elapsed < ANCHOR_LIFE) return;

    double scale = (double)elapsed / (double)(ticks - counter_anchor.ticks) *
                   (double)(1ULL << CLOCK_SCALE_BITS);
    double previous = (double)counter_anchor.scale;
    bool steady =
        scale > previous * (1 - RATE_TOLERANCE) && scale < previous * (1 + RATE_TOLERANCE);
    counter_anchor.life_ticks =
        steady ? (uint64_t)((double)(ANCHOR_LIFE << CLOCK_SCALE_BITS) / scale) : 0;
    counter_anchor.scale = scale < 0x1p62 ? (uint64_t)scale : 0;
    counter_anchor.ticks = ticks;
    counter_anchor.time = time;
}

int64_t clock_read_and_renew(uint64_t sequence) {
    if (!atomic_load_explicit(&use_counter, memory_order_relaxed)) return monotonic_now();

    uint64_t before = __builtin_ia32_rdtsc();
    int64_t time = monotonic_now();
    uint64_t bracket = __builtin_ia32_rdtsc() - before;
    if (bracket <= MAX_BRACKET_TICKS && sequence % 2 == 0 &&
        time - counter_anchor.time >= ANCHOR_LIFE &&
        atomic_compare_exchange_strong(&counter_anchor.sequence, &sequence, sequence + 1)) {
        move_anchor(before + bracket / 2, time);
        counter_anchor.sequence = sequence + 2;
    }
    return time;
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
    counter_anchor.life_ticks = 0;
    counter_anchor.sequence = 0;
}

#else

int64_t clock_now(void) { return monotonic_now(); }
void clock_choose_source(void) {}
void clock_after_fork(void) {}

#endif
