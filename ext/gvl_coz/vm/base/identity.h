/*
 * Ties Thread objects to their records, finished ones included, and keeps their names.
 *
 * A hook cannot read a name or tag an object. So a thread does both as it ends; one that was killed
 * stays referenced until the next thread ends or somebody asks. All of this needs the GVL.
 */
#ifndef GVL_COZ_IDENTITY_H
#define GVL_COZ_IDENTITY_H

#include "vm/base/registry.h"

/* Converts a String or Symbol to UTF-8 and cuts it to length. */
void identity_copy_name(short_name *name, VALUE text);

/* The thread's id, or 0 if it finished before the hook was on. May switch threads. */
uint64_t identity_of(VALUE thread);

/* Makes sure that every thread of this Ractor has a record, with its name. May switch threads. */
void identity_refresh_all(void);

/* The same for those that have run since then, or ended. It spares the calls for idle threads. */
void identity_refresh_active(int64_t since);

/* On a thread whose block has just returned. */
void identity_thread_ending(void);

void identity_init(void);

#endif
