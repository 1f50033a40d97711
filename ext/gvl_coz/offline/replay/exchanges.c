/*
 * Works out how long the reply to each send took.
 *
 * A service works on while its client waits for the GVL. If the thread still had to wait for the
 * reply, that shows when it came. If not, it was hidden, and it is drawn from the replies that the
 * recorder did time, among those that would have been hidden too.
 */
#include "offline/replay/builder.h"

#define LONGEST_POLL MILLISECOND
#define FEWEST_REPLIES 5

/* A method whose sends are followed by a reply less often than this only tells, and never asks. */
#define ANSWERED_SHARE 0.2

/* A reply is believable if one in so many of those timed took at least half as long. */
#define AS_SLOW_ONE_IN 10

/* What follows a send, until the thread does something else. */
typedef struct {
    uint32_t wait; /* the first span that waited for anything, or NONE */
    bool reads;
    int64_t longest; /* that a hidden reply can have taken */
    uint32_t end;    /* the first span that is no part of it */
} exchange;

/* Timed replies: by stack, again by method, and again all together. A stack's key is its number. */
typedef struct {
    uint64_t key;
    int64_t length; /* NEVER if none came */
} timed_reply;

#define METHOD_KEY (UINT64_C(1) << 32)
#define ANY_KEY (UINT64_C(1) << 33)

typedef struct {
    builder *build;
    ARRAY_OF(timed_reply) replies;
    uint32_t draws;
} reply_table;

static exchange follow(const builder *build, const span *send) {
    exchange found = {NONE, false, 0, NONE};
    int64_t held = 0;
    for (uint32_t at = send->next; at != NONE; at = span_of(build, at)->next) {
        const span *part = span_of(build, at);
        held += part->kind == SPAN_HELD ? span_length(part) - span_stall(part) : 0;
        found.longest = part->start - send->end;
        found.end = at;
        if (held > ONE_CALL || build->notes[at].ends != NONE) break;
        if (part->kind != SPAN_BLOCKED) continue;

        frame_role role = role_of(build, part);
        if (!is_outside_call(build, at) || build->notes[at].exchange == EXCHANGE_SENDS ||
            role == ROLE_WRITE) {
            break;
        }
        found.reads |= role == ROLE_READ;
        bool waited = own_length(part) - native_time(part) > SHORTEST_WAIT_FOR_A_REPLY;
        if (found.wait == NONE && waited) found.wait = at;
    }
    return found;
}

static int64_t until_wait_ended(const builder *build, const span *send, const exchange *found) {
    return found->wait == NONE ? NEVER : span_of(build, found->wait)->end - send->end;
}

static int by_key_and_length(const void *one, const void *other) {
    const timed_reply *a = one;
    const timed_reply *b = other;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->length > b->length) - (a->length < b->length);
}

/* A stamp from after the exchange is that of a later reply on the same socket. */
static void gather_replies(reply_table *table) {
    builder *build = table->build;
    for (uint32_t i = 0; i < build->line->looks.count; i++) {
        const timeline_look *look = &build->line->looks.items[i];
        const span *send = span_of(build, look->span);
        if (!look->sent || !is_outside_call(build, look->span)) continue;

        exchange found = follow(build, send);
        int64_t length = until_wait_ended(build, send, &found);
        if (look->reply >= 0 && look->reply <= found.longest) length = earlier(length, look->reply);
        uint64_t keys[] = {known_stack(build, send->stack), METHOD_KEY | frame_of(build, send),
                           ANY_KEY};
        for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
            build_requires(build, APPEND(table->replies, (timed_reply){keys[k], length}));
        }
    }
    if (!table->replies.count) return;

    qsort(table->replies.items, table->replies.count, sizeof(timed_reply), by_key_and_length);
}

static uint32_t first_from(const reply_table *table, uint64_t key, int64_t length) {
    uint32_t low = 0;
    for (uint32_t high = table->replies.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (by_key_and_length(&table->replies.items[middle], &(timed_reply){key, length}) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint32_t count_below(const reply_table *table, uint64_t key, int64_t length) {
    return first_from(table, key, length) - first_from(table, key, 0);
}

/* Multiples of the golden ratio go round the choices evenly, with nothing random. */
static int64_t draw(reply_table *table, const span *send, int64_t longest) {
    uint64_t key = known_stack(table->build, send->stack);
    if (count_below(table, key, longest + 1) < FEWEST_REPLIES) {
        key = METHOD_KEY | frame_of(table->build, send);
    }
    if (key >= METHOD_KEY && count_below(table, key, NEVER) < FEWEST_REPLIES) key = ANY_KEY;
    uint64_t choices = count_below(table, key, longest + 1);
    if (!choices) return longest;

    table->draws += 0x9E3779B9U;
    uint64_t drawn = table->draws * choices >> 32;
    return table->replies.items[first_from(table, key, 0) + drawn].length;
}

/* A release that waits for nothing can still be held up, for lack of a core. */
static bool shows_reply(const reply_table *table, const span *send, const exchange *found) {
    if (found->wait == NONE) return false;

    uint64_t key = METHOD_KEY | frame_of(table->build, send);
    int64_t length = until_wait_ended(table->build, send, found);
    bool mostly_waited = 2 * own_length(span_of(table->build, found->wait)) >= length;
    if (mostly_waited) return true;

    uint64_t timed = count_below(table, key, NEVER);
    uint64_t much_faster = count_below(table, key, length / 2);
    return much_faster * AS_SLOW_ONE_IN <= timed * (AS_SLOW_ONE_IN - 1);
}

static void set_role(builder *build, uint32_t number, exchange_role role, int64_t length) {
    build->notes[number].exchange = (uint8_t)role;
    build->notes[number].subject = (uint32_t)earlier(later(length, 0) / MICROSECOND, NONE - 1);
}

/* The other short releases are the driver's, looking at what has come. */
static void set_polls(builder *build, const span *send, const exchange *found) {
    for (uint32_t at = send->next; at < found->end; at = span_of(build, at)->next) {
        bool brief = own_length(span_of(build, at)) < LONGEST_POLL;
        if (brief && is_outside_call(build, at)) build->notes[at].exchange = EXCHANGE_POLLS;
    }
}

static void set_answer(builder *build, const span *send, const exchange *found) {
    set_polls(build, send, found);
    set_role(build, found->wait, EXCHANGE_ANSWERS, until_wait_ended(build, send, found));
}

static int64_t wait_for_gvl_after(const builder *build, const span *send) {
    const span *next = send->next == NONE ? NULL : span_of(build, send->next);
    return next && next->kind == SPAN_WAITED ? span_length(next) : 0;
}

static bool is_logging(const builder *build, const span *part) {
    uint32_t caller = build->out->calls.items[ruby_stack(build, part->stack)].parent;
    return role_at(build, caller) == ROLE_LOG;
}

/* No socket was seen to send. A write to a pipe, say, may still be a request. */
static void settle_unseen(builder *build, uint32_t number) {
    const span *send = span_of(build, number);
    frame_role role = role_of(build, send);
    bool unobserved = build->notes[number].exchange == EXCHANGE_UNOBSERVED;
    build->notes[number].exchange = EXCHANGE_NONE;
    if (role == ROLE_READ || is_logging(build, send)) return;

    exchange found = role == ROLE_WRITE ? follow(build, send) : (exchange){NONE, false, 0, NONE};
    if (found.reads && found.wait != NONE) {
        build->notes[number].exchange = EXCHANGE_SENDS;
        set_answer(build, send, &found);
    } else if (found.reads || unobserved) {
        set_role(build, number, EXCHANGE_UNOBSERVED, wait_for_gvl_after(build, send));
    }
}

static void settle_send(reply_table *table, uint32_t number) {
    builder *build = table->build;
    const span *send = span_of(build, number);
    uint64_t method = METHOD_KEY | frame_of(build, send);
    uint32_t timed = count_below(table, method, NEVER);
    uint32_t looked_for = first_from(table, method + 1, 0) - first_from(table, method, 0);
    exchange found = follow(build, send);
    if (timed < looked_for * ANSWERED_SHARE && looked_for >= FEWEST_REPLIES) {
        settle_unseen(build, number);
    } else if (shows_reply(table, send, &found)) {
        set_answer(build, send, &found);
    } else if (count_below(table, ANY_KEY, NEVER) < FEWEST_REPLIES) {
        set_role(build, number, EXCHANGE_UNOBSERVED, found.longest);
    } else {
        set_polls(build, send, &found);
        set_role(build, number, EXCHANGE_HIDDEN, draw(table, send, found.longest));
    }
}

void time_replies(builder *build) {
    reply_table table = {.build = build};
    gather_replies(&table);
    for (uint32_t i = 0; i < build->line->spans.count && !build->out->failed; i++) {
        exchange_role role = build->notes[i].exchange;
        if (role == EXCHANGE_SENDS) {
            settle_send(&table, i);
        } else if ((role == EXCHANGE_NONE || role == EXCHANGE_UNOBSERVED) &&
                   is_outside_call(build, i)) {
            settle_unseen(build, i);
        }
    }
    free(table.replies.items);
}
