/* The state of one replay, shared by the scheduler (replay.c) and the traffic (dispatch.c). */
#ifndef GVL_COZ_SIMULATION_H
#define GVL_COZ_SIMULATION_H

#include <math.h>

#include "offline/replay/outcome.h"
#include "offline/replay/scenario.h"

/* Runners, through their `next`. */
typedef struct {
    uint32_t first, last;
} line_up;

#define NOBODY_IN_LINE ((line_up){NONE, NONE})

typedef struct {
    uint32_t at, end; /* its steps */
    uint32_t next, process;
    uint32_t script; /* NONE for a worker */
    int64_t ticks_allowed;
    double unfinished; /* of the run that it was preempted in */
    double arrival;    /* of its job */
    double sent_at;
    bool needs_core; /* once its alarm rings */
    uint32_t depth;
    double began[MAX_OPEN_UNITS];
} runner;

/* A resource's count is of its holders, and a channel's of what has been put and not taken. */
typedef struct {
    int count;
    line_up takers, putters;
} gate;

typedef struct {
    uint32_t resting; /* its runner meanwhile, or else NONE */
    uint32_t rests, rounds_made[2];
    const poll_round *round; /* the one in hand */
    round_part part;
    bool poked;
    line_up served; /* the workers that it has taken jobs for */
} poller_state;

typedef struct {
    uint32_t holder;
    line_up queue;
    double busy_until; /* in progress */
    double next_tick;
    int64_t ticks;
    bool preemptible;
    gate *resources, *channels;
    double last_handover;
    uint32_t releaser; /* that handed the GVL to a holder who has yet to run; or NONE */
    int64_t releaser_ticks;
    poller_state poller;
} process;

/* In CPU time, but for the number of the period. `progress` and `busy` are of the last event. */
typedef struct {
    double unpaid, spent, period, progress;
    int busy;
} quota_account;

/* A runner wakes, or else a client sends that job. With both, `job` numbers a poller's rest. */
typedef struct {
    double time;
    uint32_t runner, job;
} alarm_entry;

typedef ARRAY_OF(alarm_entry) alarm_heap;

typedef struct {
    uint32_t job;
    double arrival;
} queued_job;

/* The workers that take the same jobs: all of them, or those of the isolated label's process. */
typedef struct {
    ARRAY_OF(queued_job) jobs;
    uint32_t taken;
    line_up idle;
} work_queue;

typedef struct {
    const model *program;
    const scenario *change;
    const double *lengths;
    outcome *counted;
    bool failed, done;
    bool isolates; /* the last process is the isolated label's */

    /* Progress is the time that a busy thread has had on a core. With enough cores, it is `now`. */
    double now, progress;
    int busy, process_count;
    process *processes;
    ARRAY_OF(runner) runners;
    uint32_t spare;
    uint32_t noise;
    double recorder_cost;
    quota_account quota;
    alarm_heap alarms, natives; /* by time, and by progress */

    traffic_kind traffic;
    work_queue queues[2];
    uint64_t sent, picked, warmup, total;
    double next_arrival, batch_began;
    batch *open_batch;
} simulation;

static inline void line_join(simulation *sim, line_up *line, uint32_t number) {
    sim->runners.items[number].next = NONE;
    *(line->first == NONE ? &line->first : &sim->runners.items[line->last].next) = number;
    line->last = number;
}

static inline uint32_t line_leave(simulation *sim, line_up *line) {
    uint32_t number = line->first;
    if (number != NONE) line->first = sim->runners.items[number].next;
    return number;
}

#endif
