#include "binary/elf_memory.h"

#include "base/numbers.h"
#include "os/file.h"

#define MAX_DYNAMIC_SIZE (64 * KIB)
#define RELOCATIONS_PER_READ 4096

static bool find_offset(const struct elf_file *file, file_address address, uint64_t size,
                        uint64_t *ret)
{
    const uint64_t file_size = (uint64_t)file->opened_as.st_size;
    vector_for_each (segment, &file->segments) {
        uint64_t within = address - segment->p_vaddr;
        if (within >= segment->p_filesz)
            continue;
        *ret = segment->p_offset + within;
        return size <= segment->p_filesz - within && *ret <= file_size && size <= file_size - *ret;
    }
    return false;
}

bool elf_memory_has(const struct elf_file *file, file_address address, uint64_t size)
{
    uint64_t offset;
    return find_offset(file, address, size, &offset);
}

bool elf_memory_read(const struct elf_file *file, file_address address, uint64_t size,
                     struct buffer *data)
{
    uint64_t offset;
    data->count = 0;
    if (!find_offset(file, address, size, &offset) ||
        !file_read_at(file->fd, offset, buffer_room(data, size), size))
        return false;
    data->count = size;
    return true;
}

struct relocator {
    const struct elf_file *file;
    size_t word_size;
    uint64_t tags[DT_NUM];
    struct buffer symbol;
};

static void read_dynamic_tags(struct relocator *relocator)
{
    AUTO_VECTOR struct buffer entries = {0};
    GElf_Phdr segment;
    for (int i = 0; !entries.count && gelf_getphdr(relocator->file->elf, i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            elf_memory_read(relocator->file, segment.p_vaddr,
                            minimum(segment.p_filesz, MAX_DYNAMIC_SIZE), &entries);
    struct cursor cursor = cursor_over(buffer_bytes(&entries));
    for (uint64_t tag; (tag = cursor_integer(&cursor, relocator->word_size)) != DT_NULL;) {
        uint64_t value = cursor_integer(&cursor, relocator->word_size);
        if (tag < DT_NUM)
            relocator->tags[tag] = value;
    }
}

// Returns 0 for a symbol that another file defines.
static uint64_t symbol_value(struct relocator *relocator, uint64_t index)
{
    size_t word = relocator->word_size;
    // In both classes of ELF, the value is a symbol's second word.
    file_address place = relocator->tags[DT_SYMTAB] + index * relocator->tags[DT_SYMENT] + word;
    elf_memory_read(relocator->file, place, word, &relocator->symbol);
    struct cursor cursor = cursor_over(buffer_bytes(&relocator->symbol));
    return cursor_integer(&cursor, word);
}

// Among a loader's relocations of data, those with a symbol add its value, and the others are
// relative to the file. So the type, which differs by architecture, is not needed.
static void apply(struct relocator *relocator, struct bytes relocations, bool has_addends,
                  file_address address, struct buffer *data)
{
    const size_t word = relocator->word_size;
    for (struct cursor cursor = cursor_over(relocations); cursor.left;) {
        uint64_t offset = cursor_integer(&cursor, word) - address;
        uint64_t info = cursor_integer(&cursor, word);
        uint64_t value = has_addends ? cursor_integer(&cursor, word) : 0;
        if (!info || offset >= data->count || data->count - offset < word)
            continue;
        if (!has_addends)
            memcpy(&value, data->items + offset, word);
        uint64_t symbol = word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
        value += symbol ? symbol_value(relocator, symbol) : 0;
        memcpy(data->items + offset, &value, word);
    }
}

void elf_memory_relocate(const struct elf_file *file, file_address address, struct buffer *data)
{
    struct relocator relocator = {file, file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
    read_dynamic_tags(&relocator);
    bool has_addends = relocator.tags[DT_RELA];
    file_address start = relocator.tags[has_addends ? DT_RELA : DT_REL];
    uint64_t size = relocator.tags[has_addends ? DT_RELASZ : DT_RELSZ];
    uint64_t step = RELOCATIONS_PER_READ * relocator.word_size * (has_addends ? 3 : 2);
    AUTO_VECTOR struct buffer relocations = {0};
    if (!elf_memory_has(file, start, size))
        return;
    for (uint64_t done = 0;
         done < size &&
         elf_memory_read(file, start + done, minimum(step, size - done), &relocations);
         done += step)
        apply(&relocator, buffer_bytes(&relocations), has_addends, address, data);
    vector_deinit(&relocator.symbol);
}
