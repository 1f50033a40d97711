#include "core/thread_state.h"
#include "script.h"
#include "timeline_checks.h"

enum { HOG = 1, WORKER = 2, UNKNOWN_TYPE = 99 };

static const short_name labels[] = {{6, "export"}};
static const short_name threads[] = {{3, "hog"}, {6, "worker"}, {0, ""}, {0, ""}};
static const account_names names = {labels, threads, 1};

/* The hog runs a unit, labelled only as it ends, with a GC in it. It wakes the worker at 10 ms. */
static void build(timeline *line, int64_t start) {
    script events = script_begin(0, 0);
    AT(&events, 0, HOG, EVENT_UNIT_BEGIN, 1, 1);
    AT(&events, 10 * MS, WORKER, EVENT_WANTS, 0, true, HOG);
    AT(&events, 20 * MS, HOG, EVENT_GC_ENTER, 0);
    AT(&events, 25 * MS, HOG, EVENT_GC_EXIT, 0);
    AT(&events, 30 * MS, HOG, UNKNOWN_TYPE, 1, 2, 3);
    AT(&events, 60 * MS, HOG, EVENT_SAMPLE, 7);
    AT(&events, 100 * MS, HOG, EVENT_RELEASED, 8, true);
    AT(&events, 101 * MS, HOG, EVENT_WANTS, 0);
    AT(&events, 102 * MS, WORKER, EVENT_ACQUIRED, 0);
    AT(&events, 110 * MS, WORKER, EVENT_RELEASED, 0);
    AT(&events, 111 * MS, HOG, EVENT_ACQUIRED, ACQUIRED_PREEMPTED);
    AT(&events, 120 * MS, HOG, EVENT_UNIT_END, 1, 1, 1);
    timeline_begin(line, start);
    script_end(&events, line);
    timeline_finish(line);
}

static void test_times_and_blame_of_a_known_story(recorded_blame *blame) {
    timeline line;
    thread_times times[2] = {0};
    build(&line, 0);
    timeline_times(&line, times);
    CHECK(times[0].held == 109 * MS && times[0].waited == 11 * MS && times[0].gc == 5 * MS);
    CHECK(times[0].releases == 1 && times[0].preemptions == 1);
    CHECK(times[1].held == 8 * MS && times[1].waited == 92 * MS && times[1].blocked == 20 * MS);

    const span *blocked = &line.spans.items[line.threads.items[1].first_span];
    CHECK(blocked->why == WHY_WOKEN && line.spans.items[blocked->waker].end == 10 * MS);

    CHECK(timeline_blame(&line, &names, blame));
    int export = ledger_account(&blame->book, &labels[0], NO_NAME);
    int worker = ledger_account(&blame->book, &threads[1], NO_NAME);
    CHECK_EQUAL(blame->book.rows[worker][export], 85 * MS);
    CHECK_EQUAL(blame->book.rows[worker][ACCOUNT_GC], 5 * MS);
    CHECK_EQUAL(blame->book.rows[worker][ACCOUNT_HANDOVER], 2 * MS);
    CHECK_EQUAL(blame->book.rows[export][worker], 8 * MS);
    CHECK_EQUAL(blame->book.rows[export][ACCOUNT_HANDOVER], 3 * MS);
    CHECK(blame->holds[export].longest == 100 * MS && blame->stacks[export] == 7);
    timeline_free(&line);
}

static void test_a_later_start_cuts_what_came_before(void) {
    timeline line;
    thread_times times[2] = {0};
    build(&line, 50 * MS);
    timeline_times(&line, times);
    CHECK(times[0].held == 59 * MS && times[0].gc == 0 && times[1].waited == 52 * MS);
    CHECK(line.units.items[0].first_span == NONE && line.units.items[0].start == 50 * MS);
    timeline_free(&line);
}

static void test_nothing_is_made_up_for_a_gap(void) {
    timeline line;
    thread_times times[1] = {0};
    timeline_begin(&line, 0);
    for (int64_t block = 0; block <= 2; block += 2) {
        script events = script_begin((uint64_t)block, block * SECOND);
        AT(&events, block * SECOND, HOG, EVENT_ACQUIRED, 0);
        AT(&events, block * SECOND + MS, HOG, EVENT_SAMPLE, 0);
        script_end(&events, &line);
    }
    timeline_finish(&line);
    timeline_times(&line, times);
    CHECK(times[0].held == 2 * MS && times[0].waited == 0 && line.gaps.count == 1);
    timeline_free(&line);
}

static void test_any_events_give_a_consistent_timeline(void) {
    uint64_t seed = 9;
    for (int round = 0; round < 200; round++) {
        timeline line;
        recorded_blame *blame = calloc(1, sizeof *blame);
        script_at_random(&line, &seed, 300);
        check_consistent(&line);
        CHECK(timeline_blame(&line, &names, blame));
        timeline_free(&line);
        free(blame);
    }
}

enum { RACERS = 6, TURNS = 400 };

typedef struct {
    script *events;
    uint64_t id;
    thread_state state;
    thread_times truth;
    int64_t changed_at;
    bool queued;
} racer;

static void log_event(void *context, uint32_t type, int64_t time, int64_t since) {
    const racer *self = context;
    unsigned logged = type == GVL_COZ_ACQUIRE_ENTER ? EVENT_WANTS : EVENT_ACQUIRED;
    AT(self->events, time, self->id, type == GVL_COZ_RELEASE ? EVENT_RELEASED : logged, 0);
}

static void spend(racer *self, int64_t *account, int64_t now) {
    *account += now - self->changed_at;
    self->changed_at = now;
}

/* One event that the VM could send next, repeats and all. Returns the GVL's holder after it. */
static racer *take_turn(racer *self, racer *holder, int64_t now, uint64_t *seed) {
    if (self == holder && random_below(seed, 2)) {
        unsigned mark = random_below(seed, 2) ? EVENT_REGION_ENTER : EVENT_REGION_LEAVE;
        AT(self->events, now, self->id, mark, 1 + (uint64_t)random_below(seed, 2));
    } else if (self == holder) {
        spend(self, &self->truth.held, now);
        for (int64_t sent = random_below(seed, 2); sent < 2; sent++) {
            thread_state_suspended(&self->state, now, log_event, self);
        }
        return NULL;
    } else if (!self->queued) {
        spend(self, &self->truth.blocked, now);
        thread_state_ready(&self->state, now, log_event, self);
        self->queued = true;
    } else if (!holder) {
        spend(self, &self->truth.waited, now);
        thread_state_resumed(&self->state, now, log_event, self);
        self->queued = false;
        return self;
    }
    return holder;
}

static void test_any_legal_order_keeps_times_and_blame_exact(uint64_t seed) {
    script events = script_begin(0, 0);
    racer racers[RACERS];
    racer *holder = NULL;
    int64_t now = 0;
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (racer){.events = &events, .id = (uint64_t)i + 1};
        thread_state_set(&racers[i].state, PHASE_BLOCKED, 0);
        AT(&events, 0, racers[i].id, EVENT_STATE, PHASE_BLOCKED);
    }
    for (int turn = 0; turn < TURNS; turn++, now += random_below(&seed, 3) * MS) {
        holder = take_turn(&racers[random_below(&seed, RACERS)], holder, now, &seed);
    }
    for (racer *each = racers; each < racers + RACERS; each++) {
        int64_t *account = each->queued ? &each->truth.waited : &each->truth.blocked;
        spend(each, each == holder ? &each->truth.held : account, now);
        AT(&events, now, each->id, EVENT_STATE, thread_state_phase(&each->state));
    }
    timeline line;
    thread_times times[RACERS] = {0};
    int64_t waited = 0;
    timeline_begin(&line, 0);
    script_end(&events, &line);
    timeline_finish(&line);
    timeline_times(&line, times);
    for (int i = 0; i < RACERS; i++) {
        CHECK(times[i].held == racers[i].truth.held && times[i].waited == racers[i].truth.waited);
        CHECK_EQUAL(times[i].held + times[i].waited + times[i].blocked, now);
        waited += times[i].waited;
    }
    CHECK(waited > 0);
    CHECK_EQUAL(total_blame(&line), waited);
    timeline_free(&line);
}

int main(void) {
    recorded_blame *blame = calloc(1, sizeof *blame);
    test_times_and_blame_of_a_known_story(blame);
    free(blame);
    test_a_later_start_cuts_what_came_before();
    test_nothing_is_made_up_for_a_gap();
    test_any_events_give_a_consistent_timeline();
    for (uint64_t seed = 1; seed <= 40; seed++)
        test_any_legal_order_keeps_times_and_blame_exact(seed);
    return 0;
}
