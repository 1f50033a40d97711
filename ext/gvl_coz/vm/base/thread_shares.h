/* What blame and the recorder keep for each thread. */
#ifndef GVL_COZ_THREAD_SHARES_H
#define GVL_COZ_THREAD_SHARES_H

#include "core/long_hold.h"
#include "vm/base/thread_cpu.h"
#include "vm/recorder/replies.h"

struct thread_record;

typedef enum { NOT_WAITING, ARRIVED, ADMITTED } wait_stage;

/* Under blame's lock. A wait is admitted to the ledger by the GVL's holder, some time later. */
typedef struct {
    wait_stage stage;
    int64_t since;
    struct thread_record *next_arrival;
    int victim;
    long_holds *just_ended; /* its last hold was the longest of these */
    bool has_unit_party;
} blame_share;

typedef struct {
    bool outside;   /* its last release was for I/O or C code */
    uint32_t stack; /* of that release */
    thread_cpu cpu;
    reply_share replies;
    bool inside_pool;
    uint64_t offered;
    int64_t offered_at, offer_stack_at;
    bool described;
    long kernel_id;
} recorder_share;

#endif
