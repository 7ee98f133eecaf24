// The functions of libmicrohttpd, loaded on request.
#pragma once

#include <microhttpd.h>

#include "base/error.h"

#define HTTP_LIBRARY_FUNCTIONS(each)                                                               \
    each(start_daemon) each(stop_daemon) each(run) each(get_daemon_info) each(get_timeout)         \
        each(lookup_connection_value) each(create_response_from_buffer) each(add_response_header)  \
            each(queue_response) each(destroy_response) each(get_connection_info)                  \
                each(suspend_connection) each(resume_connection)                                   \
                    each(basic_auth_get_username_password)

struct http_library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define DECLARE(name) __typeof__(MHD_##name) *name;
    HTTP_LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
};

MUST_CHECK struct error *http_library_load(struct http_library *ret);
