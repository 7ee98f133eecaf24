#include "cli/counters/listen.h"

#include "capture/target/signals.h"
#include "cli/messages.h"
#include "counters/absence.h"
#include "os/clock.h"
#include "serve/address.h"
#include "serve/exposition.h"
#include "serve/http.h"

#define LONGEST_WAIT_NS (3600 * NS_PER_SECOND)

struct exporter {
    struct counter_query *query;
    struct exposition exposition;
    struct listening_socket listener;
    struct http_server *server;
};

static void exporter_deinit(struct exporter *exporter)
{
    http_server_destroyp(&exporter->server);
    listening_socket_deinit(&exporter->listener);
    exposition_deinit(&exporter->exposition);
    counter_query_destroyp(&exporter->query);
}

static void scrape(void *context, struct http_request *request, struct http_reply *reply)
{
    struct exporter *exporter = context;
    const struct counter_collection *collection = counter_query_collect(exporter->query);
    exposition_write(&exporter->exposition, collection, &reply->body);
    vector_for_each (warning, &collection->warnings)
        say_warning("%s", *warning);
    vector_for_each (warning, &exporter->exposition.warnings)
        say_warning("%s", *warning);
    exporter->exposition.warnings.count = 0;
}

static struct error *check_request(const struct counters_request *request)
{
    const struct display_request *display = &request->display;
    if (request->input)
        return error_usage("--listen serves this machine's counters; leave out --input");
    if (request->interval_ns || request->count)
        return error_usage("with --listen, counters are read at each scrape; leave out --interval "
                           "and --count, and set scrape_interval in Prometheus");
    if (display->output.path || display->output.format != FORMAT_TEXT || display->output.has_top ||
        display->pdh_separator || display->rows || display->summary || display->clock)
        return error_usage("--listen prints no table; leave out the options that shape one");
    if (!request->list.paths.count)
        return error_usage(
            "no counter is named; give a path such as '\\Processor(*)\\*', or '\\*(*)\\*' "
            "for all of them");
    return NULL;
}

// An exporter is often started before the programs that it is about.
static struct error *check_path(const char *path, bool waits)
{
    struct counter_absence absence;
    TRY(check_counter_absence(path, &absence));
    if (absence.is_likely_typo && !waits)
        return error_advice(absence.reason, "if its program has yet to start, add --wait");
    if (absence.reason)
        say_warning("waiting for %s", absence.reason->message);
    error_destroy(absence.reason);
    return NULL;
}

static void run_server(struct http_server *server, struct signals *signals, uint64_t duration_ns)
{
    uint64_t end_ns = duration_ns ? clock_now_ns() + duration_ns : UINT64_MAX;
    for (uint64_t now_ns; !signals->stop_signal && (now_ns = clock_now_ns()) < end_ns;) {
        http_server_run(server, signals->fd,
                        (int)(minimum(end_ns - now_ns, LONGEST_WAIT_NS) / NS_PER_MS) + 1);
        signals_read(signals);
    }
}

struct error *serve_counters(const struct counters_request *request, const char *address)
{
    TRY(check_request(request));
    const struct text_vector *paths = &request->list.paths;
    CLEANUP(exporter_deinit) struct exporter exporter = {0};
    vector_for_each (path, paths)
        TRY(check_path(*path, request->waits) ?: exposition_add_path(&exporter.exposition, *path));
    TRY(counter_query_create(paths->items, paths->count,
                             &(struct counter_query_options){.forgets = true}, &exporter.query));

    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    struct listening_socket *listener = &exporter.listener;
    TRY(listening_socket_init(listener, address));
    static const struct http_route route = {METRICS_PATH, scrape, EXPOSITION_TYPE};
    TRY(http_server_create(listener->fd, (struct http_site){&route, 1, &exporter},
                           &exporter.server));
    // A first scrape reports any problem with the counters now, while the user is watching.
    struct http_reply first = {0};
    scrape(&exporter, NULL, &first);
    vector_deinit(&first.body);
    if (listener->reach == REACH_NETWORK)
        say_warning("whoever can reach %s can read these counters, with no password; give only a "
                    "port to keep them on this machine",
                    listener->address);
    AUTO_FREE char *place = listening_socket_describe(listener, METRICS_PATH);
    say("serving %s", place);
    run_server(exporter.server, &signals, request->duration_ns);
    return NULL;
}
