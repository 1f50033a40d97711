/* Every time in the C code is an int64_t of nanoseconds. */
#ifndef GVL_COZ_NANOSECONDS_H
#define GVL_COZ_NANOSECONDS_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

/* A release that only sends is back sooner than this, and hardly any service replies so soon. */
#define SHORTEST_WAIT_FOR_A_REPLY (150 * MICROSECOND)

static inline int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }

#endif
