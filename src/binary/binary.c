#include "binary/binary.h"

#include <fcntl.h>

#include "base/id_map.h"
#include "base/memory.h"
#include "base/text.h"
#include "binary/compressed_file.h"
#include "binary/elf_symbols.h"
#include "binary/module_linker.h"
#include "binary/vdso.h"
#include "os/file.h"

struct binary {
    char *path;
    int root_fd;
    struct symbol_search *search;
    struct elf_file *file, *separate_debug_file, *mini_debug_info;
    bool searched, symbols_loaded, bounds_loaded, has_all_symbols;
    struct symbol_table symbols;
    struct symbol_table bounds; // Of all functions, if `.eh_frame` has no index.
    // If it has one, of those that have been asked for. Each keeps its address, which is its
    // identity.
    VECTOR(const struct symbol *) found_bounds;
    struct id_map found_bounds_numbers;
    struct arena arena;
    uint64_t base;
    struct eh_frame eh_frame;
    bool overwritten;
};

struct binary *binary_create(struct elf_file *file, const char *path, int root_fd,
                             struct symbol_search *search)
{
    struct binary *binary = allocate(1, sizeof(*binary));
    binary->path = text_copy(path);
    binary->root_fd = root_fd;
    binary->search = search;
    binary->file = file;
    return binary;
}

static struct elf_file *find_anywhere(struct symbol_search *search, struct bytes build_id,
                                      enum wanted_contents wanted)
{
    return symbol_search_by_build_id(search, build_id, wanted)
               ?: symbol_search_download(search, build_id, wanted);
}

static struct elf_file *find_code(const char *path, struct bytes build_id,
                                  struct symbol_search *search)
{
    CLEANUP(elf_file_destroyp) struct elf_file *file = elf_file_open(AT_FDCWD, path);
    if (file && elf_file_has_build_id(file, build_id) && elf_file_usefulness(file, WANT_CODE))
        return take_pointer(file);
    return find_anywhere(search, build_id, WANT_CODE);
}

struct binary *binary_find(const char *path, struct bytes build_id, struct symbol_search *search)
{
    struct elf_file *code = find_code(path, build_id, search);
    if (code)
        return binary_create(code, path, -1, search);
    struct elf_file *debug = find_anywhere(search, build_id, WANT_DEBUG_INFO);
    if (!debug)
        return NULL;
    struct binary *binary = binary_create(NULL, path, -1, search);
    binary->separate_debug_file = debug;
    binary->searched = true;
    return binary;
}

// Replaces a module by its linked image, which may be NULL. Returns where the text starts.
static uint64_t prepare_kernel_file(struct elf_file **file)
{
    if (!*file)
        return 0;
    if ((*file)->header.e_type == ET_REL) {
        CLEANUP(elf_file_destroyp) struct elf_file *object = *file;
        *file = elf_link_module(object);
        if (*file)
            (*file)->path = take_pointer(object->path);
        return MODULE_TEXT_BASE;
    }
    // A debug file has this section's header, though not its contents.
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn((*file)->elf, section));)
        if (gelf_getshdr(section, &header) &&
            text_equal(elf_file_section_name(*file, &header), ".text"))
            return header.sh_addr;
    return 0;
}

struct binary *binary_find_kernel(const char *name, struct bytes build_id,
                                  struct symbol_search *search)
{
    symbol_search_unpack_module(search, name);
    CLEANUP(binary_destroyp) struct binary *binary = binary_create(NULL, "", -1, search);
    binary->file = find_anywhere(search, build_id, WANT_CODE);
    if (elf_file_usefulness(binary->file, WANT_DEBUG_INFO) < USEFULNESS_OF_DWARF)
        binary->separate_debug_file = find_anywhere(search, build_id, WANT_DEBUG_INFO);
    uint64_t debug_base = prepare_kernel_file(&binary->separate_debug_file);
    binary->base = prepare_kernel_file(&binary->file) ?: debug_base;
    binary->searched = true;
    return binary->file || binary->separate_debug_file ? take_pointer(binary) : NULL;
}

struct binary *binary_open_vdso(process_address mapped_at, struct symbol_search *search)
{
    struct elf_file *file = mapped_at > UINT32_MAX ? vdso_open_own() : vdso_open_32_bit();
    return file ? binary_create(file, "[vdso]", -1, search) : NULL;
}

static void forget_symbols(struct binary *binary)
{
    symbol_table_deinit(&binary->symbols);
    elf_file_destroyp(&binary->mini_debug_info);
    binary->mini_debug_info = NULL;
    binary->symbols_loaded = false;
}

void binary_destroy(struct binary *binary)
{
    forget_symbols(binary);
    symbol_table_deinit(&binary->bounds);
    vector_deinit(&binary->found_bounds);
    id_map_deinit(&binary->found_bounds_numbers);
    arena_deinit(&binary->arena);
    elf_file_destroyp(&binary->file);
    elf_file_destroyp(&binary->separate_debug_file);
    cleanup_descriptor(&binary->root_fd);
    free(binary->path);
    free(binary);
}

const struct elf_file *binary_code_file(const struct binary *binary)
{
    return binary->file;
}

const struct elf_file *binary_debug_file(struct binary *binary)
{
    int own = elf_file_usefulness(binary->file, WANT_DEBUG_INFO);
    if (!binary->searched && own < USEFULNESS_OF_DWARF)
        binary->separate_debug_file =
            symbol_search_debug_file(binary->search, binary->file, binary->root_fd, binary->path);
    binary->searched = true;
    if (elf_file_usefulness(binary->separate_debug_file, WANT_DEBUG_INFO) > own)
        return binary->separate_debug_file;
    return own ? binary->file : NULL;
}

bool binary_has_dwarf(struct binary *binary)
{
    return elf_file_usefulness(binary_debug_file(binary), WANT_DEBUG_INFO) >= USEFULNESS_OF_DWARF;
}

void binary_download_debug_file(struct binary *binary)
{
    // For a kernel, that was tried when it was found.
    if (binary->base || binary_has_dwarf(binary))
        return;
    struct bytes build_id = (binary->file ?: binary->separate_debug_file)->build_id;
    struct elf_file *downloaded = symbol_search_download(binary->search, build_id, WANT_DEBUG_INFO);
    if (!downloaded)
        return;
    forget_symbols(binary);
    elf_file_destroyp(&binary->separate_debug_file);
    binary->separate_debug_file = downloaded;
}

uint64_t binary_base(const struct binary *binary)
{
    return binary->base;
}

bool binary_read_code(const struct binary *binary, struct address_range range, struct buffer *code)
{
    range = (struct address_range){range.start + binary->base, range.end + binary->base};
    bool read = binary->file && elf_file_read_code(binary->file, range.start, &range, code);
    code->count = read ? code->count : 0;
    return read;
}

const char *binary_symbol_file(struct binary *binary)
{
    const struct elf_file *file = binary_debug_file(binary);
    return file && file->path && !text_equal(file->path, binary->path) ? file->path : NULL;
}

static void load_symbols(struct binary *binary)
{
    if (binary->symbols_loaded)
        return;
    binary->symbols_loaded = true;
    struct symbol_table *table = &binary->symbols;
    const struct elf_file *debug = binary_debug_file(binary), *file = binary->file;
    binary->has_all_symbols = (debug && elf_add_symbols(debug, ".symtab", table)) ||
                              (file && elf_add_symbols(file, ".symtab", table));
    if (file && !binary->has_all_symbols) {
        elf_add_symbols(file, ".dynsym", table);
        binary->mini_debug_info = elf_open_mini_debug_info(file);
        binary->has_all_symbols =
            binary->mini_debug_info && elf_add_symbols(binary->mini_debug_info, ".symtab", table);
    }
    if (file)
        elf_add_plt_symbols(file, table);
    vector_for_each (symbol, &table->symbols)
        symbol->address -= binary->base;
    if (file)
        eh_frame_init(&binary->eh_frame, file);
    // All of that is in memory now, so if the file is still as it was, it is the right one's.
    binary->overwritten = file && elf_file_changed(file);
    if (binary->overwritten) {
        table->symbols.count = 0;
        binary->has_all_symbols = false;
        binary->eh_frame = (struct eh_frame){0};
    }
    symbol_table_finish(table);
}

struct eh_frame *binary_eh_frame(struct binary *binary)
{
    load_symbols(binary);
    return binary->file ? &binary->eh_frame : NULL;
}

bool binary_was_overwritten(struct binary *binary)
{
    load_symbols(binary);
    return binary->overwritten;
}

struct language_marks *binary_language_marks(struct binary *binary)
{
    if (!binary)
        return NULL;
    load_symbols(binary);
    return &binary->symbols.marks;
}

bool binary_has_all_symbols(struct binary *binary)
{
    load_symbols(binary);
    return binary->has_all_symbols;
}

static const struct symbol *find_indexed_bounds(struct binary *binary, file_address address)
{
    struct eh_frame_entry entry;
    if (!eh_frame_find(&binary->eh_frame, address, &entry))
        return NULL;
    uint32_t number = id_map_number(&binary->found_bounds_numbers, 0, entry.range.start);
    if (number > binary->found_bounds.count) {
        struct symbol bounds = {entry.range.start,
                                .size = (uint32_t)(entry.range.end - entry.range.start)};
        vector_push(&binary->found_bounds, arena_copy(&binary->arena, &bounds, sizeof(bounds)));
    }
    return binary->found_bounds.items[number - 1];
}

static const struct symbol *find_bounds(struct binary *binary, file_address address)
{
    if (binary->eh_frame.index.size && !binary->base)
        return find_indexed_bounds(binary, address);
    if (!binary->bounds_loaded && binary->file && !binary->base) {
        eh_frame_add_bounds(&binary->eh_frame, &binary->bounds);
        symbol_table_finish(&binary->bounds);
    }
    binary->bounds_loaded = true;
    return symbol_table_find(&binary->bounds, address);
}

const struct symbol *binary_find_function(struct binary *binary, file_address address)
{
    load_symbols(binary);
    const struct symbol *symbol = symbol_table_find(&binary->symbols, address);
    if (symbol && (!symbol->size_is_limit || binary->has_all_symbols))
        return symbol;
    // Among exported names alone, one without a size would swallow the static functions after it.
    const struct symbol *bounds = find_bounds(binary, address);
    return symbol && (!bounds || bounds->address <= symbol->address) ? symbol : bounds;
}
