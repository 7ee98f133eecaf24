#include "annotate/code_reader.h"

#include "binary/demangle.h"

void code_reader_init(struct code_reader *reader, const struct model *model,
                      struct symbol_search *search)
{
    *reader = (struct code_reader){model, search};
    for (uint32_t id = 1; id < model->functions.count; id++) {
        const struct model_function *function = &model->functions.items[id];
        if (function->size)
            *id_map_slot(&reader->functions_at, function->module, function->address) = id;
    }
}

void code_reader_deinit(struct code_reader *reader)
{
    vector_for_each (known, &reader->binaries)
        binary_destroyp(&known->binary);
    vector_deinit(&reader->binaries);
    id_map_deinit(&reader->functions_at);
    vector_deinit(&reader->ran_as_32_bit);
    vector_deinit(&reader->text);
}

struct binary *code_reader_binary(struct code_reader *reader, uint32_t module)
{
    struct module_binary *known = vector_slot(&reader->binaries, module);
    if (!known->was_sought)
        *known = (struct module_binary){
            true, find_module_binary(&reader->model->modules.items[module], reader->search)};
    return known->binary;
}

// A sample of a 32-bit process has the stack ending STACK_FOREIGN_ABI.
static bool ran_as_32_bit(struct code_reader *reader, uint32_t module)
{
    const struct model *model = reader->model;
    if (!reader->ran_as_32_bit.count) {
        vector_slot(&reader->ran_as_32_bit, model->modules.count);
        for (size_t i = 0; i < model->samples.count; i++)
            if (model->samples.ending[i] == STACK_FOREIGN_ABI)
                reader->ran_as_32_bit.items[model->frames.items[model->samples.frame[i]].module] =
                    true;
    }
    return model->modules.items[module].kind == MODULE_BINARY &&
           reader->ran_as_32_bit.items[module];
}

static unsigned machine_that_ran(struct code_reader *reader, uint32_t module)
{
    const char *name = model_property(reader->model, "architecture");
    const struct architecture *recorded = name ? architecture_named(name) : architecture_native();
    if (!recorded)
        return 0;
    return ran_as_32_bit(reader, module) ? recorded->compat_elf_machine : recorded->elf_machine;
}

struct error *code_reader_disassemble(struct code_reader *reader,
                                      const struct model_function *function,
                                      const struct function_code *code, struct instructions *ret)
{
    const struct architecture *architecture =
        architecture_for_machine(code->elf_machine ?: machine_that_ran(reader, function->module));
    if (!architecture)
        return error_failure("cannot disassemble %s, which is not x86 or arm64 code; kerntide "
                             "report --by line or --by "
                             "bucket works for any",
                             reader->model->modules.items[function->module].name);
    return architecture->disassemble(
        (struct code_window){buffer_bytes(&code->bytes), function->address}, ret);
}

static void append_callee(struct code_reader *reader, uint32_t module, file_address target)
{
    uint32_t callee = id_map_get(&reader->functions_at, module, target);
    if (callee) {
        buffer_printf(&reader->text, " <%s>", reader->model->functions.items[callee].short_name);
        return;
    }
    struct binary *binary = code_reader_binary(reader, module);
    const struct symbol *symbol = binary ? binary_find_function(binary, target) : NULL;
    if (!symbol || !symbol->name || symbol->address != target)
        return;
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, symbol->name, binary_language_marks(binary));
    buffer_printf(&reader->text, " <%s>", name.name);
}

const char *code_reader_text(struct code_reader *reader, uint32_t module,
                             const struct instruction *instruction)
{
    reader->text.count = 0;
    buffer_append_text(&reader->text, instruction->text);
    if (instruction->has_target)
        append_callee(reader, module, instruction->target);
    return buffer_text(&reader->text);
}
