/* Logs the use of pools, which shows in no GVL event until somebody has to wait. With a GVL. */
#ifndef GVL_COZ_POOL_LOG_H
#define GVL_COZ_POOL_LOG_H

#include "core/events.h"

void pool_log_use(pool_action action, uint64_t pool, uint64_t size, uint64_t flags);

/* The thread has signalled a condition, or pushed to a queue that now has so many items. */
void pool_log_offer(uint64_t object, uint64_t length);

#endif
