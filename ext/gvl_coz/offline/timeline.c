#include "offline/timeline.h"

#include <stdlib.h>

#include "core/thread_state.h"
#include "support/spill.h"

/* Keeps sums of times far from overflowing, whatever a damaged file says. */
#define LONGEST_RECORDING (INT64_C(1) << 52)
#define LATEST_START (INT64_C(1) << 62)

/* A signalled thread takes about this long to wake, so a newer holder cannot be its waker. */
#define SHORTEST_WAKE (15 * MICROSECOND)

typedef struct thread_cursor {
    bool known;
    uint32_t open, blocked; /* its span in progress, and its last blocked one */
    uint32_t likely_waker;
    uint32_t hold;  /* the first span of its last hold */
    uint32_t sends; /* its last look that saw a send, plus one */
    thread_marks marks;
} thread_cursor;

static void require(timeline *line, bool succeeded) { line->failed |= !succeeded; }
static span *span_at(timeline *line, uint32_t number) { return &line->spans.items[number]; }
static uint32_t to_stack(uint64_t field) { return field < NONE ? (uint32_t)field : 0; }
static uint32_t to_count(uint64_t field) { return field < NONE ? (uint32_t)field : NONE - 1; }
static int to_name(uint64_t field) { return field > FOLDED_NAME ? FOLDED_NAME : (int)field - 1; }
static int64_t to_length(uint64_t field) {
    return field < LONGEST_RECORDING ? (int64_t)field : LONGEST_RECORDING;
}

void timeline_begin(timeline *line, int64_t start) {
    start = earlier(later(start, 0), LATEST_START);
    *line = (timeline){
        .start = start, .end = start, .known_since = start, .holder = NONE, .last_held = NONE};
    require(line, APPEND(line->paths, (region_path){NO_REGIONS, NO_NAME}));
}

static uint32_t thread_number(timeline *line, uint64_t id) {
    uint32_t number = number_map_get(&line->thread_numbers, id);
    if (number != NONE) return number;

    number = line->threads.count;
    require(line, APPEND(line->threads, (timeline_thread){id, NONE, NONE, NONE, false, false}) &&
                      APPEND(line->cursors, (thread_cursor){.open = NONE, .blocked = NONE}) &&
                      number_map_put(&line->thread_numbers, id, number));
    return number;
}

static void close_span(timeline *line, uint32_t thread) {
    thread_cursor *cursor = &line->cursors.items[thread];
    if (cursor->open == NONE) return;

    span_at(line, cursor->open)->end = line->end;
    if (line->holder == thread) {
        line->holder = NONE;
        line->last_held = cursor->open;
    }
    cursor->open = NONE;
}

/* The caller has made room. The span stays open, and says what the thread's marks say now. */
static span *open_span(timeline *line, uint32_t thread, span_kind kind, int64_t start) {
    bool was_holding = line->holder == thread;
    close_span(line, thread);
    if (kind <= SPAN_GC && line->holder != NONE) close_span(line, line->holder);
    if (kind <= SPAN_GC) line->holder = thread;

    thread_cursor *cursor = &line->cursors.items[thread];
    timeline_thread *owner = &line->threads.items[thread];
    const activity *doing = &cursor->marks.doing;
    uint32_t number = cursor->open = line->spans.count++;
    if (kind <= SPAN_GC && !was_holding) cursor->hold = number;
    *span_at(line, number) = (span){
        .start = start,
        .end = start,
        .thread = thread,
        .next = NONE,
        .unit = doing->unit_count ? (uint32_t)doing->units[doing->unit_count - 1].serial : NONE,
        .regions = cursor->marks.path,
        .waker = NONE,
        .kind = (uint8_t)kind,
        .idle = cursor->marks.idle_depth > 0};
    *(owner->last_span == NONE ? &owner->first_span : &span_at(line, owner->last_span)->next) =
        number;
    owner->last_span = number;
    return span_at(line, number);
}

/* A thread's first event tells what it had been doing: `before`. Returns its open span. */
static span *current(timeline *line, uint32_t thread, span_kind before, int64_t since) {
    thread_cursor *cursor = &line->cursors.items[thread];
    if (cursor->open != NONE) return span_at(line, cursor->open);

    bool overlaps = before == SPAN_HELD && (line->holder != NONE || line->last_held != NONE);
    int64_t start = cursor->known || overlaps ? line->end : since;
    if (!cursor->known) require(line, APPEND(line->known, thread));
    cursor->known = true;
    return open_span(line, thread, before, start);
}

static span *holding(timeline *line, uint32_t thread) {
    span *part = current(line, thread, SPAN_HELD, line->known_since);
    return span_holds(part) ? part : open_span(line, thread, SPAN_HELD, line->end);
}

/* Goes on with the same hold in a new span. Returns the span that this ends. */
static uint32_t cut(timeline *line, uint32_t thread, span_kind kind) {
    uint32_t ended = line->cursors.items[thread].open;
    open_span(line, thread, kind, line->end)->continues = true;
    return ended;
}

static uint32_t cut_waker(timeline *line, uint64_t id, uint32_t woken) {
    uint32_t holder = line->holder;
    if (holder == NONE || holder == woken || line->threads.items[holder].id != id) return NONE;
    return cut(line, holder, span_at(line, line->cursors.items[holder].open)->kind);
}

/* In case the wait turns out to have been signalled. */
static uint32_t guess_waker(timeline *line, const span *blocked) {
    if (blocked->why != WHY_SLEEP) return NONE;

    const span *open =
        line->holder == NONE ? NULL : span_at(line, line->cursors.items[line->holder].open);
    if (open && (open->continues || line->end - open->start >= SHORTEST_WAKE)) {
        return cut(line, line->holder, open->kind);
    }
    return line->last_held;
}

static void note_look(timeline *line, thread_cursor *cursor, uint64_t outcome) {
    if (outcome != LOOK_QUIET && outcome != LOOK_SENT) return;

    require(line,
            SPILL_APPEND(line->looks, (timeline_look){cursor->open, outcome == LOOK_SENT, -1}));
    if (outcome == LOOK_SENT) cursor->sends = line->looks.count;
}

static void on_reply(timeline *line, uint32_t thread, uint64_t length) {
    thread_cursor *cursor = &line->cursors.items[thread];
    if (cursor->sends) line->looks.items[cursor->sends - 1].reply = to_length(length);
    cursor->sends = 0;
}

static void on_wants(timeline *line, uint32_t thread, const recorded_event *event) {
    span *blocked = current(line, thread, SPAN_BLOCKED, line->known_since);
    if (blocked->kind == SPAN_WAITED) return;
    if (span_holds(blocked)) blocked = open_span(line, thread, SPAN_BLOCKED, line->end);

    thread_cursor *cursor = &line->cursors.items[thread];
    cursor->blocked = cursor->open;
    cursor->likely_waker = NONE;
    if (event->fields[1]) {
        blocked->why = WHY_WOKEN;
        blocked->waker = cut_waker(line, event->fields[2], thread);
        blocked->detail = to_stack(event->fields[3]);
    } else {
        int64_t cpu = earlier(to_length(event->fields[0]), line->end - blocked->start);
        blocked->detail = (uint32_t)earlier(cpu / MICROSECOND, NONE);
        cursor->likely_waker = guess_waker(line, blocked);
        note_look(line, cursor, event->fields[4]);
    }
    span *waited = open_span(line, thread, SPAN_WAITED, line->end);
    waited->stack = blocked->stack;
    waited->why = blocked->why;
}

/* Takes back the thread's open span, which is the newest of all and follows `before`. */
static void retract(timeline *line, uint32_t thread, uint32_t before) {
    line->spans.count--;
    span_at(line, before)->next = NONE;
    line->threads.items[thread].last_span = line->cursors.items[thread].open = before;
}

static void on_acquired(timeline *line, uint32_t thread, uint64_t flags) {
    span *waited = current(line, thread, SPAN_WAITED, line->known_since);
    if (span_holds(waited)) return;

    thread_cursor *cursor = &line->cursors.items[thread];
    span *blocked = cursor->blocked == NONE ? NULL : span_at(line, cursor->blocked);
    if (blocked && blocked->next == cursor->open) {
        if (flags & ACQUIRED_PREEMPTED) {
            blocked->kind = SPAN_WAITED;
            blocked->why = waited->why = WHY_PREEMPTED;
            waited->continues = true;
        } else if ((flags & ACQUIRED_SIGNALLED) && blocked->why == WHY_SLEEP) {
            blocked->why = waited->why = WHY_SIGNALLED;
            uint32_t waker = cursor->likely_waker;
            if (waker != NONE && span_at(line, waker)->thread != thread) blocked->waker = waker;
        }
        if (waited->start == line->end && cursor->open == line->spans.count - 1) {
            retract(line, thread, cursor->blocked);
        }
    }
    cursor->blocked = NONE;
    open_span(line, thread, SPAN_HELD, line->end);
}

/* The recorder knows how long a hold stalled, but not where in it. */
static void spread_stall(timeline *line, uint32_t first, int64_t microseconds, bool asleep) {
    int64_t whole = line->end - span_at(line, first)->start;
    double share = (double)microseconds / (double)later(whole, microseconds * MICROSECOND);
    for (uint32_t at = first; at != NONE && span_holds(span_at(line, at));) {
        span *part = span_at(line, at);
        part->detail = (uint32_t)earlier((int64_t)(share * (double)span_length(part)), NONE);
        part->asleep = asleep;
        at = part->next;
    }
}

static void count_stack(timeline *line, stack_counts *counts, stack_count more) {
    if (more.stack) require(line, stack_counts_add(counts, more));
}

static void on_released(timeline *line, uint32_t thread, const recorded_event *event) {
    span *held = holding(line, thread);
    uint32_t stack = to_stack(event->fields[0]);
    if (held->kind == SPAN_HELD) held->stack = stack;
    span *blocked = open_span(line, thread, SPAN_BLOCKED, line->end);
    blocked->stack = stack;
    blocked->why = event->fields[1] ? WHY_SLEEP : WHY_OUTSIDE;
    blocked->recording = (uint8_t)earlier(to_count(event->fields[2]), UINT8_MAX);
    blocked->query = event->fields[6] <= QUERY_LATER ? event->fields[6] : QUERY_NONE;
    if (event->fields[5]) {
        count_stack(line, &line->queries, (stack_count){stack, to_name(event->fields[5]), 1});
    }
    if (event->fields[3]) {
        spread_stall(line, line->cursors.items[thread].hold, to_count(event->fields[3]),
                     event->fields[4] != 0);
    }
}

/* Ends all that is open in `marks`, but for what is also open in `kept`. */
static void end_marks(timeline *line, const thread_marks *marks, const thread_marks *kept) {
    for (int i = kept->doing.region_count; i < marks->doing.region_count; i++) {
        line->regions.items[marks->doing.regions[i]].end = line->end;
    }
    for (int i = kept->doing.unit_count; i < marks->doing.unit_count; i++) {
        line->units.items[marks->doing.units[i].serial].end = line->end;
    }
    if (marks->idle_depth && !kept->idle_depth) line->regions.items[marks->idle].end = line->end;
}

/* Whatever the thread had open ends now, as far as anyone can tell. */
static void forget(timeline *line, uint32_t thread) {
    close_span(line, thread);
    thread_cursor *cursor = &line->cursors.items[thread];
    end_marks(line, &cursor->marks, &(thread_marks){0});
    *cursor = (thread_cursor){.known = cursor->known, .open = NONE, .blocked = NONE};
}

static void forget_all(timeline *line) {
    for (uint32_t i = 0; i < line->known.count; i++) {
        forget(line, line->known.items[i]);
        line->cursors.items[line->known.items[i]].known = false;
    }
    line->known.count = 0;
    line->last_held = NONE;
    number_map_free(&line->unit_numbers);
}

static uint32_t path_through(timeline *line, uint32_t parent, int region) {
    uint64_t key = (uint64_t)parent << 32 | (uint32_t)region;
    uint32_t path = number_map_get(&line->path_numbers, key);
    if (path != NONE) return path;

    path = line->paths.count;
    require(line, APPEND(line->paths, (region_path){parent, region}) &&
                      number_map_put(&line->path_numbers, key, path));
    return line->failed ? NO_REGIONS : path;
}

static uint32_t add_region(timeline *line, uint32_t thread, int region) {
    require(line,
            SPILL_APPEND(line->regions, (timeline_region){line->end, line->end, thread, region}));
    return line->regions.count - 1;
}

static void on_region(timeline *line, uint32_t thread, bool entering, int region) {
    thread_cursor *cursor = &line->cursors.items[thread];
    activity *doing = &cursor->marks.doing;
    if (entering && region != NO_NAME && doing->region_count < MAX_NESTED_REGIONS) {
        uint32_t number = add_region(line, thread, region);
        if (!line->failed) activity_enter(doing, (int)number);
    }
    for (int i = doing->region_count - 1; !entering && i >= 0; i--) {
        timeline_region *open = &line->regions.items[doing->regions[i]];
        if (open->region != region) continue;
        open->end = line->end;
        activity_leave(doing, doing->regions[i]);
        break;
    }
    cursor->marks.path = NO_REGIONS;
    for (int i = 0; i < doing->region_count; i++) {
        cursor->marks.path =
            path_through(line, cursor->marks.path, line->regions.items[doing->regions[i]].region);
    }
}

static void on_idle(timeline *line, uint32_t thread, bool entering) {
    thread_cursor *cursor = &line->cursors.items[thread];
    if (entering) {
        if (!cursor->marks.idle_depth) cursor->marks.idle = add_region(line, thread, NO_NAME);
        cursor->marks.idle_depth += !line->failed;
    } else if (cursor->marks.idle_depth && !--cursor->marks.idle_depth) {
        line->regions.items[cursor->marks.idle].end = line->end;
    }
}

static timeline_unit *add_unit(timeline *line, uint32_t thread, uint64_t point) {
    uint32_t parent = span_at(line, line->cursors.items[thread].open)->unit;
    require(line, SPILL_APPEND(line->units,
                               (timeline_unit){line->end, line->end, -1, thread, parent, NONE, NONE,
                                               (int)later(to_name(point), 0), NO_NAME, true, -1}));
    return line->failed ? NULL : &line->units.items[line->units.count - 1];
}

static void on_unit_begin(timeline *line, uint32_t thread, const recorded_event *event) {
    timeline_unit *unit = add_unit(line, thread, event->fields[1]);
    if (!unit) return;

    unit->allocated = to_length(event->fields[2]) - 1;
    uint32_t number = line->units.count - 1;
    /* The span that is about to be cut open. */
    if (event->time >= line->start) unit->first_span = line->spans.count;
    require(line, number_map_put(&line->unit_numbers, event->fields[0], number));
    activity_begin_unit(&line->cursors.items[thread].marks.doing, number);
}

static timeline_unit *open_unit_of(timeline *line, uint64_t serial) {
    uint32_t number = number_map_get(&line->unit_numbers, serial);
    timeline_unit *unit = number == NONE ? NULL : &line->units.items[number];
    return unit && unit->last_span == NONE ? unit : NULL;
}

static void on_unit_end(timeline *line, uint32_t thread, const recorded_event *event) {
    timeline_unit *unit = open_unit_of(line, event->fields[0]);
    if (unit) {
        number_map_remove(&line->unit_numbers, event->fields[0]);
        activity_finish_unit(&line->cursors.items[unit->thread].marks.doing,
                             (uint64_t)(unit - line->units.items));
    } else if ((unit = add_unit(line, thread, event->fields[1]))) {
        unit->start = later(line->end - to_length(event->fields[3]), line->start);
    } else {
        return;
    }
    unit->end = line->end;
    unit->last_span = line->cursors.items[thread].open;
    unit->label = to_name(event->fields[2]);
    bool counted = unit->allocated >= 0 && unit->thread == thread;
    unit->allocated = counted ? to_length(event->fields[5]) - 1 - unit->allocated : -1;
    unit->queued = to_length(event->fields[4]) - 1;
}

static void on_progress(timeline *line, uint32_t thread, uint64_t point) {
    timeline_unit *unit = add_unit(line, thread, point);
    if (!unit) return;

    unit->timed = false;
    unit->last_span = line->cursors.items[thread].open;
}

static void on_pool(timeline *line, uint32_t thread, const recorded_event *event) {
    const uint64_t *fields = event->fields;
    uint32_t open = line->cursors.items[thread].open;
    if (event->type == EVENT_OFFER) {
        timeline_offer offer = {open, to_count(fields[0]), to_count(fields[1]),
                                to_stack(fields[2])};
        require(line, SPILL_APPEND(line->offers, offer));
    } else if (fields[0] <= POOL_GIVEN) {
        timeline_pool_use use = {open, to_count(fields[1]), to_count(fields[2]), (uint8_t)fields[0],
                                 (uint8_t)fields[3]};
        require(line, SPILL_APPEND(line->pool_uses, use));
    }
}

static void on_mark(timeline *line, uint32_t thread, const recorded_event *event) {
    holding(line, thread);
    unsigned type = event->type;
    if (type == EVENT_REGION_ENTER || type == EVENT_REGION_LEAVE) {
        on_region(line, thread, type == EVENT_REGION_ENTER, to_name(event->fields[0]));
    } else if (type == EVENT_IDLE_ENTER || type == EVENT_IDLE_LEAVE) {
        on_idle(line, thread, type == EVENT_IDLE_ENTER);
    } else if (type == EVENT_UNIT_BEGIN) {
        on_unit_begin(line, thread, event);
    } else if (type == EVENT_UNIT_END) {
        on_unit_end(line, thread, event);
    } else if (type == EVENT_PROGRESS) {
        on_progress(line, thread, event->fields[0]);
    } else if (type == EVENT_POOL || type == EVENT_OFFER) {
        on_pool(line, thread, event);
    }
    cut(line, thread, type == EVENT_GC_ENTER ? SPAN_GC : SPAN_HELD);
    if (type == EVENT_GC_ENTER) holding(line, thread)->stack = to_stack(event->fields[0]);
}

static void on_sample(timeline *line, uint32_t thread, const recorded_event *event) {
    holding(line, thread);
    if (event->time < line->start) return;

    timeline_sample sample = {line->end, line->cursors.items[thread].open,
                              to_stack(event->fields[0])};
    require(line, SPILL_APPEND(line->samples, sample));
}

static void on_slept(timeline *line, const recorded_event *event) {
    if (event->time < line->start) return;

    count_stack(line, &line->sleeps,
                (stack_count){to_stack(event->fields[0]), NO_NAME, to_count(event->fields[1])});
}

static void on_thread_event(timeline *line, uint32_t thread, const recorded_event *event) {
    timeline_thread *owner = &line->threads.items[thread];
    uint64_t field = event->fields[0];
    if (event->type == EVENT_THREAD_EXIT) {
        forget(line, thread);
        owner->exited = true;
        owner->foreign = field != 0;
    } else if (event->type == EVENT_THREAD_START) {
        if (owner->first_span == NONE) owner->creator = cut_waker(line, field, thread);
        current(line, thread, SPAN_BLOCKED, line->end);
    } else if (field == PHASE_HOLDING) {
        holding(line, thread);
    } else {
        current(line, thread, field == PHASE_WAITING ? SPAN_WAITED : SPAN_BLOCKED,
                line->known_since);
    }
}

/* No event opens more spans than this, so that pointers to spans last through an event. */
#define SPANS_PER_EVENT 8

static void make_room(timeline *line) {
    spill_pass(line->spans.count + line->samples.count);
    if (line->spans.capacity - line->spans.count >= SPANS_PER_EVENT) return;

    require(line, line->spans.capacity < MAX_SPANS &&
                      spill_grow(&line->spans.items, &line->spans.capacity, sizeof(span)));
}

static void advance(timeline *line, int64_t time) {
    line->end = earlier(later(line->end, time), line->start + LONGEST_RECORDING);
}

void timeline_add_event(timeline *line, const recorded_event *event) {
    if (!event->type || event->type >= EVENT_TYPES) return;

    make_room(line);
    uint32_t thread = thread_number(line, event->thread);
    if (line->failed || line->threads.items[thread].exited) return;

    line->events += event->time >= line->start;
    advance(line, event->time);
    if (event->type == EVENT_WANTS) {
        on_wants(line, thread, event);
    } else if (event->type == EVENT_ACQUIRED) {
        on_acquired(line, thread, event->fields[0]);
    } else if (event->type == EVENT_RELEASED) {
        on_released(line, thread, event);
    } else if (event->type == EVENT_SAMPLE) {
        on_sample(line, thread, event);
    } else if (event->type == EVENT_SLEPT) {
        on_slept(line, event);
    } else if (event->type == EVENT_REPLY) {
        on_reply(line, thread, event->fields[0]);
    } else if (event->type <= EVENT_THREAD_EXIT) {
        on_thread_event(line, thread, event);
    } else if (event->type == EVENT_UNIT_LABEL) {
        timeline_unit *unit = open_unit_of(line, event->fields[0]);
        if (unit) unit->label = to_name(event->fields[1]);
    } else {
        on_mark(line, thread, event);
    }
}

void timeline_pause(timeline *line, int64_t until) {
    if (line->failed) return;

    forget_all(line);
    advance(line, until);
    line->known_since = line->end;
}

void timeline_skip_gap(timeline *line, int64_t until) {
    int64_t from = line->end;
    timeline_pause(line, until);
    require(line, APPEND(line->gaps, (time_range){from, line->end}));
}

void timeline_forget(timeline *line, uint64_t id) {
    uint32_t thread = number_map_get(&line->thread_numbers, id);
    if (!line->failed && thread != NONE) forget(line, thread);
}

void timeline_block(timeline *line, uint64_t id, between_kind kind, int64_t until) {
    make_room(line);
    uint32_t thread = thread_number(line, id);
    if (line->failed) return;

    current(line, thread, SPAN_BLOCKED, line->end);
    span *blocked = open_span(line, thread, SPAN_BLOCKED, line->end);
    blocked->why = WHY_OUTSIDE;
    blocked->between = kind;
    advance(line, until);
}

thread_marks timeline_marks(timeline *line, uint64_t id) {
    uint32_t thread = thread_number(line, id);
    return line->failed ? (thread_marks){0} : line->cursors.items[thread].marks;
}

void timeline_restore_marks(timeline *line, uint64_t id, const thread_marks *marks) {
    uint32_t thread = thread_number(line, id);
    if (line->failed) return;

    end_marks(line, &line->cursors.items[thread].marks, marks);
    line->cursors.items[thread].marks = *marks;
}

void timeline_add_block(timeline *line, const uint8_t *block, size_t size) {
    event_reader reader;
    block_header header;
    if (line->failed || !events_open(&reader, block, size, &header)) return;

    if (line->has_block && !block_follows(&header, &line->last_block)) {
        timeline_skip_gap(line, header.time);
    }
    line->last_block = header;
    line->has_block = true;
    for (recorded_event event; !line->failed && events_next(&reader, &event);) {
        timeline_add_event(line, &event);
    }
}

static void free_scaffolding(timeline *line) {
    free(line->cursors.items);
    free(line->known.items);
    line->cursors.items = NULL;
    line->known.items = NULL;
    number_map_free(&line->thread_numbers);
    number_map_free(&line->unit_numbers);
    number_map_free(&line->path_numbers);
}

void timeline_finish(timeline *line) {
    if (!line->failed) forget_all(line);
    free_scaffolding(line);
}

void timeline_free(timeline *line) {
    free_scaffolding(line);
    spill_free(line->spans.items);
    free(line->threads.items);
    spill_free(line->units.items);
    spill_free(line->regions.items);
    spill_free(line->samples.items);
    spill_free(line->looks.items);
    spill_free(line->pool_uses.items);
    spill_free(line->offers.items);
    free(line->paths.items);
    free(line->gaps.items);
    stack_counts_free(&line->queries);
    stack_counts_free(&line->sleeps);
    *line = (timeline){0};
}

int timeline_label(const timeline *line, const span *part) {
    uint32_t number = part->unit;
    for (int depth = 0; number != NONE && depth < MAX_OPEN_UNITS; depth++) {
        const timeline_unit *unit = &line->units.items[number];
        if (unit->label != NO_NAME && unit->end >= part->end) return unit->label;
        number = unit->parent;
    }
    return NO_NAME;
}
