#include "annotate/annotate.h"

#include <inttypes.h>

#include "analysis/code_advice.h"
#include "analysis/source_columns.h"
#include "annotate/code_reader.h"
#include "annotate/script_function.h"
#include "annotate/source_text.h"
#include "base/memory.h"
#include "base/text.h"
#include "select/lookup.h"

struct annotation {
    const struct selection *selection;
    const struct model_function *function;
    struct function_code code;
    struct source_text sources;
    struct source_columns columns;
    struct weight *weights_at; // By offset in the function, and then by column.
    struct weight total;       // Of the function.
    struct code_reader reader;
    struct answer *answer;
};

static void annotation_deinit(struct annotation *annotation)
{
    function_code_deinit(&annotation->code);
    source_text_deinit(&annotation->sources);
    source_columns_deinit(&annotation->columns);
    free(annotation->weights_at);
    code_reader_deinit(&annotation->reader);
}

RETURNS_ERROR static struct error *explain_no_body(const struct model *model,
                                                   const struct id_vector *candidates)
{
    const char *name = model->functions.items[candidates->items[0]].name;
    vector_for_each (frame, &model->frames)
        for (uint32_t i = 0; i < frame->location_count; i++) {
            uint32_t inlined = model->locations.items[frame->first_location + i].function;
            if (inlined && id_vector_contains(candidates, inlined))
                return error_failure("%s was inlined, and has no code of its own; annotate %s, "
                                     "which holds it",
                                     name, model->functions.items[frame->function].name);
        }
    const struct model_function *function = &model->functions.items[candidates->items[0]];
    uint32_t module = function->module;
    vector_for_each (frame, &model->frames)
        module = frame->function == candidates->items[0] ? frame->module : module;
    const char *no_code = why_no_code(model, module);
    if (no_code)
        return error_failure("cannot annotate %s: %s", name, no_code);
    return error_failure("%s has no known bounds; kerntide report --by bucket shows its addresses",
                         name);
}

static bool is_of_script(const struct model *model, const struct model_function *function)
{
    return model->modules.items[function->module].kind == MODULE_SCRIPT;
}

// Several functions can share a name: overloads, statics, or one program built twice.
static struct error *choose_function(struct annotation *annotation, const char *typed)
{
    const struct selection *selection = annotation->selection;
    const struct model *model = selection->model;
    AUTO_VECTOR struct id_vector candidates = {0};
    TRY(lookup_functions(model, typed, &candidates));
    AUTO_FREE uint64_t *counts = allocate(model->functions.count, sizeof(*counts));
    vector_for_each (sample, &selection->samples)
        counts[model_sample_frame(model, *sample)->function]++;

    uint32_t best = 0;
    uint64_t total = 0;
    vector_for_each (id, &candidates) {
        total += counts[*id];
        const struct model_function *function = &model->functions.items[*id];
        if ((function->size || is_of_script(model, function)) &&
            (!best || counts[*id] > counts[best]))
            best = *id;
    }
    annotation->function = &model->functions.items[best];
    if (!best)
        return explain_no_body(model, &candidates);
    const struct model_function *other = NULL;
    vector_for_each (id, &candidates)
        if (*id != best && counts[*id])
            other = &model->functions.items[*id];
    if (other)
        answer_warn(annotation->answer,
                    "this is the hottest of the functions named %s, and the others have %s "
                    "sample%s; choose with --module, or as in %s@%#" PRIx64,
                    typed, format_count(total - counts[best]).text, plural(total - counts[best]),
                    other->short_name, other->address);
    return NULL;
}

static void count_samples(struct annotation *annotation)
{
    const struct model *model = annotation->selection->model;
    size_t size = annotation->code.bytes.count;
    source_columns_init(&annotation->columns, annotation->selection);
    size_t width = annotation->columns.count;
    annotation->weights_at = allocate(size * width, sizeof(*annotation->weights_at));
    vector_for_each (sample, &annotation->selection->samples) {
        const struct model_frame *frame = model_sample_frame(model, *sample);
        uint64_t offset = frame->address - annotation->function->address;
        if (&model->functions.items[frame->function] != annotation->function)
            continue;
        weight_add(&annotation->total, sample_weight(model, *sample));
        if (offset < size)
            weight_add(&annotation->weights_at[offset * width +
                                               source_column_of(annotation->selection, *sample)],
                       sample_weight(model, *sample));
    }
}

// Waits differ in length by any amount, so their shares are of time.
static double share_of(const struct selection *selection, struct weight part, struct weight whole)
{
    return selection->model->sources.items[selection->source].kind == KIND_WAITS
               ? percent_of(part.value, whole.value)
               : percent_of(part.rows, whole.rows);
}

static void put_instruction(struct annotation *annotation, size_t offset,
                            const struct instruction *instruction, struct table *table)
{
    file_address address = annotation->function->address + offset;
    struct line_start line = function_code_line(&annotation->code, address);
    struct weight sum = {0}, weights[MAX_SOURCES_SIDE_BY_SIDE] = {0};
    for (size_t column = 0, width = annotation->columns.count; column < width; column++) {
        for (size_t i = 0; i < instruction->size; i++)
            weight_add(&weights[column], annotation->weights_at[(offset + i) * width + column]);
        weight_add(&sum, weights[column]);
    }

    bool side_by_side = selection_spans_sources(annotation->selection);
    unsigned of_source =
        COLUMN_LABEL | (annotation->code.lines.starts.count ? COLUMN_DITTO : COLUMN_HIDDEN);
    table_percent(table, "percent", COLUMN_SPARSE,
                  share_of(annotation->selection, sum, annotation->total));
    table_count(table, "samples", COLUMN_SPARSE, sum.rows);
    table_address(table, "address", side_by_side ? COLUMN_LABEL : 0, address);
    table_text_copy(
        table, "text", COLUMN_LABEL | COLUMN_INSTRUCTION,
        code_reader_text(&annotation->reader, annotation->function->module, instruction));
    table_text_copy(table, "file", COLUMN_HIDDEN, *line.file ? line.file : NULL);
    table_id_if(table, "line", COLUMN_HIDDEN, *line.file, line.line);
    table_text(table, "location", of_source,
               *line.file
                   ? arena_format(table->arena, "%s:%u", path_base_name(line.file), line.line)
                   : NULL);
    table_text(table, "source", of_source,
               source_text_line(&annotation->sources, line.file, line.line));
    if (side_by_side)
        source_columns_put(&annotation->columns, weights, table);
    table_end_row(table);
}

static struct error *add_instructions(struct annotation *annotation, struct table *table)
{
    AUTO_VECTOR struct instructions instructions = {0};
    TRY(code_reader_disassemble(&annotation->reader, annotation->function, &annotation->code,
                                &instructions));
    size_t offset = 0, unknown = 0;
    vector_for_each (instruction, &instructions) {
        put_instruction(annotation, offset, instruction, table);
        offset += instruction->size;
        unknown += instruction->is_unknown;
    }
    if (unknown)
        answer_warn(annotation->answer,
                    "the disassembler does not know %s instruction%s, shown as .inst; the samples "
                    "are right, and objdump -d has the text",
                    format_count(unknown).text, plural(unknown));
    return NULL;
}

// Percentages are of each source's samples in the function, and the title has its share of each.
static void set_side_by_side(struct annotation *annotation, const char *subject,
                             struct table *table)
{
    struct source_columns *columns = &annotation->columns;
    AUTO_VECTOR struct buffer shares = {0};
    for (size_t index = 0; index < columns->count; index++) {
        struct source_column *column = &columns->items[index];
        struct weight own = {0};
        for (size_t i = index; i < annotation->code.bytes.count * columns->count;
             i += columns->count)
            weight_add(&own, annotation->weights_at[i]);
        if (column->total.value)
            buffer_printf(&shares, "%s %.1f%% of %s", shares.count ? "," : ":",
                          percent_of(own.value, column->total.value), column->source->name);
        column->total = own;
    }
    table->title = arena_format(table->arena, "%s%s", subject, buffer_text(&shares));
}

struct error *annotate_function(const struct selection *selection,
                                const struct annotate_request *request, struct answer *answer)
{
    const struct model *model = selection->model;
    CLEANUP(annotation_deinit)
    struct annotation annotation = {
        .selection = selection,
        .function = model->functions.items,
        .sources = {model, &request->sources, answer},
        .answer = answer,
    };
    code_reader_init(&annotation.reader, model, request->sources.search);
    TRY(choose_function(&annotation, request->function));
    const struct model_function *function = annotation.function;
    if (is_of_script(model, function)) {
        annotate_script_function(selection, (uint32_t)(function - model->functions.items),
                                 &annotation.sources, answer);
        return NULL;
    }
    TRY(function_code_init(&annotation.code, model, function,
                           code_reader_binary(&annotation.reader, function->module),
                           request->sources.search));
    source_text_limit_to(&annotation.sources, &annotation.code,
                         &model->modules.items[function->module],
                         code_reader_binary(&annotation.reader, function->module));
    count_samples(&annotation);
    struct table *table = answer_add_table(answer, "instructions");

    // Of the total, some may not have been sampled.
    double sampled_part = 1 - percent_of(selection->modes[MODE_NOT_SAMPLED].value,
                                         selection->is_mixed ? 0 : selection->total.value) /
                                  100;
    struct weight sampled = {.rows = selection->total.samples, .value = selection->total.value};
    const char *module = model->modules.items[function->module].name;
    AUTO_FREE char *subject =
        text_format("%s in %s", function->signature ?: function->name, module);
    table->title_name_size = strlen(function->signature ?: function->name);
    if (selection_spans_sources(selection))
        set_side_by_side(&annotation, subject, table);
    else
        table->title =
            arena_format(&answer->arena, "%s: %s sample%s, %.1f%% of the total", subject,
                         format_count(annotation.total.rows).text, plural(annotation.total.rows),
                         sampled_part * share_of(selection, annotation.total, sampled));
    TRY(add_instructions(&annotation, table));
    if (!annotation.code.lines.starts.count)
        answer_warn(answer, "no source lines for %s: %s", function->name,
                    why_no_lines(model, function->module, &answer->arena));
    return NULL;
}
