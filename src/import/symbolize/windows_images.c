// Finds the files of a module that is a Windows image.
#include "binary/pe/binary.h"
#include "import/symbolize/additions.h"

struct binary *find_windows_image(struct model *model, uint32_t id, struct symbol_search *search)
{
    struct model_module *module = &model->modules.items[id];
    if (module->symbol_file)
        symbol_search_add_recorded(search, module->symbol_file);
    bool has_names = module->flags & MODULE_HAS_SYMBOLS;
    AUTO_FREE char *fault = NULL;
    struct binary *binary =
        binary_find_pe(&(struct pe_identity){module->path, module->build_id, module->pdb_name,
                                             module->link_stamp, module->image_size},
                       search, has_names ? 0 : DOWNLOAD_PDB, &fault);
    if (binary && binary_has_all_symbols(binary))
        module->debug_faults = NULL;
    else if (fault && !has_names)
        module->debug_faults = arena_copy_text(&model->arena, fault);
    return binary;
}
