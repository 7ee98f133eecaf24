#include "counters/explain.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/suggest.h"
#include "base/text.h"

#define MAX_LISTED 8

void counter_choices_deinit(struct counter_choices *choices)
{
    vector_deinit(&choices->objects);
    vector_deinit(&choices->counters);
    vector_deinit(&choices->instances);
}

static bool matches_any(const char *pattern, const struct text_vector *names)
{
    vector_for_each (name, names)
        if (counter_part_matches(pattern, *name))
            return true;
    return false;
}

static struct error *list_some(struct error *err, const struct text_vector *names)
{
    AUTO_VECTOR struct text_vector listed = {0};
    AUTO_VECTOR struct buffer list = {0};
    vector_for_each (name, names) {
        if (text_is_listed(*name, &listed))
            continue;
        if (listed.count == MAX_LISTED) {
            buffer_append_text(&list, " and more");
            break;
        }
        buffer_printf(&list, "%s'%s'", listed.count ? ", " : "", *name);
        vector_push(&listed, *name);
    }
    if (!listed.count)
        return err;
    return error_advice(err, "there %s %s", listed.count == 1 ? "is" : "are", buffer_text(&list));
}

static struct error *advise(struct error *err, const char *typed, const struct text_vector *names)
{
    AUTO_FREE char *letters = text_copy(typed);
    char *out = letters;
    for (; *typed; typed++)
        if (*typed != '*')
            *out++ = *typed;
    *out = '\0';
    AUTO_FREE char *near = suggest_names(letters, names);
    return near ? error_advice(err, "did you mean %s?", near) : list_some(err, names);
}

// Puts the path in front of what is wrong with it, and the place after.
static PRINTF_LIKE(3) struct error *path_error(const struct counter_path *path, const char *place,
                                               const char *format, ...)
{
    AUTO_FREE char *fault = text_format_variadic(format);
    return error_usage("'%s': %s%s%s", path->text, fault, *place ? " " : "", place);
}

struct error *counter_explain_shape(const struct counter_path *path,
                                    const struct counter_choices *choices, const char *place)
{
    vector_for_each (object, &choices->objects)
        if (strchr(*object, '(') && strcasestr(path->text, *object) &&
            !matches_any(path->object, &choices->objects))
            return error_advice(path_error(path, place, "there is no object '%s'", path->object),
                                "for '%s', write its ( as %%28", *object);
    if (!matches_any(path->object, &choices->objects))
        return advise(path_error(path, place, "there is no object '%s'", path->object),
                      path->name.object, &choices->objects);
    if (!matches_any(path->counter, &choices->counters))
        return advise(
            path_error(path, place, "%s has no counter '%s'", path->object, path->counter),
            path->name.counter, &choices->counters);
    if (strchr(path->object, '*'))
        return NULL;
    if (choices->has_instances && !path->instance)
        return error_advice(path_error(path, "", "%s needs an instance", path->object),
                            "write '\\%s(*)\\%s' for all of them", path->object, path->counter);
    if (!choices->has_instances && path->instance && !text_equal(path->instance, "*"))
        return error_advice(
            path_error(path, "", "%s has no instances, so no '%s'", path->object, path->instance),
            "write '\\%s\\%s'", path->object, path->counter);
    return NULL;
}

struct error *counter_explain_instance(const struct counter_path *path,
                                       const struct counter_choices *choices, const char *place)
{
    if (!path->instance && choices->has_instances)
        return error_advice(path_error(path, "", "%s needs an instance", path->object),
                            "write '\\%s(*)\\%s' for all of them", path->object, path->counter);
    if (!path->instance || !choices->has_instances)
        return path_error(path, place, "%s has no value for '%s'", path->object, path->counter);
    if (!choices->instances.count)
        return path_error(path, place, "%s has no instances", path->object);

    AUTO_FREE char *typed = path->index > 0 ? text_format("%s#%d", path->instance, path->index)
                                            : text_copy(path->instance);
    if (matches_any(typed, &choices->instances))
        return path_error(path, place, "the instance '%s' of %s has no counter '%s'", typed,
                          path->object, path->counter);
    return advise(path_error(path, place, "%s has no instance '%s'", path->object, typed), typed,
                  &choices->instances);
}

static struct error *explain_computer(const struct counter_path *path,
                                      const struct counter_name *names, size_t count,
                                      const char *place)
{
    AUTO_VECTOR struct text_vector computers = {0};
    for (size_t i = 0; i < count; i++)
        if (names[i].computer)
            vector_push(&computers, names[i].computer);
    if (!path->computer || !computers.count || matches_any(path->computer, &computers))
        return NULL;
    return advise(path_error(path, place, "there is no computer '%s'", path->computer),
                  path->name.computer, &computers);
}

struct error *counter_path_explain(const struct counter_path *path,
                                   const struct counter_name *names, size_t count,
                                   const char *place)
{
    TRY(explain_computer(path, names, count, place));
    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(counter_choices_deinit) struct counter_choices choices = {0};
    for (const struct counter_name *name = names; name < names + count; name++) {
        if (path->computer && name->computer &&
            !counter_part_matches(path->computer, name->computer))
            continue;
        vector_push(&choices.objects, name->object);
        if (!counter_part_matches(path->object, name->object))
            continue;
        vector_push(&choices.counters, name->counter);
        if (name->instance) {
            AUTO_FREE char *instance = counter_instance_format(name->instance, name->index);
            vector_push(&choices.instances, arena_copy_text(&arena, instance));
            choices.has_instances = true;
        }
    }
    TRY(counter_explain_shape(path, &choices, place));
    return counter_explain_instance(path, &choices, place);
}
