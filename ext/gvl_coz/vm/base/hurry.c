#include "vm/base/hurry.h"

#include <errno.h>
#include <ruby/debug.h>
#include <ruby/thread.h>
#include <stdatomic.h>
#include <time.h>

#include "core/nanoseconds.h"
#include "core/quiet_thread.h"
#include "vm/base/hook.h"

/* Long beside a hand-over of the GVL, so the program still gets its work done. */
#define TURN (200 * MICROSECOND)

/* A switch that takes more than a second of them is waiting for something else, such as a disk. */
#define MOST_TURNS (SECOND / TURN)

static rb_postponed_job_handle_t job = POSTPONED_JOB_HANDLE_INVALID;
static VALUE exempt;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int askers;
static int64_t turns_left;
static bool nudging;
static int pauses;

/* From Ruby 4.0.6, a thread that is back before the next one has woken takes the GVL again. */
static void *let_the_next_wake(void *unused) {
    nanosleep(&(struct timespec){.tv_nsec = TURN / 4}, NULL);
    return NULL;
}

static void step_aside(void *unused) {
    if (!askers || pauses || !in_main_ractor() || CLASS_OF(rb_thread_current()) == exempt) return;

    /* The plain variant would run interrupts here, where a job loses what they raise. */
    int saved_errno = errno;
    rb_thread_call_without_gvl2(let_the_next_wake, NULL, NULL, NULL);
    errno = saved_errno;
}

static void *nudge(void *unused) {
    for (bool goes_on = true; goes_on;) {
        nanosleep(&(struct timespec){.tv_nsec = TURN}, NULL);
        pthread_mutex_lock(&lock);
        goes_on = nudging = askers && turns_left-- > 0;
        if (goes_on) rb_postponed_job_trigger(job);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

void hurry_prepare(VALUE own_threads) {
    if (job != POSTPONED_JOB_HANDLE_INVALID) return;

    rb_gc_register_mark_object(exempt = own_threads);
    job = rb_postponed_job_preregister(0, step_aside, NULL);
}

void hurry_begin(void) {
    pthread_mutex_lock(&lock);
    askers++;
    turns_left = MOST_TURNS;
    pthread_t thread;
    if (!nudging && job != POSTPONED_JOB_HANDLE_INVALID) {
        nudging = quiet_thread_start(&thread, nudge, NULL);
        if (nudging) pthread_detach(thread);
    }
    pthread_mutex_unlock(&lock);
}

void hurry_end(void) {
    pthread_mutex_lock(&lock);
    if (askers) askers--;
    pthread_mutex_unlock(&lock);
}

void hurry_pause(void) { pauses++; }

void hurry_resume(void) {
    if (pauses) pauses--;
}

void hurry_after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    askers = 0;
    pauses = 0;
    nudging = false;
}
