#include "plan/wprp/choice.h"

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/text.h"

const char *const detail_levels[] = {"Verbose", "Light"};
const char *const logging_modes[] = {"File", "Memory"};

struct error *check_profile_label(const struct element *profile)
{
    unsigned choice;
    bool is_default = false;
    TRY(element_choice(profile, "DetailLevel", detail_levels, ARRAY_COUNT(detail_levels), &choice));
    TRY(element_choice(profile, "LoggingMode", logging_modes, ARRAY_COUNT(logging_modes), &choice));
    return element_flag(profile, "Default", &is_default);
}

static const char *one_of_two(const struct element *profile, const char *attribute,
                              const char *const choices[2])
{
    const char *text = element_text(profile, attribute);
    AUTO_FREE char *in_id = text_format(".%s", choices[1]);
    return choices[text ? same_name(text, choices[1])
                        : strcasestr(element_text(profile, "Id"), in_id) != NULL];
}

struct profile_label profile_label(const struct element *profile)
{
    return (struct profile_label){element_text(profile, "Name") ?: element_text(profile, "Id"),
                                  one_of_two(profile, "DetailLevel", detail_levels),
                                  one_of_two(profile, "LoggingMode", logging_modes)};
}

// Returns 0 if `name` does not mean the profile, and otherwise a higher rank for a better match.
static unsigned rank(const struct element *profile, const char *name, bool in_memory)
{
    struct profile_label label = profile_label(profile);
    AUTO_FREE char *with_detail = text_format("%s.%s", label.name, label.detail);
    AUTO_FREE char *with_mode = text_format("%s.%s", with_detail, label.mode);
    if (!same_name(name, label.name) && !same_name(name, with_detail) &&
        !same_name(name, with_mode) && !same_name(name, element_text(profile, "Id")))
        return 0;
    return 1 + 2U * (label.detail == detail_levels[0]) + (label.mode == logging_modes[in_memory]);
}

// Lists each name once, or each NAME.DETAIL. Returns how many there are. The caller frees `*ret`.
static size_t list_names(const struct wprp *file, bool with_detail, char **ret)
{
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    vector_for_each (profile, &file->profiles) {
        struct profile_label label = profile_label(*profile);
        AUTO_FREE char *detailed = text_format("%s.%s", label.name, label.detail);
        string_pool_id(&names, with_detail ? detailed : label.name);
    }
    struct buffer list = {0};
    vector_for_each (name, &names.texts)
        buffer_printf(&list, "%s%s", list.count ? ", " : "", *name);
    *ret = buffer_text(&list);
    return names.texts.count;
}

static const char *default_name(const struct wprp *file)
{
    vector_for_each (profile, &file->profiles)
        if (text_is_among(element_text(*profile, "Default") ?: "false", "true 1"))
            return profile_label(*profile).name;
    const char *first = profile_label(file->profiles.items[0]).name;
    AUTO_FREE char *names = NULL;
    if (list_names(file, false, &names) > 1)
        remarks_warn(file->remarks,
                     "%s has the profiles %s, and the first was taken; name one as "
                     "'%s!%s'",
                     file->path, names, file->path, first);
    return first;
}

struct error *wprp_choose(const struct wprp *file, const char *name, bool in_memory,
                          const struct element **ret)
{
    if (!file->profiles.count)
        return error_at(file->root->place, "there is no profile here; add a <Profile> within "
                                           "<Profiles>");
    name = name ?: default_name(file);
    unsigned best = 0;
    vector_for_each (profile, &file->profiles) {
        unsigned candidate = rank(*profile, name, in_memory);
        if (candidate > best) {
            best = candidate;
            *ret = *profile;
        }
    }
    if (best)
        return NULL;
    AUTO_FREE char *names = NULL;
    list_names(file, true, &names);
    return error_usage("%s has no profile '%s'; choose from %s", file->path, name, names);
}
