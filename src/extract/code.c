// The machine code of the functions that the selected samples fell in, and their source.
#include "annotate/code_reader.h"
#include "extract/parts.h"

// An HTML page shows this many lines on each side of a line that has code.
#define CONTEXT_LINES 3

struct code_range {
    uint64_t module, address, size;
};

struct sampled_code {
    struct id_map starts; // By module and address, the id of the function.
    VECTOR(struct code_range) stored;
    struct id_map lines; // By file and line.
};

static void keep_lines_around(struct sampled_code *code, const struct model *model, uint64_t file,
                              uint64_t line)
{
    if (!model->files.items[file].text.size || line > UINT32_MAX)
        return;
    for (uint64_t near = line - minimum(line, CONTEXT_LINES); near <= line + CONTEXT_LINES; near++)
        id_map_number(&code->lines, (uint32_t)file, near);
}

static void find_sampled(const struct selection *selection, struct sampled_code *code)
{
    const struct model *model = selection->model;
    AUTO_VECTOR VECTOR(bool) seen = {0};
    vector_for_each (sample, &selection->samples) {
        bool *is_seen = vector_slot(&seen, model->samples.frame[*sample]);
        if (*is_seen)
            continue;
        *is_seen = true;
        const struct model_frame *frame = model_sample_frame(model, *sample);
        const struct model_function *function = &model->functions.items[frame->function];
        if (function->size)
            *id_map_slot(&code->starts, function->module, function->address) = frame->function;
        struct model_location place = model_innermost(model, frame);
        keep_lines_around(code, model, place.file, place.line);
    }
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return three_way(a->module, b->module) ?: three_way(a->address, b->address);
}

static int find_in_range(const void *key, const void *element)
{
    const struct trace_code_line *line = key;
    const struct code_range *range = element;
    if (line->module == range->module && line->address - range->address < range->size)
        return 0;
    return three_way(line->module, range->module) ?: three_way(line->address, range->address);
}

// A listing names the functions that the code calls. If it cannot be decoded, there is no listing.
static void refer_to_callees(struct extractor *extractor, struct code_reader *reader, uint32_t id,
                             const struct trace_code *stored)
{
    CLEANUP(function_code_deinit)
    struct function_code code = {.elf_machine = (unsigned)stored->elf_machine};
    AUTO_VECTOR struct instructions instructions = {0};
    buffer_append(&code.bytes, stored->bytes.data, stored->bytes.size);
    const struct model_function *function = &extractor->model->functions.items[id];
    error_destroy(code_reader_disassemble(reader, function, &code, &instructions));
    vector_for_each (instruction, &instructions)
        if (instruction->has_target)
            refer_to(extractor, DEFINED_FUNCTION,
                     id_map_get(&reader->functions_at, function->module, instruction->target));
}

static void extract_instructions(struct extractor *extractor, struct sampled_code *code)
{
    const struct model *model = extractor->model;
    CLEANUP(code_reader_deinit) struct code_reader reader;
    code_reader_init(&reader, model, NULL);
    vector_for_each (stored, &model->code) {
        uint32_t function = id_map_get(&code->starts, (uint32_t)stored->module, stored->address);
        if (!function)
            continue;
        if (!extractor->writer && stored->bytes.size)
            refer_to_callees(extractor, &reader, function, stored);
        vector_push(&code->stored, {stored->module, stored->address, stored->bytes.size});
        struct trace_code row = *stored;
        row.module = refer_to(extractor, DEFINED_MODULE, row.module);
        extract_row(extractor, TRACE_CODE, &row);
    }
    vector_sort(&code->stored, compare_ranges);
    vector_for_each (line, &model->code_lines) {
        if (!code->stored.count || !bsearch(line, code->stored.items, code->stored.count,
                                            sizeof(*code->stored.items), find_in_range))
            continue;
        keep_lines_around(code, model, line->file, line->line);
        extract_row(extractor, TRACE_CODE_LINES,
                    &(struct trace_code_line){
                        refer_to(extractor, DEFINED_MODULE, line->module), line->address,
                        refer_to(extractor, DEFINED_FILE, line->file), line->line});
    }
}

// The other lines are left empty, so that each keeps its number.
static void copy_kept_lines(const struct sampled_code *code, uint32_t file, struct bytes text,
                            struct buffer *out)
{
    size_t kept_size = 0;
    for (uint64_t line = 1; text.size; line++) {
        const uint8_t *end = memchr(text.data, '\n', text.size);
        size_t size = end ? (size_t)(end - text.data) + 1 : text.size;
        if (id_map_get(&code->lines, file, line)) {
            buffer_append(out, text.data, size);
            kept_size = out->count;
        } else {
            vector_push(out, '\n');
        }
        text = (struct bytes){text.data + size, text.size - size};
    }
    out->count = kept_size;
}

static void write_files(struct extractor *extractor, const struct sampled_code *code)
{
    const struct model *model = extractor->model;
    for (uint32_t id = 1; id < model->files.count; id++) {
        const struct model_file *file = &model->files.items[id];
        uint32_t own = extractor->ids[DEFINED_FILE].items[id];
        if (!own || !file->path)
            continue;
        if (extractor->is_for_page) {
            extract_row(extractor, TRACE_FILES, &(struct trace_file){own, file->path});
            continue;
        }
        AUTO_VECTOR struct buffer kept = {0};
        copy_kept_lines(code, id, file->text, &kept);
        extract_row(
            extractor, TRACE_FILES,
            &(struct trace_file){own, file->path,
                                 extractor->selection->narrows ? buffer_bytes(&kept) : file->text,
                                 file->digest, file->was_modified});
    }
}

void extract_code(struct extractor *extractor)
{
    struct sampled_code code = {0};
    if (!extractor->is_for_page) {
        find_sampled(extractor->selection, &code);
        extract_instructions(extractor, &code);
    }
    if (extractor->writer)
        write_files(extractor, &code);
    id_map_deinit(&code.starts);
    vector_deinit(&code.stored);
    id_map_deinit(&code.lines);
}
