// The tables `functions`, `instructions` and `sourceLines`.
#include "annotate/source_text.h"
#include "render/page/parts.h"

#define CONTEXT_LINES 3

struct code_writer {
    struct page_writer *writer;
    uint32_t *instruction_of_frame;
    struct page_table *functions, *instructions, *lines;
    struct id_map function_numbers, written_lines;
    struct source_text sources;
};

// Functions of one name in one module are one, as in a report.
static uint32_t function_row(struct code_writer *code, const struct listed_instruction *instruction)
{
    const struct model *model = code->writer->model;
    const struct model_function *function = &model->functions.items[instruction->function];
    const struct model_module *module =
        &model->modules
             .items[instruction->is_sampled ? model->frames.items[instruction->frame].module
                                            : function->module];
    uint32_t module_name = writer_text(code->writer, module->name);
    uint32_t row =
        id_map_number(&code->function_numbers, module_name, (uintptr_t)function->name) - 1;
    if (row == code->functions->rows)
        page_put_row(code->functions, writer_text(code->writer, function->name), module_name,
                     module->kind == MODULE_KERNEL, module->kind == MODULE_IDLE,
                     instruction->is_whole);
    return row;
}

static void write_lines_around(struct code_writer *code, const char *path, unsigned line)
{
    uint32_t file = writer_text(code->writer, path);
    for (uint64_t near = line - minimum(line, CONTEXT_LINES);
         near <= (uint64_t)line + CONTEXT_LINES; near++) {
        size_t count = code->written_lines.count;
        if (id_map_number(&code->written_lines, file, near) <= count)
            continue;
        const char *text = source_text_whole_line(&code->sources, path, (unsigned)near);
        if (text)
            page_put_row(code->lines, file, near, writer_text(code->writer, text));
    }
}

static void write_instruction(void *context, const struct listed_instruction *instruction)
{
    struct code_writer *code = context;
    if (instruction->is_sampled)
        code->instruction_of_frame[instruction->frame] = (uint32_t)code->instructions->rows;
    page_put_row(code->instructions, function_row(code, instruction),
                 LOW_AND_HIGH(instruction->address), writer_text(code->writer, instruction->text),
                 writer_text(code->writer, instruction->file),
                 instruction->file ? instruction->line : 0);
    if (instruction->file)
        write_lines_around(code, instruction->file, instruction->line);
}

void write_code(struct page_writer *writer, uint32_t *instruction_of_frame)
{
    struct code_writer code = {
        .writer = writer,
        .functions = writer_add_table(writer, "functions", "name module isKernel isIdle isWhole"),
        .instructions = writer_add_table(writer, "instructions",
                                         "function addressLow addressHigh text file line"),
        .lines = writer_add_table(writer, "sourceLines", "file line text"),
        // Most libraries' sources are missing, and the viewer says so where it matters.
        .sources = {writer->model, writer->trace->sources, writer->answer,
                    .warned_of_missing = true},
    };
    code.instruction_of_frame = instruction_of_frame;
    struct error *err = list_sampled_code(writer->trace->selection, writer->trace->search,
                                          write_instruction, &code);
    if (err)
        answer_warn(writer->answer, "%s", err->message);
    error_destroy(err);
    writer->page->source_lines += code.lines->rows;
    id_map_deinit(&code.function_numbers);
    id_map_deinit(&code.written_lines);
    source_text_deinit(&code.sources);
}
