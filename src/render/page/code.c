#include "render/page/code.h"

#include <inttypes.h>

#include "analysis/code_advice.h"
#include "annotate/listing.h"
#include "base/quote.h"

#define CONTEXT_LINES 3

struct code_writer {
    const struct model *model;
    struct buffer *out;
    struct buffer lines;
    uint32_t function, module; // Of the last instruction.
    uint64_t address;
    bool has_any;
    struct string_pool files;
    struct id_map seen_lines, listed_modules;
    uint64_t line_count;
    struct source_text sources;
};

// Writes a JSON string, or null for NULL, and then a comma.
static void put_text(struct buffer *out, const char *text)
{
    if (text)
        escape_for_json(out, text_bytes(text));
    buffer_append_text(out, text ? "," : "null,");
}

// The closing bracket replaces the comma after the last item.
static void close_array(struct buffer *out)
{
    out->count -= out->items[out->count - 1] == ',';
    buffer_append_text(out, "],");
}

static void put_lines_around(struct code_writer *code, uint32_t file, const char *path,
                             unsigned line)
{
    for (uint64_t near = line - minimum(line, CONTEXT_LINES);
         near <= (uint64_t)line + CONTEXT_LINES; near++) {
        size_t count = code->seen_lines.count;
        if (id_map_number(&code->seen_lines, file, near) <= count)
            continue;
        const char *text = source_text_whole_line(&code->sources, path, (unsigned)near);
        if (!text)
            continue;
        buffer_printf(&code->lines, "[%u,%" PRIu64 ",", file, near);
        put_text(&code->lines, text);
        close_array(&code->lines);
        code->line_count++;
    }
}

static void end_function(struct code_writer *code)
{
    for (int depth = 0; code->has_any && depth < 2; depth++)
        close_array(code->out);
}

static void put_instruction(void *context, const struct listed_instruction *instruction)
{
    struct code_writer *code = context;
    const struct model *model = code->model;
    const struct model_function *function = &model->functions.items[instruction->function];
    uint32_t module =
        instruction->is_sampled ? model->frames.items[instruction->frame].module : function->module;
    // Address deltas compress to a fifth of the size of the addresses.
    if (!code->has_any || instruction->function != code->function || module != code->module ||
        instruction->address - code->address > UINT32_MAX) {
        end_function(code);
        buffer_printf(code->out, "[%u,", module);
        put_text(code->out, function->name);
        buffer_printf(code->out, "%s,\"0x%" PRIx64 "\",[", instruction->is_whole ? "true" : "false",
                      code->address = instruction->address);
        id_map_number(&code->listed_modules, module, 0);
        code->has_any = true;
        code->function = instruction->function;
        code->module = module;
    }
    uint32_t file = instruction->file ? string_pool_id(&code->files, instruction->file) : 0;
    buffer_printf(code->out, "[%" PRIu64 ",", instruction->address - code->address);
    code->address = instruction->address;
    put_text(code->out, instruction->text);
    if (file) {
        buffer_printf(code->out, "%u,%u", file, instruction->line);
        put_lines_around(code, file, instruction->file, instruction->line);
    }
    close_array(code->out);
}

// Advice names files and build IDs, so only a module that has a listing gets any.
static void put_modules(const struct code_writer *code, struct buffer *out)
{
    const struct model *model = code->model;
    CLEANUP(arena_deinit) struct arena arena = {0};
    buffer_append_text(out, "\"modules\":[");
    for (uint32_t id = 0; id < model->modules.count; id++) {
        const char *no_code =
            id_map_get(&code->listed_modules, id, 0) ? why_no_code(model, id) : "";
        buffer_append_text(out, "[");
        put_text(out, model->modules.items[id].name);
        put_text(out, no_code ?: why_no_lines(model, id, &arena));
        put_text(out, no_code ?: why_no_instructions(model, id, &arena));
        close_array(out);
    }
    close_array(out);
}

uint64_t append_page_code(const struct page_trace *trace, struct answer *warnings,
                          struct buffer *out)
{
    const struct model *model = trace->model;
    // Most libraries' sources are missing, and the viewer says so where it matters.
    struct code_writer code = {
        model, out, .sources = {model, trace->sources, warnings, .warned_of_missing = true}};
    buffer_append_text(out, "{\"functions\":[");
    struct error *err = list_sampled_code(trace->selection, trace->search, put_instruction, &code);
    if (err)
        answer_warn(warnings, "%s", err->message);
    error_destroy(err);
    end_function(&code);
    close_array(out);
    buffer_append_text(out, "\"lines\":[");
    buffer_append(out, code.lines.items, code.lines.count);
    close_array(out);
    put_modules(&code, out);
    buffer_append_text(out, "\"files\":[");
    vector_for_each (path, &code.files.texts) {
        buffer_append_text(out, "[");
        put_text(out, *path);
        put_text(out, trace->sources ? source_text_problem(&code.sources, *path) : NULL);
        close_array(out);
    }
    close_array(out);
    *vector_last(out) = '}';
    vector_deinit(&code.lines);
    string_pool_deinit(&code.files);
    id_map_deinit(&code.seen_lines);
    id_map_deinit(&code.listed_modules);
    source_text_deinit(&code.sources);
    return code.line_count;
}
