#include "serve/http.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "os/clock.h"
#include "os/file.h"
#include "serve/http_request.h"
#include "serve/worker.h"

#define MAX_CLIENTS 256U
// The library's own limit is higher, as at that it stops accepting, and idle clients would then
// keep a scraper out.
#define MAX_CONNECTIONS (MAX_CLIENTS + 32)
// For a request's line and headers, and those of its reply.
#define CONNECTION_MEMORY ((size_t)(16 * KIB))
// The library times only silence, which a byte now and then would get round.
#define FIRST_REQUEST_NS (10 * NS_PER_SECOND)
#define REPLY_AND_NEXT_REQUEST_NS (30 * NS_PER_SECOND)
#define NO_DEADLINE UINT64_MAX
// At once, and also in a second, as a client can leave and come back.
#define MAX_WORKERS 16
#define LAST_ROUNDS 4

struct client {
    struct MHD_Connection *connection;
    int fd;
    uint64_t deadline_ns;
    bool has_asked, is_cut_off;
    const struct http_route *route;
    struct worker worker;    // While it runs, the connection is suspended.
    struct http_reply reply; // The worker's. Its status is 0 until then.
};

struct http_server {
    struct http_library library;
    struct MHD_Daemon *daemon;
    int listener_fd;
    struct http_site site;
    VECTOR(struct client *) clients;
    uint64_t worker_starts_ns[MAX_WORKERS]; // The latest ones, as a ring.
    uint64_t started_workers, refusals;
    bool is_closing; // The library cannot stop while a connection is suspended.
};

// The library then finds the connection closed.
static void cut_off(struct client *client)
{
    shutdown(client->fd, SHUT_RDWR);
    client->is_cut_off = true;
    client->deadline_ns = NO_DEADLINE;
}

// The one whose time runs out first, or NULL.
static struct client *first_due(const struct http_server *server)
{
    struct client *first = NULL;
    vector_for_each (client, &server->clients)
        if ((*client)->deadline_ns < (first ? first->deadline_ns : NO_DEADLINE))
            first = *client;
    return first;
}

static struct client *add_client(struct http_server *server, struct MHD_Connection *connection)
{
    size_t open_count = 0;
    vector_for_each (client, &server->clients)
        open_count += !(*client)->is_cut_off;
    struct client *oldest = open_count >= MAX_CLIENTS ? first_due(server) : NULL;
    if (oldest) {
        cut_off(oldest);
        server->refusals++;
    }
    struct client *client = allocate(1, sizeof(*client));
    *client = (struct client){
        connection,
        server->library.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd,
        clock_now_ns() + FIRST_REQUEST_NS};
    vector_push(&server->clients, client);
    return client;
}

static void note_connection(void *context, struct MHD_Connection *connection, void **client_slot,
                            enum MHD_ConnectionNotificationCode change)
{
    struct http_server *server = context;
    struct client *client = *client_slot;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *client_slot = add_client(server, connection);
    } else if (client) {
        vector_retain(other, &server->clients, *other != client);
        vector_deinit(&client->reply.body);
        free(client);
    }
}

static struct client *client_of(const struct http_request *request)
{
    return request->library
        ->get_connection_info(request->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
        ->socket_context;
}

struct deferred_work {
    const struct http_server *server;
    void (*work)(void *context, struct http_reply *reply);
    void *context;
};

// A worker must not keep the port, or a connection, open after the server has closed it.
static void work_without_sockets(void *context, struct http_reply *reply)
{
    const struct deferred_work *deferred = context;
    close(deferred->server->listener_fd);
    vector_for_each (client, &deferred->server->clients) {
        close((*client)->fd);
        if ((*client)->worker.pid)
            close((*client)->worker.reply_fd);
    }
    deferred->work(deferred->context, reply);
}

void http_request_defer(struct http_request *request, struct http_reply *reply,
                        void (*work)(void *context, struct http_reply *reply), void *context)
{
    struct http_server *server = request->server;
    size_t running = 0;
    vector_for_each (client, &server->clients)
        running += (*client)->worker.pid != 0;
    uint64_t now_ns = clock_now_ns();
    uint64_t *oldest_start_ns = &server->worker_starts_ns[server->started_workers % MAX_WORKERS];
    if (running >= MAX_WORKERS || (*oldest_start_ns && now_ns - *oldest_start_ns < NS_PER_SECOND)) {
        http_refuse(reply, HTTP_TOO_MANY_REQUESTS,
                    "kerntide takes %d such requests at a time, and %d a second; try again later",
                    MAX_WORKERS, MAX_WORKERS);
        return;
    }
    *oldest_start_ns = now_ns;
    server->started_workers++;
    struct client *client = client_of(request);
    int failure = worker_start(&client->worker, work_without_sockets,
                               &(struct deferred_work){server, work, context});
    if (failure) {
        http_refuse(reply, HTTP_UNAVAILABLE, "cannot start a process: %s; try again later",
                    strerror(failure));
        return;
    }
    client->deadline_ns = NO_DEADLINE;
    server->library.suspend_connection(client->connection);
}

// The library calls this when the headers have come, when the request is complete, and again when
// its connection is resumed.
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_slot)
{
    struct http_server *server = context;
    struct http_request request = {&server->library, connection, server};
    struct client *client = client_of(&request);
    if (client->is_cut_off || (server->is_closing && !client->reply.status))
        return MHD_NO;
    struct http_reply reply = {HTTP_OK};
    if (!*request_slot) {
        *request_slot = client;
        // An answer before the whole request has come would close the connection.
        if (http_request_check_form(&request, method, &reply))
            return MHD_YES;
    } else if (client->reply.status) {
        reply = client->reply;
        client->reply = (struct http_reply){0};
    } else if ((client->route = http_request_find_route(&request, &server->site, path, &reply))) {
        client->route->answer(server->site.context, &request, &reply);
        if (client->worker.pid)
            return MHD_YES;
    }
    server->refusals += reply.status != HTTP_OK;
    client->has_asked = true;
    client->deadline_ns = clock_now_ns() + REPLY_AND_NEXT_REQUEST_NS;
    return http_request_send(&request, client->route, &reply) ? MHD_YES : MHD_NO;
}

struct error *http_server_create(int fd, struct http_site site, struct http_server **ret)
{
    AUTO_CLOSE int listener = fd;
    AUTO_FREE struct http_server *server = allocate(1, sizeof(*server));
    server->site = site;
    server->listener_fd = fd;
    TRY(http_library_load(&server->library));
    server->daemon = server->library.start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, take_descriptor(&listener), MHD_OPTION_CONNECTION_LIMIT,
        MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, server, MHD_OPTION_END);
    if (!server->daemon)
        return error_failure("the HTTP server did not start; see whether ulimit -n is very low");
    *ret = take_pointer(server);
    return NULL;
}

// The milliseconds until the library or a deadline needs us, if that is sooner.
static int shorten_timeout(const struct http_server *server, int timeout_ms)
{
    uint64_t wait_ms = timeout_ms < 0 ? UINT64_MAX : (uint64_t)timeout_ms, now_ns = clock_now_ns();
    MHD_UNSIGNED_LONG_LONG due_ms;
    if (server->library.get_timeout(server->daemon, &due_ms) == MHD_YES)
        wait_ms = minimum(wait_ms, due_ms);
    const struct client *due = first_due(server);
    if (due)
        wait_ms = minimum(wait_ms, (maximum(due->deadline_ns, now_ns) - now_ns) / NS_PER_MS + 1);
    return wait_ms == UINT64_MAX ? -1 : (int)wait_ms;
}

void http_server_run(struct http_server *server, int wake_fd, int timeout_ms)
{
    const struct http_library *library = &server->library;
    struct pollfd watched[2 + 2 * MAX_WORKERS] = {
        {library->get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN},
        {wake_fd, POLLIN}};
    struct pollfd *next = watched + 2;
    vector_for_each (client, &server->clients) {
        if (!(*client)->worker.pid)
            continue;
        *next++ = (struct pollfd){(*client)->worker.pidfd, POLLIN};
        *next++ = (struct pollfd){(*client)->fd, POLLRDHUP};
    }
    poll(watched, (nfds_t)(next - watched), shorten_timeout(server, timeout_ms));

    uint64_t now_ns = clock_now_ns();
    next = watched + 2;
    vector_for_each (item, &server->clients) {
        struct client *client = *item;
        if (now_ns >= client->deadline_ns) {
            server->refusals += !client->has_asked;
            cut_off(client);
        }
        if (!client->worker.pid)
            continue;
        bool is_done = next++->revents, has_left = next++->revents;
        if (has_left) {
            worker_deinit(&client->worker);
            cut_off(client);
        } else if (is_done) {
            worker_finish(&client->worker, &client->reply);
        }
        if (!client->worker.pid)
            library->resume_connection(client->connection);
    }
    library->run(server->daemon);
}

void http_server_destroy(struct http_server *server)
{
    vector_for_each (item, &server->clients) {
        struct client *client = *item;
        if (!client->worker.pid)
            continue;
        worker_deinit(&client->worker);
        http_refuse(&client->reply, HTTP_UNAVAILABLE,
                    "the session ended before the reply was complete");
        server->library.resume_connection(client->connection);
    }
    server->is_closing = true;
    // Each round takes a connection one step: it is resumed, and its headers and body are sent.
    for (int round = 0; round < LAST_ROUNDS; round++)
        server->library.run(server->daemon);
    server->library.stop_daemon(server->daemon);
    vector_deinit(&server->clients);
    free(server);
}

uint64_t http_server_refusals(const struct http_server *server)
{
    return server->refusals;
}
