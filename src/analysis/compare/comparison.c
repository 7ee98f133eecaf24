#include "analysis/compare/comparison.h"

#include "analysis/accounts.h"
#include "analysis/compare/portable_names.h"
#include "analysis/group.h"
#include "base/text.h"
#include "model/source_tallies.h"
#include "select/lookup.h"

#define KEY_SEPARATOR "\x1f"

void comparison_deinit(struct comparison *comparison)
{
    vector_for_each (input, &comparison->inputs)
        vector_deinit(&input->entries);
    vector_deinit(&comparison->inputs);
    vector_deinit(&comparison->rows);
    string_pool_deinit(&comparison->names);
    string_pool_deinit(&comparison->keys);
    vector_deinit(&comparison->key_names);
    id_map_deinit(&comparison->builds);
    id_map_deinit(&comparison->mixed_builds);
    arena_deinit(&comparison->arena);
}

// Takes over `name`.
static const char *keep(struct comparison *comparison, char *name)
{
    const char *kept = string_pool_intern(&comparison->names, name);
    free(name);
    return kept;
}

// A function without a symbol is named by its address, which holds only within one build. With
// `across_builds`, it is named by its module alone.
static const char *name_for(struct comparison *comparison, const struct key *key,
                            const struct key_context *context, size_t sample, bool across_builds)
{
    const struct model *model = context->model;
    const struct model_frame *frame = model_sample_frame(model, sample);
    if (text_equal(key->name, "module"))
        return keep(comparison, portable_module_name(model->modules.items[frame->module].name));
    if (!text_equal(key->name, "function"))
        return string_pool_intern(&comparison->names, key_cell(key, context, sample).text);

    // The short name, as which overloads need telling apart differs from trace to trace.
    const struct model_function *function = &model->functions.items[frame->function];
    if (!function->unnamed)
        return keep(comparison, portable_function_name(function->short_name));
    if (!across_builds && function->size)
        return string_pool_intern(&comparison->names, function->short_name);
    return keep(comparison, portable_unnamed(model->modules.items[frame->module].name));
}

static uint32_t key_for(struct comparison *comparison, const struct key_context *context,
                        size_t sample, bool across_builds)
{
    const struct key_vector *keys = &comparison->grouping->keys;
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct buffer joined = {0};
    vector_for_each (key, keys) {
        vector_push(&names, name_for(comparison, *key, context, sample, across_builds));
        buffer_append_text(&joined, *vector_last(&names));
        buffer_append_text(&joined, KEY_SEPARATOR);
    }
    uint32_t id = string_pool_id(&comparison->keys, buffer_text(&joined));
    const char ***slot = vector_slot(&comparison->key_names, id);
    if (!*slot)
        *slot = arena_copy(&comparison->arena, names.items, names.count * sizeof(*names.items));
    return id;
}

// Returns the module's portable name.
static const char *note_build(struct comparison *comparison, const struct model_module *module)
{
    const char *name = keep(comparison, portable_module_name(module->name));
    uint32_t build = string_pool_id(&comparison->names,
                                    format_hex(module->build_id.data, module->build_id.size).text);
    uint32_t *first = id_map_slot(&comparison->builds, 0, (uintptr_t)name);
    *first = *first ?: build;
    if (*first != build || !module->build_id.size)
        id_map_number(&comparison->mixed_builds, 0, (uintptr_t)name);
    return name;
}

static void add_entries(struct comparison *comparison, const struct selection *selection,
                        struct compared_input *input)
{
    const struct model *model = selection->model;
    // Unnamed code of different modules has one name in a report, but is kept apart here.
    CLEANUP(grouping_deinit) struct grouping finer = grouping_copy(comparison->grouping);
    grouping_require_key(&finer, "module");
    CLEANUP(arena_deinit) struct arena scratch = {0};
    struct key_context context = {model, &finer, &scratch};
    AUTO_VECTOR struct groups groups = {0};
    find_groups(selection, &finer, &groups);

    vector_for_each (group, &groups) {
        const struct model_frame *frame = model_sample_frame(model, group->first_sample);
        struct compared_entry entry = {key_for(comparison, &context, group->first_sample, false),
                                       .weight = group->weight};
        if (model_frame_is_unnamed(model, frame)) {
            entry.fallback_key = key_for(comparison, &context, group->first_sample, true);
            entry.module = note_build(comparison, &model->modules.items[frame->module]);
        }
        vector_push(&input->entries, entry);
    }
}

static void set_run_property(struct comparison *comparison, struct compared_input *input,
                             enum run_property run_property, const char *value)
{
    if (value)
        input->run_properties[run_property] = string_pool_intern(&comparison->names, value);
}

struct compared_input *comparison_add_input(struct comparison *comparison, const char *path,
                                            const struct model *model)
{
    static const char *const properties[CIRCUMSTANCE_COUNT] = {
        [CIRCUMSTANCE_CPU_MODEL] = "cpu_model",
        [CIRCUMSTANCE_CPU_COUNT] = "cpu_count",
        [CIRCUMSTANCE_ARCHITECTURE] = "architecture",
        [CIRCUMSTANCE_KERNEL] = "kernel",
        [CIRCUMSTANCE_SCOPE] = "scope",
    };
    struct compared_input *input = vector_slot(&comparison->inputs, comparison->inputs.count);
    input->path = path;
    for (enum run_property i = 0; i < CIRCUMSTANCE_COUNT; i++)
        if (properties[i])
            set_run_property(comparison, input, i, model_property(model, properties[i]));
    input->target = string_pool_intern(&comparison->names, model_property(model, "target") ?: "");
    input->was_time_limited = model->has_end && model->end.reason == END_DURATION;
    input->run = run_account_of(model, comparison->ignores_failure);
    return input;
}

static void describe_source(struct comparison *comparison, const struct model_source *source,
                            struct compared_input *input)
{
    AUTO_FREE char *rate =
        source->is_timer && source->period
            ? text_format("%s Hz",
                          format_count((NS_PER_SECOND + source->period / 2) / source->period).text)
            : NULL;
    set_run_property(comparison, input, CIRCUMSTANCE_SOURCE, source->name);
    set_run_property(comparison, input, CIRCUMSTANCE_RATE, rate);
    set_run_property(comparison, input, CIRCUMSTANCE_MODES,
                     source->flags & SOURCE_USER_ONLY ? "user time only" : "user and kernel time");
    input->unit = string_pool_intern(&comparison->names, source->unit ?: "");
    input->is_time = source->is_timer;
    input->is_blocked_time = source->kind == KIND_WAITS;
}

static void pass_on_warnings(struct comparison *comparison, const struct selection *selection,
                             const char *path, struct answer *answer)
{
    CLEANUP(answer_deinit) struct answer own = {0};
    add_trace_warnings(selection->model, &own);
    // Warn only once for runs of one command: the causes are the same, and only the figures differ.
    uint32_t target =
        string_pool_id(&comparison->names, model_property(selection->model, "target") ?: path);
    size_t before = own.warnings.count;
    if (target != comparison->uncovered_target)
        add_coverage_warning(selection, &own);
    if (own.warnings.count > before)
        comparison->uncovered_target = target;
    vector_for_each (warning, &own.warnings)
        answer_warn_of_input(answer, path, *warning);
}

void comparison_add_source(struct comparison *comparison, const char *path,
                           const struct selection *selection, uint32_t source)
{
    const struct model *model = selection->model;
    CLEANUP(selection_deinit) struct selection busy = {0}, chosen = {0};
    selection_init_part(&busy, selection, ~(1U << MODE_IDLE), NULL);
    selection_init_of_source(&chosen, &busy, source);
    struct compared_input *input = comparison_add_input(comparison, path, model);
    input->total = chosen.modes[MODE_USER];
    weight_add(&input->total, chosen.modes[MODE_KERNEL]);
    input->unsampled = chosen.modes[MODE_NOT_SAMPLED].value;
    input->gap = sample_gap_of(model, source);
    comparison->is_narrowed |= selection->narrows != 0;
    describe_source(comparison, &model->sources.items[source], input);
    comparison->source = comparison->source ?: input->run_properties[CIRCUMSTANCE_SOURCE];
    add_entries(comparison, &chosen, input);
}

static uint32_t choose_source(const struct comparison *comparison,
                              const struct selection *selection)
{
    const struct model *model = selection->model;
    uint32_t known = selection->source
                         ?: comparison->source ? find_source(model, comparison->source)
                                               : 0;
    if (known)
        return known;
    // Prefer the source that was named first, since the one with the most samples can vary by run.
    uint32_t main = selection_main_source(selection);
    for (uint32_t id = 1; !model->sources.items[main].is_timer && id < model->sources.count; id++)
        if (model->sources.items[id].tally.running_ns)
            return id;
    return main ?: model->sources.count > 1;
}

struct error *comparison_add(struct comparison *comparison, const char *path,
                             const struct selection *selection, struct answer *answer)
{
    const struct model *model = selection->model;
    uint32_t source = choose_source(comparison, selection);
    const char *name = model->sources.items[source].name;
    // A program can end, or do all its work in short threads, without ever being sampled.
    bool is_measured =
        model->samples.count || model->sources.items[source].kind != KIND_SAMPLES ||
        model->sources.items[source].rows ||
        (model->sources.items[source].is_timer && model->has_usage && model->has_end);
    if (!is_measured && model->probes.count)
        return error_failure("%s holds probes but no samples; compare it with --by probe, or "
                             "record it again with -F 997",
                             path);
    if (!is_measured)
        return error_failure(
            "%s holds no samples%s, so it cannot be compared; record it again, or leave it out",
            path, accounts_of(selection).finished ? "" : " and is cut short or damaged");
    if (source_is_not_counted(&model->sources.items[source]))
        return error_failure(
            "%s was not counted in %s; choose another with --source, or leave that trace out", name,
            path);
    pass_on_warnings(comparison, selection, path, answer);
    if (!comparison->inputs.count)
        comparison->has_further_sources = selection_spans_sources(selection);
    if (selection->is_mixed && !comparison->has_further_sources)
        answer_warn_of_input(
            answer, path,
            arena_format(&comparison->arena,
                         "of several sources, %s is compared; choose with --source", name));
    comparison_add_source(comparison, path, selection, source);
    if (selection->narrows && !vector_last(&comparison->inputs)->total.rows)
        answer_warn_of_input(answer, path, "no sample passes the filters, so it counts as zero");
    return NULL;
}

static void warn_of_difference(const struct comparison *comparison, enum run_property run_property,
                               struct answer *answer)
{
    static const char *const subjects[CIRCUMSTANCE_COUNT] = {
        [CIRCUMSTANCE_CPU_MODEL] = "the machine's CPU",
        [CIRCUMSTANCE_CPU_COUNT] = "the number of CPUs",
        [CIRCUMSTANCE_ARCHITECTURE] = "the architecture",
        [CIRCUMSTANCE_KERNEL] = "the kernel",
        [CIRCUMSTANCE_SOURCE] = "the source of samples",
        [CIRCUMSTANCE_RATE] = "the sampling rate",
        [CIRCUMSTANCE_MODES] = "what was sampled",
        [CIRCUMSTANCE_SCOPE] = "the scope of the recording",
    };
    const size_t max_listed = 4;
    AUTO_VECTOR struct buffer list = {0};
    CLEANUP(id_map_deinit) struct id_map seen = {0};
    vector_for_each (input, &comparison->inputs) {
        const char *value = input->run_properties[run_property];
        size_t known = seen.count, others = 0;
        if (!value || id_map_number(&seen, 0, (uintptr_t)value) <= known || seen.count > max_listed)
            continue;
        vector_for_each (other, &comparison->inputs)
            others += other != input && other->run_properties[run_property] == value;
        buffer_printf(&list, "%s%s in %s", list.count ? "; " : "", value, input->path);
        if (others)
            buffer_printf(&list, " and %zu more", others);
    }
    if (seen.count > 1)
        answer_warn(answer, "%s differs: %s%s", subjects[run_property], buffer_text(&list),
                    seen.count > max_listed ? "; and others" : "");
}

void comparison_warn_of_differences(const struct comparison *comparison, struct answer *answer)
{
    for (enum run_property run_property = 0; run_property < CIRCUMSTANCE_COUNT; run_property++)
        warn_of_difference(comparison, run_property, answer);
}

void comparison_finish(struct comparison *comparison, struct answer *answer)
{
    CLEANUP(id_map_deinit) struct id_map rows = {0};
    bool time_limited = false, merged = false;
    for (size_t i = 0; i < comparison->inputs.count; i++) {
        time_limited |= comparison->inputs.items[i].was_time_limited;
        vector_for_each (entry, &comparison->inputs.items[i].entries) {
            bool falls_back =
                entry->module && id_map_get(&comparison->mixed_builds, 0, (uintptr_t)entry->module);
            uint32_t key = falls_back ? entry->fallback_key : entry->key;
            merged |= key != entry->key;
            struct compared_row *row =
                vector_slot(&comparison->rows, id_map_number(&rows, 0, key) - 1);
            if (!row->values)
                *row = (struct compared_row){
                    key, 0,
                    arena_allocate(&comparison->arena, comparison->inputs.count * sizeof(double))};
            row->values[i] += (double)entry->weight.value;
            row->samples += entry->weight.rows;
        }
    }
    comparison_warn_of_differences(comparison, answer);
    if (merged)
        answer_warn(answer, "code without symbols cannot be matched between builds, so it is one "
                            "row for each module; give --symbols DIR");
    if (time_limited)
        answer_warn(answer, "runs that --duration stopped did different amounts of work, so a "
                            "faster program takes no less time in them");
}

bool comparison_has_one_unit(const struct comparison *comparison)
{
    vector_for_each (input, &comparison->inputs)
        if (input->unit != comparison->inputs.items[0].unit)
            return false;
    return true;
}

void comparison_put_keys(const struct comparison *comparison, const struct compared_row *row,
                         struct table *table)
{
    for (size_t i = 0; i < comparison->grouping->keys.count; i++)
        table_text(table, comparison->grouping->keys.items[i]->name, COLUMN_LABEL,
                   row ? comparison->key_names.items[row->key][i] : NULL);
}
