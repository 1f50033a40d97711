#include "offline/replay/model.h"

#include <stdlib.h>

void model_free(model *built) {
    free(built->expenses.items);
    free(built->kinds.items);
    free(built->steps.items);
    free(built->jobs.items);
    free(built->times.items);
    free(built->scripts.items);
    free(built->poller.found.items);
    free(built->poller.empty.items);
    free(built->channels.items);
    free(built->samples.items);
    free(built->visits.items);
    free(built->calls.items);
    free(built->paths.items);
    *built = (model){0};
}
