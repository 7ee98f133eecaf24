#include "plan/xperf/logger.h"

#include "base/text.h"
#include "plan/wprp/compile.h"
#include "plan/xperf/names.h"

static const struct place command_line = {"the command line", 1};

void xperf_logger_deinit(struct xperf_logger *logger)
{
    vector_deinit(&logger->on);
    vector_deinit(&logger->stackwalk);
    vector_deinit(&logger->sampled);
}

// Scripts join lists that may be empty, so an extra '+' is allowed.
static void split(const char *list, struct arena *arena, struct text_vector *ret)
{
    char *rest = arena_copy_text(arena, list);
    for (const char *name; (name = strsep(&rest, "+"));)
        if (*name)
            vector_push(ret, name);
}

// Xperf has the keywords before the level, and --provider has them after it.
static struct error *add_provider(struct compiler *compiler, const char *text)
{
    char *rest = arena_copy_text(&compiler->arena, text);
    const char *name = strsep(&rest, ":"), *keywords = strsep(&rest, ":");
    const char *level = strsep(&rest, ":");
    if (rest && *rest)
        omit(compiler, OMITTED_EVENTS, "setting", rest,
             "a provider's events are recorded without stacks or other extras");
    AUTO_FREE char *native = keywords ? text_format("%s:%s:%s", name, level ?: "", keywords) : NULL;
    return provider_requests_add(&compiler->plan->providers, native ?: name);
}

static struct error *turn_on(struct compiler *compiler, const struct xperf_logger *logger,
                             const char *name, struct xperf_names *flags)
{
    if (xperf_add_flags(name, &compiler->arena, flags))
        return NULL;
    if (strpbrk(name, ".-:*"))
        return add_provider(compiler, name);
    AUTO_FREE char *near = xperf_suggest_flags(name);
    if (!near && logger->has_own_name)
        return add_provider(compiler, name);
    struct error *err = error_usage("'%s' is no kernel flag or group", name);
    return near ? error_advice(err, "did you mean %s? For a provider, write '*%s'", near, name)
                : error_advice(err,
                               "give some such as PROC_THREAD+LOADER+PROFILE, or for a provider, "
                               "'*%s'",
                               name);
}

// As in <Keywords><Keyword Value="Loader"/></Keywords>, without those that mean nothing here.
static const struct element *make_list(struct compiler *compiler, const char *tag, const char *part,
                                       const struct xperf_names *names)
{
    struct arena *arena = &compiler->arena;
    const struct element **items = arena_allocate(arena, (names->count + 1) * sizeof(void *));
    struct element list = {arena_format(arena, "%ss", tag), command_line, .children = {items}};
    vector_for_each (name, names) {
        if (!name->in_profile) {
            omit(compiler, OMITTED_EVENTS, part, name->name, NULL);
            continue;
        }
        struct attribute value = {"Value", name->in_profile, command_line};
        struct element item = {tag, command_line, {arena_copy(arena, &value, sizeof(value)), 1}};
        items[list.children.count++] = arena_copy(arena, &item, sizeof(item));
    }
    return arena_copy(arena, &list, sizeof(list));
}

static struct error *find_events(struct compiler *compiler, const char *list,
                                 struct xperf_names *ret)
{
    AUTO_VECTOR struct text_vector names = {0};
    split(list, &compiler->arena, &names);
    vector_for_each (name, &names)
        TRY(xperf_find_event(*name, vector_slot(ret, ret->count)));
    return NULL;
}

static struct error *in_flag(const char *flag, struct error *err)
{
    return err ? error_context(err, "%s", flag) : NULL;
}

static struct error *add_events(struct compiler *compiler, const struct xperf_logger *logger)
{
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct xperf_names flags = {0};
    AUTO_VECTOR struct xperf_names stacks = {0};
    vector_for_each (list, &logger->on)
        split(*list, &compiler->arena, &names);
    vector_for_each (name, &names)
        TRY(in_flag("-on", turn_on(compiler, logger, *name, &flags)));
    vector_for_each (list, &logger->stackwalk)
        TRY(in_flag("-stackwalk", find_events(compiler, *list, &stacks)));

    bool samples_sources = logger->sampled.count || compiler->plan->pmu.sampled.count;
    vector_for_each (flag, &flags)
        if (text_equal(flag->name, "PMC_PROFILE") && !samples_sources)
            return error_usage("PMC_PROFILE has no source to sample on; add -PmcProfile SOURCE,... "
                               "with those that -pmcsources lists");
    if (samples_sources)
        xperf_add_flags("PMC_PROFILE", &compiler->arena, &flags);

    const struct element *lists[] = {make_list(compiler, "Keyword", "keyword", &flags),
                                     make_list(compiler, "Stack", "stacks", &stacks)};
    return compile_system_provider(
        compiler, &(struct element){"SystemProvider", command_line, .children = {lists, 2}});
}

static struct error *add_counted(struct compiler *compiler, const struct xperf_logger *logger)
{
    struct pmu_requests *pmu = &compiler->plan->pmu;
    AUTO_VECTOR struct xperf_names events = {0};
    TRY(pmu_requests_parse_counted(pmu, logger->counted));
    if (logger->counted_on)
        TRY(find_events(compiler, logger->counted_on, &events));
    vector_for_each (event, &events) {
        const char *native = event->in_profile ? linux_event(event->in_profile) : NULL;
        if (!native)
            return error_usage("counters cannot be read on %s here; give CSWITCH, INTERRUPT, DPC, "
                               "or a tracepoint as SUBSYSTEM:EVENT",
                               event->name);
        TRY(pmu_requests_count_on(pmu, native));
    }
    return NULL;
}

static struct error *add_sampled(struct plan *plan, const char *list)
{
    CLEANUP(pmu_requests_deinit) struct pmu_requests listed = {0};
    TRY(pmu_requests_parse_sampled(&listed, list));
    vector_for_each (request, &listed.sampled) {
        if (same_name(request->source, "Timer") && !request->interval)
            plan_add_timer(plan);
        else
            pmu_requests_sample(&plan->pmu, request->source, request->interval);
    }
    return NULL;
}

struct error *plan_add_xperf_logger(struct plan *plan, const struct xperf_logger *logger,
                                    uint64_t *ret_circular_size)
{
    CLEANUP(compiler_deinit) struct compiler compiler;
    compiler_init(&compiler, plan);
    TRY(add_events(&compiler, logger));
    if (logger->counted)
        TRY(in_flag("-Pmc", add_counted(&compiler, logger)));
    vector_for_each (list, &logger->sampled)
        TRY(in_flag("-PmcProfile", add_sampled(plan, *list)));
    if (plan_is_empty(plan))
        return error_usage("-on: none of that can be recorded here; add some such as PROFILE or "
                           "CSWITCH, which -providers K lists");
    vector_push(&compiler.collectors,
                {"xperf", plan_needs_kernel(plan), logger->buffer_space, logger->max_file_size,
                 logger->is_circular ? FILE_CIRCULAR : FILE_SEQUENTIAL});
    *ret_circular_size = 0;
    compiler_finish(&compiler, logger->in_memory ? LOGGING_MEMORY : LOGGING_FILE,
                    ret_circular_size);
    return NULL;
}
