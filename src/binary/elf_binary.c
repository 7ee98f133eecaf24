#include "binary/elf_binary.h"

#include <fcntl.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/elf_reader.h"
#include "binary/go/reader.h"
#include "binary/module_linker.h"
#include "binary/reader.h"
#include "binary/vdso.h"
#include "os/file.h"

struct elf_image {
    char *path;
    int root_fd;
    struct symbol_search *search;
    struct elf_file *file, *separate_debug_file;
    bool searched;
    uint64_t base;
    // A copy, because the debug file that the ID came from can be replaced.
    struct buffer build_id;
};

static void destroy(void *context)
{
    struct elf_image *image = context;
    elf_file_destroyp(&image->file);
    elf_file_destroyp(&image->separate_debug_file);
    cleanup_descriptor(&image->root_fd);
    vector_deinit(&image->build_id);
    free(image->path);
    free(image);
}

static uint64_t offset_bias(const void *context, uint64_t offset, uint64_t size)
{
    const struct elf_image *image = context;
    return elf_file_offset_bias(image->file, offset, size);
}

static bool changed(const void *context)
{
    const struct elf_image *image = context;
    return elf_file_changed(image->file);
}

static bool is_program(const void *context)
{
    const struct elf_image *image = context;
    return elf_file_is_program(image->file);
}

static bool read_code_around(const void *context, file_address within, struct address_range *range,
                             struct buffer *code)
{
    const struct elf_image *image = context;
    struct address_range in_file = {range->start + image->base, range->end + image->base};
    if (!elf_file_read_code(image->file, within + image->base, &in_file, code))
        return false;
    *range = (struct address_range){in_file.start - image->base, in_file.end - image->base};
    return true;
}

static const struct elf_file *debug_file(struct elf_image *image)
{
    int own = elf_file_usefulness(image->file, WANT_DEBUG_INFO);
    if (!image->searched && own < USEFULNESS_OF_DWARF)
        image->separate_debug_file =
            symbol_search_debug_file(image->search, image->file, image->root_fd, image->path);
    image->searched = true;
    if (elf_file_usefulness(image->separate_debug_file, WANT_DEBUG_INFO) > own)
        return image->separate_debug_file;
    return own ? image->file : NULL;
}

static bool has_dwarf(const struct elf_file *file)
{
    return elf_file_usefulness(file, WANT_DEBUG_INFO) >= USEFULNESS_OF_DWARF;
}

static const char *symbol_file(void *context)
{
    struct elf_image *image = context;
    const struct elf_file *file = debug_file(image);
    return file && file->path && !text_equal(file->path, image->path) ? file->path : NULL;
}

static bool download_debug_file(void *context)
{
    struct elf_image *image = context;
    // For a kernel, the download was tried when the binary was found.
    if (image->base || has_dwarf(debug_file(image)))
        return false;
    struct elf_file *downloaded =
        symbol_search_download(image->search, buffer_bytes(&image->build_id), WANT_DEBUG_INFO);
    if (!downloaded)
        return false;
    elf_file_destroyp(&image->separate_debug_file);
    image->separate_debug_file = downloaded;
    return true;
}

static const struct image_operations elf_operations = {
    destroy, offset_bias, changed, is_program, read_code_around, symbol_file, download_debug_file};

// NULL if `parts` has neither file.
static struct binary *assemble(struct elf_image parts, const char *path)
{
    const struct elf_file *file = parts.file ?: parts.separate_debug_file;
    if (!file)
        return NULL;
    struct elf_image *image = allocate(1, sizeof(*image));
    *image = parts;
    image->path = text_copy(path);
    buffer_append(&image->build_id, file->build_id.data, file->build_id.size);
    struct binary *binary = binary_assemble(
        (struct binary_header){image->file, file->header.e_machine, file->header.e_entry,
                               buffer_bytes(&image->build_id), file->opened_as,
                               elf_file_section(file, ".note.gnu.gold-version", NULL)},
        &elf_operations, image);
    binary_add_go_reader(binary);
    binary_add_elf_reader(binary);
    return binary;
}

struct binary *binary_create(struct elf_file *file, const char *path, int root_fd,
                             struct symbol_search *search)
{
    return assemble((struct elf_image){.root_fd = root_fd, .search = search, .file = file}, path);
}

struct binary *binary_reopen(const struct binary *binary)
{
    const struct elf_image *image = binary_image(binary, &elf_operations);
    struct elf_file *file =
        image && image->file ? elf_file_create(fcntl(image->file->fd, F_DUPFD_CLOEXEC, 0)) : NULL;
    return file ? binary_create(file, image->path, fcntl(image->root_fd, F_DUPFD_CLOEXEC, 0),
                                image->search)
                : NULL;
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
    struct elf_image image = {.root_fd = -1, .search = search, .searched = true};
    image.separate_debug_file = find_anywhere(search, build_id, WANT_DEBUG_INFO);
    return assemble(image, path);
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

// Takes over `file`, which may be NULL.
static struct binary *assemble_kernel(struct elf_file *file, struct bytes build_id,
                                      struct symbol_search *search)
{
    struct elf_image image = {.root_fd = -1, .search = search, .searched = true, .file = file};
    if (!has_dwarf(image.file))
        image.separate_debug_file = find_anywhere(search, build_id, WANT_DEBUG_INFO);
    uint64_t debug_base = prepare_kernel_file(&image.separate_debug_file);
    image.base = prepare_kernel_file(&image.file) ?: debug_base;
    return assemble(image, "");
}

struct binary *binary_find_kernel(const char *name, struct bytes build_id,
                                  struct symbol_search *search)
{
    symbol_search_unpack_module(search, name);
    return assemble_kernel(find_anywhere(search, build_id, WANT_CODE), build_id, search);
}

struct binary *binary_find_unchecked(const char *path, struct symbol_search *search)
{
    if (*path == '[')
        symbol_search_unpack_module(search, path);
    struct elf_file *code = symbol_search_by_name(search, path, WANT_CODE);
    if (code)
        return *path == '[' ? assemble_kernel(code, code->build_id, search)
                            : binary_create(code, path, -1, search);
    struct elf_image image = {.root_fd = -1, .search = search, .searched = true};
    image.separate_debug_file =
        *path == '[' ? NULL : symbol_search_by_name(search, path, WANT_DEBUG_INFO);
    return assemble(image, path);
}

struct binary *binary_open_vdso(process_address mapped_at, struct symbol_search *search)
{
    struct elf_file *file = mapped_at > UINT32_MAX ? vdso_open_own() : vdso_open_32_bit();
    return file ? binary_create(file, "[vdso]", -1, search) : NULL;
}

const struct elf_file *binary_code_file(const struct binary *binary)
{
    const struct elf_image *image = binary_image(binary, &elf_operations);
    return image ? image->file : NULL;
}

const struct elf_file *binary_debug_file(struct binary *binary)
{
    struct elf_image *image = binary_image(binary, &elf_operations);
    return image ? debug_file(image) : NULL;
}

bool binary_has_dwarf(struct binary *binary)
{
    return has_dwarf(binary_debug_file(binary));
}

uint64_t binary_base(const struct binary *binary)
{
    const struct elf_image *image = binary_image(binary, &elf_operations);
    return image ? image->base : 0;
}

const char *binary_path(const struct binary *binary, int *root_fd)
{
    const struct elf_image *image = binary_image(binary, &elf_operations);
    *root_fd = image ? image->root_fd : -1;
    return image ? image->path : "";
}
