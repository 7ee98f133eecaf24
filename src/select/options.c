#include "select/options.h"

#include "base/parse.h"

static struct error *option_mode(const char *text, void *target)
{
    AUTO_FREE char *list = text_copy(text);
    char *rest = list;
    for (const char *name; (name = strsep(&rest, ","));) {
        unsigned mode;
        TRY(parse_choice(name, mode_names, MODE_NOT_SAMPLED, &mode));
        ((struct filter *)target)->modes |= 1U << mode;
    }
    return NULL;
}

static struct error *parse_time(const char *text, uint64_t *ret_ns, bool *ret_counts_back,
                                struct clock_time *ret_clock)
{
    *ret_ns = 0;
    *ret_counts_back = *text == '-';
    *ret_clock = (struct clock_time){0};
    return looks_like_clock_time(text) ? clock_time_parse(text, ret_clock)
                                       : parse_duration(text + *ret_counts_back, ret_ns);
}

static struct error *option_from(const char *text, void *target)
{
    struct filter *filter = target;
    return parse_time(arena_copy_text(&filter->arena, text), &filter->from_ns,
                      &filter->from_counts_back, &filter->from_clock);
}

static struct error *option_to(const char *text, void *target)
{
    struct filter *filter = target;
    filter->has_to = !looks_like_clock_time(text);
    return parse_time(arena_copy_text(&filter->arena, text), &filter->to_ns,
                      &filter->to_counts_back, &filter->to_clock);
}

static struct error *option_process(const char *text, void *target)
{
    struct filter *filter = target;
    return parse_name_list(text, &filter->arena, &filter->processes);
}

static struct error *option_thread(const char *text, void *target)
{
    struct filter *filter = target;
    return parse_name_list(text, &filter->arena, &filter->threads);
}

static struct error *option_within(const char *text, void *target)
{
    return filter_add_within(target, text);
}

void add_name_and_time_options(struct cli_options *options, struct filter *filter)
{
    add_options(
        options,
        {"process", 0, "NAME,...",
         "Only the processes of these names or patterns; NAME:PID is one program of one",
         option_process, filter},
        {"thread", 0, "NAME,...",
         "Only the threads of these names or patterns; NAME:TID is one name of one", option_thread,
         filter},
        {"within", 0, "'NAME [> TIME]'",
         "Only what threads did during these activities or probe passes, or the slow ones",
         option_within, filter},
        {"from", 0, "TIME",
         "Only from this time: 1.5s into the trace, -10s from its end, or 14:05 on the clock",
         option_from, filter},
        {"to", 0, "TIME", "Only up to this time", option_to, filter});
}

void add_filter_options(struct cli_options *options, struct filter *filter)
{
    add_name_and_time_options(options, filter);
    add_options(
        options, {"pid", 0, "PID,...", "Only these processes", option_id_list, &filter->pids},
        {"tid", 0, "TID,...", "Only these threads", option_id_list, &filter->tids},
        {"cpu", 'C', "CPU,...", "Only these CPUs, such as 0,2-3", option_id_list, &filter->cpus},
        {"mode", 0, "MODE,...", "Only user, kernel or idle time", option_mode, filter},
        {"source", 0, "NAME",
         "Only this source's samples; or in their place, blocked time (blocked) or the stacks of "
         "events (PROVIDER:EVENT)",
         option_text, &filter->source});
}

static struct error *option_event(const char *text, void *target)
{
    struct event_filter *filter = target;
    return parse_name_list(text, &filter->arena, &filter->events);
}

static struct error *option_where(const char *text, void *target)
{
    return event_filter_add_condition(target, text);
}

static struct error *option_slower_than(const char *text, void *target)
{
    struct event_filter *filter = target;
    filter->has_slower_than = true;
    return parse_duration(text, &filter->slower_than_ns);
}

static struct error *option_search(const char *text, void *target)
{
    return event_filter_add_words(target, text);
}

void add_event_filter_options(struct cli_options *options, struct event_filter *filter)
{
    add_options(
        options,
        {"event", 'e', "NAME,...", "Only these events: NAME or PROVIDER:NAME, with * and ?",
         option_event, filter},
        {"where", 0, "CONDITION",
         "Only where a field is = != < <= > >= a value, or ~ a pattern; repeat it for more",
         option_where, filter},
        {"search", 0, "WORDS",
         "Only those with each word in their name, their thread's or a field, in any letter case",
         option_search, filter},
        {"slower-than", 0, "TIME",
         "Only the activities, calls, requests and probe passes that took longer",
         option_slower_than, filter});
}
