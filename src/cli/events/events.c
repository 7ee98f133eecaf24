#include <errno.h>
#include <signal.h>

#include "analysis/accounts.h"
#include "analysis/events/activities.h"
#include "analysis/events/tally.h"
#include "analysis/withhold/withhold.h"
#include "base/memory.h"
#include "cli/events/following.h"
#include "cli/events/grouping.h"
#include "cli/events/listing.h"
#include "cli/events/options.h"
#include "select/events.h"
#include "session/protocol.h"

#define DEFAULT_TEXT_UNMATCHED 10

struct reading {
    struct event_request request;
    struct answer answer;
    struct selected_events events;
    struct following following;
    bool is_filtered, is_listing, is_grouping;
    bool stopped_early; // By our own choice, so the rest of the trace is not missing.
    uint64_t selected;

    struct activity_times times;
    struct event_tally tally;
    struct row_groups groups;
    struct event_listing listing;
    struct stack_frames stack;
    bool withholds, masks; // What the filters leave out; and among that, some threads.
    uint32_t judged_threads;
};

static void reading_deinit(struct reading *reading)
{
    vector_deinit(&reading->stack);
    event_listing_deinit(&reading->listing);
    vector_deinit(&reading->tally);
    activity_times_deinit(&reading->times);
    following_deinit(&reading->following);
    selected_events_deinit(&reading->events);
    answer_deinit(&reading->answer);
    row_groups_deinit(&reading->groups);
    event_request_deinit(&reading->request);
}

// A session brings new threads at any time.
static void admit_selected_threads(struct reading *reading)
{
    const struct input *input = &reading->request.input;
    for (; reading->masks && reading->judged_threads < input->model->threads.count;
         reading->judged_threads++) {
        struct thread_names names = model_thread_names(input->model, reading->judged_threads);
        if (selection_has_thread(&input->selection, reading->judged_threads))
            event_mask_admit(input->model->mask, names.pid, names.tid, names.thread);
    }
}

static struct error *open_events(struct reading *reading)
{
    const struct event_request *request = &reading->request;
    struct input *input = &reading->request.input;
    if (request->session) {
        input->model = model_create_live();
        TRY(following_init(&reading->following, request->session, input->model,
                           &reading->events.feed));
    } else {
        struct trace_reader *reader;
        TRY(trace_opener_start(&input->opener));
        TRY(trace_opener_open(&input->opener, input->path, &reader));
        input->model = model_create(reader, 0);
    }
    TRY(selection_init(&input->selection, input->model, &input->filter));
    unsigned narrows = input->selection.narrows & NARROWS_EVENTS;
    reading->is_filtered = narrows || !event_filter_is_empty(&request->filter);
    reading->withholds = output_is_for_sending(&request->output) && narrows;
    reading->masks = reading->withholds && narrows & NARROWS_TASKS;
    if (reading->masks)
        input->model->mask = allocate(1, sizeof(struct event_mask));
    admit_selected_threads(reading);
    selected_events_init(&reading->events, &input->selection, &request->filter,
                         request->activities    ? EVENTS_WITH_WHOLE_ACTIVITIES
                         : reading->is_grouping ? event_grouping_needs(request)
                         : reading->is_listing  ? EVENTS_WITH_DURATIONS
                                                : 0);
    return NULL;
}

static struct error *wait_for_session(struct reading *reading, bool *ret_go_on)
{
    struct event_listing *listing = &reading->listing;
    const struct model *model = reading->request.input.model;
    *ret_go_on = event_listing_flush(listing) &&
                 !selected_events_are_over(&reading->events, model->checkpoint_end_ns);
    if (!*ret_go_on)
        return NULL;
    TRY(following_wait(&reading->following, listing->file ? fileno(listing->file) : -1));
    admit_selected_threads(reading);
    reading->stopped_early = reading->following.was_interrupted;
    if (reading->following.has_lost_output)
        listing->failure = EPIPE;
    *ret_go_on = !listing->failure;
    return NULL;
}

// Returns false once there is no use in going on.
static inline bool take_event(struct reading *reading)
{
    struct event_request *request = &reading->request;
    struct event_feed *feed = &reading->events.feed;
    const struct stream_event *event = feed->event;
    if (request->activities && event->type->opcode == OPCODE_STOP)
        activity_times_add(&reading->times, feed->start, &feed->end);
    if (reading->events.is_left_out)
        return true;
    reading->selected++;
    if (!reading->is_listing) {
        event_tally_add(&reading->tally, event);
        return true;
    }
    struct thread_names thread = model_thread_names(feed->model, event->context.thread);
    struct event_entry entry = {event, &thread};
    entry.has_duration = event->type->opcode && event_feed_duration(feed, &entry.duration_ns);
    if (event->context.stack && !request->no_stacks) {
        model_list_frames(feed->model, event->context.stack, event->context.ending,
                          &reading->stack);
        entry.stack = &reading->stack;
    }
    return event_listing_add(&reading->listing, &entry) && reading->selected != request->output.top;
}

static bool take_loss(struct reading *reading)
{
    const struct event_request *request = &reading->request;
    const struct event_feed *feed = &reading->events.feed;
    struct thread_names thread = model_thread_names(feed->model, (uint32_t)feed->loss.thread);
    bool is_shown =
        reading->is_listing && (request->with_losses || request->output.format == FORMAT_TEXT);
    return !is_shown || event_listing_add_loss(&reading->listing, &feed->loss, &thread);
}

static struct error *read_events(struct reading *reading)
{
    bool go_on = true;
    for (enum feed_step step;
         go_on && (step = selected_events_next(&reading->events)) != FEED_END;) {
        if (step == FEED_EVENT)
            go_on = take_event(reading);
        else if (step == FEED_LOSS)
            go_on = take_loss(reading);
        else
            TRY(wait_for_session(reading, &go_on));
    }
    reading->stopped_early |= !go_on || reading->events.stopped_early;
    return NULL;
}

static void add_reading_warnings(struct reading *reading)
{
    const struct event_request *request = &reading->request;
    const struct event_feed *feed = &reading->events.feed;
    const struct model *model = feed->model;
    struct answer *answer = &reading->answer;
    bool saw_all = !reading->stopped_early && !feed->skipped_chunks;
    if (!request->session)
        add_ending_warnings(model, answer);
    add_event_loss_warnings(model, saw_all ? feed->loaded_events : UNKNOWN_EVENT_COUNT, answer);
    vector_for_each (incident, &model->incidents) {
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

    if (!model->events.types.count && !feed->loaded_events) {
        answer_warn(answer,
                    "there are no events; record some with --provider NAME or --trace NAME%s",
                    request->session ? "" : ", or see the samples with kerntide report");
        return;
    }
    size_t known_warnings = answer->warnings.count;
    // These suggest the names of any process's events.
    if (!reading->masks) {
        event_filter_warn_of_names(&request->filter, &model->events, answer);
        vector_for_each (name, &request->listing.fields)
            warn_of_unknown_field(*name, &model->events, answer);
    }
    if (answer->warnings.count > known_warnings)
        return;
    if (reading->is_grouping)
        add_event_group_warnings(&reading->groups, request, &reading->events, answer);
    if (!reading->selected && reading->is_filtered)
        answer_warn(answer, "no event passes the filters; kerntide events --summary shows what "
                            "there is");
    else if (request->activities && !reading->times.kinds.count)
        answer_warn(answer, "there are no activities; a program marks them with KT_START and "
                            "KT_STOP");
}

static void add_tables(struct reading *reading)
{
    const struct event_request *request = &reading->request;
    const struct selection *selection = &request->input.selection;
    const struct event_feed *feed = &reading->events.feed;
    const struct model *model = feed->model;
    struct answer *answer = &reading->answer;
    uint64_t span_ns = selection_overlap_ns(selection, feed->first_live_ns, model->duration_ns);
    uint64_t lost = count_lost_events(model->incidents.items, model->incidents.count);
    add_within_headline(selection, answer);
    answer_headline(answer, "%s event%s%s in %s; %s lost", format_count(reading->selected).text,
                    plural(reading->selected), reading->is_filtered ? " selected" : "",
                    format_duration(span_ns).text, format_count(lost).text);
    if (request->summary) {
        add_event_summary(&reading->tally, &model->events, span_ns, answer);
        table_truncate(answer->main_table, output_row_limit(&request->output, 0));
    }
    if (!request->activities)
        return;
    add_activity_tables(&reading->times, &feed->pairing, answer);
    table_truncate(answer->main_table, output_row_limit(&request->output, 0));
    table_truncate(*vector_last(&answer->tables),
                   output_row_limit(&request->output, DEFAULT_TEXT_UNMATCHED));
    if (lost && reading->times.kinds.count)
        answer_warn(answer,
                    "where an id is used again, a start and a stop on either side of a loss "
                    "may not belong together");
}

static struct error *group_events(struct reading *reading)
{
    struct row_groups *groups = &reading->groups;
    TRY(event_groups_init(groups, &reading->request, &reading->events));
    bool go_on = true;
    while (go_on && row_groups_read(groups) == ROW_PAUSE)
        TRY(wait_for_session(reading, &go_on));
    reading->stopped_early |= !go_on || reading->events.stopped_early;
    reading->selected = groups->row_count + groups->left_out_count;
    add_event_groups(groups, &reading->request, &reading->events, &reading->answer);
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(reading_deinit) struct reading reading = {.following = FOLLOWING_NONE};
    struct event_request *request = &reading.request;
    TRY(event_request_parse(request, count, arguments));
    reading.is_grouping = !group_request_is_empty(&request->grouping);
    reading.is_listing = !reading.is_grouping && !request->summary && !request->activities;
    signal(SIGPIPE, SIG_IGN);
    TRY(open_events(&reading));
    if (reading.is_listing)
        TRY(event_listing_open(&reading.listing, &request->output, &request->listing,
                               &reading.answer));
    TRY(reading.is_grouping ? group_events(&reading) : read_events(&reading));

    if (request->summary || request->activities)
        add_tables(&reading);
    add_reading_warnings(&reading);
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
                "  kerntide events --event file_read --by path --histogram\n"
                "  kerntide events --event ReadDone --where 'bytes>=4096' --format jsonl\n"
                "  kerntide events --activities --provider Acme.Storage\n"
                "  kerntide events --follow web --level warning\n",
    .run = run,
};
