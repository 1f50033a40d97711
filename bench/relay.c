/*
 * Puts a service at a distance: whatever a client sends reaches it so much later.
 *
 *   relay LISTEN TARGET DELAY_FILE
 *
 * An address is a port on loopback, or the path of a Unix socket. The file holds the delay in
 * nanoseconds, as a 64-bit word that may be rewritten at any time.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <unistd.h>

typedef int (*attach)(int, const struct sockaddr *, socklen_t);

typedef struct {
    int client, service;
} link_ends;

static const volatile int64_t *delay;

static int open_socket(const char *address, attach bind_or_connect) {
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    struct sockaddr_in port = {.sin_family = AF_INET,
                               .sin_port = htons((uint16_t)strtol(address, NULL, 10)),
                               .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    (void)snprintf(path.sun_path, sizeof path.sun_path, "%s", address);
    int own = socket(port.sin_port ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
    setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int failed = port.sin_port ? bind_or_connect(own, (struct sockaddr *)&port, sizeof port)
                               : bind_or_connect(own, (struct sockaddr *)&path, sizeof path);
    if (failed) perror(address);
    return own;
}

static void copy(int from, int to, const volatile int64_t *pause) {
    char bytes[1 << 16];
    for (ssize_t size; (size = read(from, bytes, sizeof bytes)) > 0;) {
        if (pause && *pause) nanosleep(&(struct timespec){.tv_nsec = *pause}, NULL);
        if (send(to, bytes, (size_t)size, MSG_NOSIGNAL) != size) break;
    }
    shutdown(to, SHUT_RDWR);
}

static void *pass_replies(void *data) {
    const link_ends *ends = data;
    copy(ends->service, ends->client, NULL);
    return NULL;
}

static void *serve(void *data) {
    link_ends *ends = data;
    pthread_t replies;
    if (pthread_create(&replies, NULL, pass_replies, ends) == 0) {
        copy(ends->client, ends->service, delay);
        pthread_join(replies, NULL);
    }
    close(ends->client);
    close(ends->service);
    free(ends);
    return NULL;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;

    prctl(PR_SET_TIMERSLACK, 1);
    delay = mmap(NULL, sizeof *delay, PROT_READ, MAP_SHARED, open(arguments[3], O_RDONLY), 0);
    int listener = open_socket(arguments[1], bind);
    if (delay == MAP_FAILED || listen(listener, SOMAXCONN) != 0) return 1;

    puts("listening");
    (void)fflush(stdout);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        link_ends *ends = malloc(sizeof *ends);
        *ends = (link_ends){client, open_socket(arguments[2], connect)};
        if (pthread_create(&thread, NULL, serve, ends) == 0) pthread_detach(thread);
    }
    return 1;
}
