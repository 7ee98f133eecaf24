// The file into which dwz moves what several binaries have in common. The binaries name it in
// .gnu_debugaltlink, with its build ID, or in DWARF 5's .debug_sup, with a checksum.
#pragma once

#include "binary/lines/debug_places.h"
#include "binary/lines/dwarf_sections.h"

struct supplementary_link {
    const char *name;
    struct bytes id;
    bool is_in_target; // This .debug_sup is the supplementary file's own.
};

// False if the section is damaged.
bool parse_debugaltlink(struct bytes section, struct supplementary_link *ret);
bool parse_debug_sup(struct bytes section, struct supplementary_link *ret);

// Gives `dwarf` its supplementary file, if it names one, and sets `*path`. Returns NULL, or what is
// wrong with that file. The caller frees both.
char *attach_supplementary_file(Dwarf *dwarf, const struct debug_origin *origin, char **path);
