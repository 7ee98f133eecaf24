// Judges a request by its headers, and sends its reply. Only for serve/http.c.
#pragma once

#include "serve/http.h"
#include "serve/http_library.h"

struct http_request {
    const struct http_library *library;
    struct MHD_Connection *connection;
    struct http_server *server;
};

// Whether the request reads, and has no body. If not, `reply` becomes a refusal.
bool http_request_check_form(const struct http_request *request, const char *method,
                             struct http_reply *reply);
// The route that is to answer, if the client may ask. Otherwise NULL, and `reply` is filled in.
const struct http_route *http_request_find_route(const struct http_request *request,
                                                 const struct http_site *site, const char *path,
                                                 struct http_reply *reply);
// Takes over the body. `route` may be NULL. False if the connection is to be closed.
bool http_request_send(const struct http_request *request, const struct http_route *route,
                       struct http_reply *reply);
