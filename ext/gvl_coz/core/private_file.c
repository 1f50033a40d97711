#include "core/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/nanoseconds.h"
#include "core/quiet_thread.h"

/* In the program's table, ours keep clear of the low numbers, which are the first to be reused. */
#define FAR_DESCRIPTOR 200

struct private_file {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    file_job job;
    void *data;
    int owners;
    bool interrupted;

    void (*dispose)(void *);
    void *context;
    pid_t process;

    bool own_table;
    atomic_int descriptor;
    struct stat opened;
    int access;
};

bool private_file_inherited(const private_file *file) { return file->process != getpid(); }

static int access_of(int descriptor) { return fcntl(descriptor, F_GETFL) & (O_ACCMODE | O_APPEND); }

static bool is_still_ours(const private_file *file, int descriptor) {
    struct stat now;
    return fstat(descriptor, &now) == 0 && now.st_dev == file->opened.st_dev &&
           now.st_ino == file->opened.st_ino && access_of(descriptor) == file->access;
}

int private_file_descriptor(private_file *file) {
    int descriptor = file->descriptor;
    bool usable = descriptor >= 0 && (file->own_table ? !private_file_inherited(file)
                                                      : is_still_ours(file, descriptor));
    if (usable) return descriptor;

    file->descriptor = -1;
    errno = EBADF;
    return -1;
}

static int move_far(int descriptor) {
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FAR_DESCRIPTOR);
    if (moved < 0) return descriptor;

    close(descriptor);
    return moved;
}

int private_file_open(private_file *file, const char *path, int flags, mode_t mode) {
    int descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    if (descriptor < 0) return -1;

    if (!file->own_table) {
        descriptor = move_far(descriptor);
        if (fstat(descriptor, &file->opened) != 0) return -1;
        file->access = access_of(descriptor);
    }
    file->descriptor = descriptor;
    return 0;
}

int private_file_close(private_file *file) {
    int descriptor = private_file_descriptor(file);
    file->descriptor = -1;
    return descriptor < 0 ? 0 : close(descriptor);
}

/* Some systems send SIGXFSZ to the whole process, and a record that is cut short is of no use. */
static bool would_pass_limit(int descriptor, const struct iovec *parts, int count) {
    struct rlimit limit;
    struct stat status;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return false;

    bool appends = access_of(descriptor) & O_APPEND;
    rlim_t end = (rlim_t)(appends ? status.st_size : lseek(descriptor, 0, SEEK_CUR));
    for (int i = 0; i < count; i++) end += parts[i].iov_len;
    return end > limit.rlim_cur;
}

ssize_t private_file_append(private_file *file, const struct iovec *parts, int count) {
    int descriptor = private_file_descriptor(file);
    if (descriptor < 0) return -1;
    if (!would_pass_limit(descriptor, parts, count)) return writev(descriptor, parts, count);

    errno = EFBIG;
    return -1;
}

/* On the wall clock, the only one that every system's conditions have. No result depends on it. */
static struct timespec deadline_after(int64_t length) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + length;
    return (struct timespec){now.tv_sec + (time_t)(nanoseconds / SECOND), nanoseconds % SECOND};
}

bool private_file_await(private_file *file, int64_t patience) {
    struct timespec deadline = deadline_after(patience);
    pthread_mutex_lock(&file->lock);
    while (file->job && !file->interrupted &&
           pthread_cond_timedwait(&file->changed, &file->lock, &deadline) == 0) {
    }
    bool ended = !file->job;
    file->interrupted = false;
    pthread_mutex_unlock(&file->lock);
    return ended;
}

/* A job that waits for its own end is only ever interrupted, or out of patience. */
void private_file_pause(private_file *file, int64_t length) { private_file_await(file, length); }

static void announce_and_unlock(private_file *file) {
    pthread_cond_broadcast(&file->changed);
    pthread_mutex_unlock(&file->lock);
}

void private_file_interrupt(private_file *file) {
    if (private_file_inherited(file)) return;

    pthread_mutex_lock(&file->lock);
    file->interrupted = true;
    announce_and_unlock(file);
}

bool private_file_submit(private_file *file, file_job job, void *data) {
    if (private_file_inherited(file)) return false;

    pthread_mutex_lock(&file->lock);
    bool idle = !file->job;
    if (idle) {
        file->job = job;
        file->data = data;
    }
    announce_and_unlock(file);
    return idle;
}

void private_file_retain(private_file *file) {
    pthread_mutex_lock(&file->lock);
    file->owners++;
    pthread_mutex_unlock(&file->lock);
}

void private_file_release(private_file *file) {
    if (private_file_inherited(file)) {
        private_file_close(file);
        return;
    }
    pthread_mutex_lock(&file->lock);
    file->owners--;
    announce_and_unlock(file);
}

static void destroy(private_file *file) {
    pthread_cond_destroy(&file->changed);
    pthread_mutex_destroy(&file->lock);
    free(file);
}

static void *serve(void *data) {
    private_file *file = data;
    file->own_table = quiet_thread_own_descriptors();
    pthread_mutex_lock(&file->lock);
    while (file->job || file->owners) {
        if (!file->job) {
            pthread_cond_wait(&file->changed, &file->lock);
            continue;
        }
        pthread_mutex_unlock(&file->lock);
        file->job(file, file->data);
        pthread_mutex_lock(&file->lock);
        file->job = NULL;
        pthread_cond_broadcast(&file->changed);
    }
    pthread_mutex_unlock(&file->lock);
    private_file_close(file);
    file->dispose(file->context);
    destroy(file);
    return NULL;
}

private_file *private_file_new(void (*dispose)(void *), void *context) {
    private_file *file = malloc(sizeof *file);
    if (!file) return NULL;

    *file = (private_file){
        .owners = 1, .dispose = dispose, .context = context, .process = getpid(), .descriptor = -1};
    pthread_mutex_init(&file->lock, NULL);
    pthread_cond_init(&file->changed, NULL);
    pthread_t thread;
    if (quiet_thread_start(&thread, serve, file)) {
        pthread_detach(thread);
        return file;
    }
    destroy(file);
    errno = EAGAIN;
    return NULL;
}
