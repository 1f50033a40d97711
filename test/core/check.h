/* The little that the C tests need: a check that stops the program, and a seeded generator. */
#ifndef GVL_COZ_TEST_CHECK_H
#define GVL_COZ_TEST_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check_equal(long long actual, long long expected, const char *text, int line) {
    if (actual == expected) return;
    (void)fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, text, actual, expected);
    abort();
}

#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((long long)(actual), (long long)(expected), #actual, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __LINE__)

static inline int64_t random_below(uint64_t *state, int64_t bound) {
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int64_t)((*state >> 20) % (uint64_t)bound);
}

#endif
