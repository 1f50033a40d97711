#include "core/timeline_blame.h"
#include "script.h"

enum { HOG = 1, WORKER = 2, UNKNOWN_TYPE = 99 };

static const short_name labels[] = {{6, "export"}};
static const short_name threads[] = {{3, "hog"}, {6, "worker"}, {0, ""}, {0, ""}};
static const party_names names = {labels, threads, 1};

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
    int export = ledger_party(&blame->book, &labels[0], NO_NAME);
    int worker = ledger_party(&blame->book, &threads[1], NO_NAME);
    CHECK_EQUAL(blame->book.rows[worker][export], 85 * MS);
    CHECK_EQUAL(blame->book.rows[worker][PARTY_GC], 5 * MS);
    CHECK_EQUAL(blame->book.rows[worker][PARTY_HANDOVER], 2 * MS);
    CHECK_EQUAL(blame->book.rows[export][worker], 8 * MS);
    CHECK_EQUAL(blame->book.rows[export][PARTY_HANDOVER], 3 * MS);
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

static void check_consistent(const timeline *line) {
    int64_t held_until = 0;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        CHECK(line->start <= part->start && part->start <= part->end && part->end <= line->end);
        CHECK(part->next == NONE || line->spans.items[part->next].start >= part->end);
        CHECK(part->waker == NONE || part->waker < line->spans.count);
        CHECK(part->unit == NONE || part->unit < line->units.count);
        if (!span_holds(part)) continue;
        CHECK(part->start >= held_until);
        held_until = part->end;
    }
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

int main(void) {
    recorded_blame *blame = calloc(1, sizeof *blame);
    test_times_and_blame_of_a_known_story(blame);
    free(blame);
    test_a_later_start_cuts_what_came_before();
    test_nothing_is_made_up_for_a_gap();
    test_any_events_give_a_consistent_timeline();
    return 0;
}
