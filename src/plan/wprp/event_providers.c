#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"
#include "plan/wprp/builtin.h"
#include "plan/wprp/compile.h"
#include "system/published/guid.h"

#define STACKS "Stacks StackFilters StackEventNameFilters"

static struct error *read_level(const struct element *provider, uint64_t *ret)
{
    static const char *const names[] = {"LogAlways", "Critical",      "Error",
                                        "Warning",   "Informational", "Verbose"};
    unsigned named = 0;
    if (isalpha((unsigned char)*(element_text(provider, "Level") ?: "")))
        TRY(element_choice(provider, "Level", names, ARRAY_COUNT(names), &named));
    else
        TRY(element_number(provider, "Level", 0, EVERY_LEVEL, ret));
    *ret = *ret ?: named ?: EVERY_LEVEL;
    return NULL;
}

static struct error *read_keywords(struct compiler *compiler, const struct element *provider,
                                   uint64_t *ret)
{
    AUTO_VECTOR struct element_list keywords = {0};
    TRY(list_items(compiler, provider, "Keyword", &keywords));
    bool has_name = false;
    vector_for_each (keyword, &keywords) {
        const char *value = element_text(*keyword, "Value");
        uint64_t bits = 0;
        if (isalpha((unsigned char)*value)) {
            has_name = true;
            omit(compiler, OMITTED_SETTING, "keyword", value,
                 "only a manifest gives a keyword a name, so all of the provider's are recorded");
        } else {
            TRY(element_number(*keyword, "Value", 0, UINT64_MAX, &bits));
        }
        *ret |= bits;
    }
    *ret = has_name ? 0 : *ret;
    return NULL;
}

static struct error *read_name_filter(struct compiler *compiler, const struct element *provider,
                                      struct name_filter *ret)
{
    const struct element *list = element_child(provider, "EventNameFilters");
    if (!list || !list->children.count)
        return NULL;
    const char *text;
    TRY(element_required_text(list, "FilterIn", &text));
    TRY(element_flag(list, "FilterIn", &ret->keeps_them));
    omit_others(compiler, list, "FilterIn", "EventName");
    vector_for_each (item, &list->children) {
        if (!element_is(*item, "EventName"))
            continue;
        TRY(element_required_text(*item, "Value", &text));
        omit_others(compiler, *item, "Value", "");
        name_filter_add(ret, text);
    }
    return NULL;
}

// Any text is a valid name, so a GUID that lost a digit would quietly match nothing.
static void warn_of_damaged_guid(struct compiler *compiler, const struct element *provider,
                                 const char *name)
{
    struct kt_guid guid;
    if (strlen(name) >= 2 * sizeof(guid) && !name[strspn(name, "0123456789abcdefABCDEF-{}")] &&
        !guid_parse(name, &guid))
        remarks_warn(
            &compiler->plan->remarks,
            "%s:%u: '%s' is no GUID, and was taken as a name; a GUID has 8-4-4-4-12 digits",
            provider->place.path, provider->place.line, name);
}

static struct error *omit_unsupported(struct compiler *compiler, const struct element *provider)
{
    static const char no_stacks[] = "a program's own events have no stacks";
    bool wants_stacks = false;
    TRY(element_flag(provider, "Stack", &wants_stacks));
    if (wants_stacks)
        omit(compiler, OMITTED_EVENTS, "setting", "Stack", no_stacks);
    vector_for_each (field, &provider->children) {
        if (text_is_among((*field)->tag, STACKS))
            omit(compiler, OMITTED_EVENTS, "setting", (*field)->tag, no_stacks);
        else if (element_is(*field, "EventFilters"))
            omit(
                compiler, OMITTED_SETTING, "setting", (*field)->tag,
                "events have names here and no ids, so more may be recorded; use EventNameFilters");
    }
    omit_others(compiler, provider, "Name Level Stack CaptureStateOnly " PART_OF_WINDOWS,
                "Keywords EventFilters EventNameFilters " STACKS);
    return NULL;
}

struct error *compile_event_provider(struct compiler *compiler, const struct element *provider)
{
    const char *id = element_text(provider, "Id"), *name = element_text(provider, "Name");
    if (!name && id && element_text(provider, PART_OF_WINDOWS)) {
        omit(compiler, OMITTED_EVENTS, "provider", id, NULL);
        return NULL;
    }
    TRY(element_required_text(provider, "Name", &name));
    bool only_state = false;
    struct kt_rule rule = {provider_named(name)};
    TRY(element_flag(provider, "CaptureStateOnly", &only_state));
    TRY(read_level(provider, &rule.level));
    TRY(read_keywords(compiler, provider, &rule.any));
    TRY(omit_unsupported(compiler, provider));
    warn_of_damaged_guid(compiler, provider, name);
    if (only_state) {
        omit(compiler, OMITTED_EVENTS, "provider", id ?: name,
             "it is CaptureStateOnly, and programs cannot be asked for their state");
        return NULL;
    }
    vector_push(&compiler->providers, {arena_copy_text(&compiler->arena, name),
                                       arena_copy_text(&compiler->arena, id ?: name), rule});
    return read_name_filter(compiler, provider, &vector_last(&compiler->providers)->filter);
}

// Widens a rule that the plan has, if one rule can then say exactly what the two did.
static bool merge_into_plan(struct plan *plan, const struct wanted_provider *provider)
{
    const struct kt_rule *rule = &provider->rule;
    if (provider->filter.names.count)
        return false;
    vector_for_each (request, &plan->providers) {
        struct kt_rule *known = &request->rule;
        if (memcmp(&known->provider, &rule->provider, sizeof(rule->provider)) != 0 || known->all ||
            request->filter.names.count)
            continue;
        if (known->any == rule->any)
            known->level = maximum(known->level, rule->level);
        else if (known->level == rule->level)
            known->any = known->any && rule->any ? known->any | rule->any : 0;
        else
            continue;
        return true;
    }
    return false;
}

static bool seems_part_of_windows(const struct wanted_provider *provider)
{
    return strcasestr(provider->name, "Windows") || strcasestr(provider->id, "Windows");
}

void finish_event_providers(struct compiler *compiler)
{
    struct plan *plan = compiler->plan;
    AUTO_FREE char *no_room = text_format("a session takes at most %d providers", KT_MAX_RULES);
    // If not all providers fit, those that a Linux program is likelier to have go first.
    bool is_crowded = plan->providers.count + compiler->providers.count > KT_MAX_RULES;
    for (int round = 0; round < 2; round++) {
        vector_for_each (provider, &compiler->providers) {
            if ((is_crowded && seems_part_of_windows(provider)) != round ||
                merge_into_plan(plan, provider))
                continue;
            if (plan->providers.count == KT_MAX_RULES) {
                omit(compiler, OMITTED_HERE, "provider", provider->name, no_room);
                continue;
            }
            vector_push(&plan->providers,
                        {text_copy(provider->name), provider->rule, provider->filter});
            provider->filter = (struct name_filter){0};
        }
    }
}
