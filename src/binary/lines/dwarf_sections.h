// The sections of DWARF that lines need, as plain bytes, and libdw's view of any set of them.
//
// libdw 0.188 reads neither packages nor zstd, and looks for other files only where the compiler
// left them. So it is never given a file, only sections that were found, inflated and cut here.
// This is for a short-lived process: no section is ever freed.
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"

enum dwarf_section {
    DEBUG_INFO,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_SECTION_COUNT,
};

struct dwarf_sections {
    struct bytes of[DEBUG_SECTION_COUNT];
};

// Steps `*section`, from NULL, to the next one named `name`, such as ".debug_info", or
// ".zdebug_info". `ret` gets what it holds, inflated, or nothing if it is damaged.
bool dwarf_section_next(const struct elf_file *file, const char *name, Elf_Scn **section,
                        struct bytes *ret);
// Returns the first section of that name; empty if there is none.
struct bytes dwarf_section_read(const struct elf_file *file, const char *name);

// `suffix` ends each name: ".dwo" for split units, or else "". False if one is damaged.
bool dwarf_sections_read(const struct elf_file *file, const char *suffix,
                         struct dwarf_sections *ret);
// Like dwarf_sections_read without a suffix. A system file is read through the cache on disk.
bool dwarf_sections_read_cached(const struct elf_file *file, struct dwarf_sections *ret);

// Opens libdw on the sections, without copying them. NULL if libdw refuses them.
Dwarf *dwarf_from_sections(const struct dwarf_sections *sections);
