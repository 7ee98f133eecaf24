#include <signal.h>

#include "analysis/absence.h"
#include "analysis/accounts.h"
#include "analysis/events/activities.h"
#include "analysis/events/tally.h"
#include "analysis/withhold/withhold.h"
#include "cli/events/following.h"
#include "cli/events/options.h"
#include "cli/group_options.h"
#include "render/events/lines.h"
#include "render/events/sheet.h"
#include "tables/event_groups.h"

#define DEFAULT_TEXT_UNMATCHED 10

struct reading {
    struct event_request request;
    struct answer answer;
    struct selected_events events;
    struct following following;
    bool is_filtered, is_listing, is_grouping;
    bool stopped_early; // We chose to stop, so the rest of the trace is not missing.
    bool has_paused, has_ended;
    uint64_t selected, limit;
    struct row_cursor *listed; // The answer's rows, if it is a listing.
    struct error *failure;     // The error that ended the followed session.
    FILE *file;                // The listing's output file, if any.

    struct activity_times times;
    struct event_tally tally;
    struct row_groups groups;
};

static void reading_deinit(struct reading *reading)
{
    error_destroy(reading->failure);
    vector_deinit(&reading->tally);
    activity_times_deinit(&reading->times);
    following_deinit(&reading->following);
    selected_events_deinit(&reading->events);
    answer_deinit(&reading->answer);
    row_groups_deinit(&reading->groups);
    event_request_deinit(&reading->request);
}

// A session brings new threads at any time.
static void withhold_from_session(struct event_request *request)
{
    if (output_is_for_sending(&request->output))
        withhold_from_live_model(request->input.model, &request->input.selection);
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
    if (request->session)
        withhold_from_session(&reading->request);
    else
        output_withhold(&request->output, input->model, &input->selection);
    selected_events_init(
        &reading->events, &input->selection, &request->filter,
        request->activities ? EVENTS_WITH_WHOLE_ACTIVITIES
        : reading->is_grouping
            ? event_grouping_needs(input->model, &request->filter, &request->grouping)
        : reading->is_listing ? EVENTS_WITH_DURATIONS
                              : 0);
    return NULL;
}

static void add_reading_warnings(struct reading *reading)
{
    const struct event_request *request = &reading->request;
    const struct event_feed *feed = &reading->events.feed;
    const struct model *model = feed->model;
    struct answer *answer = &reading->answer;
    bool saw_all = !reading->stopped_early && !feed->skipped_chunks;
    // A session's notes have all come only now.
    if (request->session)
        output_withhold(&request->output, request->input.model, &request->input.selection);
    else
        add_ending_warnings(model, answer);
    add_event_loss_warnings(model, saw_all ? feed->loaded_events : UNKNOWN_EVENT_COUNT, answer);
    vector_for_each (incident, &model->incidents)
        if (incident->kind == INCIDENT_NOTE && !text_starts_with(incident->text, FOLLOWER_CUT_OFF))
            answer_warn(answer, "%s", incident->text);
    if (feed->stream.malformed_events)
        answer_warn(answer, "%s event%s could not be decoded, because the trace is malformed",
                    format_count(feed->stream.malformed_events).text,
                    plural(feed->stream.malformed_events));

    if (!model->event_types.by_id.count && !feed->loaded_events) {
        AUTO_FREE char *advice = absence_advice(
            model, request->session ? "record some with --provider NAME or --trace NAME"
                                    : "record some with --provider NAME or --trace NAME, or see "
                                      "the samples with kerntide report");
        answer_warn(answer, "there are no events; %s", advice);
        return;
    }
    size_t known_warnings = answer->warnings.count;
    // These warnings can suggest the name of any process's event, which a mask may forbid.
    if (!model->mask || model->mask->admits_unlisted) {
        event_filter_warn_of_names(&request->filter, &model->event_types, answer);
        vector_for_each (name, &request->listing.fields)
            if (!text_equal(*name, DURATION_FIELD))
                warn_of_unknown_field(*name, &model->event_types, answer);
    }
    if (answer->warnings.count > known_warnings)
        return;
    if (reading->is_grouping)
        add_event_group_warnings(&reading->groups, &request->grouping, &reading->events, answer);
    if (!reading->selected && reading->is_filtered)
        answer_warn(answer, "no event passes the filters; kerntide events --summary shows what "
                            "there is");
    else if (request->activities && !reading->times.kinds.count)
        answer_warn(answer, "there are no activities; a program marks them with KT_START and "
                            "KT_STOP");
}

// False if there is no use in going on.
static bool wait_for_session(struct reading *reading)
{
    struct following *following = &reading->following;
    reading->has_paused = false;
    if (selected_events_are_over(&reading->events, following->model->checkpoint_end_ns))
        return false;
    reading->failure = following_wait(following, reading->file ? fileno(reading->file) : -1);
    withhold_from_session(&reading->request);
    reading->stopped_early = following->was_interrupted;
    return !reading->failure && !following->has_lost_output;
}

static enum feed_step end_reading(struct reading *reading, bool is_early)
{
    reading->stopped_early |= is_early || reading->events.stopped_early;
    reading->has_ended = true;
    if (reading->listed)
        reading->listed->error = take_pointer(reading->failure);
    if (reading->listed && !reading->following.has_lost_output)
        add_reading_warnings(reading);
    return FEED_END;
}

// The next event or loss to show. It gives FEED_WAITING before each wait for a session.
static inline enum feed_step read_next(void *context)
{
    struct reading *reading = context;
    const struct event_request *request = &reading->request;
    const struct event_feed *feed = &reading->events.feed;
    if (reading->selected == reading->limit || (reading->has_paused && !wait_for_session(reading)))
        return end_reading(reading, true);
    for (;;) {
        enum feed_step step = selected_events_next(&reading->events);
        if (step == FEED_EVENT) {
            if (request->activities && feed->event->type->opcode == OPCODE_STOP)
                activity_times_add(&reading->times, feed->start, &feed->end);
            if (reading->events.is_left_out)
                continue;
            reading->selected++;
            return step;
        }
        reading->has_paused = step == FEED_WAITING;
        if (step != FEED_LOSS || request->with_losses || request->output.format == FORMAT_TEXT)
            return step == FEED_END ? end_reading(reading, false) : step;
    }
}

static struct error *list_events(struct reading *reading)
{
    const struct output *output = &reading->request.output;
    struct answer *answer = &reading->answer;
    enum listing_shape shape = output->format == FORMAT_XLSX  ? LISTING_BARE
                               : output->format == FORMAT_CSV ? LISTING_FLAT
                                                              : LISTING_NESTED;
    struct event_listing *listing = event_listing_create(&reading->request.listing, shape,
                                                         &reading->events.feed, read_next, reading);
    reading->listed = &listing->rows;
    if (output->format == FORMAT_XLSX) {
        CLEANUP(row_cursor_destroyp) struct row_cursor *source = &listing->rows;
        (void)source; // The variable only frees the rows once the sheet has been written.
        struct row_cursor *sheet;
        TRY(event_sheet_create(listing, &sheet));
        answer_add_stream(answer, "events", sheet);
        return output_answer(output, answer);
    }
    answer_add_stream(answer, "events", &listing->rows)->is_compact = true;
    TRY(output_open(output, &reading->file));
    if (output->format == FORMAT_TEXT)
        render_event_lines(listing, reading->file);
    else
        output_render(output, answer, reading->file);
    TRY(output_close(output, reading->file));
    TRY(answer_take_error(answer));
    output_warnings(answer);
    return NULL;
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
        add_event_summary(&reading->tally, &model->event_types, span_ns, answer);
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

static void group_events(struct reading *reading)
{
    struct row_groups *groups = &reading->groups;
    bool goes_on = true;
    while (goes_on && row_groups_read(groups) == ROW_PAUSE)
        goes_on = wait_for_session(reading);
    end_reading(reading, !goes_on);
    reading->selected = groups->row_count + groups->left_out_count;
    const struct event_request *request = &reading->request;
    add_event_group_headlines(groups, &request->grouping, &reading->events, &reading->answer);
    add_groups(groups, &request->grouping, FIGURES_AS_THEY_ARE, &request->output, &reading->answer);
}

static struct error *count_events(struct reading *reading)
{
    if (reading->is_grouping) {
        TRY(event_groups_init(&reading->groups, &reading->request.grouping, &reading->events));
        group_events(reading);
    } else {
        for (enum feed_step step; (step = read_next(reading)) != FEED_END;)
            if (step == FEED_EVENT)
                event_tally_add(&reading->tally, reading->events.feed.event);
    }
    TRY(take_pointer(reading->failure));
    if (reading->request.summary || reading->request.activities)
        add_tables(reading);
    add_reading_warnings(reading);
    return output_answer(&reading->request.output, &reading->answer);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(reading_deinit) struct reading reading = {.following = FOLLOWING_NONE};
    struct event_request *request = &reading.request;
    TRY(event_request_parse(request, count, arguments));
    reading.is_grouping = !group_request_is_empty(&request->grouping);
    reading.is_listing = !reading.is_grouping && !request->summary && !request->activities;
    reading.limit = reading.is_listing && request->output.top ? request->output.top : UINT64_MAX;
    signal(SIGPIPE, SIG_IGN);
    TRY(open_events(&reading));
    TRY(reading.is_listing ? list_events(&reading) : count_events(&reading));
    bool saw_the_end = request->session && reading.has_ended && !reading.stopped_early;
    return saw_the_end ? following_check_ending(&reading.following) : NULL;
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
