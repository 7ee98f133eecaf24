// Compressed sections of a little-endian file, with zlib or zstd.
#pragma once

#include "base/error.h"
#include "binary/elf_file.h"

// Fails if the file's sections, compressed in any way, claim to hold far more than debug
// information does.
MUST_CHECK struct error *check_compressed_sections(const struct elf_file *file);

// Appends what `stored` inflates to. `stored` must not lie within `out`. `elf_class` is the file's
// for a section with SHF_COMPRESSED set, and ELFCLASSNONE for the older kind, named .zdebug_*.
bool section_inflate(unsigned elf_class, struct bytes stored, struct buffer *out);
