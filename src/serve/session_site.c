#include "serve/session_site.h"

#include <errno.h>

#include "base/numbers.h"
#include "os/file.h"
#include "serve/profile.h"

#define DEFAULT_PROFILE_SECONDS 30
#define PROFILE_TYPE "application/octet-stream"

// As in Go, anything but a whole number above zero means the default.
static uint64_t parse_seconds(const char *text)
{
    const char *digits = text ? text + (*text == '+') : "";
    bool is_number = !digits[strspn(digits, "0123456789")];
    return (is_number ? strtoull(digits, NULL, 10) : 0) ?: DEFAULT_PROFILE_SECONDS;
}

static void take_profile(void *window, struct http_reply *reply)
{
    struct error *err = profile_take(window, &reply->body);
    if (err)
        http_refuse(reply, HTTP_UNAVAILABLE, "%s", err->message);
    error_destroy(err);
}

static void defer_profile(struct session_site *site, bool is_of_blocked_time,
                          struct http_request *request, struct http_reply *reply)
{
    uint64_t wanted = parse_seconds(http_request_parameter(request, "seconds"));
    if (wanted > MAX_PROFILE_SECONDS)
        http_refuse(reply, HTTP_BAD_REQUEST,
                    "a profile lasts at most %d seconds; ask for fewer, or use kerntide save",
                    MAX_PROFILE_SECONDS);
    else
        http_request_defer(request, reply, take_profile,
                           &(struct profile_window){&site->session, wanted * NS_PER_SECOND,
                                                    is_of_blocked_time, site->only_own_processes});
}

static void answer_profile(void *context, struct http_request *request, struct http_reply *reply)
{
    struct session_site *site = context;
    if (site->options.has_samples)
        defer_profile(site, false, request, reply);
    else
        http_refuse(reply, HTTP_NOT_FOUND,
                    "session %s takes no samples; start it with a target, such as -p PID or -a",
                    site->session.name);
}

static void answer_blocked(void *context, struct http_request *request, struct http_reply *reply)
{
    struct session_site *site = context;
    if (site->options.has_waits)
        defer_profile(site, true, request, reply);
    else
        http_refuse(reply, HTTP_NOT_FOUND,
                    "session %s records no waits; start it with --profile waits too",
                    site->session.name);
}

static void answer_metrics(void *context, struct http_request *request, struct http_reply *reply)
{
    struct session_site *site = context;
    session_metrics_write(&site->metrics, site->only_own_processes,
                          http_server_refusals(site->server), &reply->body);
}

static const struct http_route routes[] = {
    {PROFILE_PATH, answer_profile, PROFILE_TYPE, "profile"},
    {BLOCKED_PATH, answer_blocked, PROFILE_TYPE, "blocked"},
    {METRICS_PATH, answer_metrics, EXPOSITION_TYPE},
};

// The session's name is ours, so a token of that name is a killed server's.
static struct error *make_own_token(struct session_site *site)
{
    AUTO_FREE char *folder = file_read_link("%s", descriptor_path(site->session.directory_fd).text);
    site->token_path = text_format("%s/%s.token", folder, site->session.name);
    unlink(site->token_path);
    TRY(token_create(site->token_path, &site->token));
    return transient_file_init(&site->token_file, site->token_path)
               ? NULL
               : error_system(errno, "cannot keep the token in %s", site->token_path);
}

static struct error *guard(struct session_site *site, bool reaches_others)
{
    enum socket_reach reach = site->listener.reach;
    if (site->options.token_path) {
        site->token_path = text_copy(site->options.token_path);
        return token_read_or_create(site->token_path, &site->token);
    }
    if (reach == REACH_NETWORK || (reach == REACH_MACHINE && reaches_others))
        return make_own_token(site);
    site->only_own_processes = reach == REACH_MACHINE;
    return NULL;
}

struct error *session_site_init(struct session_site *site, struct session_site_options options)
{
    *site = (struct session_site){options, SESSION_NONE};
    TRY(session_init(&site->session, options.session_name));
    // From here on, the recorder's answers tell its state.
    site->session.record.state = SESSION_RECORDING;
    bool counters_reach_others;
    TRY(session_metrics_init(&site->metrics, &site->session, options.counter_paths,
                             &counters_reach_others));
    TRY(listening_socket_init(&site->listener, options.address));
    AUTO_CLOSE int fd = site->listener.fd;
    TRY(guard(site, options.reaches_others || counters_reach_others));
    return http_server_create(
        take_descriptor(&fd),
        (struct http_site){routes, ARRAY_COUNT(routes), site,
                           site->token_path ? &site->token : NULL, site->only_own_processes,
                           "turn Go's other profiles off in the scraper's configuration"},
        &site->server);
}

void session_site_deinit(struct session_site *site)
{
    if (!site->options.session_name)
        return;
    http_server_destroyp(&site->server);
    listening_socket_deinit(&site->listener);
    transient_file_deinit(&site->token_file);
    free(site->token_path);
    session_metrics_deinit(&site->metrics);
    session_deinit(&site->session);
}
