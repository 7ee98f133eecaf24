#include "plan/remarks.h"

#include "base/bytes.h"
#include "base/text.h"

#define NO_MEANING "no meaning on Linux"
#define NO_HEAPS "kerntide does not record heaps"

void remarks_deinit(struct remarks *remarks)
{
    vector_deinit(&remarks->profiles);
    vector_deinit(&remarks->omissions);
    vector_deinit(&remarks->warnings);
    string_pool_deinit(&remarks->omitted_names);
    string_pool_deinit(&remarks->texts);
}

static void add_once(struct remarks *remarks, struct text_vector *list, const char *text)
{
    size_t known = remarks->texts.texts.count;
    text = string_pool_intern(&remarks->texts, text);
    if (remarks->texts.texts.count > known)
        vector_push(list, text);
}

void remarks_add_profile(struct remarks *remarks, const char *name)
{
    add_once(remarks, &remarks->profiles, name);
}

void remarks_omit(struct remarks *remarks, struct omission omission)
{
    const char *usual_reason = strcasestr(omission.name, "heap") ? NO_HEAPS : NO_MEANING;
    omission.name = string_pool_intern(&remarks->omitted_names, omission.name);
    omission.reason = string_pool_intern(&remarks->texts, omission.reason ?: usual_reason);
    struct omission *listed = vector_slot(
        &remarks->omissions, string_pool_id(&remarks->omitted_names, omission.name) - 1);
    if (!listed->name || omission.kind > listed->kind)
        *listed = omission;
}

void remarks_warn(struct remarks *remarks, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    add_once(remarks, &remarks->warnings, text);
}

struct error *remarks_check(const struct remarks *remarks, bool strict)
{
    AUTO_VECTOR struct buffer names = {0};
    vector_for_each (omission, &remarks->omissions) {
        if (omission->kind == OMITTED_REQUIRED)
            return error_failure("the profile is Strict, and %s cannot be recorded: %s",
                                 omission->name, omission->reason);
        if (strict && omission->kind != OMITTED_SETTING)
            buffer_printf(&names, "%s%s", names.count ? ", " : "", omission->name);
    }
    if (names.count)
        return error_failure("--strict: the profile asks for what cannot be recorded: %s; "
                             "--dry-run says why, and without --strict the rest is recorded",
                             buffer_text(&names));
    return NULL;
}

void remarks_warn_of_omissions(struct remarks *remarks)
{
    // Indexed by the reason's id in `texts`.
    AUTO_VECTOR VECTOR(struct buffer) lists = {0};
    vector_for_each (omission, &remarks->omissions) {
        struct buffer *names =
            vector_slot(&lists, string_pool_id(&remarks->texts, omission->reason) - 1);
        buffer_printf(names, "%s%s", names->count ? ", " : "", omission->name);
    }
    for (size_t i = 0; i < lists.count; i++) {
        if (lists.items[i].count)
            remarks_warn(remarks, "left out of the profile: %s: %s", buffer_text(&lists.items[i]),
                         remarks->texts.texts.items[i]);
        vector_deinit(&lists.items[i]);
    }
}
