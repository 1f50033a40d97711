/* Each simulated process's poller, where the recorded one had one. See pollers.c. */
#ifndef GVL_COZ_POLLING_H
#define GVL_COZ_POLLING_H

#include "offline/replay/simulation.h"

/* For a poller with no steps left. False if it now rests. */
bool polling_go_on(simulation *sim, uint32_t number);

/* A worker of that process has become free. */
void polling_poke(simulation *sim, uint32_t home);

/* The interval that this poller began as its rest of that serial has run out. */
void polling_time_out(simulation *sim, uint32_t number, uint32_t serial);

#endif
