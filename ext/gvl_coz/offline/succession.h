/*
 * Children that ran one after another, decoded into one timeline as if they were one process.
 *
 * Alone, they leave it empty in between. Joined with the thread that forked them and waited, they
 * make one thread that runs the parent's code and each child's in turn.
 */
#ifndef GVL_COZ_SUCCESSION_H
#define GVL_COZ_SUCCESSION_H

#include "offline/timeline.h"

/* The id of the thread that the parent's and each child's main thread become. */
#define JOINED_THREAD 1

typedef enum {
    NAMES_OF_POINTS,
    NAMES_OF_LABELS,
    NAMES_OF_REGIONS,
    NAMES_OF_QUERIES,
    NAMES_KINDS
} names_kind;

/* By one process's numbers, the timeline's. */
typedef struct {
    const uint8_t *numbers; /* 32 bits each, in the machine's order */
    size_t count;
} renumbering;

typedef struct {
    renumbering stacks, names[NAMES_KINDS];
    number_map threads; /* one that is not here is left out */
    block_header last_block;
    bool has_block;
} process_numbers;

typedef struct {
    int64_t started;  /* when the recorder began to set itself up */
    int64_t from;     /* when it had */
    int64_t finished; /* when it had all but closed its file */
} child_times;

typedef struct {
    timeline *line;
    uint64_t process; /* counts them, to keep their units' serials apart */
    thread_marks parents_marks;

    bool joined;
    bool parent_blocked;
    bool parents_units; /* they are this timeline's, and no other succession's */
    bool polls;         /* the parent's sleeps are waits for work */
    uint32_t parent_at;
    ARRAY_OF(recorded_event) parent_events; /* type 0 is a gap */
} succession;

/* All of the parent's blocks come first, if it is joined. A parent's exit is left out. */
void succession_add_parent_block(succession *all, process_numbers *parent, const uint8_t *block,
                                 size_t size);

void succession_begin_child(succession *all, const child_times *times);
void succession_add_child_block(succession *all, process_numbers *child, const uint8_t *block,
                                size_t size);
void succession_end_child(succession *all, const process_numbers *child, const child_times *times);

/* `unseen_cpu` is what the children used before and after their recordings. Negative if unknown. */
void succession_finish(succession *all, int64_t unseen_cpu);
void succession_free(succession *all);

#endif
