/*
 * Shortens the program's turns with the GVL for a moment, so that a switch of mode does not wait a
 * whole timeslice for each busy thread each time that it needs the GVL. A native thread asks the
 * holder, through a postponed job, to go to the back of the queue.
 */
#ifndef GVL_COZ_HURRY_H
#define GVL_COZ_HURRY_H

#include <ruby.h>

/* With the GVL. Threads of that class keep their whole turns. */
void hurry_prepare(VALUE own_threads);

/* With or without the GVL, in pairs. Only a Ruby thread may ask, so that the VM outlives it. */
void hurry_begin(void);
void hurry_end(void);

/* With the GVL, in pairs, around a step that another thread should not come into the middle of. */
void hurry_pause(void);
void hurry_resume(void);

void hurry_after_fork(void);

#endif
