/* The sockets on which this process asks things of others, and how much each has sent. Linux only.
 */
#ifndef GVL_COZ_CLIENT_SOCKETS_H
#define GVL_COZ_CLIENT_SOCKETS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_CLIENT_SOCKETS 256
#define MAX_LISTENERS 16

typedef struct {
    int descriptor;
    bool is_unix;
    uint8_t absences; /* scans in a row that did not find it */
} client_socket;

/* Starts zeroed. */
typedef struct {
    bool complete;
    int count, listener_count;
    client_socket items[MAX_CLIENT_SOCKETS];
    uint16_t listener_ports[MAX_LISTENERS];
} client_sockets;

/* Opens nothing. A closed descriptor stays listed for a while, since the next socket reuses it. */
void client_sockets_scan(client_sockets *list);

/* Whether the descriptor is a client's socket now, and not one that a server accepted. */
bool client_sockets_admit(const client_sockets *list, int descriptor);

/* Grows with each send. For a Unix socket, it falls again once the peer reads. Negative if closed.
 */
int64_t client_socket_sent(const client_socket *own);

#endif
