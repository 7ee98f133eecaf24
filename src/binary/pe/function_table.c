// The bounds of functions, from .pdata.
#include <elf.h>

#include "base/numbers.h"
#include "binary/pe/file.h"

#define X64_ENTRY_SIZE 12
#define X64_IS_INDIRECT 0x1
#define X64_IS_CHAINED 0x20
#define MAX_CHAIN_LENGTH 32
#define ARM64_ENTRY_SIZE 8
#define ARM64_IS_PACKED 0x3

static uint32_t read_word(const struct pe_file *file, file_address address)
{
    AUTO_VECTOR struct buffer bytes = {0};
    struct cursor word =
        cursor_over(pe_file_read(file, (struct address_range){address, address + 4}, &bytes));
    return cursor_u32(&word);
}

// The size counts instructions. It is in the entry itself, or in the record that the entry points
// to.
static uint32_t arm64_size(const struct pe_file *file, uint32_t unwind_info)
{
    return 4 * (unwind_info & ARM64_IS_PACKED ? unwind_info >> 2 & 0x7ff
                                              : read_word(file, unwind_info) & 0x3ffff);
}

static int compare_functions(const void *left, const void *right)
{
    const struct pe_function *a = left, *b = right;
    return three_way(a->start, b->start);
}

static void read_functions(struct pe_file *file)
{
    file->has_read_functions = true;
    bool is_x64 = file->elf_machine == EM_X86_64;
    if (!is_x64 && file->elf_machine != EM_AARCH64)
        return;
    AUTO_VECTOR struct buffer table = {0};
    struct cursor entries = cursor_over(pe_file_read(file, file->function_table, &table));
    while (entries.left >= (is_x64 ? X64_ENTRY_SIZE : ARM64_ENTRY_SIZE)) {
        struct pe_function function = {cursor_u32(&entries)};
        function.end = is_x64 ? cursor_u32(&entries) : function.start;
        function.unwind_info = cursor_u32(&entries);
        function.end += is_x64 ? 0 : arm64_size(file, function.unwind_info);
        if (function.start && function.start < function.end)
            vector_push(&file->functions, function);
    }
    vector_sort(&file->functions, compare_functions);
}

// A later part of an x64 function points to the entry of the part before it, either directly or
// after its own unwind codes.
static file_address entry_of(const struct pe_file *file, struct pe_function part)
{
    for (unsigned i = 0; i < MAX_CHAIN_LENGTH && file->elf_machine == EM_X86_64; i++) {
        file_address parent = part.unwind_info - X64_IS_INDIRECT;
        if (!(part.unwind_info & X64_IS_INDIRECT)) {
            uint32_t header = read_word(file, part.unwind_info), codes = header >> 16 & 0xff;
            if (!(header & X64_IS_CHAINED))
                break;
            parent = (file_address)part.unwind_info + 4 + 2 * (codes + codes % 2);
        }
        part.start = read_word(file, parent) ?: part.start;
        part.unwind_info = read_word(file, parent + 8);
    }
    return part.start;
}

struct pe_extent pe_file_extent(struct pe_file *file, file_address address)
{
    if (!file->has_read_functions)
        read_functions(file);
    const struct pe_function *functions = file->functions.items;
    size_t count = file->functions.count;
    size_t after = vector_upper_bound(&file->functions, start, address);
    if (!after || address >= functions[after - 1].end)
        return (struct pe_extent){{after ? functions[after - 1].end : 0,
                                   after < count ? functions[after].start : UINT64_MAX}};

    // Parts of one function that follow each other are one extent.
    size_t first = after - 1;
    file_address entry = entry_of(file, functions[first]);
    while (first && functions[first].start != entry &&
           functions[first - 1].end == functions[first].start &&
           entry_of(file, functions[first - 1]) == entry)
        first--;
    while (after < count && functions[after].start == functions[after - 1].end &&
           entry_of(file, functions[after]) == entry)
        after++;
    return (struct pe_extent){{functions[first].start, functions[after - 1].end}, entry};
}
