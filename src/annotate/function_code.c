#include "annotate/function_code.h"

#include "analysis/code_advice.h"
#include "base/shell_word.h"
#include "binary/pe/binary.h"

void function_code_deinit(struct function_code *code)
{
    vector_deinit(&code->bytes);
    line_results_deinit(&code->lines);
}

static void read_from_trace(struct function_code *code, const struct model *model,
                            const struct model_function *function)
{
    vector_for_each (stored, &model->code) {
        if (stored->module == function->module && stored->address == function->address &&
            !code->bytes.count) {
            buffer_append(&code->bytes, stored->bytes.data, stored->bytes.size);
            code->elf_machine = (unsigned)stored->elf_machine;
        }
    }
    code->is_stored = code->bytes.count;
    if (!code->is_stored)
        return;
    vector_for_each (row, &model->code_lines)
        if (row->module == function->module && row->address - function->address < function->size)
            vector_push(
                &code->lines.starts,
                {row->address, model->files.items[row->file].path ?: "", (unsigned)row->line});
}

static bool has_file(const struct model_module *module)
{
    return module->path && (module->kind == MODULE_BINARY || module->kind == MODULE_KERNEL);
}

// Symbolizing has fetched the PDB, and has noted what is wrong with any file.
static struct binary *find_image(const struct model_module *module, struct symbol_search *search)
{
    AUTO_FREE char *fault = NULL;
    return binary_find_pe(&(struct pe_identity){module->path, module->build_id, module->pdb_name,
                                                module->link_stamp, module->image_size},
                          search, DOWNLOAD_IMAGE, &fault);
}

struct binary *find_module_binary(const struct model_module *module, struct symbol_search *search)
{
    if (module->symbol_file && has_file(module))
        symbol_search_add_recorded(search, module->symbol_file);
    return !has_file(module)           ? NULL
           : module->flags & MODULE_PE ? find_image(module, search)
           : module->kind == MODULE_KERNEL
               ? binary_find_kernel(module->path, module->build_id, search)
               : binary_find(module->path, module->build_id, search);
}

static struct address_range range_of(const struct model_function *function)
{
    return (struct address_range){function->address, function->address + function->size};
}

// The kernel's addresses are not always those of its file.
static bool is_in_binary(const struct model *model, const struct model_function *function,
                         struct binary *binary)
{
    const struct model_module *module = &model->modules.items[function->module];
    if (!binary || module->kind != MODULE_KERNEL || module->flags & MODULE_PE)
        return binary;
    const struct symbol *symbol = binary_find_function(binary, function->address);
    return symbol && symbol->address == function->address;
}

void function_code_init_quickly(struct function_code *code, const struct model *model,
                                const struct model_function *function, struct binary *binary)
{
    read_from_trace(code, model, function);
    if (binary && !code->elf_machine)
        code->elf_machine = binary_header(binary)->elf_machine;
    if (!code->is_stored && function->size && is_in_binary(model, function, binary))
        binary_read_code(binary, range_of(function), &code->bytes);
}

static void read_lines(struct function_code *code, struct address_range range,
                       struct binary *binary, struct symbol_search *search)
{
    CLEANUP(line_query_deinit) struct line_query query = {0};
    vector_push(&query.addresses, range.start);
    vector_push(&query.ranges, range);
    binary_download_debug_file(binary);
    // Without lines, the instructions are still worth showing; the caller says that they lack them.
    error_destroy(binary_read_lines(binary, search, &query, &code->lines));
}

struct error *function_code_init(struct function_code *code, const struct model *model,
                                 const struct model_function *function, struct binary *binary,
                                 struct symbol_search *search)
{
    function_code_init_quickly(code, model, function, binary);
    if (!code->lines.starts.count && is_in_binary(model, function, binary))
        read_lines(code, range_of(function), binary, search);
    if (code->bytes.count)
        return NULL;

    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_FREE char *zoom = shell_word(model->modules.items[function->module].name);
    return error_advice(error_failure("no instructions for %s: %s", function->name,
                                      why_no_instructions(model, function->module, &arena)),
                        "kerntide report --zoom %s --bucket 4 shows its hot addresses", zoom);
}

struct line_start function_code_line(const struct function_code *code, file_address address)
{
    size_t after = vector_upper_bound(&code->lines.starts, address, address);
    return after ? code->lines.starts.items[after - 1] : (struct line_start){.file = ""};
}
