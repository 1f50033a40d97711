/* The guard catches the read's own faults, and leaves everyone else's as they would have been. */
#include "vm/base/guard.c" /* NOLINT(bugprone-suspicious-include): it needs no Ruby, but is no core */

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "check.h"

#define MAPPED 4096
#define ALTERNATE_STACK_BYTES (256 * 1024)
#define SWAPS 20000

static char *forbidden, *past_the_end;
static atomic_int programs_calls, librarys_calls;
static atomic_bool on_alternate_stack, fault_was_blocked, other_was_blocked, swapping;
static struct sigaction before_library;
static sigjmp_buf library_way_out;
static void (*next_read)(void *);
static void *next_data;
static volatile bool completed;

static void touch(void *address) { (void)*(volatile char *)address; }

static void fault_recoverably(void) {
    mprotect(forbidden, MAPPED, PROT_NONE);
    touch(forbidden);
}

static void plain_handler(int number) {
    stack_t alternate;
    sigset_t blocked;
    sigaltstack(NULL, &alternate);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    on_alternate_stack = alternate.ss_flags & SS_ONSTACK;
    fault_was_blocked = sigismember(&blocked, SIGSEGV);
    other_was_blocked = sigismember(&blocked, SIGUSR2);
    programs_calls++;
    mprotect(forbidden, MAPPED, PROT_READ);
}

static void programs_handler(int number, siginfo_t *info, void *context) {
    CHECK(info->si_code == SI_USER || info->si_addr == forbidden);
    plain_handler(number);
}

static void chaining_handler(int number, siginfo_t *info, void *context) {
    librarys_calls++;
    before_library.sa_sigaction(number, info, context);
}

static void escaping_handler(int number, siginfo_t *info, void *context) {
    librarys_calls++;
    siglongjmp(library_way_out, 1);
}

static void on_sample(int number, siginfo_t *info, void *context) {
    completed = guard_in_place() && guard_read(next_read, next_data);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), struct sigaction *old) {
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, old);
}

static void install_over(struct sigaction action) {
    sigaction(SIGSEGV, &action, NULL);
    guard_install();
}

static bool sample(void (*read)(void *), void *data) {
    next_read = read;
    next_data = data;
    CHECK_EQUAL(raise(SIGUSR1), 0);
    next_data = NULL;
    return completed;
}

/* The guard is installed once in a process, so each test has its own. */
static int status_of(void (*test)(void)) {
    pid_t child = fork();
    if (!child) {
        alarm(40);
        test();
        _exit(0);
    }
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    return status;
}

static void own_faults_are_survived(void) {
    guard_install();
    for (int round = 0; round < 3; round++) {
        CHECK(!sample(touch, forbidden));
        CHECK(!sample(touch, past_the_end));
        CHECK(sample(touch, &round));
    }
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(!sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGBUS));
    CHECK_EQUAL(programs_calls, 0);
}

static void *fault_on_a_thread(void *unused) {
    fault_recoverably();
    return NULL;
}

static void await_a_thread_that_faults(void *unused) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, fault_on_a_thread, NULL), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

static void send_a_signal(void *unused) { kill(getpid(), SIGSEGV); }

static void other_faults_reach_the_program_even_during_a_read(void) {
    guard_install();
    guard_install();
    fault_recoverably();
    CHECK(sample(send_a_signal, NULL));
    CHECK(sample(await_a_thread_that_faults, NULL));
    CHECK_EQUAL(programs_calls, 3);
}

static void fault_with_flags(int flags) {
    static char stack[ALTERNATE_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = plain_handler, .sa_flags = flags};
    if (flags) sigaddset(&action.sa_mask, SIGUSR2);
    install_over(action);
    fault_recoverably();
}

static void a_handler_with_flags_keeps_them(void) {
    fault_with_flags(SA_ONSTACK | SA_NODEFER);
    CHECK(on_alternate_stack && !fault_was_blocked && other_was_blocked);
}

static void a_handler_without_flags_gains_none(void) {
    fault_with_flags(0);
    CHECK(!on_alternate_stack && fault_was_blocked && !other_was_blocked);
}

static void fault_again(void) { fault_recoverably(); }

static void a_handler_for_one_fault_gets_one(void) {
    install_over((struct sigaction){.sa_handler = plain_handler, .sa_flags = (int)SA_RESETHAND});
    CHECK(!sample(touch, forbidden));
    fault_recoverably();
    CHECK_EQUAL(programs_calls, 1);
    CHECK_EQUAL(WTERMSIG(status_of(fault_again)), SIGSEGV);
}

static void send_again(void) { send_a_signal(NULL); }

static void with_no_handler_the_process_ends(void) {
    install_over((struct sigaction){.sa_handler = SIG_DFL});
    CHECK_EQUAL(WTERMSIG(status_of(fault_again)), SIGSEGV);
    CHECK_EQUAL(WTERMSIG(status_of(send_again)), SIGSEGV);
}

static void only_a_sent_signal_can_be_ignored(void) {
    install_over((struct sigaction){.sa_handler = SIG_IGN});
    CHECK_EQUAL(WTERMSIG(status_of(fault_again)), SIGSEGV);
    CHECK_EQUAL(status_of(send_again), 0);
}

static void a_later_handler_stays_and_can_chain(void) {
    guard_install();
    handle(SIGSEGV, chaining_handler, &before_library);
    guard_install();
    CHECK(!guard_in_place());
    fault_recoverably();
    CHECK(librarys_calls == 1 && programs_calls == 1);

    sigaction(SIGSEGV, &before_library, NULL);
    CHECK(!guard_in_place());
}

static void *swap_around_each_call(void *unused) {
    for (volatile int i = 0; i < SWAPS; i++) {
        handle(SIGSEGV, escaping_handler, &before_library);
        if (!sigsetjmp(library_way_out, 1)) touch(forbidden);
        sigaction(SIGSEGV, &before_library, NULL);
    }
    swapping = false;
    return NULL;
}

static void a_library_that_swaps_handlers_gets_all_of_its_faults(void) {
    pthread_t thread;
    swapping = true;
    CHECK_EQUAL(pthread_create(&thread, NULL, swap_around_each_call, NULL), 0);
    while (!librarys_calls) sched_yield();
    guard_install();
    while (swapping) sample(touch, &thread);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK(librarys_calls == SWAPS && programs_calls == 0);
}

int main(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    FILE *empty = tmpfile();
    CHECK(empty);
    forbidden = mmap(NULL, MAPPED, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    past_the_end = mmap(NULL, MAPPED, PROT_READ, MAP_SHARED, fileno(empty), 0);
    handle(SIGSEGV, programs_handler, NULL);
    handle(SIGUSR1, on_sample, NULL);

    CHECK_EQUAL(status_of(own_faults_are_survived), 0);
    CHECK_EQUAL(status_of(other_faults_reach_the_program_even_during_a_read), 0);
    CHECK_EQUAL(status_of(a_handler_with_flags_keeps_them), 0);
    CHECK_EQUAL(status_of(a_handler_without_flags_gains_none), 0);
    CHECK_EQUAL(status_of(a_handler_for_one_fault_gets_one), 0);
    CHECK_EQUAL(status_of(with_no_handler_the_process_ends), 0);
    CHECK_EQUAL(status_of(only_a_sent_signal_can_be_ignored), 0);
    CHECK_EQUAL(status_of(a_later_handler_stays_and_can_chain), 0);
    CHECK_EQUAL(status_of(a_library_that_swaps_handlers_gets_all_of_its_faults), 0);
    return fclose(empty);
}
