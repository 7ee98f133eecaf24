#include "session/triggers/candidates.h"

#include <errno.h>

#include "base/name_pattern.h"
#include "base/suggest.h"
#include "base/text.h"
#include "system/published/guid.h"

#define MAX_REMEMBERED_NAMES 4096

static bool names_provider(const struct condition *condition, const char *provider)
{
    struct kt_guid wanted;
    if (!guid_parse(condition->provider, &wanted))
        return name_matches(condition->provider, provider);
    struct kt_guid guid = guid_of_provider(provider);
    return memcmp(&wanted, &guid, sizeof(guid)) == 0;
}

static bool names_event(const struct condition *condition, const struct event_type *type)
{
    return condition->kind == CONDITION_EVENT && name_matches(condition->event, type->name) &&
           names_provider(condition, type->provider);
}

static int find_field(const struct event_type *type, const char *name)
{
    if (!*name) {
        int field = event_type_duration_field(type);
        // A program's stop, or its real number, may have one of these names too.
        field = field < 0 ? event_type_find_field(type, "duration_ns") : field;
        field = field < 0 ? event_type_find_field(type, "latency_ns") : field;
        return field < 0 && type->opcode ? ACTIVITY_DURATION : field;
    }
    int index = event_type_find_field(type, name);
    for (unsigned i = 0; index < 0 && i < type->field_count; i++)
        index = strcasecmp(type->fields[i].name, name) == 0 ? (int)i : -1;
    return index;
}

static struct error *explain_missing_field(const struct event_type *type, const char *name)
{
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct buffer list = {0};
    for (unsigned i = 0; i < type->field_count; i++) {
        vector_push(&names, type->fields[i].name);
        buffer_printf(&list, "%s%s", i ? ", " : "", type->fields[i].name);
    }
    struct error *err = error_usage("%s:%s has no field '%s'", type->provider, type->name,
                                    *name ? name : "duration_ns");
    AUTO_FREE char *near = *name ? suggest_names(name, &names) : NULL;
    if (near)
        return error_advice(err, "did you mean %s?", near);
    return names.count ? error_advice(err, "compare one of %s", buffer_text(&list))
                       : error_advice(err, "it has none, so name the event alone");
}

// Finds the field of each comparison. The error says why no event of this type can ever meet them.
static struct error *find_fields(const struct condition *condition, const struct event_type *type,
                                 int ret_fields[MAX_COMPARISONS])
{
    // A start only needs pairing. The condition's other comparisons apply to the stop.
    for (unsigned i = 0; type->opcode == OPCODE_START && i < condition->comparison_count; i++) {
        if (find_field(type, condition->comparisons[i].field) == ACTIVITY_DURATION) {
            ret_fields[0] = ACTIVITY_DURATION;
            return NULL;
        }
    }
    for (unsigned i = 0; i < condition->comparison_count; i++) {
        const struct field_condition *comparison = &condition->comparisons[i];
        ret_fields[i] = find_field(type, comparison->field);
        if (ret_fields[i] == ACTIVITY_DURATION)
            continue;
        if (ret_fields[i] < 0)
            return explain_missing_field(type, comparison->field);
        const struct event_field *field = &type->fields[ret_fields[i]];
        bool is_text = field->kind == FIELD_TEXT || field->kind == FIELD_BYTES;
        if (comparison->comparison == COMPARE_MATCHES)
            continue;
        if (is_text && comparison->comparison > COMPARE_UNEQUAL)
            return error_usage("%s of %s:%s is no number; compare it with =, != or ~", field->name,
                               type->provider, type->name);
        if (!is_text && !comparison->is_real)
            return error_usage("%s of %s:%s is a number, and '%s' is none; write one such as 4096",
                               field->name, type->provider, type->name, comparison->text);
    }
    return NULL;
}

void candidates_deinit(struct candidates *candidates)
{
    error_destroy(take_pointer(candidates->mismatch));
    string_pool_deinit(&candidates->others);
}

bool candidates_offer(struct candidates *candidates, const struct event_type *type,
                      int ret_fields[MAX_COMPARISONS])
{
    if (!names_event(candidates->condition, type)) {
        AUTO_FREE char *name = text_format("%s:%s", type->provider, type->name);
        if (candidates->others.texts.count < MAX_REMEMBERED_NAMES)
            string_pool_id(&candidates->others, name);
        return false;
    }
    int unwanted[MAX_COMPARISONS];
    struct error *mismatch = find_fields(candidates->condition, type, ret_fields ?: unwanted);
    if (!mismatch)
        return candidates->has_fit = true;
    if (candidates->mismatch)
        error_destroy(mismatch);
    else
        candidates->mismatch = mismatch;
    return false;
}

struct error *candidates_explain(struct candidates *candidates, const char *absence,
                                 const char *advice)
{
    if (candidates->has_fit)
        return NULL;
    if (candidates->mismatch)
        return take_pointer(candidates->mismatch);
    const struct condition *condition = candidates->condition;
    AUTO_FREE char *name = text_format("%s:%s", condition->provider, condition->event);
    AUTO_FREE char *near = suggest_names(name, &candidates->others.texts);
    struct error *err = error_usage("%s %s", absence, name);
    err->number = ENOENT;
    return near ? error_advice(err, "did you mean %s?", near) : error_advice(err, "%s", advice);
}
