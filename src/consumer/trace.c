#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/memory.h"
#include "base/name_pattern.h"
#include "base/text.h"
#include "consumer/errors.h"
#include "consumer/event.h"
#include "model/event_feed.h"
#include "os/clock.h"
#include "os/file.h"
#include "session/protocol.h"
#include "trace/activity_pairing.h"
#include "trace_file/input_file.h"

struct name_pattern {
    const char *provider, *name;
};

enum verdict {
    UNJUDGED,
    SELECTED,
    UNSELECTED,
};

struct kt_trace {
    struct model *model;
    struct event_feed feed;
    const char *name;
    int session_fd;
    struct error *failure;
    bool is_over, has_selection;

    uint64_t from_ns, to_ns;
    VECTOR(struct name_pattern) patterns;
    VECTOR(uint8_t) verdicts; // By type.

    struct kt_trace_event event;
    struct loss_event loss;
    struct event_extras extras;
    struct arena arena;
};

static struct kt_trace *trace_create(struct model *model, const char *name, int session_fd)
{
    struct kt_trace *trace = allocate(1, sizeof(*trace));
    trace->name = arena_copy_text(&trace->arena, name);
    trace->session_fd = session_fd;
    trace->to_ns = UINT64_MAX;
    trace->model = model;
    event_feed_init(&trace->feed, model, true);
    trace->event = (struct kt_trace_event){NULL, model, &trace->extras};
    return trace;
}

struct kt_trace_error *kt_trace_open(const char *path, struct kt_trace **ret)
{
    *ret = NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct trace_reader *reader = NULL;
    struct error *err = fd < 0 ? error_system(errno, "cannot open %s", path)
                               : trace_reader_create(fd, path, &reader);
    if (err)
        return public_error(err);
    *ret = trace_create(model_create(reader, 0), path, -1);
    return NULL;
}

struct kt_trace_error *kt_trace_follow(const char *session, struct kt_trace **ret)
{
    *ret = NULL;
    int fd;
    struct error *err = session_follow(session, &(struct stall_watch){0}, &fd);
    if (err)
        return public_error(err);
    *ret = trace_create(model_create_live(), session, fd);
    return NULL;
}

void kt_trace_close(struct kt_trace *trace)
{
    if (!trace)
        return;
    event_feed_deinit(&trace->feed);
    cleanup_descriptor(&trace->session_fd);
    error_destroy(trace->failure);
    vector_deinit(&trace->patterns);
    vector_deinit(&trace->verdicts);
    model_destroy(trace->model);
    event_extras_deinit(&trace->extras);
    arena_deinit(&trace->arena);
    free(trace);
}

void kt_trace_select(struct kt_trace *trace, const char *provider, const char *name)
{
    vector_push(&trace->patterns, {arena_copy_text(&trace->arena, provider ?: "*"),
                                   arena_copy_text(&trace->arena, name ?: "*")});
    trace->verdicts.count = 0;
    trace->has_selection = true;
}

void kt_trace_select_time(struct kt_trace *trace, uint64_t from_ns, uint64_t to_ns)
{
    trace->from_ns = from_ns;
    trace->to_ns = to_ns;
    trace->has_selection = true;
    event_feed_skip_to(&trace->feed, from_ns);
}

static bool is_selected(struct kt_trace *trace, const struct stream_event *event)
{
    uint8_t *verdict = vector_slot(&trace->verdicts, event->type_id);
    if (*verdict == UNJUDGED) {
        *verdict = trace->patterns.count ? UNSELECTED : SELECTED;
        vector_for_each (pattern, &trace->patterns)
            if (name_matches(pattern->provider, event->type->provider) &&
                name_matches(pattern->name, event->type->name))
                *verdict = SELECTED;
    }
    return *verdict == SELECTED && event->context.time_ns >= trace->from_ns;
}

// Why events may be missing that no loss accounts for, or NULL.
static struct error *check_ending(const struct kt_trace *trace, bool read_to_end)
{
    const struct model *model = trace->model;
    struct short_text time = format_duration(model->duration_ns);
    if (model_health(model).damaged_parts || trace->feed.stream.malformed_events)
        return error_failure("%s is damaged, so events or names are missing; kerntide info says "
                             "where",
                             trace->name);
    vector_for_each (incident, &trace->model->incidents)
        if (incident->kind == INCIDENT_DAMAGE_DROPPED)
            return error_failure("%s is a copy of a damaged trace, so events or names may be "
                                 "missing; find an intact one",
                                 trace->name);
    if (!read_to_end)
        return NULL;
    if (model->is_live && !model->has_end)
        return error_failure("session %s broke off at %s: it was cancelled or killed, or this "
                             "reader fell too far behind; see kerntide sessions",
                             trace->name, time.text);
    if (!model->has_end)
        return error_failure("%s is unfinished: the recorder was killed or still runs, or the file "
                             "was cut short; this was its first %s",
                             trace->name, time.text);
    if (model->end.reason == END_SIZE_LIMIT || model->end.reason == END_WRITE_FAILED)
        return error_failure("the recording of %s stopped early, at its size limit or because the "
                             "disk was full; give it more room",
                             trace->name);
    return NULL;
}

static void finish(struct kt_trace *trace, bool read_to_end)
{
    trace->failure = trace->failure ?: check_ending(trace, read_to_end);
    trace->is_over = true;
}

// Returns false if nothing came in time. A `*deadline_ns` of 0 is set on the first call.
static bool receive(struct kt_trace *trace, int timeout_ms, uint64_t *deadline_ns)
{
    if (timeout_ms >= 0) {
        uint64_t now_ns = clock_now_ns();
        // A busy session must not keep a caller that selects little of it waiting for ever.
        if (*deadline_ns && now_ns >= *deadline_ns)
            return false;
        *deadline_ns = *deadline_ns ?: now_ns + (uint64_t)timeout_ms * NS_PER_MS;
        timeout_ms = (int)((*deadline_ns - now_ns + NS_PER_MS - 1) / NS_PER_MS);
    }
    if (poll(&(struct pollfd){trace->session_fd, POLLIN}, 1, timeout_ms) <= 0)
        return false;
    trace->failure = event_feed_read(&trace->feed, trace->model, trace->session_fd, trace->name);
    if (trace->failure)
        event_feed_stop(&trace->feed);
    return true;
}

enum kt_trace_step kt_trace_next(struct kt_trace *trace, int timeout_ms,
                                 const struct kt_trace_event **ret)
{
    struct event_feed *feed = &trace->feed;
    *ret = &trace->event;
    for (uint64_t deadline_ns = 0; !trace->is_over;) {
        enum feed_step step = event_feed_next(feed);
        trace->event.has_duration = false;
        if (step == FEED_EVENT ? feed->event->type->is_context
                               : step == FEED_LOSS && feed->loss.is_context)
            continue;
        if (step == FEED_EVENT) {
            const struct stream_event *event = trace->event.raw = feed->event;
            trace->event.has_duration =
                event->type->opcode && event_feed_duration(feed, &trace->event.duration_ns);
            if (!trace->has_selection)
                return KT_TRACE_EVENT;
            if (event->context.time_ns >= trace->to_ns)
                finish(trace, false);
            else if (is_selected(trace, event))
                return KT_TRACE_EVENT;
        } else if (step == FEED_LOSS) {
            trace->event.raw = loss_as_event(&feed->loss, &trace->loss);
            if (feed->loss.time_ns + feed->loss.span_ns >= trace->from_ns &&
                feed->loss.time_ns < trace->to_ns)
                return KT_TRACE_LOSS;
        } else if (step == FEED_END) {
            finish(trace, true);
        } else if (!receive(trace, timeout_ms, &deadline_ns)) {
            *ret = NULL;
            return KT_TRACE_AGAIN;
        }
    }
    *ret = NULL;
    return trace->failure ? KT_TRACE_BROKEN : KT_TRACE_END;
}

const struct kt_trace_error *kt_trace_failure(const struct kt_trace *trace)
{
    return trace->is_over ? public_error(trace->failure) : NULL;
}

int kt_trace_descriptor(const struct kt_trace *trace)
{
    return trace->session_fd;
}

uint64_t kt_trace_lost_events(const struct kt_trace *trace)
{
    return count_lost_events(trace->model->incidents.items, trace->model->incidents.count);
}

uint64_t kt_trace_start_unix_ns(const struct kt_trace *trace)
{
    return model_number_property(trace->model, "start_unix_ns", 0);
}
