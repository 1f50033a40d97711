#include "vm/base/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#define STAND_INS 8

static sigjmp_buf way_out;
static _Atomic pthread_t reader;
static atomic_bool reading;

/*
 * Another thread that forks or sets a handler during a read takes ours for the program's, and may
 * call it for ever after. So each of the program's handlers has a stand-in that leads to it alone.
 */
static struct sigaction replaced[STAND_INS];
static size_t replaced_count;

static void on_fault(const struct sigaction *theirs, int number, siginfo_t *info, void *context) {
    if (reading && pthread_equal(reader, pthread_self()) && info->si_code != SI_USER) {
        siglongjmp(way_out, 1);
    }
    if (theirs->sa_handler == SIG_DFL || theirs->sa_handler == SIG_IGN) {
        sigaction(number, theirs, NULL);
        (void)raise(number);
    } else if (theirs->sa_flags & SA_SIGINFO) {
        theirs->sa_sigaction(number, info, context);
    } else {
        theirs->sa_handler(number);
    }
}

#define STAND_IN(index)                                                                            \
    static void stand_in_##index(int number, siginfo_t *info, void *context) {                     \
        on_fault(&replaced[index], number, info, context);                                         \
    }
STAND_IN(0)
STAND_IN(1)
STAND_IN(2)
STAND_IN(3)
STAND_IN(4)
STAND_IN(5)
STAND_IN(6)
STAND_IN(7)

static void (*const stand_ins[STAND_INS])(int, siginfo_t *, void *) = {
    stand_in_0, stand_in_1, stand_in_2, stand_in_3, stand_in_4, stand_in_5, stand_in_6, stand_in_7};

static size_t stand_in_for(const struct sigaction *theirs) {
    for (size_t i = 0; i < STAND_INS && i < replaced_count; i++) {
        if (replaced[i].sa_handler == theirs->sa_handler) return i;
    }
    size_t oldest = replaced_count++ % STAND_INS;
    replaced[oldest] = *theirs;
    return oldest;
}

typedef struct {
    int number;
    struct sigaction ours, theirs;
} loan;

static void borrow(loan *each) {
    sigaction(each->number, NULL, &each->ours);
    each->ours.sa_sigaction = stand_ins[stand_in_for(&each->ours)];
    each->ours.sa_flags |= SA_SIGINFO;
    sigaction(each->number, &each->ours, &each->theirs);
}

static void give_back(const loan *each) {
    struct sigaction found;
    sigaction(each->number, &each->theirs, &found);
    /* Another thread has set a handler meanwhile. */
    if (found.sa_sigaction != each->ours.sa_sigaction) sigaction(each->number, &found, NULL);
}

static bool completes(void (*read)(void *), void *data) {
    if (sigsetjmp(way_out, 0)) return false;

    reading = true;
    read(data);
    return true;
}

bool guard_read(void (*read)(void *), void *data) {
    /* Static, since a signal's stack is small. */
    static loan segv = {.number = SIGSEGV};
    static loan bus = {.number = SIGBUS};
    reader = pthread_self();
    borrow(&segv);
    borrow(&bus);
    bool completed = completes(read, data);
    reading = false;
    give_back(&bus);
    give_back(&segv);
    return completed;
}
