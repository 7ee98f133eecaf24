// What a trace knows of each module, and what to do about those without names.
#include "analysis/accounts.h"
#include "analysis/code_advice.h"
#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"

#define MAX_LISTED 3

struct module_use {
    const struct model_module *module;
    uint64_t samples, unnamed_samples; // That landed in it.
    bool on_stacks, unnamed_on_stacks;
};

struct module_uses VECTOR_OF(struct module_use);

// A parent comes before its children, so one sweep backwards reaches every caller.
static bool *find_frames_on_stacks(const struct selection *selection)
{
    const struct model *model = selection->model;
    bool *frames = allocate(model->frames.count, sizeof(*frames));
    AUTO_FREE bool *stacks = allocate(model->stacks.count, sizeof(*stacks));
    vector_for_each (sample, &selection->samples)
        stacks[model->samples.stack[*sample]] = true;
    for (size_t id = model->stacks.count - 1; id > 0; id--) {
        if (stacks[id]) {
            stacks[model->stacks.items[id].parent] = true;
            frames[model->stacks.items[id].frame] = true;
        }
    }
    return frames;
}

static void find_uses(const struct selection *selection, struct module_uses *uses)
{
    const struct model *model = selection->model;
    vector_slot(uses, model->modules.count - 1);
    for (size_t id = 0; id < model->modules.count; id++)
        uses->items[id].module = &model->modules.items[id];
    AUTO_FREE bool *on_stacks = find_frames_on_stacks(selection);
    AUTO_FREE uint32_t *counts = allocate(model->frames.count, sizeof(*counts));
    vector_for_each (sample, &selection->samples)
        counts[model->samples.frame[*sample]] += sample_weight(model, *sample).samples;
    for (size_t id = 0; id < model->frames.count; id++) {
        struct module_use *use = &uses->items[model->frames.items[id].module];
        bool is_unnamed = model_frame_is_unnamed(model, &model->frames.items[id]);
        use->samples += counts[id];
        use->unnamed_samples += is_unnamed ? counts[id] : 0;
        use->on_stacks |= on_stacks[id];
        use->unnamed_on_stacks |= on_stacks[id] && is_unnamed;
    }
}

static int compare_by_unnamed(const void *left, const void *right)
{
    const struct module_use *a = left, *b = right;
    return three_way(b->unnamed_samples, a->unnamed_samples) ?: three_way(a->module, b->module);
}

static int compare_by_samples(const void *left, const void *right)
{
    const struct module_use *a = left, *b = right;
    return three_way(b->samples, a->samples) ?: three_way(a->module, b->module);
}

// The modules that have one warning.
struct warned_modules {
    struct module_warning warning;
    struct buffer list; // "a (80% of samples unnamed), b"
    size_t count;
};

static void list_module(struct warned_modules *group, const struct module_use *use, uint64_t total)
{
    if (++group->count > MAX_LISTED)
        return;
    buffer_printf(&group->list, "%s%s", group->count > 1 ? ", " : "",
                  use->module->kind == MODULE_JIT ? use->module->path : use->module->name);
    double share = percent_of(use->unnamed_samples, total);
    if (share >= 0.5)
        buffer_printf(&group->list, " (%.0f%%%s)", share,
                      group->count == 1 ? " of samples unnamed" : "");
}

static void warn_of_modules(struct warned_modules *group, struct answer *answer)
{
    if (group->count > MAX_LISTED)
        buffer_printf(&group->list, " and %zu more", group->count - MAX_LISTED);
    if (group->warning.cause)
        buffer_printf(&group->list, ": %s", group->warning.cause);
    if (group->warning.step)
        buffer_printf(&group->list, "; %s", group->warning.step);
    answer_warn(answer, "%s %s", group->warning.lack, buffer_text(&group->list));
}

void add_symbol_warnings(const struct selection *selection, const char *path, struct answer *answer)
{
    AUTO_VECTOR struct module_uses uses = {0};
    find_uses(selection, &uses);
    vector_sort(&uses, compare_by_unnamed);

    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(id_map_deinit) struct id_map listed = {0};
    VECTOR(struct warned_modules) groups = {0};
    vector_for_each (use, &uses) {
        if (!use->on_stacks)
            continue;
        struct module_warning warning = advise_on_module(&(struct advised_module){
            selection->model, use->module, use->unnamed_on_stacks, path, &arena});
        if (!warning.lack)
            continue;
        uint32_t id = string_pool_id(&texts, arena_format(&arena, "%s:%s;%s", warning.lack,
                                                          warning.cause ?: "", warning.step ?: ""));
        struct warned_modules *group = vector_slot(&groups, id - 1);
        group->warning = warning;
        size_t known = listed.count;
        if (id_map_number(&listed, id, (uintptr_t)use->module->path) > known)
            list_module(group, use, selection->total.samples);
    }
    vector_for_each (group, &groups) {
        warn_of_modules(group, answer);
        vector_deinit(&group->list);
    }
    vector_deinit(&groups);
}

static void put_use(struct table *table, const struct module_use *use)
{
    const struct model_module *module = use->module;
    struct short_text id = format_hex(module->build_id.data, module->build_id.size);
    table_text(table, "module", COLUMN_HIDDEN, module->name);
    table_count(table, "samples", 0, use->samples);
    table_count(table, "unnamed", COLUMN_SPARSE, use->unnamed_samples);
    table_boolean(table, "symbols", 0,
                  module->flags & MODULE_HAS_SYMBOLS ||
                      (module->kind == MODULE_JIT && !use->unnamed_on_stacks));
    table_boolean(table, "lines", 0, module->flags & MODULE_HAS_LINES);
    table_text_copy(table, "build_id", 0, *id.text ? id.text : NULL);
    table_text(table, "path", COLUMN_LABEL, module->path ?: module->name);
    table_text(table, "symbol_file", COLUMN_FOOTNOTE, module->symbol_file);
    table_end_row(table);
}

void add_module_table(const struct selection *selection, struct answer *answer)
{
    AUTO_VECTOR struct module_uses uses = {0};
    find_uses(selection, &uses);
    vector_sort(&uses, compare_by_samples);

    struct table *table = answer_add_table(answer, "modules");
    put_use(table_blank_row(table), &(struct module_use){selection->model->modules.items});
    vector_for_each (use, &uses)
        if (use->on_stacks)
            put_use(table, use);
}
