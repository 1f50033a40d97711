/* The main loop: each thread's steps, the timeslice, and shared cores. */
#include "offline/replay/replay.h"

#include <stdlib.h>

#include "offline/replay/alarms.h"
#include "offline/replay/cpu_quota.h"
#include "offline/replay/dispatch.h"
#include "offline/replay/gvl_queue.h"
#include "offline/replay/polling.h"

/* A recording does not show a queue's size. Most behave like the first; the second is the worst. */
#define USUAL_BOUND 8
#define WARY_BOUND 2

/* About the slice that Linux lets a running thread finish before one that has just woken. */
#define WAIT_FOR_A_CORE (1500 * MICROSECOND)

/* How many rounds of the whole model may pass without a job being picked up. */
#define PATIENCE 20

/* A damaged recording can claim to have lasted for years, or to start threads without end. */
#define MOST_TICKS_A_STEP 20
#define MOST_RUNNERS (1U << 20)

static void on_tick(simulation *sim, process *own) {
    own->next_tick = own->queue.first == NONE ? INFINITY : sim->now + (double)REAL_TICK;
    if (own->queue.first == NONE) return;

    runner *holder = runner_at(sim, own->holder);
    if (++own->ticks < holder->ticks_allowed || !own->preemptible) return;

    holder->unfinished = own->busy_until - sim->progress;
    yield_gvl(sim, own);
}

/* NONE if out of memory. Pointers to runners go stale. */
static uint32_t add_runner(simulation *sim, uint32_t home, uint32_t own_script) {
    const thread_script *own = own_script == NONE ? NULL : &sim->program->scripts.items[own_script];
    runner added = {.at = own ? own->first : 0,
                    .end = own ? own->end : 0,
                    .process = home,
                    .script = own_script,
                    .ticks_allowed = ticks_allowed(sim->change->timeslice,
                                                   own ? own->priority : sim->program->priority)};
    uint32_t number = sim->spare;
    if (number != NONE) {
        sim->spare = runner_at(sim, number)->next;
        *runner_at(sim, number) = added;
    } else if (APPEND(sim->runners, added)) {
        number = sim->runners.count - 1;
    }
    sim->failed |= number == NONE;
    return number;
}

static void start_script(simulation *sim, uint32_t home, uint32_t own_script) {
    uint32_t number = add_runner(sim, home, own_script);
    if (number != NONE) want_gvl(sim, number);
}

static void wake_first(simulation *sim, line_up *line) {
    uint32_t number = line_leave(sim, line);
    if (number != NONE) want_gvl(sim, number);
}

/* Once woken it tries the step again. If another has overtaken it by then, it goes to the back. */
static bool wait_in(simulation *sim, line_up *line, uint32_t number) {
    runner_at(sim, number)->at--;
    line_join(sim, line, number);
    return false;
}

static int bound_of(const simulation *sim, uint32_t subject) {
    const channel *own = &sim->program->channels.items[subject];
    if (sim->change->wary && may_be_bounded(own)) return WARY_BOUND;
    return own->role == ROLE_SIZED_QUEUE ? USUAL_BOUND : INT32_MAX;
}

/* They all wake, in an order that is the kernel's to choose. */
static void wake_all(simulation *sim, line_up *line) {
    uint32_t count = 0;
    for (uint32_t at = line->first; at != NONE; at = runner_at(sim, at)->next) count++;
    sim->noise = sim->noise * 1664525U + 1013904223U;
    for (uint32_t skipped = (uint32_t)((uint64_t)sim->noise * count >> 32); skipped; skipped--) {
        line_join(sim, line, line_leave(sim, line));
    }
    while (line->first != NONE) wake_first(sim, line);
}

static void give_back(simulation *sim, const resource *kind, gate *own) {
    if (kind->kind == RESOURCE_FAIR_POOL && own->takers.first != NONE) {
        runner_at(sim, own->takers.first)->at++;
    } else {
        own->count--;
    }
    if (kind->kind == RESOURCE_UNFAIR_POOL) {
        wake_all(sim, &own->takers);
    } else {
        wake_first(sim, &own->takers);
    }
}

static int capacity_of(const simulation *sim, uint32_t subject) {
    if (sim->change->sizes[subject]) return sim->change->sizes[subject];

    const resource *kind = &sim->program->resources[subject];
    int added = kind->follows_threads ? sim->change->workers - sim->program->workers : 0;
    return (int)earlier((int64_t)kind->capacity + later(added, 0), INT32_MAX);
}

/* Each returns whether the thread goes on. */
static bool use_resource(simulation *sim, process *home, const step *next) {
    const resource *kind = &sim->program->resources[next->subject];
    gate *own = &home->resources[next->subject];
    if (kind->suspect && !sim->change->wary) return true;

    if (next->kind == STEP_RELEASE) {
        give_back(sim, kind, own);
        return true;
    }
    if (own->count >= capacity_of(sim, next->subject)) {
        return wait_in(sim, &own->takers, home->holder);
    }
    own->count++;
    return true;
}

static bool use_channel(simulation *sim, process *home, const step *next) {
    gate *own = &home->channels[next->subject];
    bool taking = next->kind == STEP_TAKE;
    bool must_wait = taking ? own->count == 0 : own->count >= bound_of(sim, next->subject);
    if (must_wait) {
        return wait_in(sim, taking ? &own->takers : &own->putters, home->holder);
    }
    own->count += taking ? -1 : 1;
    wake_first(sim, taking ? &own->putters : &own->takers);
    return true;
}

static bool take_instant_step(simulation *sim, process *home, const step *next) {
    runner *own = runner_at(sim, home->holder);
    if (next->kind == STEP_BEGIN) {
        if (own->depth < MAX_OPEN_UNITS) own->began[own->depth] = sim->now;
        own->depth++;
    } else if (next->kind == STEP_END) {
        dispatch_unit_ended(sim, own, next);
    } else if (next->kind == STEP_SPAWN) {
        start_script(sim, own->process, next->subject);
    } else {
        return next->kind <= STEP_RELEASE ? use_resource(sim, home, next)
                                          : use_channel(sim, home, next);
    }
    return true;
}

static bool find_more_steps(simulation *sim, uint32_t number) {
    runner *own = runner_at(sim, number);
    if (own->script == NONE) {
        bool has_job = dispatch_next_job(sim, number);
        if (is_polled(sim)) polling_poke(sim, own->process);
        return has_job;
    }

    const thread_script *own_script = &sim->program->scripts.items[own->script];
    if (own_script->polls) return polling_go_on(sim, number);
    if (own_script->spawned || own_script->first == own_script->end) {
        own->next = sim->spare;
        sim->spare = number;
        return false;
    }
    own->at = own_script->first;
    own->depth = 0;
    return true;
}

/* Another thread's units of the isolated label run elsewhere, and so hold no GVL of ours. */
static bool needs_gvl(const simulation *sim, const runner *own, const step *next) {
    int isolated = sim->change->isolated;
    return next->kind <= STEP_ASLEEP && !sim->change->no_gvl &&
           (isolated == NO_NAME || own->script == NONE || next->label != isolated);
}

static bool has_come(const simulation *sim, const runner *own, const step *reply, double length) {
    return (reply->doubtful && !sim->change->late_replies) || own->sent_at + length <= sim->now;
}

static void take_timed_step(simulation *sim, process *home, const step *next, double length) {
    if (length == DROPPED) return;

    /* A service that wakes meets the middle of a slice on average, and needs time of its own. */
    if (next->crowded && sim->change->quick_replies && length > BRIEF_RELEASE) {
        length -= fmin(WAIT_FOR_A_CORE / 2.0, length / 2);
    }
    if (next->ours && !sim->change->recorded) return;
    if (next->kind == STEP_OUTSIDE) length *= 1 - sim->change->hastened;
    if (next->hidden && has_come(sim, runner_at(sim, home->holder), next, length)) return;

    if (next->kind <= STEP_GC) length *= 1 - sim->change->spared;
    if (next->kind == STEP_ASLEEP) length *= 1 + sim->change->more_sleep;
    if (next->kind > STEP_ASLEEP && !next->answers) length += sim->recorder_cost;
    if (next->polls && home->queue.first != NONE) length += (double)sim->program->waking;
    quota_begin_step(sim, next, length);
    if (needs_gvl(sim, runner_at(sim, home->holder), next)) {
        occupy(sim, home, length, next->kind == STEP_RUN && !next->atomic);
        return;
    }
    if (next->kind == STEP_NATIVE && !sim->change->no_gvl) {
        sim->busy++;
        alarm_set(sim, &sim->natives, (alarm_entry){sim->progress + length, home->holder, NONE});
    } else {
        runner *own = runner_at(sim, home->holder);
        double due = next->answers ? fmax(own->sent_at + length, sim->now) : sim->now + length;
        if (next->sends) own->sent_at = due;
        own->needs_core = due - sim->now > BRIEF_RELEASE;
        alarm_set(sim, &sim->alarms, (alarm_entry){due, home->holder, NONE});
    }
    release_gvl(sim, home);
}

/* Takes the holder's next step. If it takes no time, `busy_until` stays due. */
static void go_on(simulation *sim, process *home) {
    runner *own = runner_at(sim, home->holder);
    home->releaser = NONE;
    if (home->ticks >= own->ticks_allowed && home->queue.first != NONE) {
        yield_gvl(sim, home);
    } else if (own->unfinished > 0) {
        occupy(sim, home, own->unfinished, true);
        own->unfinished = 0;
    } else if (own->at == own->end) {
        if (!find_more_steps(sim, home->holder)) release_gvl(sim, home);
    } else {
        const step *next = &sim->program->steps.items[own->at];
        double length = sim->lengths[own->at++];
        if (next->kind <= STEP_DELAY) {
            take_timed_step(sim, home, next, length);
        } else if (next->kind == STEP_PASS) {
            if (home->queue.first != NONE) yield_gvl(sim, home);
        } else if (!take_instant_step(sim, home, next)) {
            release_gvl(sim, home);
        }
    }
}

static void wake_up(simulation *sim, uint32_t number) {
    runner *own = runner_at(sim, number);
    int cores = sim->change->all_cores;
    bool crowded = own->needs_core && cores && sim->busy >= cores && sim->process_count > 1;
    own->needs_core = false;
    if (crowded) {
        alarm_set(sim, &sim->alarms, (alarm_entry){sim->now + WAIT_FOR_A_CORE, number, NONE});
    } else {
        want_gvl(sim, number);
    }
}

static void on_timer(simulation *sim, process *ticking) {
    if (ticking->next_tick <= sim->now) {
        on_tick(sim, ticking);
    } else if (sim->next_arrival <= sim->now) {
        dispatch_arrival(sim);
    } else if (alarm_next(&sim->alarms) <= sim->now) {
        alarm_entry due = alarm_take(&sim->alarms);
        if (due.runner == NONE) {
            dispatch_send(sim, due.job, sim->now);
        } else if (due.job == NONE) {
            wake_up(sim, due.runner);
        } else {
            polling_time_out(sim, due.runner, due.job);
        }
    }
}

/* False if nothing more will ever happen. */
static bool advance(simulation *sim) {
    quota_enforce(sim);
    process *first = sim->processes;
    process *ticking = sim->processes;
    for (process *each = first + 1; each < sim->processes + sim->process_count; each++) {
        if (each->busy_until < first->busy_until) first = each;
        if (each->next_tick < ticking->next_tick) ticking = each;
    }
    double native = alarm_next(&sim->natives);
    double progress = first->busy_until < native ? first->busy_until : native;
    double timer = alarm_next(&sim->alarms);
    if (sim->next_arrival < timer) timer = sim->next_arrival;
    if (ticking->next_tick < timer) timer = ticking->next_tick;
    if (quota_next_check(sim) < timer) timer = quota_next_check(sim);
    if (timer < sim->now) timer = sim->now; /* It fell due while the quota was spent. */

    double slowdown = fmax(sim->busy / sim->change->cores, 1);
    double work_left = progress > sim->progress ? progress - sim->progress : 0;
    double work_done = sim->now + work_left * slowdown;
    if (timer < work_done) {
        sim->progress += (timer - sim->now) / slowdown;
        sim->now = timer;
        on_timer(sim, ticking);
        return true;
    }
    if (work_done == INFINITY) return false;

    sim->now = work_done;
    if (progress > sim->progress) sim->progress = progress;
    if (first->busy_until <= native) {
        go_on(sim, first);
    } else {
        sim->busy--;
        want_gvl(sim, alarm_take(&sim->natives).runner);
    }
    return true;
}

static void start_threads(simulation *sim) {
    for (int i = 0; i < sim->change->workers * sim->process_count && !sim->failed; i++) {
        uint32_t number = add_runner(sim, (uint32_t)(i % sim->process_count), NONE);
        if (number == NONE) return;
        line_join(sim, &dispatch_queue_of(sim, runner_at(sim, number))->idle, number);
    }
    for (uint32_t home = 0; home < (uint32_t)sim->process_count; home++) {
        bool isolated = home == (uint32_t)sim->change->processes;
        for (uint32_t i = 0; i < sim->program->scripts.count; i++) {
            const thread_script *own = &sim->program->scripts.items[i];
            if (own->polls || (!own->spawned && !isolated)) start_script(sim, home, i);
        }
    }
}

/* The other threads loop for ever, so a pool that is stuck would never run out of events. */
static void run_while_hopeful(simulation *sim) {
    const model *program = sim->program;
    double steps = program->steps.count;
    double ticks = fmin(fmax((double)program->duration / TICK, 0), steps * MOST_TICKS_A_STEP);
    double round = (steps + ticks) * sim->process_count / fmin(sim->change->load, 1);
    double rounds = (double)(sim->warmup + sim->total) / program->jobs.count;
    uint64_t left = (uint64_t)fmin(round * rounds * PATIENCE * PATIENCE, 0x1p62);
    uint64_t between_pickups = (uint64_t)fmin(round * PATIENCE, 0x1p62);
    for (uint64_t picked = 0, idle = 0; left && idle < between_pickups; left--, idle++) {
        if (sim->done || sim->failed || sim->runners.count > MOST_RUNNERS || !advance(sim)) return;
        if (sim->picked != picked) idle = 0;
        picked = sim->picked;
    }
}

static replay_status run(simulation *sim, gate *gates, size_t gates_each) {
    for (size_t i = 0; i < gates_each * (size_t)sim->process_count; i++) {
        gates[i] = (gate){0, NOBODY_IN_LINE, NOBODY_IN_LINE};
    }
    for (int i = 0; i < sim->process_count; i++) {
        gate *own = gates + (size_t)i * gates_each;
        sim->processes[i] = (process){.holder = NONE,
                                      .releaser = NONE,
                                      .queue = NOBODY_IN_LINE,
                                      .busy_until = INFINITY,
                                      .next_tick = INFINITY,
                                      .poller = {.resting = NONE, .served = NOBODY_IN_LINE},
                                      .resources = own,
                                      .channels = own + sim->program->resource_count};
    }
    start_threads(sim);
    dispatch_begin(sim);

    run_while_hopeful(sim);
    if (sim->failed) return REPLAY_OUT_OF_MEMORY;
    return sim->done ? REPLAY_DONE : REPLAY_STUCK;
}

static bool pool_runs(const model *program, int label) {
    for (uint32_t i = 0; label != NO_NAME && i < program->jobs.count; i++) {
        if (program->jobs.items[i].label == label) return true;
    }
    return false;
}

static traffic_kind traffic_of(const model *program, const scenario *change) {
    if (change->given.count) return TRAFFIC_ARRIVALS;
    return change->backlog ? TRAFFIC_BACKLOG : program->traffic;
}

replay_status replay(const model *program, const scenario *change, outcome *counted) {
    simulation sim = {.program = program,
                      .change = change,
                      .counted = counted,
                      .isolates = pool_runs(program, change->isolated),
                      .spare = NONE,
                      .recorder_cost = change->recorded ? (double)program->recorder_cost : 0,
                      .traffic = traffic_of(program, change),
                      .queues = {{.idle = NOBODY_IN_LINE}, {.idle = NOBODY_IN_LINE}}};
    sim.process_count = change->processes + sim.isolates;
    size_t gates_each = (size_t)program->resource_count + program->channels.count;
    gate *gates = malloc((gates_each * (size_t)sim.process_count + 1) * sizeof *gates);
    double *lengths = costs_of(program, &change->faster);
    sim.lengths = lengths;
    sim.processes = calloc((size_t)sim.process_count, sizeof(process));

    replay_status status = REPLAY_OUT_OF_MEMORY;
    if (gates && lengths && sim.processes) status = run(&sim, gates, gates_each);
    free(gates);
    free(lengths);
    free(sim.processes);
    free(sim.runners.items);
    free(sim.alarms.items);
    free(sim.natives.items);
    free(sim.queues[0].jobs.items);
    free(sim.queues[1].jobs.items);
    return status;
}

void replay_recorded(const model *program, int label, outcome *counted) {
    batch *all = &counted->batches[0];
    all->time += (double)program->duration;
    all->visits += program->visits.count + program->inherited_visits;
    for (uint32_t i = 0; i < program->visits.count; i++) {
        const recorded_visit *visit = &program->visits.items[i];
        if (visit->latency >= 0 && (label == NO_NAME || label == visit->label)) {
            latencies_add(&all->latency, earlier(visit->latency, LONGEST_LATENCY));
        }
    }
}
