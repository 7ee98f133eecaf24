#include "binary/python_interpreter.h"

#include "base/text.h"
#include "binary/elf_binary.h"

#define FIRST_MINOR_VERSION 11
#define LAST_MINOR_VERSION 13

struct traits {
    bool has_interpreter;
    bool is_variant;         // Free-threaded, or for debugging.
    file_address version_at; // From Python 3.11 on.
};

static void read_symbols(const struct elf_file *file, const char *table, struct traits *traits)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, table, &header);
    Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 1; entries && gelf_getsym(entries, i, &entry); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
        if (!name || entry.st_shndx == SHN_UNDEF)
            continue;
        traits->has_interpreter |= text_equal(name, "PyEval_EvalCode");
        traits->is_variant |=
            text_equal(name, "_Py_DecRefShared") || text_equal(name, "_Py_NegativeRefcount");
        if (text_equal(name, "Py_Version"))
            traits->version_at = entry.st_value;
    }
}

static unsigned read_minor_version(const struct elf_file *file, file_address address)
{
    AUTO_VECTOR struct buffer version = {0};
    if (!elf_file_read_code(file, address, &(struct address_range){address, address + 4},
                            &version) ||
        version.count != 4 || version.items[3] != 3)
        return 0;
    return version.items[2];
}

bool is_named_as_python(const char *path)
{
    const char *name = path_base_name(path);
    return text_starts_with(name, "python") || text_starts_with(name, "libpython");
}

struct python_interpreter python_interpreter_find(const struct binary *binary, const char *path)
{
    const struct elf_file *file = binary_code_file(binary);
    if (!file)
        return (struct python_interpreter){0};
    // The section is there from 3.10 on, whichever program the interpreter is linked into.
    struct python_interpreter found = {elf_file_section(file, ".PyRuntime", NULL)};
    if (!found.is_present && !is_named_as_python(path))
        return found;
    struct traits traits = {0};
    read_symbols(file, ".dynsym", &traits);
    if (!traits.has_interpreter || !traits.version_at)
        read_symbols(file, ".symtab", &traits);
    found.is_present |= traits.has_interpreter;
    if (!found.is_present || !traits.version_at || traits.is_variant ||
        file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return found;
    unsigned minor = read_minor_version(file, traits.version_at);
    found.minor_version = minor >= FIRST_MINOR_VERSION && minor <= LAST_MINOR_VERSION ? minor : 0;
    return found;
}
