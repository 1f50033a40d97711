/* The guard catches the read's own faults, and leaves everyone else's as they would have been. */
#include "vm/base/guard.c" /* NOLINT(bugprone-suspicious-include): it needs no Ruby, but is no core */

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define PAGE 4096

static char *forbidden, *past_the_end;
static atomic_int programs_calls, librarys_calls;
static struct sigaction before_library;
static void (*next_read)(void *);
static void *next_data;
static volatile bool completed;

static void touch(void *address) { (void)*(volatile char *)address; }

static void fault_recoverably(void) {
    mprotect(forbidden, PAGE, PROT_NONE);
    touch(forbidden);
}

static void programs_handler(int number, siginfo_t *info, void *context) {
    programs_calls++;
    mprotect(forbidden, PAGE, PROT_READ);
}

static void librarys_handler(int number, siginfo_t *info, void *context) {
    librarys_calls++;
    before_library.sa_sigaction(number, info, context);
}

static void on_sample(int number, siginfo_t *info, void *context) {
    completed = guard_read(next_read, next_data);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), struct sigaction *old) {
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, old);
}

static bool sample(void (*read)(void *), void *data) {
    next_read = read;
    next_data = data;
    programs_calls = librarys_calls = 0;
    CHECK_EQUAL(raise(SIGUSR1), 0);
    next_data = NULL;
    return completed;
}

static void *run(void *action) {
    (*(void (**)(void))action)();
    return NULL;
}

static void await_another_thread(void *action) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, run, action), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

static void during_a_read(void (*action)(void)) {
    CHECK(sample(await_another_thread, (void *)&action));
}

static void own_faults_are_survived(void) {
    for (int round = 0; round < 3; round++) {
        mprotect(forbidden, PAGE, PROT_NONE);
        CHECK(!sample(touch, forbidden));
        CHECK(!sample(touch, past_the_end));
        CHECK(sample(touch, &round));
    }
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(!sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGBUS));
    struct sigaction now;
    sigaction(SIGSEGV, NULL, &now);
    CHECK(now.sa_sigaction == programs_handler);
}

static void send_a_signal(void *unused) { kill(getpid(), SIGSEGV); }

static int status_of_a_child_that_faults(void) {
    pid_t child = fork();
    if (!child) {
        alarm(20);
        fault_recoverably();
        _exit(programs_calls);
    }
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    return status;
}

static void child_recovers(void) { CHECK_EQUAL(WEXITSTATUS(status_of_a_child_that_faults()), 1); }
static void child_dies(void) { CHECK_EQUAL(WTERMSIG(status_of_a_child_that_faults()), SIGSEGV); }
static void load_library(void) { handle(SIGSEGV, librarys_handler, &before_library); }

static void a_handler_set_during_a_read_stays_and_can_chain(void) {
    during_a_read(load_library);
    fault_recoverably();
    CHECK(librarys_calls == 1 && programs_calls == 1);
    during_a_read(fault_recoverably);
    CHECK(librarys_calls == 1 && programs_calls == 1);
}

int main(void) {
    alarm(50);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    FILE *empty = tmpfile();
    CHECK(empty);
    forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    past_the_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fileno(empty), 0);
    handle(SIGSEGV, programs_handler, NULL);
    handle(SIGUSR1, on_sample, NULL);

    CHECK(sample(send_a_signal, NULL));
    CHECK_EQUAL(programs_calls, 1);
    own_faults_are_survived();
    during_a_read(fault_recoverably);
    CHECK_EQUAL(programs_calls, 1);
    during_a_read(child_recovers);
    a_handler_set_during_a_read_stays_and_can_chain();
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    during_a_read(child_dies);
    return fclose(empty);
}
