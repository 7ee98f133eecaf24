#include "serve/reply.h"

#include "base/text.h"
#include "render/escape.h"

void http_refuse(struct http_reply *reply, enum http_status status, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    reply->status = status;
    reply->body.count = 0;
    escape_for_terminal(&reply->body, text);
    buffer_append_text(&reply->body, "\n");
}
