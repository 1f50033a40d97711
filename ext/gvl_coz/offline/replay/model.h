/*
 * A recording, turned into a program that can be run again with something changed. See
 * docs/replay.md.
 *
 * The threads that finish most units at one point are a pool of workers, and their time is cut into
 * jobs that any worker can run. Every other thread keeps a script of its own.
 */
#ifndef GVL_COZ_MODEL_H
#define GVL_COZ_MODEL_H

#include "offline/timeline.h"

#define MAX_RESOURCES 32

/* A model with fewer shows where their time went, but is no basis for a prediction. */
#define FEWEST_JOBS 40

/* What a wait in that method is for, or what it holds while its block runs. */
typedef enum {
    ROLE_PLAIN,
    ROLE_NATIVE,
    ROLE_SYNCHRONIZE,
    ROLE_LOCK,
    ROLE_POOL,
    ROLE_QUEUE,
    ROLE_SIZED_QUEUE,
    ROLE_CONDITION,
    ROLE_JOIN,
    ROLE_PASS,
    ROLE_WRITE,
    ROLE_READ,
    ROLE_LOG,      /* its writes ask nothing of anyone */
    ROLE_SCHEDULER /* a fiber scheduler's wait for any of its fibers */
} frame_role;

typedef struct {
    uint32_t parent, frame;
    int32_t line;
} recorded_call;

typedef enum {
    TRAFFIC_UNKNOWN,
    TRAFFIC_BACKLOG, /* a closed loop in which there is always another job */
    TRAFFIC_CLIENTS, /* a closed loop of so many clients, who each wait for their answer */
    TRAFFIC_ARRIVALS /* jobs come at their own pace */
} traffic_kind;

#define THREAD_IGNORED INT8_MIN

/* On the host's monotonic clock. */
typedef struct {
    int64_t arrival, answer;
} job_times;

typedef struct {
    const recorded_call *calls; /* by stack, from the empty one */
    const uint8_t *roles;       /* by frame */
    const int8_t *priorities;   /* by thread; or THREAD_IGNORED */
    uint32_t call_count, frame_count;
    int point, cores;
    int64_t timeslice;
    bool throttled;       /* by a CPU quota, whose stalls are then left out */
    bool has_fibers;      /* under a scheduler, so that units share a thread */
    traffic_kind traffic; /* an override, where either closed kind stands for both */
    bool served; /* by a server, where a wait for another thread between units is for work */

    /* The jobs and workers of the other processes, which may have the same clients. */
    const job_times *peer_jobs;
    uint32_t peer_job_count;
    int peer_workers;
} model_input;

typedef enum {
    STEP_RUN,     /* with the GVL; `subject` is its kind, among which samples are shared */
    STEP_GC,      /* the same, but never preempted; `subject` is a stack, as for the next three */
    STEP_ASLEEP,  /* the same, but not running */
    STEP_OUTSIDE, /* without the GVL */
    STEP_NATIVE,  /* the same, but on a core */
    STEP_DELAY,   /* without the GVL, and no target's to shorten */
    STEP_PASS,
    STEP_ACQUIRE, /* `subject` is a resource */
    STEP_RELEASE,
    STEP_TAKE, /* `subject` is a channel */
    STEP_PUT,
    STEP_SPAWN, /* `subject` is a script */
    STEP_BEGIN,
    STEP_END /* `subject` is a set of END_ flags */
} step_kind;

enum { END_TIMED = 1 << 0, END_OF_JOB = 1 << 1 };

typedef struct {
    int64_t length;
    uint32_t subject, regions;
    uint32_t first_sample, sample_count;
    int16_t label;
    uint8_t kind;
    bool atomic; /* it outlasted its timeslice, as a C call does */

    /* A service starts work when it is written to, and works on while the thread waits for the GVL.
     * So the length of the wait for its answer runs from the end of the write. */
    bool sends, answers;
    bool polls;    /* it waits for nothing, and its length leaves out the waking of a successor */
    bool hidden;   /* an answer that was not waited for, and is not if it has come */
    bool crowded;  /* an outside wait that began while other threads wanted the GVL */
    bool doubtful; /* a hidden one that may not exist, at the longest that it can have taken */
    bool ours;     /* the recorder's own, which no prediction includes */
} step;

typedef struct {
    uint32_t first, end; /* its steps */
    int64_t arrival;     /* since the model's start */
    int64_t think;       /* TRAFFIC_CLIENTS: from the answer that let it be sent */
    int label;
} job;

typedef struct {
    uint32_t first, end;
    int priority;
    bool spawned; /* runs once for each STEP_SPAWN. Otherwise it runs from the start, in a loop */
    bool polls;   /* it has no steps of its own, and makes the poller's rounds */
} thread_script;

/* A poller fetches jobs and hands them out, tidies up, rests, and wakes for its next round. */
typedef enum { ROUND_FETCHES, ROUND_TIDIES, ROUND_WAKES, ROUND_PARTS } round_part;

typedef struct {
    uint32_t starts[ROUND_PARTS + 1]; /* each part's first step, and the end of the last */
} poll_round;

typedef ARRAY_OF(poll_round) poll_rounds;

/* A thread that fetches the jobs for the workers. There is none unless some round found a job. */
typedef struct {
    poll_rounds found, empty;
    int64_t interval;
} poller;

/* Who gets what is given back. */
typedef enum {
    RESOURCE_INFERRED,    /* the first waiter, unless a running thread takes it first */
    RESOURCE_UNFAIR_POOL, /* ConnectionPool wakes every waiter, and they race */
    RESOURCE_FAIR_POOL    /* Active Record keeps it for the first waiter */
} resource_kind;

/* A lock or a pool. A suspect is one that nobody was seen to wait for, so it may not be shared. */
typedef struct {
    int capacity;
    bool suspect;
    uint32_t stack;
    resource_kind kind;
    bool follows_threads; /* its size is set by the thread count */
} resource;

/* One thread's progress lets another go on: a queue, a condition or a join. */
typedef struct {
    frame_role role;
    uint32_t stack;
} channel;

static inline bool may_be_bounded(const channel *own) {
    return own->role == ROLE_SIZED_QUEUE || own->role == ROLE_CONDITION;
}

typedef struct {
    int64_t latency; /* negative if it has none that a replay could match */
    int label;
} recorded_visit;

/* See cross_check.c. The time by which the busy calls fall short of the quiet ones, in all. */
typedef struct {
    double missing, deviation;
    uint32_t stack;
} cross_check_result;

/* A hand-over takes longer when the last was long ago, as the core that it wakes has gone to sleep.
 */
#define HANDOVER_KINDS 3
#define SHORT_CORE_SLEEP (200 * MICROSECOND)
#define LONG_CORE_SLEEP (2 * MILLISECOND)

static inline int handover_kind(double since_last) {
    return (since_last > SHORT_CORE_SLEEP) + (since_last > LONG_CORE_SLEEP);
}

#define NO_RESOURCE MAX_RESOURCES

/* What one kind of unit spent at one place. The first five fields say which. */
typedef struct {
    uint32_t stack, regions;
    int16_t label;
    uint8_t resource; /* that it was queued for */
    bool of_job;
    int64_t running, gc, outside;
    int64_t waited, queued; /* for the GVL, and for other threads */
    int64_t obstructing;    /* what the jobs lost to a long hold here, or other fibers to a stall */
    uint32_t sends, waits; /* requests that were seen to leave, and waits that may be for replies */
    uint32_t callers;      /* how many jobs had any of those */
    uint32_t last_caller;
} expense;

/* NO_NAME stands for all threads, and a label for the jobs that have it. */
static inline bool is_spent_on(const expense *row, int label) {
    return label == NO_NAME || (row->of_job && row->label == label);
}

/* What a holder of the GVL can be doing, besides ordinary work. */
typedef enum { HOLDUP_GC, HOLDUP_ASLEEP, HOLDUP_CORELESS, HOLDUP_HOG, HOLDUP_KINDS } holdup_kind;

/* The time of all units, the part in which their thread ran Ruby, and that in which one fiber kept
 * it from the rest. */
typedef struct {
    int64_t open, behind_ruby, stalled;
} fiber_times;

typedef struct {
    bool failed; /* out of memory */
    int cores, workers, priority, clients;
    int starved_workers; /* they finished nothing */
    int64_t timeslice;
    int64_t handovers[HANDOVER_KINDS];
    int64_t brisk_handover; /* had the next holder never waited long for a core */
    int64_t waking; /* what a release that waits for nothing takes longer, if another thread is
                       queued */
    int64_t recorder_cost; /* of a release. It is left out of the steps and the hand-over */
    int64_t duration, arrival_period;
    traffic_kind traffic;
    uint32_t unknown_arrivals; /* jobs picked up at once, after no telling how long in a queue */
    uint32_t timed_visits;
    uint32_t inherited_visits; /* of units that were under way when the first job began */

    /* The working threads' time, and its parts. */
    int64_t work, gc, waited;
    int64_t job_work;    /* the workers' part of the first */
    int64_t unexplained; /* waits for other threads that are replayed as they were */
    uint32_t unexplained_stack;
    int64_t doubtful; /* waits for the GVL that may hide a reply */
    uint32_t doubtful_stack;
    uint32_t unsized_pool; /* the stack of a sign of one, or NONE */
    cross_check_result check;

    /* Every replayed thread's holds, and the parts in which it slept or had no core. */
    int64_t held, asleep, coreless;
    int64_t native;    /* their CPU time without the GVL */
    int64_t recording; /* the recorder's own time at their releases */

    int64_t holdups[HOLDUP_KINDS]; /* the jobs' time that each cost */
    int64_t unyielding;            /* the hogs' part of that, in holds that overran a timeslice */
    fiber_times fibers;
    ARRAY_OF(expense) expenses;

    uint32_t resource_count;
    resource resources[MAX_RESOURCES];
    poller poller;
    ARRAY_OF(step) steps;
    ARRAY_OF(uint32_t) kinds; /* of runs: a stack that stands in where none has a sample */
    ARRAY_OF(job) jobs;
    ARRAY_OF(job_times) times;
    ARRAY_OF(thread_script) scripts;
    ARRAY_OF(channel) channels;
    ARRAY_OF(uint32_t) samples; /* stacks */
    ARRAY_OF(recorded_visit) visits;
    ARRAY_OF(recorded_call) calls;
    ARRAY_OF(region_path) paths;
} model;

void model_free(model *built);

#endif
