/*
 * Says whether each thread's open units and regions are being kept in its record, and numbers their
 * names. Blame and the recorder share both. With the GVL; none of it raises or switches threads.
 */
#ifndef GVL_COZ_ACTIVITIES_H
#define GVL_COZ_ACTIVITIES_H

#include "vm/base/holds.h"
#include "vm/base/registry.h"

typedef enum {
    NAMES_OF_POINTS,
    NAMES_OF_LABELS,
    NAMES_OF_REGIONS,
    NAMES_OF_QUERIES,
    NAME_KINDS
} name_kind;

/* With the timers running. */
void activities_hold(hold_reason reason);
void activities_release(hold_reason reason);
bool activities_followed(void);

/* In any Ractor. NULL unless the calling thread is followed. */
thread_record *activities_current_thread(void);

/* Changes whenever following starts afresh. */
uint64_t activities_period(void);

/* Serials number the units, from 1. Those of an earlier period are no longer followed. */
uint64_t activities_next_serial(void);
bool activities_follow_unit(uint64_t serial);

const name_table *activities_names(name_kind kind);

/* FOLDED_NAME once the table is full. */
int activities_number(name_kind kind, const short_name *name);

/* "(other)" for FOLDED_NAME. */
const short_name *activities_name(name_kind kind, int number);

#endif
