/* Holds back a thread that is early on the virtual clock, without the GVL, until its turn. */
#ifndef GVL_COZ_DELAYS_H
#define GVL_COZ_DELAYS_H

#include "vm/base/thread_shares.h"

/* With the GVL, where Ruby could switch threads anyway. Runs no Ruby code and never raises. */
void delays_pay(void);

/* With the experiment's lock, in any context. */
void delays_request_payment(const participant *holder);
void delays_wake_next(int64_t now);
void delays_cancel(participant *part);

/* With the GVL. False if the VM has no room for another postponed job. */
bool delays_prepare(void);

#endif
