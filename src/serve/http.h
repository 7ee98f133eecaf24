// Serves a few paths over HTTP, on the caller's thread, within fixed limits.
//
// libmicrohttpd brings GnuTLS and eight more libraries with it, so it is loaded only for this.
#pragma once

#include "base/cleanup.h"
#include "serve/reply.h"
#include "serve/token.h"

struct http_request;

// `reply` comes empty, with the status HTTP_OK.
typedef void http_handler(void *context, struct http_request *request, struct http_reply *reply);

struct http_route {
    const char *path;
    http_handler *answer;
    const char *type;
    const char *file_name; // For a download, which is sent as it is. Other replies are gzipped.
};

// Everything that the members point to must outlive the server.
struct http_site {
    const struct http_route *routes;
    size_t route_count;
    void *context;
    const struct token *token; // Clients send it as a bearer token or a password. May be NULL.
    // A web page can have its own name resolve to this machine, and then read from a server on
    // loopback. With this, a request must name its host by an address, or as localhost.
    bool checks_host;
    const char *not_found_advice; // May be NULL.
};

struct http_server;

// Takes over the listening socket `fd`.
MUST_CHECK struct error *http_server_create(int fd, struct http_site site,
                                            struct http_server **ret);
// The clients that are waiting for a worker are told that no reply will come.
void http_server_destroy(struct http_server *server);
DEFINE_DESTROYP(http_server)

// Waits for work for up to `timeout_ms`, or less if `wake_fd` is readable, and does it. A timeout
// of -1 is none. A client that is slow holds up nothing.
void http_server_run(struct http_server *server, int wake_fd, int timeout_ms);
// Requests that got an error from this server, and connections that it cut off for a limit.
uint64_t http_server_refusals(const struct http_server *server);

// The value of a parameter of the query, or NULL.
const char *http_request_parameter(const struct http_request *request, const char *name);
// For a handler whose reply takes time: `work` makes the reply in a worker, which is killed if the
// client leaves. If there are too many workers, `reply` becomes a refusal.
void http_request_defer(struct http_request *request, struct http_reply *reply,
                        void (*work)(void *context, struct http_reply *reply), void *context);
