#include <errno.h>
#include <signal.h>

#include "analysis/accounts.h"
#include "analysis/events/activities.h"
#include "analysis/events/tally.h"
#include "analysis/withhold/withhold.h"
#include "cli/events/following.h"
#include "cli/events/listing.h"
#include "cli/events/options.h"
#include "session/protocol.h"

#define DEFAULT_TEXT_UNMATCHED 10

struct reading {
    struct event_request request;
    struct answer answer;
    struct event_feed feed;
    struct following following;
    bool is_filtered, is_listing, pairs_activities;
    bool stopped_early;     // By our own choice, so the rest of the trace is not missing.
    uint64_t first_live_ns; // Of the first event that a session sent.
    uint64_t seen, selected, awaited_stops;

    struct activity_pairing pairing;
    struct activity_times times;
    struct event_tally tally;
    struct event_listing listing;
    struct event_frames stack;
    bool withholds, masks; // What the filters leave out; and among that, some threads.
    struct event_mask mask;
    size_t judged_threads;
};

static void reading_deinit(struct reading *reading)
{
    event_mask_deinit(&reading->mask);
    vector_deinit(&reading->stack);
    event_listing_deinit(&reading->listing);
    vector_deinit(&reading->tally);
    activity_times_deinit(&reading->times);
    activity_pairing_deinit(&reading->pairing);
    following_deinit(&reading->following);
    event_feed_deinit(&reading->feed);
    answer_deinit(&reading->answer);
    event_request_deinit(&reading->request);
}

static struct error *open_file(struct reading *reading)
{
    struct input *input = &reading->request.input;
    struct trace_reader *reader;
    TRY(trace_opener_start(&input->opener));
    TRY(trace_opener_open(&input->opener, input->path, &reader));
    event_feed_init(&reading->feed, reader);
    // An activity may start long before --from, or stop long after --to.
    reading->pairs_activities &= event_store_has_activities(&reading->feed.store);
    if (!reading->pairs_activities)
        event_feed_skip_to(&reading->feed, input->filter.from_ns);
    return NULL;
}

// Past --to, only the stops of selected activities are of interest.
static bool is_past_the_end(const struct reading *reading, uint64_t time_ns)
{
    const struct sample_filter *where = &reading->request.input.filter;
    return where->has_to && time_ns >= where->to_ns && !reading->awaited_stops;
}

static struct error *wait_for_session(struct reading *reading, bool *ret_go_on)
{
    struct event_listing *listing = &reading->listing;
    *ret_go_on =
        event_listing_flush(listing) && !is_past_the_end(reading, reading->feed.checkpoint_end_ns);
    if (!*ret_go_on)
        return NULL;
    TRY(following_wait(&reading->following, listing->file ? fileno(listing->file) : -1));
    reading->stopped_early = reading->following.was_interrupted;
    if (reading->following.has_lost_output)
        listing->failure = EPIPE;
    *ret_go_on = !listing->failure;
    return NULL;
}

// Returns whether the event is selected, now that its duration is known.
static bool pair_activity(struct reading *reading, struct event_entry *entry, bool is_selected)
{
    const struct event_request *request = &reading->request;
    struct activity_end start,
        end = activity_end_of(&reading->pairing, entry->event, entry->thread);
    if (entry->event->type->opcode == OPCODE_START) {
        end.is_selected = is_selected;
        activity_start(&reading->pairing, &end);
        reading->awaited_stops += is_selected && request->activities;
        return is_selected && !request->has_slower_than;
    }
    entry->has_duration = activity_stop(&reading->pairing, &end, &start);
    entry->duration_ns = entry->has_duration ? activity_duration_ns(&start, &end) : 0;
    reading->awaited_stops -= entry->has_duration && start.is_selected && request->activities;
    if (request->has_slower_than && entry->duration_ns <= request->slower_than_ns)
        return false;
    if (request->activities && (is_selected || (entry->has_duration && start.is_selected)))
        activity_times_add(&reading->times, entry->has_duration ? &start : NULL, &end);
    return is_selected;
}

// A session brings new threads at any time.
static const struct stream_event *mask_event(struct reading *reading,
                                             const struct stream_event *event)
{
    while (reading->judged_threads < reading->feed.names.threads.count) {
        const struct event_thread *thread =
            &reading->feed.names.threads.items[reading->judged_threads++];
        if (filter_allows_ids(&reading->request.input.filter, thread->process->pid, thread->tid))
            event_mask_admit(&reading->mask, thread->process->pid, thread->tid, thread->name);
    }
    return event_mask_apply(&reading->mask, event);
}

// Returns false once there is no use in going on.
static inline bool take_event(struct reading *reading)
{
    struct event_request *request = &reading->request;
    const struct stream_event *event = reading->feed.event;
    struct event_entry entry = {event, &reading->feed.names.threads.items[event->context.thread]};
    bool is_selected = true;
    if (!reading->seen++)
        reading->first_live_ns = request->session ? event->context.time_ns : 0;
    if (reading->is_filtered) {
        if (is_past_the_end(reading, event->context.time_ns))
            return false;
        is_selected = event_filter_allows(&request->filter, event, entry.thread) &&
                      (event->type->opcode || !request->has_slower_than);
    }
    if (event->type->opcode && reading->pairs_activities)
        is_selected = pair_activity(reading, &entry, is_selected);
    if (!is_selected)
        return true;
    reading->selected++;
    if (!reading->is_listing) {
        event_tally_add(&reading->tally, event);
        return true;
    }
    if (reading->masks)
        entry.event = event = mask_event(reading, event);
    if (event->context.stack && !request->no_stacks) {
        event_names_stack(&reading->feed.names, &event->context, &reading->stack);
        entry.stack = &reading->stack;
    }
    return event_listing_add(&reading->listing, &entry) && reading->selected != request->output.top;
}

static bool take_loss(struct reading *reading)
{
    const struct event_request *request = &reading->request;
    const struct trace_incident *loss = &reading->feed.loss;
    const struct event_thread *thread = &reading->feed.names.threads.items[loss->thread];
    bool is_shown = reading->is_listing &&
                    (request->with_losses || request->output.format == FORMAT_TEXT) &&
                    event_filter_allows_loss(&request->filter, loss, thread);
    return !is_shown || event_listing_add_loss(&reading->listing, loss, thread);
}

static struct error *read_events(struct reading *reading)
{
    for (bool go_on = true; go_on;) {
        enum feed_step step = event_feed_next(&reading->feed);
        if (step == FEED_EVENT)
            go_on = take_event(reading);
        else if (step == FEED_LOSS)
            go_on = take_loss(reading);
        else if (step == FEED_WAITING)
            TRY(wait_for_session(reading, &go_on));
        else
            return NULL;
    }
    reading->stopped_early = true;
    return NULL;
}

static void add_reading_warnings(struct reading *reading, const struct trace_state *state)
{
    const struct event_request *request = &reading->request;
    const struct event_feed *feed = &reading->feed;
    struct answer *answer = &reading->answer;
    bool saw_all = !reading->stopped_early && !feed->skipped_chunks;
    if (!request->session)
        add_ending_warnings(state, answer);
    add_event_loss_warnings(state, saw_all ? feed->store.count : UNKNOWN_EVENT_COUNT, answer);
    vector_for_each (incident, &feed->incidents) {
        if (incident->kind != INCIDENT_NOTE || text_starts_with(incident->text, FOLLOWER_CUT_OFF))
            continue;
        answer_warn(answer, "%s", reading->withholds ? NOTES_WITHHELD : incident->text);
        if (reading->withholds)
            break;
    }
    if (feed->stream.malformed_events)
        answer_warn(answer, "%s event%s could not be decoded, because the trace is malformed",
                    format_count(feed->stream.malformed_events).text,
                    plural(feed->stream.malformed_events));

    if (!feed->store.types.count && !reading->seen) {
        answer_warn(answer,
                    "there are no events; record some with --provider NAME or --trace NAME%s",
                    request->session ? "" : ", or see the samples with kerntide report");
        return;
    }
    size_t known_warnings = answer->warnings.count;
    // These suggest the names of any process's events.
    if (!reading->masks) {
        event_filter_warn_of_names(&request->filter, &feed->store, answer);
        vector_for_each (name, &request->listing.fields)
            warn_of_unknown_field(*name, &feed->store, answer);
    }
    if (answer->warnings.count > known_warnings)
        return;
    if (!reading->selected && reading->is_filtered)
        answer_warn(answer, "no event passes the filters; kerntide events --summary shows what "
                            "there is");
    else if (request->activities && !reading->times.kinds.count)
        answer_warn(answer, "there are no activities; a program marks them with KT_START and "
                            "KT_STOP");
}

static void add_tables(struct reading *reading, const struct trace_state *state)
{
    const struct event_request *request = &reading->request;
    const struct sample_filter *where = &request->input.filter;
    struct answer *answer = &reading->answer;
    uint64_t end_ns = minimum(state->duration_ns, where->has_to ? where->to_ns : UINT64_MAX);
    uint64_t span_ns = end_ns - minimum(end_ns, maximum(where->from_ns, reading->first_live_ns));
    uint64_t lost = count_lost_events(state->incidents, state->incident_count);
    answer_headline(answer, "%s event%s%s in %s; %s lost", format_count(reading->selected).text,
                    plural(reading->selected), reading->is_filtered ? " selected" : "",
                    format_duration(span_ns).text, format_count(lost).text);
    if (request->summary) {
        add_event_summary(&reading->tally, &reading->feed.store, span_ns, answer);
        table_truncate(answer->main_table, output_row_limit(&request->output, 0));
    }
    if (!request->activities)
        return;
    add_activity_tables(&reading->times, &reading->pairing, answer);
    table_truncate(answer->main_table, output_row_limit(&request->output, 0));
    table_truncate(*vector_last(&answer->tables),
                   output_row_limit(&request->output, DEFAULT_TEXT_UNMATCHED));
    if (lost && reading->times.kinds.count)
        answer_warn(answer,
                    "where an id is used again, a start and a stop on either side of a loss "
                    "may not belong together");
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(reading_deinit) struct reading reading = {.following = FOLLOWING_NONE};
    struct event_request *request = &reading.request;
    TRY(event_request_parse(request, count, arguments));
    reading.is_filtered = !event_filter_is_empty(&request->filter) || request->has_slower_than;
    reading.is_listing = !request->summary && !request->activities;
    reading.pairs_activities =
        reading.is_listing || request->activities || request->has_slower_than;
    reading.withholds =
        output_is_for_sending(&request->output) && filter_limits_events(&request->input.filter);
    reading.masks = reading.withholds && filter_names_tasks(&request->input.filter);
    signal(SIGPIPE, SIG_IGN);
    TRY(request->session ? following_init(&reading.following, request->session, &reading.feed)
                         : open_file(&reading));
    if (reading.is_listing)
        TRY(event_listing_open(&reading.listing, &request->output, &request->listing,
                               &reading.answer));
    TRY(read_events(&reading));

    struct trace_state state = event_feed_state(&reading.feed);
    if (!reading.is_listing)
        add_tables(&reading, &state);
    add_reading_warnings(&reading, &state);
    TRY(reading.is_listing ? event_listing_close(&reading.listing)
                           : output_answer(&request->output, &reading.answer));
    return request->session && !reading.stopped_early ? following_check_ending(&reading.following)
                                                      : NULL;
}

const struct cli_command events_command = {
    .name = "events",
    .summary = "List or count the events of programs and the kernel",
    .usage = "[TRACE | --follow SESSION] [OPTIONS]",
    .description =
        "Lists events in order of time: the seconds into the trace, the CPU, the thread,\n"
        "pid/tid, PROVIDER:EVENT and its fields. The stop of an activity shows how long it\n"
        "took, and a line with *** shows where events were lost.",
    .examples = "  kerntide events\n"
                "  kerntide events --summary\n"
                "  kerntide events --event ReadDone --where 'bytes>=4096' --format jsonl\n"
                "  kerntide events --activities --provider Acme.Storage\n"
                "  kerntide events --follow web --level warning\n",
    .run = run,
};
