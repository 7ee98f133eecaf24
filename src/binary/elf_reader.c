#include "binary/elf_reader.h"

#include "base/id_map.h"
#include "base/memory.h"
#include "binary/compressed_file.h"
#include "binary/compressed_section.h"
#include "binary/elf_binary.h"
#include "binary/elf_symbols.h"
#include "binary/reader.h"
#include "binary/unwind/cfi.h"
#include "binary/unwind/plain_cfi.h"

struct elf_reader {
    struct binary *binary;
    const struct elf_file *file; // NULL if only a debug file was found.
    uint64_t base;
    struct elf_file *mini_debug_info;
    bool symbols_loaded, variables_loaded, bounds_loaded, has_all_symbols, overwritten;
    struct symbol_table symbols, variables;
    struct symbol_table bounds; // All functions' bounds, if `.eh_frame` has no index.
    // With an index, only the bounds that have been asked for. A symbol never moves, since its
    // address is its identity.
    VECTOR(const struct symbol *) found_bounds;
    struct id_map found_bounds_numbers;
    struct arena arena;
    struct eh_frame eh_frame;
    // libdw's state, for the CFI that is not plain.
    bool eh_frame_opened, debug_frame_opened;
    Dwarf_CFI *eh_frame_cfi;
    Dwarf *debug_frame_owner;
};

static void forget_debug_file(void *context)
{
    struct elf_reader *reader = context;
    symbol_table_deinit(&reader->symbols);
    symbol_table_deinit(&reader->variables);
    elf_file_destroyp(&reader->mini_debug_info);
    reader->mini_debug_info = NULL;
    dwarf_end(take_pointer(reader->debug_frame_owner));
    reader->symbols_loaded = reader->variables_loaded = reader->debug_frame_opened = false;
}

static void destroy(void *context)
{
    struct elf_reader *reader = context;
    forget_debug_file(reader);
    symbol_table_deinit(&reader->bounds);
    vector_deinit(&reader->found_bounds);
    id_map_deinit(&reader->found_bounds_numbers);
    arena_deinit(&reader->arena);
    dwarf_cfi_end(reader->eh_frame_cfi);
    free(reader);
}

static void load_symbols(struct elf_reader *reader)
{
    if (reader->symbols_loaded)
        return;
    reader->symbols_loaded = true;
    struct symbol_table *table = &reader->symbols;
    const struct elf_file *debug = binary_debug_file(reader->binary), *file = reader->file;
    reader->has_all_symbols = (debug && elf_add_symbols(debug, ".symtab", table)) ||
                              (file && elf_add_symbols(file, ".symtab", table));
    if (file && !reader->has_all_symbols) {
        elf_add_symbols(file, ".dynsym", table);
        reader->mini_debug_info = elf_open_mini_debug_info(file);
        reader->has_all_symbols =
            reader->mini_debug_info && elf_add_symbols(reader->mini_debug_info, ".symtab", table);
    }
    if (file)
        elf_add_plt_symbols(file, table);
    vector_for_each (symbol, &table->symbols)
        symbol->address -= reader->base;
    if (file)
        eh_frame_init(&reader->eh_frame, file);
    // The tables are in memory now. If the file is unchanged, they are the right binary's.
    reader->overwritten = file && elf_file_changed(file);
    if (reader->overwritten) {
        table->symbols.count = 0;
        reader->has_all_symbols = false;
        reader->eh_frame = (struct eh_frame){0};
    }
    symbol_table_finish(table);
}

static bool was_overwritten(void *context)
{
    struct elf_reader *reader = context;
    load_symbols(reader);
    return reader->overwritten;
}

static bool has_all_symbols(void *context)
{
    struct elf_reader *reader = context;
    load_symbols(reader);
    return reader->has_all_symbols;
}

static struct language_marks *language_marks(void *context)
{
    struct elf_reader *reader = context;
    load_symbols(reader);
    return &reader->symbols.marks;
}

static const struct symbol *find_indexed_bounds(struct elf_reader *reader, file_address address)
{
    struct eh_frame_entry entry;
    if (!eh_frame_find(&reader->eh_frame, address, &entry))
        return NULL;
    uint32_t number = id_map_number(&reader->found_bounds_numbers, 0, entry.range.start);
    if (number > reader->found_bounds.count) {
        struct symbol bounds = {entry.range.start,
                                .size = (uint32_t)(entry.range.end - entry.range.start)};
        vector_push(&reader->found_bounds, arena_copy(&reader->arena, &bounds, sizeof(bounds)));
    }
    return reader->found_bounds.items[number - 1];
}

static const struct symbol *find_bounds(struct elf_reader *reader, file_address address)
{
    if (reader->eh_frame.index.size && !reader->base)
        return find_indexed_bounds(reader, address);
    if (!reader->bounds_loaded && reader->file && !reader->base) {
        eh_frame_add_bounds(&reader->eh_frame, &reader->bounds);
        symbol_table_finish(&reader->bounds);
    }
    reader->bounds_loaded = true;
    return symbol_table_find(&reader->bounds, address);
}

static const struct symbol *find_variable(void *context, file_address address)
{
    struct elf_reader *reader = context;
    if (!reader->variables_loaded) {
        if (!elf_add_variables(reader->file, ".symtab", &reader->variables) &&
            !elf_add_variables(binary_debug_file(reader->binary), ".symtab", &reader->variables))
            elf_add_variables(reader->file, ".dynsym", &reader->variables);
        symbol_table_finish(&reader->variables);
        reader->variables_loaded = true;
    }
    return symbol_table_find(&reader->variables, address + reader->base);
}

static const struct symbol *find_function(void *context, file_address address)
{
    struct elf_reader *reader = context;
    load_symbols(reader);
    const struct symbol *symbol = symbol_table_find(&reader->symbols, address);
    if (symbol && (!symbol->size_is_limit || reader->has_all_symbols))
        return symbol;
    // Among exported names alone, a name without a size would swallow the static functions after
    // it.
    const struct symbol *bounds = find_bounds(reader, address);
    return symbol && (!bounds || bounds->address <= symbol->address) ? symbol : bounds;
}

static void add_aliases(void *context, const struct symbol *symbol, struct text_vector *names)
{
    symbol_table_add_aliases(&((struct elf_reader *)context)->symbols, symbol, names);
}

static void list_functions(void *context, struct symbol_list *ret)
{
    struct elf_reader *reader = context;
    load_symbols(reader);
    vector_for_each (symbol, &reader->symbols.symbols)
        vector_push(ret, *symbol);
    vector_for_each (symbol, &reader->symbols.aliases)
        vector_push(ret, *symbol);
}

static Dwarf_CFI *eh_frame_cfi(struct elf_reader *reader)
{
    if (!reader->eh_frame_opened)
        reader->eh_frame_cfi = dwarf_getcfi_elf(reader->file->elf);
    reader->eh_frame_opened = true;
    return reader->eh_frame_cfi;
}

// C that is built with -g but without unwind tables keeps its CFI here.
static Dwarf_CFI *debug_frame_cfi(struct elf_reader *reader)
{
    if (!reader->debug_frame_opened) {
        const struct elf_file *file = binary_debug_file(reader->binary);
        if (file && (elf_file_section(file, ".debug_frame", NULL) ||
                     elf_file_section(file, ".zdebug_frame", NULL))) {
            // The refusal is reported when the binary's lines are read.
            struct error *refusal = check_compressed_sections(file);
            if (!refusal)
                reader->debug_frame_owner = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
            error_destroy(refusal);
        }
    }
    reader->debug_frame_opened = true;
    return dwarf_getcfi(reader->debug_frame_owner);
}

static bool find_rule(void *context, file_address address, struct stated_rule *ret)
{
    struct elf_reader *reader = context;
    const struct architecture *architecture =
        reader->file ? architecture_for_machine(reader->file->header.e_machine) : NULL;
    if (!architecture)
        return false;
    load_symbols(reader);
    struct eh_frame_entry entry;
    enum plain_result result = eh_frame_find(&reader->eh_frame, address, &entry)
                                   ? plain_cfi_decode(architecture, &entry, address, &ret->rule)
                                   : PLAIN_NOT_PLAIN;
    // libdw reads from the file, so the file must be unchanged.
    if (result == PLAIN_NOT_PLAIN)
        return !elf_file_changed(reader->file) &&
               (cfi_decode_rule(architecture, eh_frame_cfi(reader), address, &reader->arena,
                                &ret->rule) ||
                cfi_decode_rule(architecture, debug_frame_cfi(reader), address, &reader->arena,
                                &ret->rule));
    if (result != PLAIN_DECODED)
        ret->rule = (struct unwind_rule){.kind = RULE_MISSING};
    ret->function = entry.range;
    ret->is_coarse = architecture->has_link_register && plain_cfi_is_coarse(&entry);
    return true;
}

static bool has_lines(void *context)
{
    struct elf_reader *reader = context;
    return binary_has_dwarf(reader->binary);
}

void binary_add_elf_reader(struct binary *binary)
{
    static const struct reader_operations operations = {
        .destroy = destroy,
        .forget_debug_file = forget_debug_file,
        .was_overwritten = was_overwritten,
        .has_all_symbols = has_all_symbols,
        .language_marks = language_marks,
        .find_function = find_function,
        .add_aliases = add_aliases,
        .list_functions = list_functions,
        .find_variable = find_variable,
        .find_rule = find_rule,
        .has_lines = has_lines,
    };
    struct elf_reader *reader = allocate(1, sizeof(*reader));
    *reader = (struct elf_reader){binary, binary_code_file(binary), binary_base(binary)};
    binary_add_reader(binary, &operations, reader);
}
