#include "select/lookup.h"

#include <strings.h>

#include "base/folded_name.h"
#include "base/suggest.h"
#include "base/text.h"

static bool is_abbreviation(const char *typed, const char *name)
{
    name += *name == '[';
    size_t length = strlen(typed);
    return strncmp(typed, name, length) == 0 &&
           (text_equal(name + length, "]") || name[length] == '.');
}

// A kernel module's file can have dashes where its name has underscores.
static bool is_kernel_file_name(const char *typed, const struct model_module *module)
{
    const char *file = path_base_name(typed);
    if (text_equal(file, "vmlinux") || strcasecmp(file, "ntoskrnl") == 0)
        file = "kernel";
    AUTO_FREE char *name =
        text_format("[%.*s]", (int)strlen(file) - (text_ends_with(file, ".ko") ? 3 : 0), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return module->kind == MODULE_KERNEL && strcasecmp(name, module->name) == 0;
}

struct error *lookup_failure(const char *kind, const char *typed, const struct text_vector *names)
{
    struct error *err = error_failure("no %s named '%s' is in this trace", kind, typed);
    AUTO_FREE char *near = suggest_names(typed, names);
    if (near)
        return error_advice(err, "did you mean %s?", near);
    return error_advice(err, "kerntide report --by %s lists them%s", kind,
                        text_equal(kind, "source") && strchr(typed, ':')
                            ? ", and kerntide events --summary the events"
                            : "");
}

// Windows ignores letter case, and its tools name a module without its extension.
static bool is_windows_name(const char *typed, const struct model_module *module)
{
    const char *name = path_base_name(module->path), *extension = strrchr(name, '.');
    size_t length = strlen(typed);
    return module->flags & MODULE_PE && strncasecmp(name, typed, length) == 0 &&
           (!name[length] || name + length == extension);
}

struct error *lookup_module(const struct model *model, const char *typed, const char **ret)
{
    AUTO_VECTOR struct text_vector names = {0};
    CLEANUP(arena_deinit) struct arena bare_names = {0};
    const char *abbreviated = NULL;
    bool ambiguous = false;
    vector_for_each (module, &model->modules) {
        if (!module->path)
            continue;
        if (text_equal(typed, module->name) || text_equal(typed, module->path)) {
            *ret = module->name;
            return NULL;
        }
        if (is_abbreviation(typed, module->name) || is_kernel_file_name(typed, module) ||
            is_windows_name(typed, module)) {
            ambiguous |= abbreviated && abbreviated != module->name;
            abbreviated = module->name;
        }
        // Brackets would only make a name seem further from what was typed.
        vector_push(&names, *module->name == '[' ? arena_format(&bare_names, "%.*s",
                                                                (int)strcspn(module->name + 1, "]"),
                                                                module->name + 1)
                                                 : module->name);
    }
    if (!abbreviated || ambiguous)
        return lookup_failure("module", typed, &names);
    *ret = abbreviated;
    return NULL;
}

struct error *lookup_modules(const struct model *model, const struct text_vector *typed,
                             struct text_vector *ret)
{
    CLEANUP(id_map_deinit) struct id_map seen = {0};
    vector_for_each (name, typed) {
        const char *module = NULL;
        TRY(lookup_module(model, *name, &module));
        if (id_map_number(&seen, 0, (uintptr_t)module) > ret->count)
            vector_push(ret, module);
    }
    return NULL;
}

uint32_t find_source(const struct model *model, const char *typed)
{
    size_t length = strlen(typed);
    uint32_t near = 0;
    for (uint32_t id = 1; id < model->sources.count; id++) {
        const char *name = model->sources.items[id].name;
        if (text_equal(name, typed))
            return id;
        if (!near && strncasecmp(name, typed, length) == 0 &&
            (!name[length] || name[length] == ':'))
            near = id;
    }
    return near;
}

// A name in the list may have its parameters.
static bool is_in_list(const char *name, const char *list)
{
    for (const char *at = list; at && *name && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ') && strchr(",(", at[strlen(name)]))
            return true;
    return false;
}

struct error *lookup_functions(const struct model *model, const char *typed, struct id_vector *ret)
{
    AUTO_VECTOR struct text_vector names = {0};
    const char *at = strstr(typed, "@0x");
    AUTO_FREE char *name =
        text_format("%.*s", (int)(at ? (size_t)(at - typed) : strlen(typed)), typed);
    for (unsigned id = 0; id < model->functions.count; id++) {
        const struct model_function *function = &model->functions.items[id];
        if (text_equal(typed, function->short_name) || is_folded_from(typed, function->name) ||
            (at && text_equal(name, function->short_name) &&
             function->address == strtoull(at + 1, NULL, 16)) ||
            (function->signature && text_equal(typed, function->signature)))
            vector_push(ret, id);
        else if (function->module)
            vector_push(&names, function->short_name);
    }
    bool is_own_name = ret->count;
    for (unsigned id = 0; !is_own_name && id < model->functions.count; id++)
        if (is_in_list(typed, model->functions.items[id].other_names))
            vector_push(ret, id);
    return ret->count ? NULL : lookup_failure("function", typed, &names);
}
