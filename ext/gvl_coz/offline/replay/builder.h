/* What the stages of model_build share. They run in the order in which they are declared. */
#ifndef GVL_COZ_BUILDER_H
#define GVL_COZ_BUILDER_H

#include <stdlib.h>

#include "offline/replay/model.h"

typedef enum {
    WAIT_OUTSIDE,
    WAIT_FIXED,    /* replayed as it was */
    WAIT_RESOURCE, /* `subject` says which, as for the next */
    WAIT_CHANNEL,
    WAIT_FUTILE, /* it was woken, but another had got there first */
    WAIT_POOL    /* for a pool that the recorder followed, which is the `subject` */
} wait_kind;

/* A release's part in a request to a service. From ANSWERS on, `subject` is the reply's µs. */
typedef enum {
    EXCHANGE_NONE,
    EXCHANGE_POLLS, /* it waits for nothing */
    EXCHANGE_SENDS,
    EXCHANGE_ANSWERS,
    EXCHANGE_HIDDEN,    /* it sends, and the reply came while it waited for the GVL */
    EXCHANGE_UNOBSERVED /* it may have done the same */
} exchange_role;

/* A thread that has held the GVL for longer than this is no longer inside one call to a driver. */
#define ONE_CALL (300 * MICROSECOND)

typedef struct {
    uint32_t ends, subject; /* ends: the unit at the point that ends with this span */
    uint32_t wakes;         /* the resources whose waiters it woke, as a set */
    uint32_t signals;       /* the first in a list */
    uint8_t wait, exchange;
    bool used : 1; /* a job or script replays it */
    bool begins : 1, atomic : 1;
    bool contended : 1; /* a release, with another thread waiting for the GVL */
    bool lent : 1;      /* the thread has something from a ConnectionPool */
    bool hogs : 1;      /* a part of a long hold */
} span_notes;

typedef struct {
    uint32_t next, subject;
    step_kind kind; /* STEP_PUT, STEP_SPAWN, or for a pool STEP_ACQUIRE or STEP_RELEASE */
} signal_note;

typedef enum { THREAD_LEFT_OUT, THREAD_WORKER, THREAD_BACKGROUND } thread_part;

typedef struct {
    thread_part part;
    uint32_t script;
    int64_t born, died, held, idle;
    int64_t slept, awaited; /* on a timer, and for other threads */
    int64_t first_wake;     /* when it first ended a wait that is replayed, or 0 */
    bool marked;            /* it used regions or units */
    bool held_back;         /* it waited for room in a SizedQueue */
    bool polls;             /* it fetches the workers' jobs */
} thread_notes;

/* A worker's spans from the end of one unit to the end of the next. */
typedef struct {
    uint32_t thread, unit;
    uint32_t first, last;
    uint32_t first_idle, last_idle; /* the blocked spans in GvlCoz.idle, before the unit */
    uint32_t fed, longest; /* of the others there: the first that a non-worker ended; the longest */
    int64_t arrival, think;
} job_spans;

/* A poller's spans, from the end of one GvlCoz.idle to the end of the next. */
typedef struct {
    uint32_t first, rest, last;
    uint32_t hands; /* the span that hands out the last of its jobs, or 0 if it found none */
    bool disturbed; /* a worker was between units meanwhile */
} round_spans;

typedef struct {
    int64_t time;
    double progress;
    int demand;
} core_edge;

typedef ARRAY_OF(core_edge) core_edges;

typedef struct {
    const timeline *line;
    const model_input *input;
    model *out;
    time_range window;
    span_notes *notes;
    thread_notes *threads;
    ARRAY_OF(job_spans) jobs;
    ARRAY_OF(round_spans) rounds;
    ARRAY_OF(signal_note) signals;
    core_edges edges;
    int64_t quiet_poll;      /* the mean length of a poll with no other thread queued */
    number_map looks;        /* by span */
    uint32_t *first_samples; /* by span, plus one */
    number_map expenses;
    expense lost_expense; /* written to once memory has run out */

    /* By stack: the resources that a wait there is inside, and those it is known to be outside. */
    uint32_t *inside, *outside;
    uint32_t scoped; /* the resources that the stack alone decides */
} builder;

void find_jobs(builder *build);
void find_poller(builder *build);
void judge_traffic(builder *build);
void choose_scripts(builder *build);
void follow_pools(builder *build);
void find_unsized_pool(builder *build);
void find_couplings(builder *build);
void find_sends(builder *build);
void time_replies(builder *build);
void measure_scheduler(builder *build);
void cross_check(builder *build);
void compile_steps(builder *build);
void charge_unfinished_waits(builder *build);
void find_holdups(builder *build);

/* In place of the last, and with no need of jobs. */
void measure_fibers(builder *build);

/* The row with that place's first five fields. It goes stale at the next call. */
expense *expense_at(builder *build, expense place);
expense place_of(const builder *build, const span *part, bool of_job);

/* Shares what others lost to that span among the stacks that were sampled in it. */
void charge_obstruction(builder *build, uint32_t number, int64_t cost);

/* A part of find_jobs. */
void find_starved_workers(builder *build);

/* How long the span would have taken with a core to itself. After measure_scheduler. */
int64_t undivided_length(const builder *build, const span *part);

/* Sorts them, turns each change in demand into the total from then on, and returns the peak. */
int sum_edges(core_edge *edges, size_t count);

/* Their count, if all are earlier. */
uint32_t first_edge_from(const core_edges *edges, int64_t time);

/* A release counts as C code if it computed for this long, and for one part in so many of it. */
#define SHORTEST_NATIVE (150 * MICROSECOND)
#define NATIVE_ONE_IN 5

/* The CPU time of a blocked span that was C code, or 0. */
static inline int64_t native_time(const span *part) {
    bool outside = part->kind == SPAN_BLOCKED && part->why == WHY_OUTSIDE;
    int64_t cpu = (outside ? part->detail * MICROSECOND : 0) - part->recording * MICROSECOND;
    return cpu >= SHORTEST_NATIVE && NATIVE_ONE_IN * cpu >= span_length(part) ? cpu : 0;
}

static inline bool build_requires(builder *build, bool succeeded) {
    build->out->failed |= !succeeded;
    return succeeded;
}

static inline void *build_allocates(builder *build, size_t count, size_t size) {
    void *memory = allocate_array(count, size);
    build_requires(build, memory != NULL);
    return memory;
}

static inline const span *span_of(const builder *build, uint32_t number) {
    return &build->line->spans.items[number];
}

static inline bool in_window(const builder *build, const span *part) {
    return part->start >= build->window.start && part->end <= build->window.end;
}

static inline bool is_long_lived(const builder *build, const thread_notes *thread) {
    return 2 * (thread->died - thread->born) >= build->out->duration;
}

static inline bool awaits_resource(const span_notes *notes) {
    return notes->wait == WAIT_RESOURCE || notes->wait == WAIT_FUTILE;
}

static inline bool ended_by_thread(const span *part) {
    return part->kind == SPAN_BLOCKED && (part->why == WHY_WOKEN || part->why == WHY_SIGNALLED);
}

/* Whether the unit began and ended on one thread, inside the recording, and nested properly. */
static inline bool is_whole(const builder *build, uint32_t unit) {
    const timeline_unit *own = &build->line->units.items[unit];
    return own->first_span != NONE && span_of(build, own->last_span)->unit == unit &&
           span_of(build, own->first_span)->start >= build->window.start;
}

/* A stack whose record was lost is the empty one. */
static inline uint32_t known_stack(const builder *build, uint32_t stack) {
    return stack < build->out->calls.count ? stack : 0;
}

static inline frame_role role_at(const builder *build, uint32_t stack) {
    uint32_t frame = build->out->calls.items[stack].frame;
    return stack && frame < build->input->frame_count ? build->input->roles[frame] : ROLE_PLAIN;
}

/* The stack without the C functions on top of it. */
static inline uint32_t ruby_stack(const builder *build, uint32_t stack) {
    stack = known_stack(build, stack);
    while (role_at(build, stack) == ROLE_NATIVE) stack = build->out->calls.items[stack].parent;
    return stack;
}

static inline frame_role role_of(const builder *build, const span *part) {
    return role_at(build, ruby_stack(build, part->stack));
}

/* The same for every stack that calls such a method from one line. */
static inline uint64_t site_key(const builder *build, uint32_t stack) {
    const recorded_call *calls = build->out->calls.items;
    const recorded_call *caller = &calls[calls[stack].parent];
    return (uint64_t)role_at(build, stack) << 56 ^ (uint64_t)caller->frame << 32 ^
           (uint32_t)caller->line;
}

static inline bool opens_scope(const builder *build, uint32_t stack) {
    return role_at(build, stack) == ROLE_SYNCHRONIZE || role_at(build, stack) == ROLE_POOL;
}

static inline uint32_t frame_of(const builder *build, const span *part) {
    return build->out->calls.items[ruby_stack(build, part->stack)].frame;
}

/* Without the recorder's part of it. */
static inline int64_t own_length(const span *part) {
    return later(span_length(part) - part->recording * MICROSECOND, 0);
}

#define HARDLY_COMPUTES MILLISECOND

/* A replayed release for I/O, or for C code that hardly computes. After find_couplings. */
static inline bool is_outside_call(const builder *build, uint32_t number) {
    const span *part = span_of(build, number);
    return part->kind == SPAN_BLOCKED && part->why == WHY_OUTSIDE && build->notes[number].used &&
           build->notes[number].wait == WAIT_OUTSIDE && in_window(build, part) && !part->between &&
           native_time(part) < HARDLY_COMPUTES;
}

/* NULL if the recorder did not look. After find_sends. */
static inline const timeline_look *look_at(const builder *build, uint32_t number) {
    uint32_t look = number_map_get(&build->looks, number);
    return look < build->line->looks.count ? &build->line->looks.items[look] : NULL;
}

static inline int64_t reply_length(const span_notes *notes) { return notes->subject * MICROSECOND; }

#endif
