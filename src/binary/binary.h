// A program or library: the one interface to its code, names, lines and unwind rules, whatever its
// format and wherever they are kept. reader.h says what stands behind it.
//
// Nothing is read until it is needed, since most of what a process maps is never sampled. A binary
// is for one thread at a time, except where a function says otherwise.
#pragma once

#include <sys/stat.h>

#include "base/bytes.h"
#include "base/cleanup.h"
#include "binary/architecture.h"
#include "binary/symbol_search.h"
#include "binary/symbol_table.h"

struct binary;

// Finds what it can of a binary that was recorded earlier, perhaps elsewhere. NULL if nothing here
// has that build ID.
struct binary *binary_find(const char *path, struct bytes build_id, struct symbol_search *search);
// Like binary_find, for a kernel or one of its modules. Its addresses then count from the start of
// its text.
struct binary *binary_find_kernel(const char *name, struct bytes build_id,
                                  struct symbol_search *search);
// Finds a binary or kernel module that was recorded without a build ID, by its file name under the
// paths that the user gave. May return NULL. Nothing shows that the file is the same build.
struct binary *binary_find_unchecked(const char *path, struct symbol_search *search);
// Opens this kernel's vdso. `mapped_at` selects the 32-bit vdso if it is below 4 GiB. May return
// NULL.
struct binary *binary_open_vdso(process_address mapped_at, struct symbol_search *search);
// Opens the same file again, for use by another thread. May return NULL. Thread-safe.
struct binary *binary_reopen(const struct binary *binary);
void binary_destroy(struct binary *binary);
DEFINE_DESTROYP(binary)

struct binary_header {
    bool has_code;        // False if only a debug file was found.
    unsigned elf_machine; // Every format's machine is given ELF's number, as in a trace.
    file_address entry;   // 0 if it has none.
    struct bytes build_id;
    struct stat status; // The file's status when it was opened.
    bool is_linked_by_gold;
};

// The next four functions are thread-safe.

static inline const struct binary_header *binary_header(const struct binary *binary)
{
    // The header is a binary's first member, because the walker reads it for every sample.
    return (const struct binary_header *)binary;
}
bool binary_has_build_id(const struct binary *binary, struct bytes build_id);
// What to add to an offset in a mapping of `size` bytes from `offset`, to get its file_address.
uint64_t binary_offset_bias(const struct binary *binary, uint64_t offset, uint64_t size);
// Whether its file has been overwritten in place since it was opened.
bool binary_changed(const struct binary *binary);

// Whether its entry is where a process starts. A library's may be any function.
bool binary_is_program(const struct binary *binary);
// Replaces `code` with as much of `range` as the binary has.
bool binary_read_code(const struct binary *binary, struct address_range range, struct buffer *code);
// Like binary_read_code, but first narrows `*range` to the segment that contains `within`.
bool binary_read_code_around(const struct binary *binary, file_address within,
                             struct address_range *range, struct buffer *code);

// Asks debuginfod for a debug file, if that was requested and there is none yet.
void binary_download_debug_file(struct binary *binary);
// The name of the file that has its symbols, if that is not the recorded file itself; or NULL.
const char *binary_symbol_file(struct binary *binary);
// Whether the file was written over in place before we had read what we need of it. The binary then
// has neither symbols nor unwind tables, as those would be another program's.
bool binary_was_overwritten(struct binary *binary);

// Returns the language marks for demangling the binary's symbols, or NULL if `binary` is NULL.
struct language_marks *binary_language_marks(struct binary *binary);
// Whether static functions have names too.
bool binary_has_all_symbols(struct binary *binary);
// NULL if no symbol or unwind entry covers `address`. Valid until a debug file is downloaded.
const struct symbol *binary_find_function(struct binary *binary, file_address address);
// Appends the other symbols of that function's code: aliases, and identical functions that the
// compiler or the linker has folded into it. The names are valid until a debug file is downloaded.
void binary_add_aliases(struct binary *binary, const struct symbol *symbol,
                        struct text_vector *names);
// Appends every function that has a name, and then their aliases. A function may be listed more
// than once.
void binary_list_functions(struct binary *binary, struct symbol_list *ret);
// The static variable that covers `address`, or NULL. Valid until a debug file is downloaded.
const struct symbol *binary_find_variable(struct binary *binary, file_address address);

// An unwind rule as a table has it. unwind/rule_cache.h checks it, and covers code without one.
struct stated_rule {
    struct unwind_rule rule; // Its expressions live as long as the binary.
    // Empty unless this is an ordinary function, whose rule need not be doubted.
    struct address_range function;
    // The rule holds at the function's calls, but not in its prologue and epilogues.
    bool is_coarse;
    // The function changes stacks somewhere, and the rule holds only on the one that it was called
    // on.
    bool changes_stack;
};

// False if no table covers `address`.
bool binary_find_rule(struct binary *binary, file_address address, struct stated_rule *ret);

// Whether there are source lines and inlined calls for lines/lines.h to read.
bool binary_has_lines(struct binary *binary);
