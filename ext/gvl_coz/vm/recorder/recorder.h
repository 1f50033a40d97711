/* The subscriber that logs every event to a buffer. Its functions need the main Ractor's GVL. */
#ifndef GVL_COZ_RECORDER_H
#define GVL_COZ_RECORDER_H

#include "core/chunk_writer.h"
#include "core/stack_guesses.h"
#include "vm/base/registry.h"

typedef struct {
    size_t bytes;
    int64_t keep;      /* for a flight recorder; otherwise 0 */
    int64_t long_wait; /* or NEVER */
    int64_t period;    /* between samples; 0 for no stacks at all */
    bool native;
    bool all_stacks; /* are read, whatever that costs */
} recorder_plan;

typedef struct {
    event_buffer *buffer; /* from recorder_begin to recorder_end */
    chunk_writer *writer;
    stack_guesses *guesses;       /* NULL if every stack is read */
    _Atomic int64_t long_wait_at; /* when the last wait past the plan's limit ended, or 0 */
    const char *sampler_problem;
    bool saw_fiber_scheduler;
} recorder_state;

extern recorder_state recorder;

gvl_coz_status recorder_begin(const recorder_plan *plan);

/* That thread's waits never count as long. */
void recorder_set_own_thread(VALUE thread);

/* Logs what each thread is doing, so that those with no other event are known too. */
void recorder_log_states(void);

/* Stopping ends the events; their names and stacks can still be read until the end. */
void recorder_stop(void);
void recorder_end(void);
bool recorder_running(void);

/* Why there are no samples, or no more of them; otherwise NULL. */
const char *recorder_sampler_problem(void);

/* In any context but a signal handler. They do nothing unless the recorder is running. */
void recorder_add(const recorded_event *event);
void recorder_log(event_type type, const thread_record *thread, int64_t time, uint64_t first,
                  uint64_t second);

/* On the thread itself, as it holds or releases the GVL. */
uint32_t recorder_stack(const thread_record *own);
void recorder_check_for_fibers(void);

/* In the signal handler. */
void recorder_sampled(uint32_t stack);

/* In a postponed job, on a holder that the sampler has found asleep so many times. */
void recorder_slept(unsigned ticks);

void recorder_drop_writer(void);
void recorder_after_fork(void);

#endif
