#include "cli/events/options.h"

#include <ctype.h>

#include "analysis/events/tally.h"
#include "base/parse.h"
#include "cli/group_options.h"
#include "plan/providers.h"
#include "system/published/guid.h"

#define DEFAULT_MAX_FRAMES 128

void event_request_deinit(struct event_request *request)
{
    input_deinit(&request->input);
    group_request_deinit(&request->grouping);
    event_filter_deinit(&request->filter);
    vector_deinit(&request->listing.fields);
}

static struct short_text guid_of(const char *provider)
{
    struct kt_guid guid = guid_of_provider(provider);
    return guid_format(&guid);
}

static struct error *option_provider(const char *text, void *target)
{
    struct event_filter *filter = target;
    AUTO_VECTOR struct text_vector items = {0};
    TRY(parse_name_list(text, &filter->arena, &items));
    vector_for_each (item, &items) {
        CLEANUP(provider_requests_deinit) struct provider_requests parsed = {0};
        TRY(provider_requests_add(&parsed, *item));
        const struct provider_request *request = parsed.items;
        struct kt_guid guid;
        const char *name = guid_parse(request->name, &guid)
                               ? arena_copy_text(&filter->arena, guid_format(&guid).text)
                               : arena_copy_text(&filter->arena, request->name);
        vector_push(&filter->providers,
                    {name, request->rule.level, request->rule.any, request->rule.all});
    }
    return NULL;
}

static struct error *option_fields(const char *text, void *target)
{
    struct event_request *request = target;
    return parse_name_list(text, &request->filter.arena, &request->listing.fields);
}

static struct error *option_max_frames(const char *text, void *target)
{
    struct event_request *request = target;
    request->has_max_frames = true;
    return parse_count(text, &request->listing.max_frames);
}

static struct error *option_level(const char *text, void *target)
{
    uint64_t *level = target;
    if (isdigit((unsigned char)*text))
        return parse_count(text, level);
    unsigned named;
    TRY(parse_choice(text, level_names, LEVEL_LIMIT, &named));
    *level = named;
    return NULL;
}

static struct error *option_keywords(const char *text, void *target)
{
    uint64_t mask;
    if (!parse_integer(text, 10, &mask))
        return error_usage("'%s' is no mask of keywords; give up to 64 bits, such as 0x3", text);
    *(uint64_t *)target |= mask;
    return NULL;
}

static struct error *check_request(struct event_request *request, struct operands operands)
{
    struct input *input = &request->input;
    if (request->session && (operands.count || input->path))
        return error_usage("--follow reads a session, not a file; leave one of them out");
    if (!group_request_is_empty(&request->grouping) && (request->summary || request->activities))
        return error_usage("--%s has a table of its own, and takes no --by, --value or "
                           "--histogram; leave it out, and use --by event",
                           request->summary ? "summary" : "activities");
    TRY(check_filter(&input->filter));
    TRY(output_check(&request->output));
    if (request->session) {
        audience_make_private(&request->output.audience);
        return NULL;
    }
    TRY(choose_trace(operands, &input->path));
    return output_add_input(&request->output, input->path);
}

struct error *event_request_parse(struct event_request *request, int count, char **arguments)
{
    struct event_filter *filter = &request->filter;
    filter->guid_of = guid_of;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options,
        {"summary", 0, NULL, "Count the events of each name", option_flag, &request->summary},
        {"activities", 0, NULL, "Show how long activities took, from start to stop", option_flag,
         &request->activities});
    add_group_options(
        &options, &request->grouping,
        "Group by fields, event, provider, process, thread, pool, pid, tid, cpu or function");
    add_options(
        &options,
        {"value", 0, "FIELD", "What --by sums and ranks, in place of the duration", option_text,
         &request->grouping.value},
        {"follow", 'f', "SESSION", "Read a running session, until it stops or Ctrl-C", option_text,
         &request->session},
        {"provider", 0, "NAME,...",
         "Only these providers: NAME[:LEVEL[:ANY[:ALL]]] as for record, with * and ? in names",
         option_provider, filter},
        {"level", 0, "LEVEL",
         "Only this level and graver: critical, error, warning, info or verbose", option_level,
         &filter->level},
        {"keywords", 0, "MASK", "Only events with any of these bits", option_keywords,
         &filter->keywords});
    add_event_filter_options(&options, filter);
    add_options(
        &options,
        {"fields", 0, "NAME,...", "Show only these fields; in CSV, each in its own column",
         option_fields, request},
        {"details", 0, NULL, "Show the process, thread, level and keywords too", option_flag,
         &request->listing.with_details},
        {"no-stacks", 0, NULL, "Leave stacks out", option_flag, &request->listing.no_stacks},
        {"max-frames", 0, "N",
         "Show only the innermost N frames of a stack; 0 shows all (text and workbooks: 128)",
         option_max_frames, request},
        {"lost", 0, NULL, "List losses in every format, as kerntide:lost; text always has them",
         option_flag, &request->with_losses});
    add_input_options(&options, &request->input, &request->output);
    // Only samples have sources.
    vector_for_each (option, &options)
        option->help = option->target == &request->input.filter.source ? NULL : option->help;
    add_output_options(&options, &request->output);
    struct operands operands;
    TRY(parse_options(&events_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    enum output_format format = request->output.format;
    if (!request->has_max_frames && (format == FORMAT_TEXT || format == FORMAT_XLSX))
        request->listing.max_frames = DEFAULT_MAX_FRAMES;
    return check_request(request, operands);
}
