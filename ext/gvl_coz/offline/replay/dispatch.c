#include "offline/replay/dispatch.h"

#include "offline/replay/alarms.h"
#include "offline/replay/gvl_queue.h"

/* A short recording is gone through several times, so that every worker gets many turns. */
#define WANTED_JOBS 1000
#define JOBS_FOR_EACH_WORKER 25

/* All clients start at once, so their first jobs are not counted. */
#define WARMUP_JOBS_A_CLIENT 3

/* Bounds the work, whatever load is asked for. */
#define MOST_CLIENTS 1e5

static const job *job_at(const simulation *sim, uint64_t serial) {
    return &sim->program->jobs.items[serial % sim->program->jobs.count];
}

static bool is_isolated(const simulation *sim, uint32_t number) {
    return sim->isolates && (int)number == sim->process_count - 1;
}

work_queue *dispatch_queue_of(simulation *sim, const runner *worker) {
    return &sim->queues[is_isolated(sim, worker->process)];
}

/* A batch runs from the pick-up of its first job to that of the next batch's. */
static void count_pickup(simulation *sim) {
    if (sim->picked++ < sim->warmup) return;

    uint64_t counted = sim->picked - 1 - sim->warmup;
    uint32_t jobs = sim->program->jobs.count;
    if (sim->open_batch) sim->open_batch->time += sim->now - sim->batch_began;
    sim->batch_began = sim->now;
    sim->open_batch = &sim->counted->batches[(sim->picked - 1) % jobs * BATCHES / jobs];
    if (counted < sim->total) return;

    sim->done = true;
    sim->open_batch = NULL;
}

void dispatch_pick_up(simulation *sim, work_queue *queue, runner *worker) {
    queued_job next = queue->jobs.items[queue->taken++];
    const job *own = &sim->program->jobs.items[next.job];
    if (queue->taken == queue->jobs.count) queue->taken = queue->jobs.count = 0;
    worker->at = own->first;
    worker->end = own->end;
    worker->arrival = next.arrival;
    worker->depth = 0;
    if (!sim->done) count_pickup(sim);
}

static work_queue *enqueue(simulation *sim, uint32_t number, double arrival) {
    int isolated = sim->change->isolated;
    work_queue *queue =
        &sim->queues[isolated != NO_NAME && sim->program->jobs.items[number].label == isolated];
    sim->failed |= !APPEND(queue->jobs, (queued_job){number, arrival});
    return queue;
}

static void wake_idle(simulation *sim, work_queue *queue) {
    if (is_polled(sim)) return;

    uint32_t number = queue->taken < queue->jobs.count ? line_leave(sim, &queue->idle) : NONE;
    if (number == NONE) return;

    dispatch_pick_up(sim, queue, &sim->runners.items[number]);
    want_gvl(sim, number);
}

void dispatch_send(simulation *sim, uint32_t number, double arrival) {
    wake_idle(sim, enqueue(sim, number, arrival));
}

static uint32_t next_to_send(simulation *sim) {
    return (uint32_t)(sim->sent++ % sim->program->jobs.count);
}

static double arrival_of(const simulation *sim, uint64_t serial) {
    if (sim->change->given.count) return sim->change->given.times[serial];

    uint64_t round = serial / sim->program->jobs.count;
    return ((double)job_at(sim, serial)->arrival +
            (double)round * (double)sim->program->arrival_period) /
           sim->change->load;
}

void dispatch_arrival(simulation *sim) {
    double arrival = arrival_of(sim, sim->sent);
    dispatch_send(sim, next_to_send(sim), arrival);
    sim->next_arrival = sim->sent > sim->warmup + sim->total
                            ? INFINITY
                            : fmax(arrival_of(sim, sim->sent), sim->now);
}

bool dispatch_next_job(simulation *sim, uint32_t number) {
    work_queue *own = dispatch_queue_of(sim, &sim->runners.items[number]);
    if (sim->traffic == TRAFFIC_BACKLOG) {
        work_queue *queue = enqueue(sim, next_to_send(sim), sim->now);
        if (queue != own) wake_idle(sim, queue);
    }
    if (own->taken == own->jobs.count || is_polled(sim)) {
        line_join(sim, &own->idle, number);
        return false;
    }
    dispatch_pick_up(sim, own, &sim->runners.items[number]);
    return true;
}

void dispatch_unit_ended(simulation *sim, runner *own, const step *end) {
    bool timed = (end->subject & END_TIMED) && own->depth && --own->depth < MAX_OPEN_UNITS;
    bool last = end->subject & END_OF_JOB;
    if (sim->open_batch) sim->open_batch->visits++;
    if (sim->open_batch && timed &&
        (sim->change->label == NO_NAME || sim->change->label == end->label)) {
        double began =
            last && sim->traffic != TRAFFIC_BACKLOG ? own->arrival : own->began[own->depth];
        latencies_add(&sim->open_batch->latency,
                      (int64_t)fmin(sim->now - began, (double)LONGEST_LATENCY));
    }
    if (last && sim->traffic == TRAFFIC_CLIENTS) {
        uint32_t next = next_to_send(sim);
        double sent_at = sim->now + (double)sim->program->jobs.items[next].think;
        alarm_set(sim, &sim->alarms, (alarm_entry){sent_at, NONE, next});
    }
}

void dispatch_begin(simulation *sim) {
    const model *program = sim->program;
    uint64_t jobs = program->jobs.count;
    uint64_t workers = (uint64_t)sim->change->workers * (uint64_t)sim->process_count;
    uint64_t clients = workers;
    if (sim->traffic == TRAFFIC_CLIENTS) {
        clients =
            (uint64_t)fmin(fmax(round(program->clients * sim->change->load), 1), MOST_CLIENTS);
    }
    /* Arrivals that outpace the workers would pile up from one round to the next. */
    bool closed = sim->traffic != TRAFFIC_ARRIVALS;
    uint64_t wanted =
        closed ? (uint64_t)later(WANTED_JOBS, (int64_t)clients * JOBS_FOR_EACH_WORKER) : 1;
    sim->total = (wanted + jobs - 1) / jobs * jobs;
    sim->warmup = closed ? WARMUP_JOBS_A_CLIENT * clients + workers : 0;
    if (sim->change->given.count) {
        sim->warmup = sim->change->given.warmup;
        sim->total = sim->change->given.count - sim->warmup - 1;
    }
    sim->next_arrival = closed ? INFINITY : fmax(arrival_of(sim, 0), 0);
    for (uint64_t i = 0; closed && i < clients && !sim->failed; i++) {
        dispatch_send(sim, next_to_send(sim), 0);
    }
}
