#include <ruby.h>

#include "vm/recorder/replies.h"

#ifdef HAVE_STRUCT_TCP_INFO_TCPI_DATA_SEGS_OUT
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/client_sockets.h"
#include "core/quiet_thread.h"
#include "vm/base/clock.h"

/* Looks and scans each take at most one part in so many of the time. */
#define THRIFT 200

/* The first looks tell most. After each so many, the next ones come half as often, up to a point.
 */
#define LOOKS_AT_ONE_PACE 1000
#define MOST_HALVINGS 2

#define WAKING_COST (5 * MICROSECOND)

/* A look that took longer lost its core meanwhile. Charging for that would stop looks for long. */
#define LONGEST_LOOK (100 * MICROSECOND)
#define LONGEST_FOR_A_SOCKET (20 * MICROSECOND)

#define FIRST_SCAN_PAUSE (10 * MILLISECOND)
#define SCAN_PAUSE (250 * MILLISECOND)

/* The release that is due is more often one after a long hold, so up to this many are let by. */
#define MOST_SKIPPED 7

/* Set as a descriptor's F_SETSIG, which does nothing here, to tell ours from a reused number. */
#define OUR_MARK 61

#define STAMPS 256
#define EVENTS_AT_ONCE 16

typedef struct {
    _Atomic uint64_t look;
    _Atomic int64_t time;
} stamp;

static struct {
    pthread_t thread;
    atomic_bool running;
    int replies, drains; /* epoll sets: sockets that owe a reply, and every Unix socket */
    stamp stamps[STAMPS];
} watcher;

/* A hook that finds this busy goes without its look. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static struct {
    client_sockets sockets;
    int64_t sent[MAX_CLIENT_SOCKETS];
    bool has_unix;
    uint64_t number;
    int64_t began;
    uint32_t noise, skips;
    int64_t taken, most_halvings;
} look;
static _Atomic int64_t next_look_at = NEVER;
static atomic_int most_sockets = -1;

int replies_most_sockets(void) { return most_sockets; }

static bool is_ours(int descriptor) { return fcntl(descriptor, F_GETSIG) == OUR_MARK; }

/* These must be in the program's table, since they refer to its sockets. */
static int marked(int descriptor) {
    if (descriptor < 0 || fcntl(descriptor, F_SETSIG, OUR_MARK) == 0) return descriptor;

    close(descriptor);
    return -1;
}

static void close_sets(void) {
    if (is_ours(watcher.replies)) close(watcher.replies);
    if (is_ours(watcher.drains)) close(watcher.drains);
    watcher.replies = watcher.drains = -1;
}

/* A Unix socket counts nothing that it sent, but it signals room each time that its peer reads. */
static bool follow_drains(const client_sockets *list) {
    bool any = false;
    for (const client_socket *each = list->items; each < list->items + list->count; each++) {
        if (!each->is_unix || each->absences || !is_ours(watcher.drains)) continue;

        struct epoll_event wanted = {EPOLLOUT | EPOLLET, {.fd = each->descriptor}};
        epoll_ctl(watcher.drains, EPOLL_CTL_ADD, each->descriptor, &wanted);
        any = true;
    }
    return any;
}

static void publish(const client_sockets *list, bool has_unix) {
    while (atomic_flag_test_and_set(&busy)) sched_yield();
    look.sockets = *list;
    look.has_unix = has_unix;
    look.number++;
    if (!list->complete || next_look_at == NEVER) next_look_at = list->complete ? 0 : NEVER;
    atomic_flag_clear(&busy);
}

static void stamp_replies_until(int64_t deadline) {
    for (int64_t now = clock_now();
         now < deadline && watcher.running && is_ours(watcher.replies);) {
        struct epoll_event ready[EVENTS_AT_ONCE];
        int patience = (int)(earlier(deadline - now, SCAN_PAUSE) / MILLISECOND) + 1;
        int count = epoll_wait(watcher.replies, ready, EVENTS_AT_ONCE, patience);
        now = clock_now();
        for (int i = 0; i < count; i++) {
            stamp *own = &watcher.stamps[ready[i].data.u64 % STAMPS];
            own->time = now;
            own->look = ready[i].data.u64;
        }
    }
}

static void *watch(void *unused) {
    client_sockets list = {0};
    for (int64_t pause = FIRST_SCAN_PAUSE;
         watcher.running && is_ours(watcher.replies) && is_ours(watcher.drains);
         pause = earlier(pause * 3 / 2, SCAN_PAUSE)) {
        int64_t began = clock_now();
        client_sockets_scan(&list);
        if (list.count > most_sockets) most_sockets = list.count;
        publish(&list, follow_drains(&list));
        int64_t now = clock_now();
        stamp_replies_until(now + later(pause, (now - began) * THRIFT * pause / SCAN_PAUSE));
    }
    list.complete = false;
    publish(&list, false);
    return NULL;
}

void replies_start(bool keeps_all) {
    look.taken = 0;
    look.most_halvings = keeps_all ? MOST_HALVINGS : 0;
    watcher.replies = marked(epoll_create1(EPOLL_CLOEXEC));
    watcher.drains = marked(epoll_create1(EPOLL_CLOEXEC));
    most_sockets = -1;
    watcher.running = true;
    if (quiet_thread_start(&watcher.thread, watch, NULL)) return;

    watcher.running = false;
    close_sets();
}

void replies_stop(void) {
    if (!atomic_exchange(&watcher.running, false)) return;

    int bell = is_ours(watcher.replies) ? marked(eventfd(1, EFD_CLOEXEC)) : -1;
    if (bell >= 0) {
        epoll_ctl(watcher.replies, EPOLL_CTL_ADD, bell, &(struct epoll_event){.events = EPOLLIN});
    }
    pthread_join(watcher.thread, NULL);
    if (is_ours(bell)) close(bell);
    close_sets();
}

void replies_after_fork(void) {
    if (atomic_exchange(&watcher.running, false)) close_sets();
    next_look_at = NEVER;
    atomic_flag_clear(&busy);
}

static int take_drains(struct epoll_event *drained) {
    bool any = look.has_unix && is_ours(watcher.drains);
    return any ? epoll_wait(watcher.drains, drained, MAX_CLIENT_SOCKETS, 0) : 0;
}

static void charge(int64_t began, int64_t now) {
    int64_t thrift = THRIFT << earlier(look.taken / LOOKS_AT_ONE_PACE, look.most_halvings);
    int64_t cost = earlier(now - began, LONGEST_LOOK + look.sockets.count * LONGEST_FOR_A_SOCKET);
    if (next_look_at != NEVER) next_look_at = later(next_look_at, now) + cost * thrift;
}

void replies_begin_look(reply_share *own, int64_t now) {
    static struct epoll_event drained[MAX_CLIENT_SOCKETS];
    if (now < next_look_at || atomic_flag_test_and_set(&busy)) return;

    if (look.skips) {
        look.skips--;
    } else {
        look.noise = look.noise * 1664525U + 1013904223U;
        look.skips = (look.noise >> 16) % (MOST_SKIPPED + 1);
        now = clock_now();
        for (int i = 0; i < look.sockets.count; i++) {
            look.sent[i] = client_socket_sent(&look.sockets.items[i]);
        }
        take_drains(drained);
        own->look = ++look.number;
        look.taken++;
        look.began = clock_now();
        charge(now, look.began + WAKING_COST);
    }
    atomic_flag_clear(&busy);
}

/* How many have sent since the look began, and the last of them. */
static int find_senders(int *descriptor) {
    static struct epoll_event drained[MAX_CLIENT_SOCKETS];
    static bool grew[MAX_CLIENT_SOCKETS];
    const client_socket *sockets = look.sockets.items;
    for (int i = 0; i < look.sockets.count; i++) {
        grew[i] = client_socket_sent(&sockets[i]) > later(look.sent[i], 0);
    }
    int drains = take_drains(drained);
    int senders = 0;
    for (int i = 0; i < look.sockets.count; i++) {
        for (int k = 0; k < drains && look.sent[i] == 0; k++) {
            grew[i] |= drained[k].data.fd == sockets[i].descriptor;
        }
        if (!grew[i] || !client_sockets_admit(&look.sockets, sockets[i].descriptor)) continue;

        *descriptor = sockets[i].descriptor;
        senders++;
    }
    return senders;
}

/* Unlike poll, epoll does not keep a socket open that the program has closed. */
static bool await_reply(int descriptor, uint64_t number) {
    struct epoll_event wanted = {EPOLLIN | EPOLLONESHOT, {.u64 = number}};
    return is_ours(watcher.replies) &&
           (epoll_ctl(watcher.replies, EPOLL_CTL_MOD, descriptor, &wanted) == 0 ||
            epoll_ctl(watcher.replies, EPOLL_CTL_ADD, descriptor, &wanted) == 0);
}

look_outcome replies_end_look(reply_share *own, int64_t now) {
    uint64_t number = own->look;
    own->look = 0;
    if (!number || atomic_flag_test_and_set(&busy)) return LOOK_NONE;

    look_outcome outcome = LOOK_NONE;
    if (number == look.number && now - look.began <= BRIEF_RELEASE) {
        int descriptor = -1;
        int senders = find_senders(&descriptor);
        if (senders == 0) outcome = LOOK_QUIET;
        if (senders == 1 && await_reply(descriptor, number)) {
            outcome = LOOK_SENT;
            *own = (reply_share){.awaited = number, .sent_at = now};
        }
        charge(now, clock_now());
    }
    atomic_flag_clear(&busy);
    return outcome;
}

int64_t replies_take(reply_share *own) {
    const stamp *found = &watcher.stamps[own->awaited % STAMPS];
    if (!own->awaited || found->look != own->awaited) return -1;

    own->awaited = 0;
    return later(found->time - own->sent_at, 0);
}
#else
void replies_start(bool keeps_all) {}
void replies_stop(void) {}
int replies_most_sockets(void) { return -1; }
void replies_after_fork(void) {}
void replies_begin_look(reply_share *own, int64_t now) {}
look_outcome replies_end_look(reply_share *own, int64_t now) { return LOOK_NONE; }
int64_t replies_take(reply_share *own) { return -1; }
#endif
