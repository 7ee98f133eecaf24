#include "plan/wprp/compile.h"

#include "base/text.h"
#include "plan/wprp/choice.h"

#define BUFFER_FIELDS "BufferSize Buffers MaximumFileSize"

void compiler_init(struct compiler *compiler, struct plan *plan)
{
    *compiler = (struct compiler){plan, .has_timer_flag = plan->timer_period_ns != 0};
}

void compiler_deinit(struct compiler *compiler)
{
    vector_deinit(&compiler->stacks);
    vector_deinit(&compiler->collectors);
    vector_for_each (provider, &compiler->providers)
        name_filter_deinit(&provider->filter);
    vector_deinit(&compiler->providers);
    arena_deinit(&compiler->arena);
}

void omit(struct compiler *compiler, enum omission_kind kind, const char *part, const char *name,
          const char *reason)
{
    remarks_omit(&compiler->plan->remarks, (struct omission){kind, part, name, reason});
}

// Returns a reason for a setting that Linux could support and kerntide does not, and otherwise
// NULL.
static const char *reason_for_setting(const char *name)
{
    if (same_name(name, "Strict"))
        return "only a HardwareCounter can be Strict; --strict does that for the whole recording";
    if (same_name(name, "ProcessExeFilter"))
        return "every process of the target is recorded; choose them with -n or -p";
    return NULL;
}

static void omit_element(struct compiler *compiler, const struct element *element)
{
    bool is_tuning =
        text_is_among(element->tag, "StackCaching FlushTimer FileMax TraceMergeProperties "
                                    "OnOffTransitionConfigurations");
    omit(compiler, is_tuning ? OMITTED_SETTING : OMITTED_EVENTS, "setting", element->tag, NULL);
}

void omit_others(struct compiler *compiler, const struct element *element, const char *attributes,
                 const char *children)
{
    // What is set to false asks for nothing.
    vector_for_each (attribute, &element->attributes)
        if (!text_is_among(attribute->name, attributes) &&
            !text_is_among(attribute->name, "Id Description xmlns") && *attribute->value &&
            !same_name(attribute->value, "false"))
            omit(compiler, OMITTED_SETTING, "setting", attribute->name,
                 reason_for_setting(attribute->name));
    vector_for_each (child, &element->children)
        if (!text_is_among((*child)->tag, children))
            omit_element(compiler, *child);
}

struct error *list_items(struct compiler *compiler, const struct element *parent, const char *tag,
                         struct element_list *ret)
{
    AUTO_FREE char *list_tag = text_format("%ss", tag), *custom_tag = text_format("Custom%s", tag);
    const struct element *list = element_child(parent, list_tag);
    for (size_t i = 0; list && i < list->children.count; i++) {
        const struct element *item = list->children.items[i];
        if (!element_is(item, tag) && !element_is(item, custom_tag)) {
            omit_element(compiler, item);
            continue;
        }
        const char *value;
        TRY(element_required_text(item, "Value", &value));
        omit_others(compiler, item, element_is(item, "SampledCounter") ? "Value Interval" : "Value",
                    "");
        vector_push(ret, item);
    }
    return NULL;
}

static struct error *compile_system_collector(struct compiler *compiler,
                                              const struct element *collector)
{
    omit_others(compiler, collector, "Name", BUFFER_FIELDS " SystemProvider HardwareCounter");
    vector_for_each (field, &collector->children) {
        if (element_is(*field, "SystemProvider"))
            TRY(compile_system_provider(compiler, *field));
        else if (element_is(*field, "HardwareCounter"))
            TRY(compile_hardware_counter(compiler, *field));
    }
    return compile_buffers(compiler, collector);
}

static struct error *compile_event_collector(struct compiler *compiler,
                                             const struct element *collector)
{
    omit_others(compiler, collector, "Name", BUFFER_FIELDS " EventProviders");
    const struct element *providers = element_child(collector, "EventProviders");
    if (providers) {
        omit_others(compiler, providers, "", "EventProvider");
        vector_for_each (provider, &providers->children)
            if (element_is(*provider, "EventProvider"))
                TRY(compile_event_provider(compiler, *provider));
    }
    return compile_buffers(compiler, collector);
}

// What is outside the definitions applies to every profile.
static void omit_rest_of_file(struct compiler *compiler, const struct element *root)
{
    vector_for_each (section, &root->children) {
        if (!element_is(*section, "Profiles")) {
            omit_element(compiler, *section);
            continue;
        }
        bool is_reference;
        vector_for_each (child, &(*section)->children)
            if (!definition_tag(*child, &is_reference) || is_reference)
                omit(compiler, OMITTED_SETTING, "setting", (*child)->tag, NULL);
    }
}

struct error *compile_profile(struct compiler *compiler, const struct wprp *file,
                              const struct element *profile)
{
    AUTO_FREE char *name = text_format("%s%s%s", path_base_name(file->path ?: ""),
                                       file->path ? "!" : "", element_text(profile, "Id"));
    remarks_add_profile(&compiler->plan->remarks, name);
    if (profile_label(profile).mode == logging_modes[0])
        compiler->has_file_profile = true;
    else
        compiler->has_memory_profile = true;

    // A category, like a description, only tells people what the profile is for.
    omit_others(compiler, profile, "Name DetailLevel LoggingMode Default",
                "Collectors ProblemCategories");
    const struct element *collectors = element_child(profile, "Collectors");
    for (size_t i = 0; collectors && i < collectors->children.count; i++) {
        const struct element *collector = collectors->children.items[i];
        if (element_is(collector, "SystemCollector"))
            TRY(compile_system_collector(compiler, collector));
        else if (element_is(collector, "EventCollector"))
            TRY(compile_event_collector(compiler, collector));
        else
            omit_element(compiler, collector);
    }
    if (file->root)
        omit_rest_of_file(compiler, file->root);
    return NULL;
}

void compiler_finish(struct compiler *compiler, enum logging_mode mode, uint64_t *circular_size)
{
    finish_stacks(compiler);
    finish_event_providers(compiler);
    *circular_size = finish_buffers(compiler, mode, *circular_size);
}
