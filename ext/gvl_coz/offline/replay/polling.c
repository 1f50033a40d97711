#include "offline/replay/polling.h"

#include "offline/replay/alarms.h"
#include "offline/replay/dispatch.h"
#include "offline/replay/gvl_queue.h"

static poller_state *poller_of(simulation *sim, uint32_t number) {
    return &sim->processes[runner_at(sim, number)->process].poller;
}

static bool has_free_worker(simulation *sim, uint32_t number) {
    const runner *own = runner_at(sim, number);
    uint32_t worker = dispatch_queue_of(sim, own)->idle.first;
    while (worker != NONE && runner_at(sim, worker)->process != own->process) {
        worker = runner_at(sim, worker)->next;
    }
    return worker != NONE;
}

/* A round takes the jobs that are there as it begins, for the workers that are free then. */
static void claim_jobs(simulation *sim, uint32_t number) {
    uint32_t home = runner_at(sim, number)->process;
    work_queue *queue = dispatch_queue_of(sim, runner_at(sim, number));
    line_up idle = queue->idle;
    queue->idle = NOBODY_IN_LINE;
    for (uint32_t worker; (worker = line_leave(sim, &idle)) != NONE;) {
        bool served = runner_at(sim, worker)->process == home && queue->taken < queue->jobs.count;
        if (served) dispatch_pick_up(sim, queue, runner_at(sim, worker));
        line_join(sim, served ? &poller_of(sim, number)->served : &queue->idle, worker);
    }
}

static void begin_part(simulation *sim, uint32_t number, round_part part) {
    poller_state *own = poller_of(sim, number);
    own->part = part;
    runner_at(sim, number)->at = own->round->starts[part];
    runner_at(sim, number)->end = own->round->starts[part + 1];
}

static void begin_round(simulation *sim, uint32_t number) {
    poller_state *own = poller_of(sim, number);
    const poller *recorded = &sim->program->poller;
    own->poked = false;
    claim_jobs(sim, number);

    bool empty = own->served.first == NONE && recorded->empty.count;
    const poll_rounds *rounds = empty ? &recorded->empty : &recorded->found;
    own->round = &rounds->items[own->rounds_made[empty]++ % rounds->count];
    begin_part(sim, number, ROUND_FETCHES);
}

/* With every worker busy, only the end of a job ends it. */
static void rest(simulation *sim, uint32_t number) {
    poller_state *own = poller_of(sim, number);
    own->resting = number;
    own->rests++;
    if (!has_free_worker(sim, number)) return;

    double due = sim->now + (double)sim->program->poller.interval;
    alarm_set(sim, &sim->alarms, (alarm_entry){due, number, own->rests % NONE});
}

bool polling_go_on(simulation *sim, uint32_t number) {
    poller_state *own = poller_of(sim, number);
    if (!own->round || own->part == ROUND_WAKES) {
        begin_round(sim, number);
        return true;
    }
    for (uint32_t worker; (worker = line_leave(sim, &own->served)) != NONE;) want_gvl(sim, worker);
    begin_part(sim, number, own->part + 1);
    if (own->part != ROUND_WAKES || own->poked) return true;

    rest(sim, number);
    return false;
}

void polling_poke(simulation *sim, uint32_t home) {
    poller_state *own = &sim->processes[home].poller;
    own->poked = true;
    if (own->resting != NONE) want_gvl(sim, own->resting);
    own->resting = NONE;
}

void polling_time_out(simulation *sim, uint32_t number, uint32_t serial) {
    if (serial == poller_of(sim, number)->rests % NONE) {
        polling_poke(sim, runner_at(sim, number)->process);
    }
}
