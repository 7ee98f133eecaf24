#include "serve/http_request.h"

#include <arpa/inet.h>
#include <libdeflate.h>

#include "base/text.h"

#define FASTEST_COMPRESSION 1
#define TEXT_TYPE "text/plain; charset=utf-8"
#define BEARER "Bearer "

static const char *header(const struct http_request *request, const char *name)
{
    return request->library->lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_request_parameter(const struct http_request *request, const char *name)
{
    return request->library->lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND,
                                                     name);
}

bool http_request_check_form(const struct http_request *request, const char *method,
                             struct http_reply *reply)
{
    if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD))
        http_refuse(reply, HTTP_METHOD_NOT_ALLOWED, "kerntide answers only GET and HEAD");
    else if (header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) ||
             !text_equal(header(request, MHD_HTTP_HEADER_CONTENT_LENGTH) ?: "0", "0"))
        http_refuse(reply, HTTP_CONTENT_TOO_LARGE, "kerntide takes no body; leave it out");
    return reply->status == HTTP_OK;
}

// Whether no name server had a say in where the request went. Browsers always send the header.
static bool is_fixed_host(const char *host)
{
    if (!host)
        return true;
    bool has_brackets = *host == '[';
    host += has_brackets;
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(host, has_brackets ? "]" : ":"), host);
    return strcasecmp(name, "localhost") == 0 ||
           inet_pton(has_brackets ? AF_INET6 : AF_INET, name, &(struct in6_addr){0}) == 1;
}

// `go tool pprof` can send only the user and password of its URL.
static bool has_token(const struct http_request *request, const struct token *token)
{
    const char *credentials = header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (credentials && strncasecmp(credentials, BEARER, strlen(BEARER)) == 0) {
        credentials += strlen(BEARER);
        return token_matches(token, credentials + strspn(credentials, " "));
    }
    AUTO_FREE char *password = NULL;
    AUTO_FREE char *user =
        request->library->basic_auth_get_username_password(request->connection, &password);
    return token_matches(token, password && *password ? password : user);
}

static void describe_site(const struct http_site *site, const char *path, struct http_reply *reply)
{
    buffer_append_text(&reply->body, "This is kerntide, which answers GET");
    for (size_t i = 0; i < site->route_count; i++)
        buffer_printf(&reply->body, "%s %s", i ? "," : "", site->routes[i].path);
    if (!text_equal(path, "/")) {
        reply->status = HTTP_NOT_FOUND;
        if (site->not_found_advice)
            buffer_printf(&reply->body, "; %s", site->not_found_advice);
    }
    buffer_append_text(&reply->body, "\n");
}

const struct http_route *http_request_find_route(const struct http_request *request,
                                                 const struct http_site *site, const char *path,
                                                 struct http_reply *reply)
{
    if (site->checks_host && !is_fixed_host(header(request, MHD_HTTP_HEADER_HOST))) {
        http_refuse(reply, HTTP_FORBIDDEN,
                    "a server without a token answers only under an IP address or localhost; use "
                    "one in the URL, or start the session with --token-file");
        return NULL;
    }
    if (site->token && !has_token(request, site->token)) {
        http_refuse(reply, HTTP_UNAUTHORIZED,
                    "the token is missing or wrong; send what is in the file that kerntide start "
                    "named, as a bearer token or as the password");
        return NULL;
    }
    for (size_t i = 0; i < site->route_count; i++)
        if (text_equal(path, site->routes[i].path))
            return &site->routes[i];
    describe_site(site, path, reply);
    return NULL;
}

// "gzip;q=0" is a refusal.
static bool accepts_gzip(const char *encodings)
{
    const char *gzip = encodings ? strcasestr(encodings, "gzip") : NULL;
    const char *weight = gzip ? memchr(gzip, '=', strcspn(gzip, ",")) : NULL;
    return gzip && (!weight || strtod(weight + 1, NULL) > 0);
}

static bool compress_body(struct buffer *body)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_COMPRESSION);
    if (!compressor)
        return false;
    struct buffer packed = {0};
    vector_reserve(&packed, libdeflate_gzip_compress_bound(compressor, body->count));
    packed.count = libdeflate_gzip_compress(compressor, buffer_text(body), body->count,
                                            packed.items, packed.capacity);
    libdeflate_free_compressor(compressor);
    vector_deinit(body);
    *body = packed;
    return true;
}

static void add_refusal_headers(const struct http_library *library, struct MHD_Response *response,
                                enum http_status status)
{
    // Without this, pprof shows the status and not the reason.
    library->add_response_header(response, "X-Go-Pprof", "1");
    if (status == HTTP_METHOD_NOT_ALLOWED)
        library->add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    if (status == HTTP_TOO_MANY_REQUESTS)
        library->add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (status == HTTP_UNAUTHORIZED)
        library->add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                                     "Basic realm=\"kerntide\", Bearer realm=\"kerntide\"");
}

bool http_request_send(const struct http_request *request, const struct http_route *route,
                       struct http_reply *reply)
{
    const struct http_library *library = request->library;
    if (reply->status != HTTP_OK)
        route = NULL;
    bool is_gzipped = route && !route->file_name &&
                      accepts_gzip(header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING)) &&
                      compress_body(&reply->body);
    char *body = buffer_text(&reply->body);
    struct MHD_Response *response =
        library->create_response_from_buffer(reply->body.count, body, MHD_RESPMEM_MUST_FREE);
    reply->body = (struct buffer){0};
    if (!response) {
        free(body);
        return false;
    }
    library->add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                 route ? route->type : TEXT_TYPE);
    library->add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (is_gzipped)
        library->add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    if (route && route->file_name) {
        AUTO_FREE char *disposition = text_format("attachment; filename=\"%s\"", route->file_name);
        library->add_response_header(response, MHD_HTTP_HEADER_CONTENT_DISPOSITION, disposition);
    }
    if (reply->status != HTTP_OK)
        add_refusal_headers(library, response, reply->status);
    enum MHD_Result result = library->queue_response(request->connection, reply->status, response);
    library->destroy_response(response);
    return result == MHD_YES;
}
