#include "serve/http.h"

#include <dlfcn.h>
#include <libdeflate.h>
#include <microhttpd.h>
#include <poll.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define LIBRARY_NAME "libmicrohttpd.so.12"
#define MAX_CONNECTIONS 256U
#define IDLE_TIMEOUT_SECONDS 30U
#define FASTEST_COMPRESSION 1

#define LIBRARY_FUNCTIONS(each)                                                                    \
    each(start_daemon) each(stop_daemon) each(run) each(get_daemon_info) each(get_timeout)         \
        each(lookup_connection_value) each(create_response_from_buffer) each(add_response_header)  \
            each(queue_response) each(destroy_response)

struct library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define DECLARE(name) __typeof__(MHD_##name) *name;
    LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
};

struct http_server {
    struct library library;
    struct MHD_Daemon *daemon;
    struct http_document document;
    struct libdeflate_compressor *compressor;
};

struct reply {
    unsigned status;
    const char *type;
    const char *header, *header_value; // One more, or NULL.
    struct buffer body;
};

static struct error *load_library(struct library *ret)
{
    void *handle = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!handle)
        return error_failure("--listen needs its library: %s; install libmicrohttpd12", dlerror());
    bool is_whole = true;
#define LOAD(name) is_whole &= (ret->name = dlsym(handle, "MHD_" #name)) != NULL;
    LIBRARY_FUNCTIONS(LOAD)
#undef LOAD
    return is_whole ? NULL : error_failure(LIBRARY_NAME " is too old; upgrade libmicrohttpd12");
}

// "gzip;q=0" is a refusal.
static bool accepts_gzip(const char *encodings)
{
    const char *gzip = encodings ? strcasestr(encodings, "gzip") : NULL;
    const char *weight = gzip ? memchr(gzip, '=', strcspn(gzip, ",")) : NULL;
    return gzip && (!weight || strtod(weight + 1, NULL) > 0);
}

static void compress_reply(struct http_server *server, struct reply *reply)
{
    struct buffer packed = {0};
    vector_reserve(&packed, libdeflate_gzip_compress_bound(server->compressor, reply->body.count));
    packed.count = libdeflate_gzip_compress(server->compressor, buffer_text(&reply->body),
                                            reply->body.count, packed.items, packed.capacity);
    vector_deinit(&reply->body);
    reply->body = packed;
    reply->header = MHD_HTTP_HEADER_CONTENT_ENCODING;
    reply->header_value = "gzip";
}

static struct reply make_reply(struct http_server *server, struct MHD_Connection *connection,
                               const char *path, bool is_read)
{
    const struct http_document *document = &server->document;
    struct reply reply = {MHD_HTTP_OK, "text/plain; charset=utf-8"};
    if (is_read && text_equal(path, document->path)) {
        reply.type = document->type;
        document->write(document->context, &reply.body);
        if (server->compressor &&
            accepts_gzip(server->library.lookup_connection_value(connection, MHD_HEADER_KIND,
                                                                 MHD_HTTP_HEADER_ACCEPT_ENCODING)))
            compress_reply(server, &reply);
        return reply;
    }
    if (!is_read)
        reply = (struct reply){MHD_HTTP_METHOD_NOT_ALLOWED, reply.type, MHD_HTTP_HEADER_ALLOW,
                               "GET, HEAD"};
    else if (!text_equal(path, "/"))
        reply.status = MHD_HTTP_NOT_FOUND;
    buffer_printf(&reply.body, "This is kerntide, which answers GET %s\n", document->path);
    return reply;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    struct http_server *server = context;
    const struct library *library = &server->library;
    bool is_read =
        text_equal(method, MHD_HTTP_METHOD_GET) || text_equal(method, MHD_HTTP_METHOD_HEAD);
    // An answer before the whole request has come would close the connection.
    if (is_read && (!*request || *upload_size)) {
        *request = server;
        *upload_size = 0;
        return MHD_YES;
    }
    struct reply reply = make_reply(server, connection, path, is_read);
    char *body = buffer_text(&reply.body);
    struct MHD_Response *response =
        library->create_response_from_buffer(reply.body.count, body, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        free(body);
        return MHD_NO;
    }
    library->add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);
    if (reply.header)
        library->add_response_header(response, reply.header, reply.header_value);
    enum MHD_Result result = library->queue_response(connection, reply.status, response);
    library->destroy_response(response);
    return result;
}

struct error *http_server_create(int fd, struct http_document document, struct http_server **ret)
{
    AUTO_CLOSE int listener = fd;
    AUTO_FREE struct http_server *server = allocate(1, sizeof(*server));
    server->document = document;
    TRY(load_library(&server->library));
    server->daemon = server->library.start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET,
        take_descriptor(&listener), MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        return error_failure("the HTTP server did not start; see whether ulimit -n is very low");
    server->compressor = libdeflate_alloc_compressor(FASTEST_COMPRESSION);
    *ret = take_pointer(server);
    return NULL;
}

void http_server_destroy(struct http_server *server)
{
    server->library.stop_daemon(server->daemon);
    libdeflate_free_compressor(server->compressor);
    free(server);
}

void http_server_run(struct http_server *server, int wake_fd, int timeout_ms)
{
    const struct library *library = &server->library;
    MHD_UNSIGNED_LONG_LONG due_ms;
    if (library->get_timeout(server->daemon, &due_ms) == MHD_YES)
        timeout_ms = (int)minimum(due_ms, (MHD_UNSIGNED_LONG_LONG)timeout_ms);
    int fd = library->get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    poll((struct pollfd[]){{fd, POLLIN}, {wake_fd, POLLIN}}, 2, timeout_ms);
    library->run(server->daemon);
}
