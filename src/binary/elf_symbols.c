#include "binary/elf_symbols.h"

#include "base/id_map.h"
#include "base/numbers.h"
#include "binary/architecture.h"

struct symbol_section {
    Elf_Data *entries;
    struct bytes names;
};

static bool open_symbol_section(const struct elf_file *file, Elf_Scn *section,
                                struct symbol_section *ret)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return false;
    ret->entries = elf_getdata(section, NULL);
    ret->names = elf_section_bytes(elf_getscn(file->elf, header.sh_link));
    return ret->entries && ret->names.size && !ret->names.data[ret->names.size - 1];
}

static const char *symbol_name(const struct symbol_section *section, const GElf_Sym *entry)
{
    return entry->st_name < section->names.size ? (const char *)section->names.data + entry->st_name
                                                : "";
}

// Hand-written assembly often gives its functions neither a type nor a size.
static bool may_be_function(const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           entry->st_shndx != SHN_UNDEF && entry->st_shndx < SHN_LORESERVE;
}

static enum symbol_binding binding_of(const GElf_Sym *entry)
{
    int binding = GELF_ST_BIND(entry->st_info);
    return binding == STB_LOCAL  ? BINDING_LOCAL
           : binding == STB_WEAK ? BINDING_WEAK
                                 : BINDING_GLOBAL;
}

bool elf_add_symbols(const struct elf_file *file, const char *section_name,
                     struct symbol_table *table)
{
    struct symbol_section symbols;
    if (!open_symbol_section(file, elf_file_section(file, section_name, NULL), &symbols))
        return false;
    language_marks_add(&table->marks, symbols.names);

    GElf_Sym entry;
    GElf_Shdr home = {0};
    size_t home_index = SHN_UNDEF;
    for (int i = 1; gelf_getsym(symbols.entries, i, &entry); i++) {
        const char *name = symbol_name(&symbols, &entry);
        // $x and $d mark code and data on Arm, and .L starts an assembler's own labels.
        if (!may_be_function(&entry) || !*name || *name == '$' || strncmp(name, ".L", 2) == 0)
            continue;
        if (entry.st_shndx != home_index) {
            home_index = entry.st_shndx;
            if (!gelf_getshdr(elf_getscn(file->elf, home_index), &home))
                home = (GElf_Shdr){0};
        }
        if (!(home.sh_flags & SHF_EXECINSTR) || entry.st_value - home.sh_addr >= home.sh_size)
            continue;
        uint64_t size = entry.st_size ?: home.sh_addr + home.sh_size - entry.st_value;
        vector_push(&table->symbols,
                    (struct symbol){
                        .address = entry.st_value,
                        .name = name,
                        .size = (uint32_t)minimum(size, UINT32_MAX),
                        .binding = binding_of(&entry),
                        .size_is_limit = !entry.st_size,
                        .is_resolver = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
                    });
    }
    return true;
}

bool elf_add_variables(const struct elf_file *file, const char *section_name,
                       struct symbol_table *table)
{
    struct symbol_section symbols;
    if (!file || !open_symbol_section(file, elf_file_section(file, section_name, NULL), &symbols))
        return false;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(symbols.entries, i, &entry); i++)
        if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_shndx != SHN_UNDEF &&
            entry.st_size && *symbol_name(&symbols, &entry))
            vector_push(&table->symbols,
                        {entry.st_value, symbol_name(&symbols, &entry),
                         (uint32_t)minimum(entry.st_size, UINT32_MAX), binding_of(&entry)});
    return true;
}

void elf_list_imports(const struct elf_file *file, struct text_vector *ret)
{
    struct symbol_section symbols;
    if (!open_symbol_section(file, elf_file_section(file, ".dynsym", NULL), &symbols))
        return;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(symbols.entries, i, &entry); i++)
        if (entry.st_shndx == SHN_UNDEF)
            vector_push(ret, symbol_name(&symbols, &entry));
}

bool elf_find_symbol(const struct elf_file *file, struct bytes name, GElf_Sym *ret)
{
    struct symbol_section symbols;
    if (!file || !open_symbol_section(file,
                                      elf_file_section(file, ".symtab", NULL)
                                          ?: elf_file_section(file, ".dynsym", NULL),
                                      &symbols))
        return false;
    unsigned count = 0;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(symbols.entries, i, &entry); i++) {
        if (entry.st_shndx != SHN_UNDEF &&
            bytes_equal(text_bytes(symbol_name(&symbols, &entry)), name)) {
            *ret = entry;
            count++;
        }
    }
    return count == 1;
}

// Which function each slot of the global offset table will point to.
struct slot_names {
    struct id_map indexes;
    struct text_vector names;
    file_address table;
};

// Reads a relocation with an addend or, as in 32-bit x86, without one.
static bool read_relocation(Elf_Data *relocations, int index, GElf_Rel *ret)
{
    GElf_Rela whole;
    if (!gelf_getrela(relocations, index, &whole))
        return gelf_getrel(relocations, index, ret);
    *ret = (GElf_Rel){whole.r_offset, whole.r_info};
    return true;
}

static void read_relocations(const struct elf_file *file, const char *section_name,
                             struct slot_names *slots)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, section_name, &header);
    Elf_Data *relocations = section ? elf_getdata(section, NULL) : NULL;
    struct symbol_section symbols;
    if (!relocations || !open_symbol_section(file, elf_getscn(file->elf, header.sh_link), &symbols))
        return;
    GElf_Rel relocation;
    GElf_Sym entry;
    for (int i = 0; read_relocation(relocations, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (!index || !gelf_getsym(symbols.entries, index, &entry))
            continue;
        vector_push(&slots->names, symbol_name(&symbols, &entry));
        *id_map_slot(&slots->indexes, 0, relocation.r_offset) = (uint32_t)slots->names.count;
    }
}

static void add_plt_section(const struct elf_file *file, const char *section_name,
                            const struct slot_names *slots, struct symbol_table *table)
{
    const struct architecture *architecture = architecture_for_machine(file->header.e_machine);
    GElf_Shdr header;
    struct bytes code = elf_section_bytes(elf_file_section(file, section_name, &header));
    if (!architecture || !code.size)
        return;
    for (struct cursor rest = cursor_over(code);;) {
        file_address address = header.sh_addr + code.size - rest.left;
        struct plt_stub stub = architecture->plt_stub(
            (struct code_window){{rest.next, rest.left}, address}, header.sh_entsize);
        if (!stub.size)
            return;
        uint32_t index =
            id_map_get(&slots->indexes, 0, stub.slot + (stub.is_from_table ? slots->table : 0));
        const char *name =
            index ? arena_format(&table->names, "%s@plt", slots->names.items[index - 1]) : "[plt]";
        vector_push(&table->symbols,
                    (struct symbol){address, name, (uint32_t)stub.size, BINDING_LOCAL});
        cursor_bytes(&rest, stub.size);
    }
}

void elf_add_plt_symbols(const struct elf_file *file, struct symbol_table *table)
{
    struct slot_names slots = {0};
    GElf_Shdr got;
    if (elf_file_section(file, ".got.plt", &got) || elf_file_section(file, ".got", &got))
        slots.table = got.sh_addr;
    read_relocations(file, ".rela.plt", &slots);
    read_relocations(file, ".rel.plt", &slots);
    if (elf_file_section(file, ".plt.got", NULL)) {
        read_relocations(file, ".rela.dyn", &slots);
        read_relocations(file, ".rel.dyn", &slots);
    }
    add_plt_section(file, ".plt", &slots, table);
    add_plt_section(file, ".plt.sec", &slots, table);
    add_plt_section(file, ".plt.got", &slots, table);
    id_map_deinit(&slots.indexes);
    vector_deinit(&slots.names);
}
