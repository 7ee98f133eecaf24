#include "analysis/compare/further_sources.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/source_tallies.h"
#include "select/lookup.h"

void further_sources_deinit(struct further_sources *further)
{
    vector_for_each (comparison, further) {
        comparison_deinit(*comparison);
        free(*comparison);
    }
    vector_deinit(further);
}

void further_sources_add(struct further_sources *further, const struct comparison *main,
                         const struct selection *selection)
{
    const struct model *model = selection->model;
    bool decides = main->inputs.count == 1 && main->has_further_sources;
    for (uint32_t id = 1; decides && id < model->sources.count; id++) {
        if (text_equal(model->sources.items[id].name, main->source))
            continue;
        struct comparison *comparison = allocate(1, sizeof(*comparison));
        comparison->grouping = main->grouping;
        comparison->is_further_source = true;
        comparison->ignores_failure = main->ignores_failure;
        comparison->source = arena_copy_text(&comparison->arena, model->sources.items[id].name);
        vector_push(further, comparison);
    }
    vector_for_each (comparison, further) {
        uint32_t id = find_source(model, (*comparison)->source);
        if (id && !source_is_not_counted(&model->sources.items[id]))
            comparison_add_source(*comparison, vector_last(&main->inputs)->path, selection, id);
    }
}

static void add_source_to_titles(const char *source, size_t first_table, bool to_names,
                                 struct answer *answer)
{
    for (size_t i = first_table; i < answer->tables.count; i++) {
        struct table *table = answer->tables.items[i];
        if (text_is_among(table->name, "inputs totals"))
            continue;
        table->title = table->title ? arena_format(&answer->arena, "%s: %s", source, table->title)
                                    : arena_copy_text(&answer->arena, source);
        if (to_names)
            table->name = arena_format(&answer->arena, "%s %s", table->name, source);
    }
}

static struct error *add_one(struct comparison *comparison, const struct versus_request *versus,
                             uint64_t top, struct answer *answer)
{
    // Drop the new headlines and warnings, which repeat those of the main source.
    size_t headlines = answer->headlines.count, warnings = answer->warnings.count;
    size_t first_table = answer->tables.count;
    comparison_finish(comparison, answer);
    if (versus)
        TRY(add_versus(comparison, *versus, answer, &(struct slowdown){0}));
    else
        add_side_by_side(comparison, answer);
    answer->headlines.count = headlines;
    answer->warnings.count = warnings;
    table_truncate(answer->main_table, top);
    add_source_to_titles(comparison->source, first_table, true, answer);
    return NULL;
}

struct error *add_further_sources(struct further_sources *further, const struct comparison *main,
                                  const struct versus_request *versus, uint64_t top,
                                  struct answer *answer)
{
    if (!further->count)
        return NULL;
    struct table *main_table = answer->main_table;
    add_source_to_titles(main->source, 0, false, answer);
    if (versus)
        answer_headline(answer,
                        "Each source is tested on its own; --fail-above goes by whole runs and %s, "
                        "or only by the source given with --source",
                        main->source);
    vector_for_each (comparison, further) {
        size_t missing = main->inputs.count - (*comparison)->inputs.count;
        if (missing)
            answer_warn(answer, "%s is not compared: it was not counted in %zu of the %zu traces",
                        (*comparison)->source, missing, main->inputs.count);
        else
            TRY(add_one(*comparison, versus, top, answer));
    }
    answer->main_table = main_table;
    return NULL;
}
