#ifndef GVL_COZ_SERVED_UNIT_CLASS_H
#define GVL_COZ_SERVED_UNIT_CLASS_H

#include "core/query_watch.h"

typedef struct {
    query_times sum;
    int64_t began; /* the outermost open one */
    int depth;
} unit_queries;

/* Those of the calling fiber's request or job, or NULL. */
unit_queries *served_unit_queries(void);

#endif
