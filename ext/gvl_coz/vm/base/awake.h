/*
 * Whether the GVL's holder is awake. C code may sleep without releasing the GVL, and a signal would
 * cut that short. Only for the sampler's thread, and about a thread that cannot end meanwhile.
 */
#ifndef GVL_COZ_AWAKE_H
#define GVL_COZ_AWAKE_H

#include <pthread.h>

#include "core/nanoseconds.h"

/* Long enough for a thread that we have kept from its core to get it back. */
#define PAUSE_BEFORE_SECOND_LOOK (50 * MICROSECOND)

/* NOT_SEEN_AWAKE may also be a thread that has no core. */
typedef enum { ASLEEP, AWAKE, LOOK_AGAIN, NOT_SEEN_AWAKE } wakefulness;

/* First. Where it can, it gives the calling thread its own descriptors, and so no stderr. */
void awake_prepare(void);

wakefulness awake_look(pthread_t thread, long kernel_id);

/* After LOOK_AGAIN and the pause. It answers AWAKE or NOT_SEEN_AWAKE. */
wakefulness awake_look_again(pthread_t thread, long kernel_id);

#endif
