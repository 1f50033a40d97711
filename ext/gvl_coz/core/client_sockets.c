#include "core/client_sockets.h"

#ifdef HAVE_STRUCT_TCP_INFO_TCPI_DATA_SEGS_OUT
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stddef.h>
#include <sys/socket.h>

#include <linux/sock_diag.h>
#include <linux/tcp.h>

/* The kernel hands out the lowest free number, so a gap this long is the end of the table. */
#define LONGEST_GAP 512
#define HIGHEST_DESCRIPTOR 65536
#define POLLED_AT_ONCE 64
#define ABSENCES_ALLOWED 20

typedef union {
    struct sockaddr any;
    struct sockaddr_in inet; /* IPv6 has its port in the same place */
    struct sockaddr_storage room;
} address;

static int option_of(int descriptor, int name) {
    int value = -1;
    getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* AF_UNSPEC unless it is a client's. An accepted socket has its listener's port or path. */
static int client_family(const client_sockets *list, int descriptor) {
    address own = {0};
    socklen_t size = sizeof own;
    if (getsockname(descriptor, &own.any, &size) != 0) return AF_UNSPEC;
    if (option_of(descriptor, SO_TYPE) != SOCK_STREAM) return AF_UNSPEC;
    if (own.any.sa_family == AF_UNIX) return size == sizeof(sa_family_t) ? AF_UNIX : AF_UNSPEC;

    for (int i = 0; i < list->listener_count; i++) {
        if (list->listener_ports[i] == own.inet.sin_port) return AF_UNSPEC;
    }
    return option_of(descriptor, SO_PROTOCOL) == IPPROTO_TCP ? AF_INET : AF_UNSPEC;
}

bool client_sockets_admit(const client_sockets *list, int descriptor) {
    return client_family(list, descriptor) != AF_UNSPEC;
}

int64_t client_socket_sent(const client_socket *own) {
    if (own->is_unix) {
        uint32_t memory[SK_MEMINFO_VARS];
        socklen_t size = sizeof memory;
        if (getsockopt(own->descriptor, SOL_SOCKET, SO_MEMINFO, memory, &size) != 0) return -1;
        return memory[SK_MEMINFO_WMEM_ALLOC];
    }
    struct tcp_info info;
    socklen_t size = sizeof info;
    if (getsockopt(own->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return -1;
    return size > offsetof(struct tcp_info, tcpi_data_segs_out) ? (int64_t)info.tcpi_data_segs_out
                                                                : -1;
}

static void note_listener(client_sockets *list, int descriptor) {
    address own = {0};
    getsockname(descriptor, &own.any, &(socklen_t){sizeof own});
    if (own.any.sa_family != AF_UNIX && list->listener_count < MAX_LISTENERS) {
        list->listener_ports[list->listener_count++] = own.inet.sin_port;
    }
}

/* One call rules out many closed descriptors. If it fails, it rules out none. */
static void poll_batch(struct pollfd *batch, int first) {
    for (int i = 0; i < POLLED_AT_ONCE; i++) batch[i] = (struct pollfd){.fd = first + i};
    poll(batch, POLLED_AT_ONCE, 0);
}

/* Returns the end of the descriptors that are sockets. */
static int find_listeners(client_sockets *list) {
    struct pollfd batch[POLLED_AT_ONCE];
    int end = 0;
    list->listener_count = 0;
    for (int descriptor = 0, gap = 0; gap < LONGEST_GAP && descriptor < HIGHEST_DESCRIPTOR;
         descriptor++) {
        if (descriptor % POLLED_AT_ONCE == 0) poll_batch(batch, descriptor);
        bool closed = batch[descriptor % POLLED_AT_ONCE].revents & POLLNVAL;
        int listens = closed ? -1 : option_of(descriptor, SO_ACCEPTCONN);
        gap = closed || (listens < 0 && errno == EBADF) ? gap + 1 : 0;
        if (listens > 0) note_listener(list, descriptor);
        if (listens >= 0) end = descriptor + 1;
    }
    return end;
}

static void note_client(client_sockets *list, client_socket found) {
    int place = 0;
    while (place < list->count && list->items[place].descriptor != found.descriptor) place++;
    /* One that has closed meanwhile cannot be read either, and is no loss. */
    bool unreadable =
        client_socket_sent(&found) < 0 && client_sockets_admit(list, found.descriptor);
    if (place == MAX_CLIENT_SOCKETS || unreadable) {
        list->complete = false;
        return;
    }
    list->items[place] = found;
    if (place == list->count) list->count++;
}

static void forget_the_absent(client_sockets *list) {
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].absences++ < ABSENCES_ALLOWED) list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

void client_sockets_scan(client_sockets *list) {
    list->complete = true;
    forget_the_absent(list);
    for (int descriptor = 0, end = find_listeners(list); descriptor < end; descriptor++) {
        int family = client_family(list, descriptor);
        if (family != AF_UNSPEC)
            note_client(list, (client_socket){descriptor, family == AF_UNIX, 0});
    }
}
#endif
