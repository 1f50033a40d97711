/* Hands the GC, thread ends, samples and forks to each subscriber in turn. */
#ifndef GVL_COZ_WIRING_H
#define GVL_COZ_WIRING_H

/* Once, as the extension loads. */
void wiring_init(void);

#endif
