/*
 * A file that the program cannot disturb, and that cannot disturb the program.
 *
 * A daemon may close every descriptor at any moment and reuse the numbers. So each file has a
 * native thread, with a table of descriptors of its own, and all work on the file is a job on that
 * thread. Where there are no such tables, the descriptor is checked before each use instead.
 * The thread blocks every signal, so a write raises neither SIGXFSZ nor SIGPIPE.
 */
#ifndef GVL_COZ_PRIVATE_FILE_H
#define GVL_COZ_PRIVATE_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

typedef struct private_file private_file;
typedef void (*file_job)(private_file *file, void *data);

/* NULL, with errno. Once the thread has closed the file, it passes `context` to `dispose`. */
private_file *private_file_new(void (*dispose)(void *), void *context);

/* False while there is a job already, and in a forked child. */
bool private_file_submit(private_file *file, file_job job, void *data);

/* Whether the job has ended. It waits for that, for so long or until it is interrupted. */
bool private_file_await(private_file *file, int64_t patience);

/* Cuts short the wait or the pause that is in progress, or else the next. */
void private_file_interrupt(private_file *file);

/* Neither waits. Once it has no owner and no job, the thread closes the file and ends. */
void private_file_retain(private_file *file);
void private_file_release(private_file *file);

/* A forked child has the memory of its parent's files, and none of their threads. */
bool private_file_inherited(const private_file *file);

/* The rest are for jobs. They fail as system calls do, with -1 and errno. */
int private_file_open(private_file *file, const char *path, int flags, mode_t mode);

/* EBADF if it is closed, or has become the program's. */
int private_file_descriptor(private_file *file);

/* As writev, but EFBIG for a write that would pass the process's limit on the size of a file. */
ssize_t private_file_append(private_file *file, const struct iovec *parts, int count);

void private_file_pause(private_file *file, int64_t length);

/* Also in a forked child, whose copy of the descriptor would keep the parent's locks. */
int private_file_close(private_file *file);

#endif
