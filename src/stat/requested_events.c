#include "stat/requested_events.h"

#include <strings.h>

#include "base/text.h"
#include "plan/pmu/requests.h"

static void add_event(struct requested_events *list, const char *name, unsigned group)
{
    vector_for_each (event, &list->events)
        if (event->group == group && strcasecmp(event->name, name) == 0)
            return;
    vector_push(&list->events, {name, group});
}

// False if a name is missing.
static bool add_events(struct requested_events *list, const char *names, unsigned group,
                       const char *modifiers)
{
    CLEANUP(pmu_requests_deinit) struct pmu_requests parsed = {0};
    bool is_whole = succeeds(pmu_requests_parse_counted(&parsed, names));
    vector_for_each (name, &parsed.counted) {
        bool needs_colon =
            *modifiers && !(*name)[pmu_name_stem_length(*name)] && !text_ends_with(*name, "/");
        add_event(list,
                  arena_format(&list->arena, "%s%s%s", *name, needs_colon ? ":" : "", modifiers),
                  group);
    }
    return is_whole;
}

static struct error *refuse_braces(const char *text)
{
    return error_usage("'%s' is not a list of sources and groups; give one such as "
                       "'{cycles,instructions}:u,page-faults'",
                       text);
}

struct error *requested_events_parse(struct requested_events *list, const char *text)
{
    if (strchr(text, '@'))
        return error_usage("a count has no interval or event, as '%s' gives; leave out the @, or "
                           "use kerntide record",
                           text);
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy; rest;) {
        char *names = rest;
        const char *modifiers = "";
        unsigned group = 0;
        if (*rest == '{') {
            group = ++list->group_count;
            names = strsep(&rest, "}") + 1;
            const char *after = strsep(&rest, ",");
            if (!after || (*after && *after != ':'))
                return refuse_braces(text);
            modifiers = after + (*after == ':');
            if (*after && (!*modifiers || modifiers[strspn(modifiers, "ukp")]))
                return error_usage("'%s' is not a modifier of a group; choose from u, k and p",
                                   modifiers);
        } else if ((rest = strstr(rest, ",{"))) {
            *rest++ = '\0';
        }
        if (strpbrk(names, "{}"))
            return refuse_braces(text);
        if (!add_events(list, names, group, modifiers))
            return error_usage("'%s' lacks a name; give a list such as cycles,instructions", text);
    }
    return NULL;
}

void requested_events_deinit(struct requested_events *list)
{
    vector_deinit(&list->events);
    arena_deinit(&list->arena);
}
