/* The VM's GC and thread-end events, for all who want them. They are on while the timers are. */
#ifndef GVL_COZ_TRACEPOINTS_H
#define GVL_COZ_TRACEPOINTS_H

#include <stdbool.h>

/* With the GVL. */
void tracepoints_switch(bool wanted);

#endif
