/*
 * What each subscriber keeps for a thread. It lies inside the thread's record, so that a hook needs
 * no second lookup. The base only zeroes it.
 */
#ifndef GVL_COZ_THREAD_SHARES_H
#define GVL_COZ_THREAD_SHARES_H

#include "core/long_hold.h"
#include "core/open_queries.h"
#include "core/tally.h"
#include "core/virtual_clock.h"
#include "vm/base/thread_cpu.h"

struct sleeper;
struct thread_record;

typedef enum { NOT_WAITING, ARRIVED, ADMITTED } wait_stage;

/* Under blame's lock. A wait is admitted to the ledger by the GVL's holder, some time later. */
typedef struct {
    wait_stage stage;
    int64_t since;
    struct thread_record *next_arrival;
    int victim;
    int provisional;        /* its last such account, which may since have changed hands */
    long_holds *just_ended; /* its last hold was the longest of these */
    bool has_unit_account;
} blame_share;

/* See vm/recorder/replies.h. Starts zeroed. */
typedef struct {
    uint64_t look;    /* in progress */
    uint64_t awaited; /* the look whose reply has no stamp yet */
    int64_t sent_at;
} reply_share;

typedef struct {
    bool outside;   /* its last release was for I/O or C code */
    uint32_t stack; /* of that release */
    uint64_t top;   /* a hash of its innermost frames, or 0 */
    uint8_t shallow_run;
    thread_cpu cpu;
    reply_share replies;
    open_queries queries;
    uint64_t allocated;
    bool inside_pool;
    uint64_t offered;
    int64_t offered_at, offer_stack_at;
    bool described;
    long kernel_id;
} recorder_share;

/* A thread in a profile. Under the experiment's lock. */
typedef struct {
    virtual_thread clock; /* first, so that the clock's list is also the list of participants */
    bool joined;
    bool exempt;             /* runs the experiments, so is never delayed */
    struct sleeper *sleeper; /* set while it sleeps in a delay */
    int64_t marked_at;       /* the real time of its last mark, or 0 */
    int64_t last_hold;
    int64_t wanted_at;    /* when it last asked for the GVL, other than after a delay */
    int64_t unit_delay;   /* real time spent in delays since its last unit ended */
    bool began_unit;      /* and has not finished one since */
    bool counts_progress; /* outside every unit, so it is no server's thread */
    int idle_depth;
    occupancy work; /* its time when not idle */
    open_regions regions;

    /* While sampling. */
    uint32_t released_in; /* its stack at its last release */
    int64_t released_at, ran_at;
} participant;

#endif
