// A program or library, together with whichever debug file belongs to it.
//
// Nothing is read until it is needed, since most of what a process maps is never sampled. A binary
// is for one thread at a time.
#pragma once

#include "binary/eh_frame.h"
#include "binary/symbol_search.h"
#include "binary/symbol_table.h"

struct binary;

// Takes over `file`, and `root_fd`: the root directory under which `path` names it, or -1 for our
// own. `search` must outlive the binary.
struct binary *binary_create(struct elf_file *file, const char *path, int root_fd,
                             struct symbol_search *search);
// Finds what it can of a binary that was recorded earlier, perhaps elsewhere. NULL if nothing here
// has that build ID.
struct binary *binary_find(const char *path, struct bytes build_id, struct symbol_search *search);
// The same for a kernel or one of its modules. Its addresses then count from the start of its text.
struct binary *binary_find_kernel(const char *name, struct bytes build_id,
                                  struct symbol_search *search);
// This kernel's vdso for a process that has it at that address, which is below 4 GiB in a 32-bit
// one. May be NULL.
struct binary *binary_open_vdso(process_address mapped_at, struct symbol_search *search);
void binary_destroy(struct binary *binary);
DEFINE_DESTROYP(binary)

// NULL if only a debug file was found.
const struct elf_file *binary_code_file(const struct binary *binary);
// The file with the most debug information, which may be the binary itself. NULL if none has any.
const struct elf_file *binary_debug_file(struct binary *binary);
bool binary_has_dwarf(struct binary *binary);
// Asks debuginfod for a debug file, if that was requested and there is no DWARF yet.
void binary_download_debug_file(struct binary *binary);

// What to add to the binary's addresses to get those in its files.
uint64_t binary_base(const struct binary *binary);
// Replaces `code` with as much of `range` as the binary has.
bool binary_read_code(const struct binary *binary, struct address_range range, struct buffer *code);
// The name of the file that has its symbols, if that is not the recorded file itself; or NULL.
const char *binary_symbol_file(struct binary *binary);

// NULL if there is no code file.
struct eh_frame *binary_eh_frame(struct binary *binary);
// Whether the file was written over in place before we had read what we need of it. It then has
// neither symbols nor unwind tables, as those would be another program's.
bool binary_was_overwritten(struct binary *binary);

// For demangling its symbols. NULL if `binary` is.
struct language_marks *binary_language_marks(struct binary *binary);
// Whether static functions have names too.
bool binary_has_all_symbols(struct binary *binary);
// NULL if no symbol or unwind entry covers `address`. Valid until a debug file is downloaded.
const struct symbol *binary_find_function(struct binary *binary, file_address address);
