#include "offline/succession.h"

#include <stdlib.h>
#include <string.h>

#include "core/thread_state.h"

#define GAP 0
#define LEFT_OUT 0

/* Above any unit's serial within one process. */
#define PROCESS_SHIFT 40

static uint64_t look_up(const renumbering *table, uint64_t number, uint32_t unknown) {
    uint32_t found = unknown;
    if (number < table->count) memcpy(&found, table->numbers + number * sizeof found, sizeof found);
    return found;
}

static uint64_t stack_in(const process_numbers *own, uint64_t stack) {
    return look_up(&own->stacks, stack, 0);
}

/* An event's name is its number plus one. */
static uint64_t name_in(const process_numbers *own, names_kind kind, uint64_t name) {
    return name ? look_up(&own->names[kind], name - 1, FOLDED_NAME) + 1 : 0;
}

static uint64_t thread_in(const process_numbers *own, uint64_t id) {
    uint32_t found = number_map_get(&own->threads, id);
    return found == NONE ? LEFT_OUT : found;
}

/* False if it is left out. */
static bool renumber(recorded_event *event, const process_numbers *own, uint64_t process) {
    uint64_t *fields = event->fields;
    unsigned type = event->type;
    if (type == EVENT_RELEASED) {
        fields[0] = stack_in(own, fields[0]);
        fields[5] = name_in(own, NAMES_OF_QUERIES, fields[5]);
    } else if (type == EVENT_SAMPLE || type == EVENT_GC_ENTER || type == EVENT_SLEPT) {
        fields[0] = stack_in(own, fields[0]);
    } else if (type == EVENT_WANTS) {
        fields[2] = thread_in(own, fields[2]);
        fields[3] = stack_in(own, fields[3]);
    } else if (type == EVENT_THREAD_START) {
        fields[0] = thread_in(own, fields[0]);
    } else if (type == EVENT_REGION_ENTER || type == EVENT_REGION_LEAVE) {
        fields[0] = name_in(own, NAMES_OF_REGIONS, fields[0]);
    } else if (type >= EVENT_UNIT_BEGIN && type <= EVENT_UNIT_END) {
        fields[0] ^= process << PROCESS_SHIFT;
        fields[1] =
            name_in(own, type == EVENT_UNIT_LABEL ? NAMES_OF_LABELS : NAMES_OF_POINTS, fields[1]);
        if (type == EVENT_UNIT_END) fields[2] = name_in(own, NAMES_OF_LABELS, fields[2]);
    } else if (type == EVENT_PROGRESS) {
        fields[0] = name_in(own, NAMES_OF_POINTS, fields[0]);
    } else if (type == EVENT_OFFER) {
        fields[2] = stack_in(own, fields[2]);
    }
    event->thread = thread_in(own, event->thread);

    /* Each child begins to follow its pools as it starts, which says nothing of the others'. */
    bool watches = type == EVENT_POOL && fields[0] == POOL_WATCHED;
    return event->thread != LEFT_OUT && type != GAP && !(watches && process > 1);
}

/* Whether events were lost before it. */
static bool after_gap(process_numbers *own, const block_header *header) {
    bool lost = own->has_block && !block_follows(header, &own->last_block);
    own->last_block = *header;
    own->has_block = true;
    return lost;
}

static bool is_about_a_unit(unsigned type) {
    return type >= EVENT_UNIT_BEGIN && type <= EVENT_PROGRESS;
}

static bool is_a_mark(unsigned type) {
    return type >= EVENT_REGION_ENTER && type <= EVENT_OFFER && type != EVENT_REPLY;
}

static void keep(succession *all, recorded_event event) {
    all->line->failed |= !APPEND(all->parent_events, event);
}

void succession_add_parent_block(succession *all, process_numbers *parent, const uint8_t *block,
                                 size_t size) {
    event_reader reader;
    block_header header;
    if (!events_open(&reader, block, size, &header)) return;
    if (after_gap(parent, &header)) keep(all, (recorded_event){.type = GAP, .time = header.time});

    for (recorded_event event; !all->line->failed && events_next(&reader, &event);) {
        if (!renumber(&event, parent, 0) || event.type == EVENT_THREAD_EXIT) continue;
        if (all->parents_units || !is_about_a_unit(event.type)) keep(all, event);
    }
}

static void follow_parent(succession *all, const recorded_event *event) {
    if (event->type == EVENT_RELEASED) all->parent_blocked = true;
    if (event->type == EVENT_WANTS || event->type == EVENT_ACQUIRED) all->parent_blocked = false;
}

static const recorded_event *next_of_parent(succession *all, int64_t before) {
    if (all->line->failed || all->parent_at == all->parent_events.count) return NULL;

    const recorded_event *event = &all->parent_events.items[all->parent_at];
    if (event->time >= before) return NULL;

    all->parent_at++;
    follow_parent(all, event);
    return event;
}

static span *newest_span(const succession *all) {
    return all->line->failed ? NULL : &all->line->spans.items[all->line->spans.count - 1];
}

/* Until the next child has started. */
static void run_parent(succession *all, int64_t until) {
    timeline *line = all->line;
    for (const recorded_event *event; (event = next_of_parent(all, until));) {
        if (event->type == GAP) timeline_skip_gap(line, event->time);
        timeline_add_event(line, event);
        bool sleeps = event->type == EVENT_RELEASED && event->fields[1];
        if (sleeps && all->polls && newest_span(all)) newest_span(all)->idle = true;
    }
}

/* What the parent did beside a child took no time from it. Its marks count from the child's end. */
static void skip_parent(succession *all, int64_t until) {
    for (const recorded_event *event; (event = next_of_parent(all, until));) {
        if (event->type == GAP) timeline_skip_gap(all->line, event->time);
        if (is_a_mark(event->type)) timeline_add_event(all->line, event);
    }
}

static void hold(succession *all, int64_t time) {
    recorded_event state = {EVENT_STATE, time, JOINED_THREAD, {PHASE_HOLDING}};
    timeline_add_event(all->line, &state);
}

void succession_begin_child(succession *all, const child_times *times) {
    timeline *line = all->line;
    all->process++;
    if (!all->joined) {
        timeline_pause(line, times->from);
        return;
    }
    run_parent(all, times->started);
    if (all->parent_blocked) {
        timeline_block(line, JOINED_THREAD, BETWEEN_PROCESSES, times->started);
    } else {
        hold(all, times->started);
    }
    timeline_block(line, JOINED_THREAD, BETWEEN_RECORDINGS, times->from);
    line->known_since = line->end;
    all->parents_marks = timeline_marks(line, JOINED_THREAD);
    hold(all, times->from);
}

/* The next child's thread of that name goes on from here. */
static void suspend(timeline *line, const recorded_event *exit) {
    recorded_event state = {EVENT_STATE, exit->time, exit->thread, {PHASE_BLOCKED}};
    timeline_add_event(line, &state);
    timeline_forget(line, exit->thread);
}

void succession_add_child_block(succession *all, process_numbers *child, const uint8_t *block,
                                size_t size) {
    timeline *line = all->line;
    event_reader reader;
    block_header header;
    if (line->failed || !events_open(&reader, block, size, &header)) return;
    if (after_gap(child, &header)) {
        timeline_skip_gap(line, header.time);
        all->parents_marks = (thread_marks){0};
    }
    for (recorded_event event; !line->failed && events_next(&reader, &event);) {
        uint64_t own_id = event.thread;
        if (!renumber(&event, child, all->process)) continue;

        /* Those of the recorder's setting up. */
        if (event.type == EVENT_SAMPLE && event.time < line->known_since) continue;

        bool exits = event.type == EVENT_THREAD_EXIT;
        if (exits) line->failed |= !number_map_put(&child->threads, own_id, LEFT_OUT);
        if (exits && !all->joined) {
            suspend(line, &event);
        } else if (!exits || event.thread != JOINED_THREAD) {
            timeline_add_event(line, &event);
        }
    }
}

void succession_end_child(succession *all, const process_numbers *child, const child_times *times) {
    timeline *line = all->line;
    if (!all->joined) return;

    for (uint32_t i = 0; i < child->threads.capacity; i++) {
        uint32_t id = child->threads.slots[i].value_plus_one - 1;
        if (id == NONE || id == LEFT_OUT || id == JOINED_THREAD) continue;
        timeline_add_event(line, &(recorded_event){EVENT_THREAD_EXIT, line->end, id, {0}});
    }
    timeline_restore_marks(line, JOINED_THREAD, &all->parents_marks);
    timeline_block(line, JOINED_THREAD, BETWEEN_RECORDINGS, times->finished);
    timeline_block(line, JOINED_THREAD, BETWEEN_PROCESSES, line->end);
    skip_parent(all, line->end);
    if (all->parent_blocked) {
        timeline_block(line, JOINED_THREAD, BETWEEN_PROCESSES, line->end);
    } else {
        hold(all, line->end);
    }
}

/* While its parent waits, a child that starts or ends is mostly on a core. */
static void share_out_cpu(timeline *line, int64_t cpu) {
    int64_t waited = 1;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        const span *part = &line->spans.items[i];
        if (part->between == BETWEEN_PROCESSES) waited += span_length(part);
    }
    double share = cpu < 0 || cpu > waited ? 1 : (double)cpu / (double)waited;
    for (uint32_t i = 0; i < line->spans.count; i++) {
        span *part = &line->spans.items[i];
        if (part->between != BETWEEN_PROCESSES) continue;

        part->kind = SPAN_BLOCKED;
        part->why = WHY_OUTSIDE;
        part->waker = NONE;
        part->detail =
            (uint32_t)earlier((int64_t)(share * (double)span_length(part)) / MICROSECOND, NONE);
    }
}

void succession_finish(succession *all, int64_t unseen_cpu) {
    timeline_finish(all->line);
    if (!all->line->failed) share_out_cpu(all->line, unseen_cpu);
}

void succession_free(succession *all) { free(all->parent_events.items); }
