#include "binary/pe/binary.h"

#include "base/memory.h"
#include "binary/pdb/reader.h"
#include "binary/pe/exports.h"
#include "binary/reader.h"

struct pe_image {
    struct pe_file *file;
    struct pdb_file *pdb;
    char *symbol_file;
};

static void destroy(void *context)
{
    struct pe_image *image = context;
    pe_file_destroyp(&image->file);
    pdb_file_destroyp(&image->pdb);
    free(image->symbol_file);
    free(image);
}

static uint64_t offset_bias(const void *context, uint64_t offset, uint64_t size)
{
    return 0;
}

// A PE image is never held open through a recording, and no process here starts in one.
static bool never(const void *context)
{
    return false;
}

static bool read_code_around(const void *context, file_address within, struct address_range *range,
                             struct buffer *code)
{
    const struct pe_image *image = context;
    const struct pe_section *section = pe_file_section(image->file, within);
    if (!section)
        return false;
    range->start = maximum(range->start, section->range.start);
    range->end = range->start + pe_file_read(image->file, *range, code).size;
    return code->count;
}

static const char *symbol_file(void *context)
{
    const struct pe_image *image = context;
    return image->symbol_file;
}

static bool download_debug_file(void *context)
{
    return false;
}

static const struct image_operations operations = {
    destroy, offset_bias, never, never, read_code_around, symbol_file, download_debug_file};

struct binary *binary_create_pe(struct pe_file *image, struct pdb_file *pdb,
                                const char *symbol_file)
{
    if (!image && !pdb)
        return NULL;
    struct pe_image *parts = allocate(1, sizeof(*parts));
    *parts = (struct pe_image){image, pdb, text_copy(symbol_file)};
    struct binary_header header = {.has_code = image,
                                   .elf_machine = image ? image->elf_machine : pdb->elf_machine};
    if (image) {
        header.entry = image->entry;
        header.status = image->status;
    }
    if (pdb) {
        header.build_id = pdb_id_bytes(&pdb->id);
        fstat(pdb->fd, &header.status);
    }
    struct binary *binary = binary_assemble(header, &operations, parts);
    if (pdb)
        binary_add_pdb_reader(binary, pdb, image);
    if (image)
        binary_add_exports_reader(binary, image);
    return binary;
}

bool binary_is_pe(const struct binary *binary)
{
    return binary_image(binary, &operations);
}
