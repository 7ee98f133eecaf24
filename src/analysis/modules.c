// What a trace knows of each module, and what to do about those without names.
#include "analysis/accounts.h"
#include "base/memory.h"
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

static bool is_stripped(const struct module_use *use, const struct model_module *like)
{
    const struct model_module *module = use->module;
    // No package has the vdso's symbols, so there would be nothing to advise.
    return use->unnamed_on_stacks && module->path && module->kind == MODULE_BINARY &&
           !(module->flags & (MODULE_HAS_SYMBOLS | MODULE_UNREADABLE)) && *module->path != '[' &&
           !module->problem;
}

static bool shares_problem(const struct module_use *use, const struct model_module *like)
{
    return use->on_stacks && use->module->problem == like->problem;
}

static bool lacks_perf_map(const struct module_use *use, const struct model_module *like)
{
    return use->unnamed_on_stacks && use->module->kind == MODULE_JIT;
}

// "a (80% of samples), b and 3 more", or NULL if none is `wanted`. The caller frees it.
static char *list_modules(const struct module_uses *uses, uint64_t total,
                          bool (*wanted)(const struct module_use *use,
                                         const struct model_module *like),
                          const struct model_module *like)
{
    struct buffer list = {0};
    CLEANUP(id_map_deinit) struct id_map listed = {0};
    size_t count = 0;
    vector_for_each (use, uses) {
        if (!wanted(use, like) ||
            id_map_number(&listed, 0, (uintptr_t)use->module->path) <= count ||
            ++count > MAX_LISTED)
            continue;
        buffer_printf(&list, "%s%s", count > 1 ? ", " : "",
                      use->module->kind == MODULE_JIT ? use->module->path : use->module->name);
        double share = percent_of(use->unnamed_samples, total);
        if (share >= 0.5)
            buffer_printf(&list, " (%.0f%%%s)", share, count == 1 ? " of samples unnamed" : "");
    }
    if (count > MAX_LISTED)
        buffer_printf(&list, " and %zu more", count - MAX_LISTED);
    return count ? buffer_text(&list) : NULL;
}

// Modules with the same problem share a warning, as all of another machine's do.
static void warn_of_problem(const struct module_uses *uses, const struct model_module *first,
                            uint64_t total, const char *path, struct answer *answer)
{
    AUTO_FREE char *list = list_modules(uses, total, shares_problem, first);
    bool lacks_names = first->flags & MODULE_UNREADABLE ||
                       text_equal(first->problem, PROBLEM_OVERWRITTEN) ||
                       (first->kind == MODULE_KERNEL && !(first->flags & MODULE_HAS_SYMBOLS));
    if (lacks_names && first->build_id.size)
        answer_warn(
            answer,
            "no symbols for %s: %s; with a copy in DIR, run: kerntide symbolize %s --symbols DIR",
            list, first->problem, path);
    else
        answer_warn(answer, "no %s for %s: %s", lacks_names ? "symbols" : "lines", list,
                    first->problem);
}

void add_symbol_warnings(const struct selection *selection, const char *path, struct answer *answer)
{
    AUTO_VECTOR struct module_uses uses = {0};
    find_uses(selection, &uses);
    vector_sort(&uses, compare_by_unnamed);

    AUTO_FREE char *stripped = list_modules(&uses, selection->total.samples, is_stripped, NULL);
    if (stripped)
        answer_warn(answer,
                    "no symbols for %s; install debug symbols and run: kerntide symbolize %s "
                    "[--symbols DIR] [--debuginfod]",
                    stripped, path);
    AUTO_FREE char *maps = list_modules(&uses, selection->total.samples, lacks_perf_map, NULL);
    if (maps)
        answer_warn(answer,
                    "generated code has no names in %s; have the runtime write its perf map, as "
                    "node --perf-basic-prof does, and record again",
                    maps);

    CLEANUP(id_map_deinit) struct id_map warned = {0};
    vector_for_each (use, &uses) {
        size_t known = warned.count;
        if (use->on_stacks && use->module->problem &&
            id_map_number(&warned, 0, (uintptr_t)use->module->problem) > known)
            warn_of_problem(&uses, use->module, selection->total.samples, path, answer);
    }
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
