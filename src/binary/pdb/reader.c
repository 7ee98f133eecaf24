// A function has up to two names. Its unit has the one that the programmer wrote, which its inlined
// copies have too. Its public symbol has the linker's, which alone has its parameters. The unit's
// name is used unless it is missing, or other functions share it.
#include "binary/pdb/reader.h"

#include "base/memory.h"
#include "binary/demangle.h"
#include "binary/pdb/lines.h"
#include "binary/pe/symbol_cache.h"
#include "binary/reader.h"

// Thousands of empty functions can be folded into one.
#define MAX_FOLDED_NAMES 4096

struct pdb_reader {
    struct pdb_contents contents;
    struct pe_file *image;
    struct symbol_cache symbols;
};

static void destroy(void *context)
{
    struct pdb_reader *reader = context;
    pdb_contents_deinit(&reader->contents);
    symbol_cache_deinit(&reader->symbols);
    free(reader);
}

static const struct pdb_layout *layout_of(const struct pdb_reader *reader)
{
    return &reader->contents.file->layout;
}

static linked_address linked_of(const struct pdb_reader *reader, file_address address)
{
    return pdb_layout_linked(layout_of(reader), address, &(file_address){0});
}

static struct pdb_publics publics_over(struct pdb_reader *reader, linked_address address)
{
    struct pdb_publics publics = pdb_globals_find(pdb_contents_globals(&reader->contents), address);
    publics.count = minimum(publics.count, (size_t)MAX_FOLDED_NAMES);
    return publics;
}

static struct pdb_publics publics_at(struct pdb_reader *reader, linked_address address)
{
    struct pdb_publics publics = publics_over(reader, address);
    return publics.count && publics.items->range.start == address ? publics
                                                                  : (struct pdb_publics){0};
}

// `*ret_gap` is as in pdb/unit.h, within the unit's contribution.
static const struct pdb_function *function_over(struct pdb_reader *reader, linked_address address,
                                                struct linked_range *ret_gap)
{
    *ret_gap = (struct linked_range){0, UINT64_MAX};
    const struct pdb_unit *unit = pdb_contents_unit(&reader->contents, address);
    if (!unit) {
        // The linker's padding, if the PDB lists contributions at all.
        ret_gap->start = reader->contents.file->contributions.count ? UINT64_MAX : 0;
        return NULL;
    }
    const struct pdb_function *function = pdb_unit_function(unit, address, ret_gap);
    struct linked_range given = pdb_file_contribution(reader->contents.file, address)->range;
    *ret_gap = (struct linked_range){maximum(ret_gap->start, given.start),
                                     minimum(ret_gap->end, given.end)};
    return function;
}

// Compilers and demanglers space a template's arguments differently.
static bool demangles_to(const char *symbol, const char *name)
{
    CLEANUP(function_name_deinit) struct function_name demangled;
    function_name_init(&demangled, symbol, NULL);
    for (const char *other = demangled.name;; name++, other++) {
        name += strspn(name, " ");
        other += strspn(other, " ");
        if (*name != *other || !*name)
            return *name == *other;
    }
}

// Returns NULL if the function has no public symbol.
static const struct pdb_public *public_of(struct pdb_reader *reader,
                                          const struct pdb_function *function)
{
    struct pdb_publics publics = publics_at(reader, function->entry);
    if (publics.count == 1 && function->is_global)
        return publics.items;
    for (size_t i = 0; i < publics.count; i++)
        if (demangles_to(publics.items[i].name, function->name))
            return &publics.items[i];
    return NULL;
}

static const char *name_of(struct pdb_reader *reader, const struct pdb_function *function)
{
    const struct pdb_public *public =
        pdb_globals_is_overloaded(pdb_contents_globals(&reader->contents), function->name)
            ? public_of(reader, function)
            : NULL;
    // A symbol that cannot be demangled stays as it is.
    return public && !demangles_to(public->name, public->name) ? public->name : function->name;
}

// A public name holds only up to the next thing that is known to be something else.
static const struct symbol *find_public(struct pdb_reader *reader, file_address address,
                                        struct linked_range gap)
{
    struct pe_extent extent = {{0, UINT64_MAX}};
    if (reader->image)
        extent = pe_file_extent(reader->image, address);
    struct pdb_publics publics = publics_at(reader, linked_of(reader, extent.entry));
    if (publics.count)
        return symbol_cache_add(&reader->symbols, extent.range, publics.items->name);

    publics = publics_over(reader, linked_of(reader, address));
    if (!publics.count || publics.items->range.start < gap.start)
        return NULL;
    struct linked_range function = publics.items->range;
    function.end = minimum(function.end, gap.end);
    struct address_range piece = pdb_layout_piece(layout_of(reader), address, function);
    if (piece.start < extent.range.start)
        return NULL;
    piece.end = minimum(piece.end, extent.range.end);
    return symbol_cache_add(&reader->symbols, piece, publics.items->name);
}

static const struct symbol *find_function(void *context, file_address address)
{
    struct pdb_reader *reader = context;
    linked_address linked = linked_of(reader, address);
    if (!linked)
        return NULL;
    struct linked_range gap;
    const struct pdb_function *function = function_over(reader, linked, &gap);
    if (!function)
        return find_public(reader, address, gap);
    struct address_range piece = pdb_layout_piece(layout_of(reader), address, function->range);
    return symbol_cache_find(&reader->symbols, piece)
               ?: symbol_cache_add(&reader->symbols, piece, name_of(reader, function));
}

static void add_aliases(void *context, const struct symbol *symbol, struct text_vector *names)
{
    struct pdb_reader *reader = context;
    linked_address linked = linked_of(reader, symbol->address);
    const struct pdb_function *function = function_over(reader, linked, &(struct linked_range){0});
    const struct pdb_public *own = function ? public_of(reader, function) : NULL;
    struct pdb_publics publics = publics_at(reader, function ? function->entry : linked);
    for (size_t i = 0; i < publics.count; i++)
        if (&publics.items[i] != own && publics.items[i].name != symbol->name)
            vector_push(names, publics.items[i].name);
}

// Even a stripped PDB has all that its publisher will give.
static bool has_all_symbols(void *context)
{
    return true;
}

static bool has_lines(void *context)
{
    const struct pdb_reader *reader = context;
    return reader->contents.file->has_lines;
}

static void add_lines(void *context, struct line_job *job)
{
    struct pdb_reader *reader = context;
    pdb_add_lines(&reader->contents, job);
}

static const struct reader_operations operations = {
    .destroy = destroy,
    .has_all_symbols = has_all_symbols,
    .find_function = find_function,
    .add_aliases = add_aliases,
    .has_lines = has_lines,
    .add_lines = add_lines,
};

void binary_add_pdb_reader(struct binary *binary, struct pdb_file *file, struct pe_file *image)
{
    struct pdb_reader *reader = allocate(1, sizeof(*reader));
    *reader = (struct pdb_reader){{file}, image};
    binary_add_reader(binary, &operations, reader);
}
