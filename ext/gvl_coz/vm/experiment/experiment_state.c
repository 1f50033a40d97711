#include "vm/experiment/experiment_state.h"

experiment_state experiment = {.lock = PTHREAD_MUTEX_INITIALIZER};

void experiment_follow_idleness(participant *part, int units, int64_t now) {
    bool idle = part->idle_depth > 0 || (experiment.serving && !units && !part->counts_progress);
    occupancy_change(&part->work, (int)part->clock.idle - (int)idle, now);
    part->clock.idle = idle;
}
