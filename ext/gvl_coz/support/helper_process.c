#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#endif
#include "support/helper_process.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/quiet_thread.h"

/* A tenth of a contended core: the program comes first, and an answer still comes. */
#define NICENESS 10

/* Room for the dynamic linker, which saves every register when it first binds a function. */
#define STACK_BYTES 65536
#define MOST_WORDS 64
#define MOST_DESCRIPTORS (1 << 20)

typedef struct {
    _Alignas(16) char go_between_stack[STACK_BYTES], program_stack[STACK_BYTES];
    char *arguments[MOST_WORDS + 1], **environment;
    unsigned seconds;
    char words[];
} launch;

/* A forked child has none of its parent's helpers. */
static _Atomic pid_t counted_in;
static atomic_int running;

/* This and the next three run in the host's memory, so they make system calls and nothing else. */
static int run_program(void *data) {
    const launch *own = data;
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(own->seconds);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    execve(own->arguments[0], own->arguments, own->environment);
    return EXIT_FAILURE;
}

static void close_every_descriptor(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 0U, ~0U, 0U) == 0) return;
#endif
    struct rlimit most = {MOST_DESCRIPTORS, MOST_DESCRIPTORS};
    getrlimit(RLIMIT_NOFILE, &most);
    for (rlim_t i = 0; i < most.rlim_max && i < MOST_DESCRIPTORS; i++) syscall(SYS_close, i);
}

static void wait_for(pid_t child) {
    while (child > 0 && syscall(SYS_wait4, child, NULL, __WALL, NULL) < 0 && errno == EINTR) {
    }
}

static int go_between(void *data) {
    launch *own = data;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_every_descriptor();
    for (int i = 0; i <= STDERR_FILENO; i++) syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    /* Not a new session, which Linux would schedule as an equal whatever its niceness. */
    setpgid(0, 0);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    wait_for(clone(run_program, own->program_stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD,
                   own));
    return EXIT_SUCCESS;
}

/* The go-between borrows this thread's errno and its mask, which blocks every signal. */
static void *supervise(void *data) {
    launch *own = data;
    wait_for(clone(go_between, own->go_between_stack + STACK_BYTES, CLONE_VM, own));
    free(own);
    running--;
    return NULL;
}

static bool split_words(launch *own, size_t size) {
    int count = 0;
    for (char *word = own->words; word < own->words + size; word += strlen(word) + 1) {
        if (count == MOST_WORDS) return false;

        bool divides = !*word && !own->environment;
        own->arguments[count++] = divides ? NULL : word;
        if (divides) own->environment = &own->arguments[count];
    }
    return own->arguments[0] && own->environment;
}

bool helper_process_start(const char *words, size_t size, unsigned seconds) {
    launch *own = calloc(1, sizeof *own + size + 1);
    if (!own) return false;

    memcpy(own->words, words, size);
    own->seconds = seconds;
    if (atomic_exchange(&counted_in, getpid()) != getpid()) running = 0;
    running++;
    pthread_t thread;
    if (split_words(own, size) && quiet_thread_start(&thread, supervise, own)) {
        pthread_detach(thread);
        return true;
    }
    running--;
    free(own);
    return false;
}

bool helper_process_running(void) { return counted_in == getpid() && running > 0; }
#else
bool helper_process_start(const char *words, size_t size, unsigned seconds) { return false; }
bool helper_process_running(void) { return false; }
#endif
