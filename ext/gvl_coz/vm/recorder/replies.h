/*
 * Times replies that arrive while their thread waits for the GVL. See docs/recording.md.
 *
 * Some drivers release the GVL to send a query. By the time the thread has it back the reply is
 * there, and the query seems to have taken no time. So now and then a release gets a look: the
 * process's sockets are read before and after it, and a thread of ours stamps the reply on the one
 * that has sent. Where the system does not allow that, nothing is ever looked at.
 */
#ifndef GVL_COZ_REPLIES_H
#define GVL_COZ_REPLIES_H

#include <stdbool.h>

#include "core/events.h"
#include "vm/base/thread_shares.h"

/* With the GVL. A recording that `keeps_all` its events needs fewer looks as it goes on. */
void replies_start(bool keeps_all);
void replies_stop(void);
void replies_after_fork(void);

/* The most client sockets that were open at once since the start. Negative if not known. */
int replies_most_sockets(void);

/* Hook context, on the thread itself: as it leaves the GVL for I/O or C code, and as it returns. */
void replies_begin_look(reply_share *own, int64_t now);
look_outcome replies_end_look(reply_share *own, int64_t now);

/* Hook context. Once for each reply, how long it took; otherwise negative. */
int64_t replies_take(reply_share *own);

#endif
