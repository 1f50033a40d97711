#include "vm/base/awake.h"

#ifdef __linux__

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "core/quiet_thread.h"

#define UNKNOWN_TIME (-1)

/* Without descriptors of our own we open no file: the program could close and reuse its number. */
static bool may_open_files;

static struct {
    long kernel_id;
    int64_t cpu_time;
} first_look;

/* Opening a thread's file costs more than reading it. They close as the sampler's thread ends. */
#define OPEN_FILES 16

typedef struct {
    long kernel_id; /* 0 if it is not open */
    int descriptor;
} state_file;

static state_file state_files[OPEN_FILES];

void awake_prepare(void) {
    may_open_files = quiet_thread_own_descriptors();
    memset(state_files, 0, sizeof state_files);
}

static int64_t cpu_time_of(pthread_t thread) {
    clockid_t clock;
    struct timespec time;
    if (pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &time) != 0) {
        return UNKNOWN_TIME;
    }
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static void close_state_file(state_file *file) {
    if (file->kernel_id) close(file->descriptor);
    file->kernel_id = 0;
}

static void open_state_file(state_file *file, long kernel_id) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%ld/stat", kernel_id);
    close_state_file(file);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor >= 0) file->kernel_id = kernel_id;
}

static bool is_runnable(long kernel_id) {
    state_file *file = &state_files[kernel_id % OPEN_FILES];
    if (file->kernel_id != kernel_id) open_state_file(file, kernel_id);
    if (!file->kernel_id) return true;

    char text[128];
    ssize_t length = pread(file->descriptor, text, sizeof text - 1, 0);
    /* It may be that of a thread which has ended, and whose id has been used again. */
    if (length <= 0) close_state_file(file);
    text[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] && name_end[2] == 'R';
}

wakefulness awake_look(pthread_t thread, long kernel_id) {
    first_look.kernel_id = kernel_id;
    first_look.cpu_time = cpu_time_of(thread);
    bool on_a_core = cpu_time_of(thread) != first_look.cpu_time;
    if (on_a_core) return AWAKE;
    if (!may_open_files) return LOOK_AGAIN;

    return is_runnable(kernel_id) ? AWAKE : ASLEEP;
}

wakefulness awake_look_again(pthread_t thread, long kernel_id) {
    if (kernel_id != first_look.kernel_id) return NOT_SEEN_AWAKE;

    int64_t ran = cpu_time_of(thread) - first_look.cpu_time;
    return ran >= PAUSE_BEFORE_SECOND_LOOK ? AWAKE : NOT_SEEN_AWAKE;
}

#else

void awake_prepare(void) {}
wakefulness awake_look(pthread_t thread, long kernel_id) { return AWAKE; }
wakefulness awake_look_again(pthread_t thread, long kernel_id) { return AWAKE; }

#endif
