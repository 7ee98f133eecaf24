// A HardwareCounter, and the sources that a MicroArchitecturalConfig defines for it.
#include "base/numbers.h"
#include "base/text.h"
#include "plan/wprp/compile.h"

#define MAX_INTERVAL UINT32_MAX
#define TIMER_NAMES "Timer TimerFixed 0 36" // With their ids.
#define TIMER_UNIT_NS 100
#define MIN_TIMER_INTERVAL (10 * NS_PER_US / TIMER_UNIT_NS) // The kernel's shortest period.
#define MAX_TIMER_INTERVAL (NS_PER_SECOND / TIMER_UNIT_NS)
#define EXTENDED_BITS_DIGITS 8

static struct error *read_cpu_number(const struct element *sources, const char *name, int *ret)
{
    uint64_t number = UINT64_MAX;
    TRY(element_number(sources, name, 0, UINT16_MAX, &number));
    *ret = number == UINT64_MAX ? CPU_ANY : (int)number;
    return NULL;
}

static struct error *read_cpu(const struct element *sources, struct arena *arena,
                              struct cpu_identity *ret)
{
    TRY(element_required_text(sources, "Architecture", &ret->vendor));
    ret->vendor = arena_copy_text(arena, ret->vendor);
    TRY(read_cpu_number(sources, "Family", &ret->family));
    TRY(read_cpu_number(sources, "Model", &ret->model));
    return read_cpu_number(sources, "Stepping", &ret->stepping);
}

// A byte each for the counter mask, invert, any thread and edge detect.
static struct error *read_extended_bits(const struct element *source, struct pmu_definition *ret)
{
    const char *text = element_text(source, "ExtendedBits");
    if (!text)
        return NULL;
    const char *digits = text + (strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
    unsigned long bits = strtoul(digits, NULL, 16);
    if (strspn(digits, "0123456789abcdefABCDEF") != EXTENDED_BITS_DIGITS ||
        digits[EXTENDED_BITS_DIGITS] || bits & 0xfefefe)
        return error_at(
            source->place,
            "ExtendedBits '%s' is not four bytes in hexadecimal; give the counter "
            "mask, then 00 or 01 for each of invert, any thread and edge, as in 01000100",
            text);
    ret->counter_mask = (uint32_t)(bits >> 24);
    ret->invert = bits >> 16 & 1;
    ret->any_thread = bits >> 8 & 1;
    ret->edge = bits & 1;
    return NULL;
}

static struct error *define_source(struct compiler *compiler, const struct element *source,
                                   struct cpu_identity cpu)
{
    struct pmu_requests *pmu = &compiler->plan->pmu;
    struct pmu_definition definition = {.cpu = cpu};
    const char *name, *event_text;
    uint64_t event = 0, unit_mask = 0;
    omit_others(compiler, source, "Name Event Unit Interval ExtendedBits Persist", "");
    TRY(element_required_text(source, "Name", &name));
    TRY(element_required_text(source, "Event", &event_text));
    TRY(element_number(source, "Event", 0, UINT16_MAX, &event));
    TRY(element_number(source, "Unit", 0, UINT8_MAX, &unit_mask));
    TRY(element_number(source, "Interval", 1, MAX_INTERVAL, &definition.interval));
    TRY(element_flag(source, "Persist", &definition.persist));
    TRY(read_extended_bits(source, &definition));
    definition.name = arena_copy_text(&pmu->arena, name);
    definition.origin = arena_format(&pmu->arena, "%s:%u", source->place.path, source->place.line);
    definition.event = (uint32_t)event;
    definition.unit_mask = (uint32_t)unit_mask;
    vector_push(&pmu->additions.definitions, definition);
    return NULL;
}

static struct error *define_sources(struct compiler *compiler, const struct element *config)
{
    omit_others(compiler, config, "Name Strict", "ProfileSources");
    vector_for_each (sources, &config->children) {
        if (!element_is(*sources, "ProfileSources"))
            continue;
        omit_others(compiler, *sources, "Architecture Family Model Stepping", "ProfileSource");
        struct cpu_identity cpu;
        TRY(read_cpu(*sources, &compiler->plan->pmu.arena, &cpu));
        vector_for_each (source, &(*sources)->children)
            if (element_is(*source, "ProfileSource"))
                TRY(define_source(compiler, *source, cpu));
    }
    return NULL;
}

struct counter_context {
    struct compiler *compiler;
    struct pmu_catalog *catalog;
    enum omission_kind if_missing;
};

// Windows has sources, under names of its own, that depend on the CPU. So a name that means nothing
// here is not a mistake in the file: it is listed as left out, and NULL is returned.
static const struct pmu_event *find_source(struct counter_context *context, const char *part,
                                           const char *name)
{
    const struct pmu_event *source;
    struct error *refusal = pmu_catalog_find(context->catalog, name, &source);
    if (!refusal)
        return source;
    omit(context->compiler, context->if_missing, part, name, refusal->message);
    error_destroy(refusal);
    return NULL;
}

static struct error *sample_timer(struct compiler *compiler, const struct element *item)
{
    uint64_t interval = 0;
    TRY(element_number(item, "Interval", MIN_TIMER_INTERVAL, MAX_TIMER_INTERVAL, &interval));
    if (interval && !compiler->has_timer_flag)
        compiler->plan->timer_period_ns = interval * TIMER_UNIT_NS;
    plan_add_timer(compiler->plan);
    return NULL;
}

static bool has_interval(const struct pmu_requests *pmu, const char *name)
{
    vector_for_each (request, &pmu->sampled)
        if (same_name(request->source, name) && request->interval)
            return true;
    return false;
}

static struct error *sample(struct counter_context *context, const struct element *item)
{
    struct pmu_requests *pmu = &context->compiler->plan->pmu;
    const char *name = element_text(item, "Value");
    if (text_is_among(name, TIMER_NAMES))
        return sample_timer(context->compiler, item);
    const struct pmu_event *source = find_source(context, "sample", name);
    bool has_range = source && source->max_interval;
    uint64_t interval = 0;
    TRY(element_number(item, "Interval", has_range ? source->min_interval : 1,
                       has_range ? source->max_interval : MAX_INTERVAL, &interval));
    if (source)
        pmu_requests_sample(pmu, name, has_interval(pmu, name) ? 0 : interval);
    return NULL;
}

static struct error *count_on_events(struct counter_context *context, const struct element *counter)
{
    struct compiler *compiler = context->compiler;
    struct pmu_requests *pmu = &compiler->plan->pmu;
    AUTO_VECTOR struct element_list counters = {0};
    AUTO_VECTOR struct element_list events = {0};
    TRY(list_items(compiler, counter, "Counter", &counters));
    TRY(list_items(compiler, counter, "Event", &events));
    bool has_event = !events.count, has_source = false;
    vector_for_each (event, &events) {
        const char *name = element_text(*event, "Value");
        has_event |= linux_event(name) != NULL;
        if (!linux_event(name))
            omit(
                compiler, context->if_missing, "pmc-event", name,
                "counters cannot be read on it here; give CSwitch, Interrupt, DPC or a tracepoint");
    }
    vector_for_each (item, &counters) {
        const char *name = element_text(*item, "Value");
        if (!has_event) {
            omit(compiler, context->if_missing, "pmc", name,
                 "it can be read on none of its Events");
        } else if (find_source(context, "pmc", name)) {
            pmu_requests_count(pmu, name);
            has_source = true;
        }
    }
    vector_for_each (event, &events) {
        const char *name = linux_event(element_text(*event, "Value"));
        if (name && has_source)
            TRY(error_placed(pmu_requests_count_on(pmu, name), (*event)->place));
    }
    if (events.count && !counters.count)
        omit(compiler, OMITTED_SETTING, "setting", "Events", "there are no Counters to read");
    return has_source && !events.count
               ? error_placed(pmu_requests_count_on(pmu, "cswitch"), counter->place)
               : NULL;
}

struct error *compile_hardware_counter(struct compiler *compiler, const struct element *counter)
{
    struct plan *plan = compiler->plan;
    omit_others(compiler, counter, "Name Strict",
                "MicroArchitecturalConfig Counters Events SampledCounters LastBranch");
    bool strict = false;
    TRY(element_flag(counter, "Strict", &strict));
    vector_for_each (config, &counter->children) {
        if (!element_is(*config, "MicroArchitecturalConfig"))
            continue;
        bool is_strict = false;
        TRY(element_flag(*config, "Strict", &is_strict));
        strict |= is_strict;
        TRY(define_sources(compiler, *config));
    }
    plan->strict_counters |= strict;

    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    TRY(pmu_catalog_create(&plan->pmu.additions, &catalog));
    struct counter_context context = {compiler, catalog, strict ? OMITTED_REQUIRED : OMITTED_HERE};
    if (element_child(counter, "LastBranch"))
        omit(compiler, strict ? OMITTED_REQUIRED : OMITTED_EVENTS, "setting", "LastBranch",
             "kerntide does not record branch stacks");
    AUTO_VECTOR struct element_list sampled = {0};
    TRY(list_items(compiler, counter, "SampledCounter", &sampled));
    vector_for_each (item, &sampled)
        TRY(sample(&context, *item));
    return count_on_events(&context, counter);
}
