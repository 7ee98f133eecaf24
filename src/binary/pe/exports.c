// Most of an image's functions are not exported, so the nearest export below an address is seldom
// its function. An export ends where .pdata says, or else where its instructions do.
#include "binary/pe/exports.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/demangle.h"
#include "binary/pe/decoration.h"
#include "binary/pe/symbol_cache.h"
#include "binary/reader.h"

#define MAX_EXPORTS 65536
#define MAX_NAMES_SIZE (64 * MIB)
#define MAX_FOLLOWED_SIZE (64 * KIB)
#define FUNCTION_ALIGNMENT 16

struct export
{
    file_address address;
    const char *name; // NULL if it has only a number.
    file_address end; // The end of its instructions; 0 until needed.
};

struct exports_reader {
    struct pe_file *file;
    bool is_loaded;
    VECTOR(struct export) exports; // Among exports at one address, the best name is last.
    struct symbol_cache symbols;
    struct arena names;
};

static void destroy(void *context)
{
    struct exports_reader *reader = context;
    vector_deinit(&reader->exports);
    symbol_cache_deinit(&reader->symbols);
    arena_deinit(&reader->names);
    free(reader);
}

// Linkers put the tables and the names inside the directory.
static struct cursor directory_at(const struct pe_file *file, struct bytes directory,
                                  file_address address)
{
    struct cursor cursor = cursor_from(directory, address - file->exports.start);
    return cursor;
}

static int compare_exports(const void *left, const void *right)
{
    const struct export *a = left, *b = right;
    if (a->address != b->address || !a->name || !b->name)
        return three_way(a->address, b->address) ?: three_way(!b->name, !a->name);
    return three_way(strspn(b->name, "_"), strspn(a->name, "_")) ?: strcmp(b->name, a->name);
}

static void load(struct exports_reader *reader)
{
    const struct pe_file *file = reader->file;
    reader->is_loaded = true;
    AUTO_VECTOR struct buffer bytes = {0};
    struct bytes directory = pe_file_read(file, file->exports, &bytes);
    struct cursor header = directory_at(file, directory, file->exports.start + 20);
    uint32_t count = cursor_u32(&header), name_count = cursor_u32(&header);
    struct cursor addresses = directory_at(file, directory, cursor_u32(&header));
    struct cursor names = directory_at(file, directory, cursor_u32(&header));
    struct cursor numbers = directory_at(file, directory, cursor_u32(&header));

    while (reader->exports.count < count && reader->exports.count < MAX_EXPORTS && addresses.left)
        vector_push(&reader->exports, {cursor_u32(&addresses)});
    size_t numbered = reader->exports.count, names_size = 0;
    for (uint32_t i = 0; i < name_count && i < MAX_EXPORTS && names_size < MAX_NAMES_SIZE; i++) {
        struct cursor text = directory_at(file, directory, cursor_u32(&names));
        text.left = minimum(text.left, (size_t)MAX_MANGLED_SIZE);
        const char *name = cursor_string(&text);
        uint64_t number = cursor_integer(&numbers, 2);
        names_size += strlen(name);
        if (*name && number < numbered)
            vector_push(&reader->exports,
                        {reader->exports.items[number].address,
                         undecorate_export(&reader->names, name, file->elf_machine)});
    }
    // An address inside the directory is the name of another image's function.
    vector_retain(export, &reader->exports,
                  export->address - file->exports.start >= directory.size);
    vector_sort(&reader->exports, compare_exports);
}

// A function goes on until an instruction that leaves it, with no branch so far leading past that.
// A plain jump to an aligned address is taken for a tail call.
static file_address follow_to_end(const struct pe_file *file, struct address_range bounds)
{
    const struct architecture *architecture = architecture_for_machine(file->elf_machine);
    AUTO_VECTOR struct buffer bytes = {0};
    bounds.end = minimum(bounds.end, bounds.start + MAX_FOLLOWED_SIZE);
    struct code_window code = {pe_file_read(file, bounds, &bytes), bounds.start};
    file_address next = bounds.start, furthest = next;
    for (struct machine_step step;
         architecture && next <= furthest && architecture->follow(code, next, &step);) {
        next += step.size;
        bool is_local = step.flow == STEP_BRANCHES ||
                        (step.flow == STEP_JUMPS && step.target % FUNCTION_ALIGNMENT);
        if (is_local && step.target < bounds.end)
            furthest = maximum(furthest, step.target);
        if (step.flow == STEP_GOES_ON || step.flow == STEP_CALLS || step.flow == STEP_BRANCHES)
            furthest = maximum(furthest, next);
    }
    return next;
}

static const struct symbol *find_function(void *context, file_address address)
{
    struct exports_reader *reader = context;
    const struct pe_section *section = pe_file_section(reader->file, address);
    if (!section || !section->has_code)
        return NULL;
    if (!reader->is_loaded)
        load(reader);
    struct pe_extent extent = pe_file_extent(reader->file, address);
    size_t after = vector_upper_bound(&reader->exports, address, extent.entry ?: address);
    struct export *export = after ? &reader->exports.items[after - 1] : NULL;
    if (extent.entry)
        return symbol_cache_add(&reader->symbols, extent.range,
                                export && export->address == extent.entry ? export->name : NULL);
    if (!export || export->address < extent.range.start)
        return NULL;
    file_address limit = after < reader->exports.count ? export[1].address : UINT64_MAX;
    limit = minimum(limit, extent.range.end);
    if (!export->end)
        export->end = follow_to_end(reader->file, (struct address_range){export->address, limit});
    struct address_range range = {export->address, export->end};
    return address < range.end ? symbol_cache_add(&reader->symbols, range, export->name) : NULL;
}

static void add_aliases(void *context, const struct symbol *symbol, struct text_vector *names)
{
    struct exports_reader *reader = context;
    const struct export *exports = reader->exports.items;
    size_t after = vector_upper_bound(&reader->exports, address, symbol->address);
    if (!after || exports[--after].name != symbol->name)
        return;
    while (after-- && exports[after].address == symbol->address && exports[after].name)
        vector_push(names, exports[after].name);
}

static const struct reader_operations operations = {
    .destroy = destroy,
    .find_function = find_function,
    .add_aliases = add_aliases,
};

void binary_add_exports_reader(struct binary *binary, struct pe_file *file)
{
    struct exports_reader *reader = allocate(1, sizeof(*reader));
    reader->file = file;
    binary_add_reader(binary, &operations, reader);
}
