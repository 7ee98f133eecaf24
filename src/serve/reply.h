// The reply to an HTTP request.
#pragma once

#include "base/bytes.h"

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_UNAVAILABLE = 503,
};

struct http_reply {
    enum http_status status;
    struct buffer body;
};

// The body becomes one line of text: the cause, then the next step.
PRINTF_LIKE(3)
void http_refuse(struct http_reply *reply, enum http_status status, const char *format, ...);
