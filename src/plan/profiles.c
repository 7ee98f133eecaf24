#include "plan/profiles.h"

#include <strings.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/text.h"
#include "plan/wprp/builtin.h"
#include "plan/wprp/choice.h"
#include "plan/wprp/compile.h"

static const struct own_profile {
    const char *name, *description;
    bool samples, interrupts, instances;
    const char *traced, *stacked;
} own_profiles[] = {
    {"cpu", "Samples, with stacks", .samples = true},
    {"waits", "Why threads were blocked, and what woke them", .traced = "wakeup",
     .stacked = "cswitch"},
    {"why", "All that kerntide why, locks and processes need", .samples = true,
     .traced = "process,wait", .stacked = "cswitch,wakeup,lock", .instances = true},
    {"driver", "Samples, and the time of each interrupt", .samples = true, .interrupts = true},
    {"io", "Files, disks and the network", .traced = "file,network", .stacked = "disk"},
    {"general", "A little of each", .samples = true,
     .traced = "process,thread,image,module,wakeup,irq,softirq,faults", .stacked = "cswitch,disk"},
};

static const struct own_profile *find_own_profile(const char *name)
{
    for (size_t i = 0; i < ARRAY_COUNT(own_profiles); i++)
        if (strcasecmp(name, own_profiles[i].name) == 0)
            return &own_profiles[i];
    return NULL;
}

static struct error *explain_unknown_profile(const char *name)
{
    AUTO_VECTOR struct buffer names = {0};
    for (size_t i = 0; i < ARRAY_COUNT(own_profiles); i++)
        buffer_printf(&names, "%s, ", own_profiles[i].name);
    return error_usage("'%s' is not known; choose from %sone of WPR's that kerntide profiles "
                       "lists, or FILE.wprp",
                       name, buffer_text(&names));
}

struct error *plan_add_profile(struct plan *plan, const char *name)
{
    const struct own_profile *profile = find_own_profile(name);
    if (!profile)
        return explain_unknown_profile(name);
    if (profile->samples)
        plan_add_timer(plan);
    if (profile->interrupts)
        plan->interrupts = plan->machine_activity = true;
    plan->wants_instances |= profile->instances;
    if (profile->traced)
        TRY(kernel_requests_add(&plan->kernel, profile->traced, false));
    // Unwinding is most of what a switch costs, and a preemption's stack explains no wait.
    bool preemption_stacks = plan->kernel.preemption_stacks;
    if (profile->stacked)
        TRY(kernel_requests_add(&plan->kernel, profile->stacked, true));
    plan->kernel.preemption_stacks = preemption_stacks;
    return NULL;
}

// Ends `text` after the file's path, and returns what followed the '!', if anything. A path may
// hold a '!' too.
static const char *split_off_name(char *text)
{
    char *mark = strrchr(text, '!');
    if (!mark || access(text, F_OK) == 0 || strcasestr(mark, ".wprp"))
        return NULL;
    *mark = '\0';
    return mark[1] ? mark + 1 : NULL;
}

static struct error *add_from_file(struct compiler *compiler, const char *text,
                                   const char *encoding, bool in_memory)
{
    AUTO_FREE char *path = text_copy(text);
    const char *name = split_off_name(path);
    CLEANUP(wprp_deinit) struct wprp file = {0};
    TRY(wprp_load(&file, path, encoding, &compiler->plan->remarks));
    const struct element *profile;
    TRY(wprp_choose(&file, name, in_memory, &profile));
    return compile_profile(compiler, &file, profile);
}

static struct error *add_builtin(struct compiler *compiler, const char *id)
{
    struct plan *plan = compiler->plan;
    CLEANUP(wprp_deinit) struct wprp builtins = {.remarks = &plan->remarks};
    const struct element *profile;
    TRY(wprp_resolve_builtin(&builtins, id, &profile));
    unsigned before = plan->kernel.groups;
    TRY(compile_profile(compiler, &builtins, profile));
    if (!text_starts_with(id, "BaseProfile."))
        plan->implied_groups |= plan->kernel.groups & ~before & CONTEXT_GROUPS;
    return NULL;
}

static struct error *add_named(struct compiler *compiler, const struct profile_request *request,
                               const char *text)
{
    bool in_memory = request->mode == LOGGING_MEMORY;
    if (!request->wpr_names_first && find_own_profile(text))
        return plan_add_profile(compiler->plan, text);
    AUTO_FREE char *id = builtin_profile_id(text, in_memory);
    if (id)
        return add_builtin(compiler, id);
    if (strpbrk(text, "/!") || strcasestr(text, ".wprp") ||
        (strchr(text, '.') && access(text, F_OK) == 0))
        return add_from_file(compiler, text, request->encoding, in_memory);
    struct error *err = plan_add_profile(compiler->plan, text);
    return err ? error_context(err, "--profile") : NULL;
}

struct error *plan_add_profiles(struct plan *plan, const struct profile_request *request,
                                uint64_t *circular_size)
{
    CLEANUP(compiler_deinit) struct compiler compiler;
    compiler_init(&compiler, plan);
    vector_for_each (name, &request->names)
        TRY(add_named(&compiler, request, *name));
    compiler_finish(&compiler, request->mode, circular_size);
    return NULL;
}

static void put_row(struct table *table, const char *id, struct profile_label label,
                    const char *description)
{
    table_text_copy(table, "id", 0, id);
    table_text_copy(table, "name", 0, label.name);
    table_text_copy(table, "detail", 0, label.detail);
    table_text_copy(table, "mode", 0, label.mode);
    table_text_copy(table, "description", 0, description);
    table_end_row(table);
}

static void list_builtin(struct table *table)
{
    for (size_t i = 0; i < ARRAY_COUNT(own_profiles); i++)
        put_row(table, own_profiles[i].name, (struct profile_label){own_profiles[i].name},
                own_profiles[i].description);
    for (const struct builtin_profile *profile = builtin_profiles; profile->name; profile++) {
        for (size_t i = 0; profile->description && i < ARRAY_COUNT(detail_levels); i++) {
            AUTO_FREE char *id = text_format("%s.%s", profile->name, detail_levels[i]);
            put_row(table, id, (struct profile_label){profile->name, detail_levels[i]},
                    profile->description);
        }
    }
}

// Some mistakes show only in compiling.
static struct error *try_compiling(const struct wprp *file, const struct element *profile)
{
    CLEANUP(plan_deinit) struct plan plan = {0};
    CLEANUP(compiler_deinit) struct compiler compiler;
    compiler_init(&compiler, &plan);
    TRY(compile_profile(&compiler, file, profile));
    vector_for_each (warning, &plan.remarks.warnings)
        remarks_warn(file->remarks, "%s", *warning);
    return NULL;
}

static struct error *list_file(const char *path, const char *encoding, struct answer *answer)
{
    CLEANUP(remarks_deinit) struct remarks remarks = {0};
    CLEANUP(wprp_deinit) struct wprp file = {0};
    TRY(wprp_load(&file, path, encoding, &remarks));
    vector_for_each (profile, &file.profiles) {
        TRY(try_compiling(&file, *profile));
        put_row(answer->main_table, element_text(*profile, "Id"), profile_label(*profile),
                element_text(*profile, "Description"));
    }
    vector_for_each (warning, &remarks.warnings)
        answer_warn(answer, "%s", *warning);
    return NULL;
}

struct error *list_profiles(const char *path, const char *encoding, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "profiles");
    put_row(table_blank_row(table), NULL, (struct profile_label){0}, NULL);
    if (path)
        return list_file(path, encoding, answer);
    list_builtin(table);
    return NULL;
}
