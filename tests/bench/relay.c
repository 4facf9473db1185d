/* relay BACKEND_PORT ROUND_TRIP_MS FILE: passes TCP connections on loopback to a server, as if over
 * a distance. Each direction is delayed by half the round trip, and a new connection by one more,
 * for its handshake. It prints the port that it listens on, and counts plain HTTP replies in the
 * file's first 8 bytes. "relay 0 0" only prints a free port. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 * 1024,
    WINDOW = 6 * 1024 * 1024, /* on its way in one direction, as Linux's largest TCP window */
    EVENTS = 256,
};

typedef struct {
    gint64 due;
    size_t size; /* 0 for the end of the stream */
    size_t sent;
    char data[];
} Piece;

typedef struct End End;
struct End {
    int socket;
    End *other;
    GQueue pieces; /* to be written to this socket */
    size_t queued;
    gint64 not_before;
    bool read_all;
    bool written_all;
    bool full;
};

static GPtrArray *ends;
static gint64 one_way_us;
static guint64 *replies;

static bool starts_reply(const char *bytes, size_t size) {
    static const char version[] = "HTTP/1.1 ";
    size_t length = strlen(version);
    return size > length && memcmp(bytes, version, length) == 0 && bytes[length] != '1';
}

static void receive(End *from) {
    static char buffer[READ_SIZE];
    End *to = from->other;
    while (!from->read_all && to->queued < WINDOW) {
        ssize_t count = read(from->socket, buffer, sizeof buffer);
        if (count < 0 && errno == EAGAIN) {
            return;
        }
        size_t size = (size_t)MAX(count, 0);
        Piece *piece = g_malloc(sizeof(Piece) + size);
        *piece = (Piece){MAX(g_get_monotonic_time(), to->not_before) + one_way_us, size, 0};
        memcpy(piece->data, buffer, size);
        g_queue_push_tail(&to->pieces, piece);
        to->queued += size;
        *replies += starts_reply(buffer, size);
        from->read_all = size == 0;
    }
}

static void deliver(End *to, gint64 now) {
    bool was_held = to->queued >= WINDOW;
    for (Piece *piece = NULL; (piece = g_queue_peek_head(&to->pieces)) && piece->due <= now;) {
        ssize_t count = write(to->socket, piece->data + piece->sent, piece->size - piece->sent);
        to->full = count < 0 && errno == EAGAIN;
        if (to->full) {
            break;
        }
        if (count < 0) {
            /* Its reader has gone, so stop the sender too. */
            shutdown(to->other->socket, SHUT_RDWR);
        }
        piece->sent = count < 0 ? piece->size : piece->sent + (size_t)count;
        if (piece->size == 0) {
            shutdown(to->socket, SHUT_WR);
            to->written_all = true;
        }
        if (piece->sent == piece->size) {
            to->queued -= piece->size;
            g_free(g_queue_pop_head(&to->pieces));
        }
    }
    if (was_held) {
        receive(to->other);
    }
}

/* Returns when the next piece is due; 0 when none is waiting. */
static gint64 deliver_all(void) {
    gint64 now = g_get_monotonic_time();
    gint64 next = 0;
    for (guint i = 0; i < ends->len; i++) {
        End *end = ends->pdata[i];
        if (!end->full) {
            deliver(end, now);
        }
        const Piece *piece = end->full ? NULL : g_queue_peek_head(&end->pieces);
        next = piece && (next == 0 || piece->due < next) ? piece->due : next;
    }
    for (guint i = ends->len; i > 0; i -= 2) {
        End *pair = ends->pdata[i - 2];
        if (pair[0].written_all && pair[1].written_all) {
            close(pair[0].socket);
            close(pair[1].socket);
            g_ptr_array_remove_range(ends, i - 2, 2);
            g_free(pair);
        }
    }
    return next;
}

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((guint16)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void watch(int poller, int descriptor, guint32 events, void *data) {
    epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){events, {.ptr = data}});
}

static void accept_all(int poller, int listener, int backend_port) {
    for (int client = 0; (client = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
        struct sockaddr_in address = loopback(backend_port);
        int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
        /* A refusal shows as an error on the first read. */
        (void)connect(server, (struct sockaddr *)&address, sizeof address);
        End *pair = g_new(End, 2);
        pair[0] = (End){.socket = client, .other = &pair[1]};
        pair[1] = (End){
            .socket = server, .other = pair, .not_before = g_get_monotonic_time() + 2 * one_way_us};
        for (int i = 0; i < 2; i++) {
            setsockopt(pair[i].socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            watch(poller, pair[i].socket, EPOLLIN | EPOLLOUT | EPOLLET, &pair[i]);
            g_ptr_array_add(ends, &pair[i]);
        }
    }
}

static G_NORETURN void serve(int listener, int backend_port) {
    int poller = epoll_create1(0);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    watch(poller, listener, EPOLLIN, &listener);
    watch(poller, timer, EPOLLIN, NULL);
    for (;;) {
        struct epoll_event events[EVENTS];
        int count = epoll_wait(poller, events, EVENTS, -1);
        for (int i = 0; i < count; i++) {
            End *end = events[i].data.ptr;
            if (events[i].data.ptr == &listener) {
                accept_all(poller, listener, backend_port);
            } else if (end) {
                end->full = false;
                receive(end);
            }
        }
        gint64 due = deliver_all();
        struct itimerspec when = {.it_value = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000}};
        timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
    }
}

static bool map_counter(const char *path) {
    int file = open(path, O_RDWR | O_CREAT, 0600);
    if (file < 0 || ftruncate(file, sizeof *replies) != 0) {
        return false;
    }
    replies = mmap(NULL, sizeof *replies, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return replies != MAP_FAILED;
}

int main(int count, char **arguments) {
    if (count < 3) {
        fputs("usage: relay BACKEND_PORT ROUND_TRIP_MS FILE\n", stderr);
        return 2;
    }
    int backend_port = (int)g_ascii_strtoll(arguments[1], NULL, 10);
    one_way_us = g_ascii_strtoll(arguments[2], NULL, 10) * 1000 / 2;
    ends = g_ptr_array_new();
    signal(SIGPIPE, SIG_IGN);

    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if ((count > 3 && !map_counter(arguments[3])) ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        perror("relay");
        return 1;
    }
    printf("%d\n", ntohs(address.sin_port));
    fclose(stdout);
    if (replies) {
        serve(listener, backend_port);
    }
    return 0;
}
