/*
 * Runs a program of ours at low priority, out of the way of the host program's own children.
 *
 * It gets none of the host's descriptors, memory or signals. Its parent is a go-between that never
 * calls exec, and so raises no SIGCHLD and is not seen by any ordinary wait for children. Both end
 * with the host. Linux only.
 */
#ifndef GVL_COZ_HELPER_PROCESS_H
#define GVL_COZ_HELPER_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * `words` is the program's path and arguments, an empty word, and then its whole environment, each
 * ended by a zero byte. It is killed after `seconds`. False if it surely did not start.
 */
bool helper_process_start(const char *words, size_t size, unsigned seconds);

/* Whether any that this process started has not ended yet. */
bool helper_process_running(void);

#endif
