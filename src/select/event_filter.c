#include "select/event_filter.h"

#include "base/name_pattern.h"
#include "base/numbers.h"
#include "base/suggest.h"

void event_filter_deinit(struct event_filter *filter)
{
    vector_deinit(&filter->providers);
    vector_deinit(&filter->events);
    vector_deinit(&filter->conditions);
    vector_deinit(&filter->words);
    arena_deinit(&filter->arena);
}

struct error *event_filter_add_condition(struct event_filter *filter, const char *text)
{
    struct field_condition condition;
    TRY(field_condition_parse(text, &filter->arena, &condition));
    vector_push(&filter->conditions, condition);
    return NULL;
}

struct error *event_filter_add_words(struct event_filter *filter, const char *text)
{
    char *rest = arena_copy_text(&filter->arena, text);
    for (const char *word; (word = strsep(&rest, " \t"));) {
        struct field_condition equality;
        if (!*word)
            continue;
        TRY(field_condition_parse(arena_format(&filter->arena, "any=%s", word), &filter->arena,
                                  &equality));
        vector_push(&filter->words, equality);
    }
    return NULL;
}

static bool event_has_word(const struct field_condition *word, const struct stream_event *event,
                           const char *thread, struct buffer *scratch)
{
    const struct event_type *type = event->type;
    scratch->count = 0;
    buffer_append_text(scratch, type->provider);
    vector_push(scratch, ':');
    buffer_append_text(scratch, type->name);
    bool is_found = bytes_contain(buffer_bytes(scratch), word->text) ||
                    bytes_contain(text_bytes(thread), word->text);
    for (unsigned i = 0; !is_found && i < type->field_count; i++) {
        struct event_value value = event->values[i];
        is_found = type->fields[i].kind == FIELD_TEXT
                       ? bytes_contain((struct bytes){value.data, value.size}, word->text)
                       : field_condition_holds(word, &type->fields[i], value, scratch);
    }
    return is_found;
}

bool event_has_words(const struct event_filter *filter, const struct stream_event *event,
                     const char *thread, struct buffer *scratch)
{
    vector_for_each (word, &filter->words)
        if (!event_has_word(word, event, thread, scratch))
            return false;
    return true;
}

bool event_filter_is_empty(const struct event_filter *filter)
{
    return !(filter->providers.count || filter->events.count || filter->level || filter->keywords ||
             filter->conditions.count || filter->words.count || filter->has_slower_than);
}

bool event_filter_tests_duration(const struct event_filter *filter)
{
    vector_for_each (condition, &filter->conditions)
        if (text_equal(condition->field, DURATION_FIELD))
            return true;
    return filter->has_slower_than;
}

static bool provider_matches(const struct event_filter *filter, const char *pattern,
                             const struct event_type *type)
{
    return name_matches(pattern, type->provider) ||
           (filter->guid_of && text_equal(pattern, filter->guid_of(type->provider).text));
}

bool event_type_matches(const char *pattern, const struct event_type *type)
{
    AUTO_FREE char *full_name = text_format("%s:%s", type->provider, type->name);
    return name_matches(pattern, strchr(pattern, ':') ? full_name : type->name) ||
           text_equal(pattern, type->name);
}

static bool passes_provider(const struct event_filter *filter, const struct event_type *type)
{
    vector_for_each (wanted, &filter->providers) {
        // As in a recording, an event without keywords passes any mask.
        bool has_keywords = !type->keywords || ((!wanted->any || type->keywords & wanted->any) &&
                                                (type->keywords & wanted->all) == wanted->all);
        if (has_keywords && (!wanted->level || type->level <= wanted->level) &&
            provider_matches(filter, wanted->name, type))
            return true;
    }
    return !filter->providers.count;
}

static bool passes_name(const struct event_filter *filter, const struct event_type *type)
{
    vector_for_each (pattern, &filter->events)
        if (event_type_matches(*pattern, type))
            return true;
    return !filter->events.count;
}

bool event_filter_allows_type(const struct event_filter *filter, const struct event_type *type)
{
    return passes_provider(filter, type) && passes_name(filter, type) &&
           (!filter->level || (type->level && type->level <= filter->level)) &&
           (!filter->keywords || type->keywords & filter->keywords);
}

static void warn_of_name(const char *kind, const char *typed, const struct string_pool *known,
                         struct answer *answer)
{
    AUTO_FREE char *near = suggest_names(typed, &known->texts);
    if (near)
        answer_warn(answer, "the trace has no %s '%s'; did you mean %s?", kind, typed, near);
    else
        answer_warn(answer, "the trace has no %s '%s'; kerntide events --summary shows what it has",
                    kind, typed);
}

void warn_of_unknown_field(const char *name, const struct event_types *types, struct answer *answer)
{
    CLEANUP(string_pool_deinit) struct string_pool known = {0};
    vector_for_each (type, &types->by_id) {
        if (event_type_find_field(type, name) >= 0 ||
            (text_equal(name, DURATION_FIELD) &&
             (type->opcode == OPCODE_STOP || event_type_duration_field(type) >= 0)))
            return;
        for (unsigned i = 0; i < type->field_count; i++)
            string_pool_id(&known, type->fields[i].name);
    }
    warn_of_name("field", name, &known, answer);
}

void event_filter_warn_of_names(const struct event_filter *filter, const struct event_types *types,
                                struct answer *answer)
{
    CLEANUP(string_pool_deinit) struct string_pool providers = {0}, events = {0};
    vector_for_each (type, &types->by_id) {
        if (type->name) {
            string_pool_id(&providers, type->provider);
            string_pool_id(&events, type->name);
        }
    }
    vector_for_each (wanted, &filter->providers) {
        bool found = false;
        vector_for_each (type, &types->by_id)
            found = found || (type->name && provider_matches(filter, wanted->name, type));
        if (!found)
            warn_of_name("provider", wanted->name, &providers, answer);
    }
    vector_for_each (pattern, &filter->events) {
        bool found = false;
        vector_for_each (type, &types->by_id)
            found = found || (type->name && event_type_matches(*pattern, type));
        if (!found)
            warn_of_name("event", *pattern, &events, answer);
    }
    vector_for_each (condition, &filter->conditions)
        warn_of_unknown_field(condition->field, types, answer);
}
