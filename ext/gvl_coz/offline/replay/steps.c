/* Turns the spans of each job and script into steps. */
#include "offline/replay/builder.h"
#include "offline/replay/sections.h"

/* Of its life. A thread with no marks that holds the GVL for less is not one of the working ones.
 */
#define WORKING 0.01

typedef struct {
    builder *build;
    number_map kinds;
    int64_t longest_unexplained, longest_doubtful;

    /* For the job or script in hand. */
    const job_spans *job;
    bool working;
    uint32_t held, depth;
    uint64_t before;       /* what the pending run follows */
    uint32_t stack_before; /* where that was, or 0 */
    step run;
} compiler;

static void append(compiler *state, step added) {
    build_requires(state->build, APPEND(state->build->out->steps, added));
}

/* The sampler keeps fewer frames than this, and a damaged file's stacks can be of any depth. */
#define DEEPEST_STACK 1024

/* A parent always comes before its children. */
static uint32_t common_caller(const model *out, uint32_t one, uint32_t other) {
    for (int steps = 0; one != other; steps++) {
        if (steps == 2 * DEEPEST_STACK) return 0;

        uint32_t *deeper = one > other ? &one : &other;
        *deeper = out->calls.items[*deeper].parent;
    }
    return one;
}

/*
 * Runs are alike if they have the same ends, and lengths within a factor of two. One that is too
 * short to have left a call was in whatever its ends have in common.
 */
static void end_run(compiler *state, uint64_t after, uint32_t stack_after) {
    model *out = state->build->out;
    step *run = &state->run;
    if (run->length > 0) {
        uint64_t magnitude = (uint64_t)(64 - __builtin_clzll((uint64_t)run->length));
        uint64_t key = (state->before * UINT64_C(0x9E3779B97F4A7C15) + after) * 1000003 +
                       ((uint64_t)run->regions << 6 | magnitude);
        if ((run->subject = number_map_get(&state->kinds, key)) == NONE) {
            bool brief = run->length < ONE_CALL;
            uint32_t stack = brief ? common_caller(out, state->stack_before, stack_after) : 0;
            run->subject = out->kinds.count;
            build_requires(state->build, APPEND(out->kinds, stack) &&
                                             number_map_put(&state->kinds, key, run->subject));
        }
        append(state, *run);
    }
    *run = (step){.kind = STEP_RUN, .first_sample = out->samples.count};
    state->before = after;
    state->stack_before = stack_after;
}

static void emit(compiler *state, step added) {
    bool numbered_afresh = added.kind >= STEP_TAKE;
    end_run(state, (uint64_t)added.kind << 32 | (numbered_afresh ? 0 : added.subject),
            added.kind <= STEP_DELAY ? added.subject : 0);
    append(state, added);
}

static void emit_plain(compiler *state, step_kind kind, uint32_t subject) {
    emit(state, (step){.kind = (uint8_t)kind, .subject = subject});
}

static void emit_for_each(compiler *state, step_kind kind, uint32_t resources) {
    const model *out = state->build->out;
    for (uint32_t i = 0; resources && i < out->resource_count; i++) {
        if ((resources >> i & 1) && out->resources[i].capacity) emit_plain(state, kind, i);
    }
}

/*
 * Who holds what is partly a guess, and a wrong one could deadlock. So resources are taken in one
 * order: a thread lets go of the later ones, and takes them back before any other can run.
 */
static void hold(compiler *state, uint32_t wanted) {
    uint32_t added = wanted & ~state->held;
    uint32_t kept = state->held & wanted & (added ? (added & -added) - 1 : UINT32_MAX);
    emit_for_each(state, STEP_RELEASE, state->held & ~kept);
    emit_for_each(state, STEP_ACQUIRE, wanted & ~kept);
    state->held = wanted;
}

static int64_t length_in_window(const builder *build, const span *part) {
    if (in_window(build, part)) return undivided_length(build, part);
    return later(earlier(part->end, build->window.end) - later(part->start, build->window.start),
                 0);
}

static step timed_step(const compiler *state, step_kind kind, const span *part, int64_t length) {
    return (step){.length = length,
                  .subject = known_stack(state->build, part->stack),
                  .regions = part->regions,
                  .label = (int16_t)timeline_label(state->build->line, part),
                  .kind = (uint8_t)kind};
}

static void add_run(compiler *state, uint32_t number, int64_t length) {
    builder *build = state->build;
    const timeline *line = build->line;
    const span *part = span_of(build, number);
    step *run = &state->run;
    int label = timeline_label(line, part);
    if (run->regions != part->regions || run->label != label) {
        end_run(state, (uint64_t)part->regions << 40, 0);
    }
    run->regions = part->regions;
    run->label = (int16_t)label;
    run->length += length;
    run->atomic |= build->notes[number].atomic;
    for (uint32_t i = build->first_samples[number] - 1;
         i < line->samples.count && line->samples.items[i].span == number; i++) {
        uint32_t stack = known_stack(build, line->samples.items[i].stack);
        run->sample_count += build_requires(build, APPEND(build->out->samples, stack));
    }
}

static void end_unit(compiler *state, uint32_t number) {
    builder *build = state->build;
    const timeline_unit *unit = &build->line->units.items[number];
    bool timed = state->depth && is_whole(build, number);
    bool last = state->job && state->job->unit == number;
    bool from_arrival = last && build->out->traffic != TRAFFIC_BACKLOG;
    int64_t latency = unit->end - (from_arrival ? state->job->arrival : unit->start);

    state->depth -= timed;
    build->out->timed_visits += unit->timed;
    build_requires(build, APPEND(build->out->visits,
                                 (recorded_visit){timed ? later(latency, 0) : -1, unit->label}));
    emit(state, (step){.kind = STEP_END,
                       .subject = (timed ? END_TIMED : 0) | (last ? END_OF_JOB : 0),
                       .label = (int16_t)unit->label});
}

static void add_signal(compiler *state, const signal_note *own) {
    if (own->kind == STEP_ACQUIRE) {
        hold(state, state->held | 1U << own->subject);
    } else if (own->kind == STEP_RELEASE) {
        hold(state, state->held & ~(1U << own->subject));
    } else {
        emit_plain(state, own->kind, own->subject);
    }
}

static void add_held(compiler *state, uint32_t number, int64_t length) {
    builder *build = state->build;
    const span *part = span_of(build, number);
    const span_notes *notes = &build->notes[number];
    int64_t asleep =
        part->asleep && part->kind == SPAN_HELD ? earlier(span_stall(part), length) : 0;
    int64_t coreless = part->asleep ? 0 : later(span_stall(part) - (span_length(part) - length), 0);
    if (build->input->throttled) {
        length = later(length - coreless, 0);
        coreless = 0;
    }
    build->out->held += length;
    build->out->asleep += asleep;
    build->out->coreless += coreless;
    if (notes->begins) {
        emit_plain(state, STEP_BEGIN, 0);
        state->depth++;
    }
    if (part->kind == SPAN_GC) {
        emit(state, timed_step(state, STEP_GC, part, length));
    } else {
        add_run(state, number, length - asleep);
    }
    if (asleep) emit(state, timed_step(state, STEP_ASLEEP, part, asleep));
    hold(state, state->held & ~notes->wakes);
    for (uint32_t i = notes->signals; i != NONE; i = build->signals.items[i].next) {
        add_signal(state, &build->signals.items[i]);
    }
    if (notes->ends != NONE) end_unit(state, notes->ends);
}

static void add_delay(compiler *state, const span *part, int64_t length) {
    model *out = state->build->out;
    emit(state, timed_step(state, STEP_DELAY, part, length));
    if (!state->job || !ended_by_thread(part) || part->idle) return;

    out->unexplained += length;
    if (length <= state->longest_unexplained) return;
    state->longest_unexplained = length;
    out->unexplained_stack = known_stack(state->build, part->stack);
}

/* A worker that sleeps between units sets its own pace, and that costs no unit anything. */
static bool is_of_job(const compiler *state, uint32_t number) {
    const builder *build = state->build;
    if (!state->job) return false;

    const span *part = span_of(build, number);
    return part->kind != SPAN_BLOCKED || part->why != WHY_SLEEP ||
           !is_whole(build, state->job->unit) ||
           number >= build->line->units.items[state->job->unit].first_span;
}

static expense *expense_of(const compiler *state, uint32_t number) {
    builder *build = state->build;
    const span_notes *notes = &build->notes[number];
    expense place = place_of(build, span_of(build, number), is_of_job(state, number));
    if (awaits_resource(notes) || notes->wait == WAIT_POOL)
        place.resource = (uint8_t)notes->subject;
    return expense_at(build, place);
}

static void add_hidden_reply(compiler *state, step reply, uint32_t number) {
    model *out = state->build->out;
    const span_notes *notes = &state->build->notes[number];
    reply.length = reply_length(notes);
    reply.answers = reply.hidden = true;
    reply.doubtful = notes->exchange == EXCHANGE_UNOBSERVED;
    if (!reply.length) return;

    /* Not emitted, so that the runs on either side are sorted into kinds as if it were not there.
     */
    append(state, reply);
    if (!state->working) return;

    if (!reply.doubtful) {
        expense *row = expense_of(state, number);
        row->outside += reply.length;
        row->waited -= reply.length;
        return;
    }
    out->doubtful += reply.length;
    if (reply.length > state->longest_doubtful) out->doubtful_stack = reply.subject;
    state->longest_doubtful = later(state->longest_doubtful, reply.length);
}

static void add_outside(compiler *state, uint32_t number, int64_t length) {
    const span_notes *notes = &state->build->notes[number];
    step plain = timed_step(state, STEP_OUTSIDE, span_of(state->build, number), length);
    plain.crowded = notes->contended && span_of(state->build, number)->why == WHY_OUTSIDE;
    step added = plain;
    added.answers = notes->exchange == EXCHANGE_ANSWERS;
    added.sends = notes->exchange >= EXCHANGE_SENDS && !added.answers;
    added.polls = notes->exchange == EXCHANGE_POLLS;
    if (added.answers) added.length = reply_length(notes);
    if (added.polls && notes->contended) added.length = state->build->quiet_poll;
    emit(state, added);
    if (notes->exchange >= EXCHANGE_HIDDEN) add_hidden_reply(state, plain, number);
}

static void add_blocked(compiler *state, uint32_t number, int64_t length) {
    builder *build = state->build;
    const span *part = span_of(build, number);
    const span_notes *notes = &build->notes[number];
    hold(state, held_during(build, number, state->held));
    if (notes->wait == WAIT_POOL) return;

    if (part->between == BETWEEN_RECORDINGS) {
        emit(state, (step){.kind = STEP_DELAY, .length = length, .ours = true});
    } else if (notes->wait == WAIT_OUTSIDE) {
        int64_t cpu = notes->exchange != EXCHANGE_NONE ? 0 : earlier(native_time(part), length);
        build->out->native += cpu;
        if (cpu) emit(state, timed_step(state, STEP_NATIVE, part, cpu));
        if (!cpu) add_outside(state, number, length);
        if (cpu && length > cpu) emit(state, timed_step(state, STEP_OUTSIDE, part, length - cpu));
    } else if (notes->wait == WAIT_CHANNEL) {
        emit_plain(state, STEP_TAKE, notes->subject);
    } else if (!awaits_resource(notes) || !build->out->resources[notes->subject].capacity) {
        add_delay(state, part, length);
    } else if (notes->wait == WAIT_RESOURCE) {
        hold(state, state->held | 1U << notes->subject);
    }
}

/* A reply may only seem to be hidden in any brief release, so those count if they are writes. */
static void count_call(const compiler *state, uint32_t number, expense *row) {
    const builder *build = state->build;
    const span *part = span_of(build, number);
    exchange_role role = build->notes[number].exchange;
    bool sends = role == EXCHANGE_SENDS || role == EXCHANGE_HIDDEN ||
                 (role == EXCHANGE_UNOBSERVED && role_of(build, part) == ROLE_WRITE);
    bool waits = (role == EXCHANGE_NONE || role == EXCHANGE_UNOBSERVED) &&
                 own_length(part) - native_time(part) >= SHORTEST_WAIT_FOR_A_REPLY;
    /* A query's own count is exact, where looks only sample the sends. */
    if (part->query != QUERY_NONE) sends = part->query == QUERY_FIRST;
    if (!sends && (!waits || part->query != QUERY_NONE)) return;

    *(sends ? &row->sends : &row->waits) += 1;
    uint32_t caller = build->out->jobs.count + 1;
    row->callers += row->last_caller != caller;
    row->last_caller = caller;
}

static void count_time(const compiler *state, uint32_t number, int64_t length) {
    model *out = state->build->out;
    const span *part = span_of(state->build, number);
    if (!state->working || part->idle || part->between == BETWEEN_RECORDINGS) return;

    out->work += length;
    out->job_work += is_of_job(state, number) ? length : 0;
    if (part->kind == SPAN_HELD) return;

    expense *row = expense_of(state, number);
    if (part->kind == SPAN_GC) {
        out->gc += length;
        row->gc += length;
    } else if (part->kind == SPAN_WAITED) {
        out->waited += length;
        row->waited += length;
    } else if (state->build->notes[number].wait == WAIT_OUTSIDE) {
        row->outside += length;
        count_call(state, number, row);
    } else {
        row->queued += length;
    }
}

static void add_spans(compiler *state, uint32_t first, uint32_t last) {
    builder *build = state->build;
    for (uint32_t number = first; number <= last && !build->out->failed;
         number = span_of(build, number)->next) {
        const span *part = span_of(build, number);
        if (!build->notes[number].used) continue;

        int64_t length = length_in_window(build, part);
        count_time(state, number, length);
        if (span_holds(part)) {
            add_held(state, number, length);
        } else if (part->kind == SPAN_BLOCKED) {
            add_blocked(state, number, length);
        } else if (part->why == WHY_PREEMPTED && !part->continues) {
            hold(state, held_during(build, number, state->held));
            if (role_of(build, part) == ROLE_PASS) emit_plain(state, STEP_PASS, 0);
        }
    }
    hold(state, 0);
    end_run(state, 0, 0);
    state->depth = 0;
}

static void add_job(compiler *state, const job_spans *each) {
    builder *build = state->build;
    model *out = build->out;
    job added = {out->steps.count, 0, each->arrival - build->window.start, each->think,
                 build->line->units.items[each->unit].label};
    state->job = each;
    state->working = true;
    add_spans(state, each->first, each->last);
    added.end = out->steps.count;
    build_requires(build, APPEND(out->jobs, added));
}

static void add_rounds(compiler *state) {
    builder *build = state->build;
    poller *own = &build->out->poller;
    for (uint32_t i = 0; i < build->rounds.count; i++) {
        const round_spans *each = &build->rounds.items[i];
        uint32_t hands = each->hands ? each->hands : each->first;
        poll_round added = {{build->out->steps.count}};
        add_spans(state, each->first, hands);
        added.starts[ROUND_TIDIES] = build->out->steps.count;
        add_spans(state, span_of(build, hands)->next, each->rest - 1);
        added.starts[ROUND_WAKES] = build->out->steps.count;
        add_spans(state, span_of(build, each->rest)->next, each->last);
        added.starts[ROUND_PARTS] = build->out->steps.count;
        poll_rounds *rounds = each->hands ? &own->found : &own->empty;
        build_requires(build, APPEND(*rounds, added));
    }
}

/* A thread that ran for only a part of the recording does so again in each round of it. */
static void add_script(compiler *state, uint32_t thread) {
    builder *build = state->build;
    const thread_notes *notes = &build->threads[thread];
    thread_script *own = &build->out->scripts.items[notes->script];
    int64_t life = notes->died - notes->born;
    bool padded = !own->spawned && !is_long_lived(build, notes);
    state->job = NULL;
    bool busy = (double)notes->held > (double)life * WORKING;
    state->working = notes->marked || (busy && !build->input->served);
    own->polls = notes->polls;
    if (own->polls) {
        add_rounds(state);
        return;
    }
    own->first = build->out->steps.count;
    if (padded)
        emit(state, (step){.kind = STEP_DELAY, .length = notes->born - build->window.start});
    add_spans(state, build->line->threads.items[thread].first_span, NONE - 1);
    if (padded) emit(state, (step){.kind = STEP_DELAY, .length = build->window.end - notes->died});
    own->end = build->out->steps.count;
}

static void charge_run(builder *build, const step *run, uint32_t stack, double length) {
    const model *out = build->out;
    bool of_job = run < out->steps.items + out->jobs.items[out->jobs.count - 1].end;
    expense place = {stack, run->regions, run->label, NO_RESOURCE, .of_job = of_job};
    expense_at(build, place)->running += (int64_t)length;
}

/* The same sharing out as in costs.c: a run's own samples, and those of its kind as one more. */
static void count_running_time(builder *build) {
    model *out = build->out;
    double(*kinds)[2] = build_allocates(build, out->kinds.count, sizeof *kinds);
    for (int pass = 0; kinds && pass < 2; pass++) {
        for (const step *run = out->steps.items; run < out->steps.items + out->steps.count; run++) {
            if (run->kind != STEP_RUN) continue;

            double share = (double)run->length / (run->sample_count + 1);
            double *kind = kinds[run->subject];
            if (!pass) kind[0] += share;
            if (!pass) kind[1] += run->sample_count;
            if (pass && kind[1] == 0) charge_run(build, run, out->kinds.items[run->subject], share);
            for (uint32_t i = 0; pass && i < run->sample_count; i++) {
                charge_run(build, run, out->samples.items[run->first_sample + i],
                           share + kind[0] / kind[1]);
            }
        }
    }
    free(kinds);
}

void compile_steps(builder *build) {
    const timeline *line = build->line;
    compiler state = {.build = build, .run = {.kind = STEP_RUN}};
    for (uint32_t i = 0; i < build->jobs.count && !build->out->failed; i++) {
        add_job(&state, &build->jobs.items[i]);
    }
    for (uint32_t i = 0; i < line->threads.count && !build->out->failed; i++) {
        if (build->threads[i].part == THREAD_BACKGROUND) add_script(&state, i);
    }
    if (!build->out->failed) count_running_time(build);
    number_map_free(&state.kinds);
}
