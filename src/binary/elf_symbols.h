// The places in an ELF file that name functions. Names live as long as the file and the table.
#pragma once

#include "binary/elf_file.h"
#include "binary/symbol_table.h"

// Adds the functions of `.symtab` or `.dynsym`. False if the file has no such section.
bool elf_add_symbols(const struct elf_file *file, const char *section_name,
                     struct symbol_table *table);
// Adds the variables of such a section. `file` may be NULL.
bool elf_add_variables(const struct elf_file *file, const char *section_name,
                       struct symbol_table *table);
// Adds a NAME@plt for each stub that calls into another module.
void elf_add_plt_symbols(const struct elf_file *file, struct symbol_table *table);
// Appends the names of the symbols that the file imports. The names live as long as the file.
void elf_list_imports(const struct elf_file *file, struct text_vector *ret);
// Finds a symbol of any type. False unless exactly one has that name. `file` may be NULL.
bool elf_find_symbol(const struct elf_file *file, struct bytes name, GElf_Sym *ret);
