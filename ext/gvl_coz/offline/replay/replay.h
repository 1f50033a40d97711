/* Runs a model through a simulation of Ruby's scheduler. Nothing in it is random. */
#ifndef GVL_COZ_REPLAY_H
#define GVL_COZ_REPLAY_H

#include "offline/replay/outcome.h"
#include "offline/replay/scenario.h"

typedef enum { REPLAY_DONE, REPLAY_STUCK, REPLAY_OUT_OF_MEMORY } replay_status;

/* Adds to `counted`. The model must have jobs. */
replay_status replay(const model *program, const scenario *change, outcome *counted);

/* Adds what really happened, in one batch. */
void replay_recorded(const model *program, int label, outcome *counted);

#endif
